"""Our own worker processes, which live for one piece of work."""

import mmap
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from typing import Any

from nbcli.errors import NbcliError

Work = Callable[[Any], Any]
Send = Callable[[object], Callable[[], Any]]  # starts a task, and gives what waits for its result

_TRAY_BYTES = 8 << 20  # of addresses; only what is written takes memory

# Set in the workers.
_work: Work
_trays: list[mmap.mmap]


@contextmanager
def started(work: Work, jobs: int, at_once: int) -> Iterator[Send]:
    """No more than `at_once` tasks may be under way."""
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
        return partial(receive, pool.submit(_call, pickle.dumps(task), tray), tray)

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
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(task: bytes, tray: int) -> bytes | None:
    """The task is unpickled only here, as that reads files, and a failure must spare the pool."""
    result = pickle.dumps(_work(pickle.loads(task)), pickle.HIGHEST_PROTOCOL)
    if not _trays or len(result) > _TRAY_BYTES:
        return result
    _trays[tray][: len(result)] = result
    return None
