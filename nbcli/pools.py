"""Getting a function to an executor's workers once, and its tasks there and back.

A task is pickled here and unpickled within the call, so that one which cannot be unpickled there
fails by itself, and not with its whole pool.
"""

import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle
from typing import Any, NamedTuple

from nbcli.errors import NbcliError

Work = Callable[[Any], Any]
Worker = tuple[str, int]  # its machine and process
Send = Callable[[object], Callable[[], Any]]  # starts a task, and gives what waits for its result

_TRAY_BYTES = 8 << 20  # of addresses; only what is written takes memory
_LARGEST_REUSED = 16 << 20
_MOST_HELD = 4  # functions, by a worker that outlives them

# Set in the workers.
_work: Work
_trays: list[mmap.mmap]
_held: dict[bytes, Work] = {}
_unpickling = threading.Lock()


@contextmanager
def own(work: Work, jobs: int, at_once: int) -> Iterator[Send]:
    """Processes for this work alone, of which no more than `at_once` tasks may be under way."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forking is instant and shares the model, but is safe only on Linux and without threads.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    # A worker would wait for a busy parent after each 64 KB of a pipe, but not in shared memory.
    trays = _shared_memory(at_once) if forks else []
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (work, trays))
    numbers = cycle(range(at_once))

    def send(task: object) -> Callable[[], Any]:
        tray = next(numbers)
        return partial(receive, pool.submit(_call_own, pickle.dumps(task), tray), tray)

    def receive(future: Future[bytes | None], tray: int) -> Any:
        return pickle.loads(future.result() or trays[tray])

    try:
        yield send
    except BrokenProcessPool:
        raise NbcliError("a worker was killed, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _shared_memory(trays: int) -> list[mmap.mmap]:
    try:
        return [mmap.mmap(-1, _TRAY_BYTES) for _ in range(trays)]
    except OSError:  # under a limit on addresses
        return []


def _start_worker(work: Work, trays: list[mmap.mmap]) -> None:
    global _work, _trays
    _work, _trays = work, trays
    bytes(_LARGEST_REUSED)  # once glibc has freed such a block, batches reuse each other's memory
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call_own(task: bytes, tray: int) -> bytes | None:
    result = pickle.dumps(_work(pickle.loads(task)), pickle.HIGHEST_PROTOCOL)
    if not _trays or len(result) > _TRAY_BYTES:
        return result
    _trays[tray][: len(result)] = result
    return None


class _Lacking(NamedTuple):
    """The answer of a worker that has not been given the function."""

    worker: Worker


@dataclass
class _Errand:
    task: bytes
    serial: int = 0  # of its latest submission
    answer: Future[Any] | None = None
    brings_to: Worker | None = None  # the worker whose lack it is sent to fill


class _Courier:
    """Tasks carry a token for the function. When a worker lacks it, one task goes again with the
    function itself. That worker is the idle one, so it is likely to be given the task.
    """

    def __init__(self, work: Work, executor: Executor) -> None:
        self._executor, self._payload = executor, pickle.dumps(work, pickle.HIGHEST_PROTOCOL)
        self._token, self._serials = os.urandom(16), count()
        self.under_way: dict[Future[Any], _Errand] = {}
        self._put_off: list[_Errand] = []
        self._supplied: dict[Worker, int] = {}  # since which serial

    def send(self, task: object) -> Callable[[], Any]:
        errand = _Errand(pickle.dumps(task))
        self._submit(errand)
        return partial(self._receive, errand)

    def _submit(self, errand: _Errand, brings_to: Worker | None = None) -> None:
        errand.brings_to, errand.serial = brings_to, next(self._serials)
        # Without the serial, Dask would take a repeated call for the same one.
        arguments = self._token, self._payload if brings_to else None, errand.task, errand.serial
        self.under_way[self._executor.submit(_call_lent, *arguments)] = errand

    def _receive(self, errand: _Errand) -> Any:
        while errand.answer is None:
            for future in wait(self.under_way, return_when=FIRST_COMPLETED).done:
                self._settle(future)
        return errand.answer.result()

    def _settle(self, future: Future[Any]) -> None:
        errand = self.under_way.pop(future)
        answer = None if future.exception() else future.result()
        if errand.brings_to:
            self._supplied[errand.brings_to] = next(self._serials)
            while self._put_off:
                self._submit(self._put_off.pop(0))
        if not isinstance(answer, _Lacking):
            errand.answer = future
        elif any(other.brings_to == answer.worker for other in self.under_way.values()):
            self._put_off.append(errand)
        else:
            is_stale = errand.serial < self._supplied.get(answer.worker, 0)
            self._submit(errand, None if is_stale else answer.worker)


@contextmanager
def lent(work: Work, executor: Executor) -> Iterator[Send]:
    """Somebody else's executor, which is left running."""
    courier = _Courier(work, executor)
    try:
        yield courier.send
    finally:
        for future in courier.under_way:
            future.cancel()


def _call_lent(token: bytes, payload: bytes | None, task: bytes, _serial: int) -> Any:
    with _unpickling:
        work = _held.pop(token, None) or (pickle.loads(payload) if payload else None)
        if work is None:
            return _Lacking((os.uname().nodename, os.getpid()))
        _held[token] = work
        if len(_held) > _MOST_HELD:
            del _held[next(iter(_held))]
    return work(pickle.loads(task))
