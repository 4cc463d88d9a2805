"""Work on chunks in order, in other processes when that pays. Nothing else knows of processes."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from nbcli.errors import NbcliError
from nbcli.sources.chunks import Chunk, Files, Records

if TYPE_CHECKING:
    from concurrent.futures import Future

Result = TypeVar("Result")
Work = Callable[[Files | Records], Result]

_WORTH_WORKERS = 2 << 20  # bytes that are ready at once
_LEAST_WORK = 1 << 18  # what a chunk counts as, however short its documents
_MOST_JOBS = 8  # by default; one reader cannot feed more

_work: Work[Any]  # set in each worker


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS)


def run(work: Work[Result], chunks: Iterable[Chunk], jobs: int) -> Iterator[Result]:
    """`work(chunk)` for each chunk. A pause is not passed until all before it are answered."""
    chunks = iter(chunks)
    ready: list[Files | Records] = []
    for chunk in chunks:
        if chunk is not None:
            ready.append(chunk)
        if chunk is None or jobs == 1:
            yield from map(work, ready)
            ready.clear()
        elif len(ready) > 1 and sum(max(one.size, _LEAST_WORK) for one in ready) > _WORTH_WORKERS:
            yield from _in_workers(work, chain(ready, chunks), jobs)
            return
    yield from map(work, ready)


def _in_workers(work: Work[Result], chunks: Iterator[Chunk], jobs: int) -> Iterator[Result]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forking is instant and shares the model, but is safe only on Linux and without threads.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (work,))
    _widen_pipes(pool)
    pending: deque[Future[Result]] = deque()
    try:
        for chunk in chunks:
            if chunk is not None:
                pending.append(pool.submit(_call, chunk))
            while len(pending) > (0 if chunk is None else 3 * jobs):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise NbcliError("a worker was killed, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _widen_pipes(pool: Any) -> None:
    """With Linux's usual 64 KB, a chunk crosses in so many turns that it costs a tenth more."""
    import fcntl

    with suppress(AttributeError, OSError):  # the queues are not public, nor is the call portable
        for queue in (pool._call_queue, pool._result_queue):
            fcntl.fcntl(queue._reader, fcntl.F_SETPIPE_SZ, 1 << 20)


def _start_worker(work: Work[Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(chunk: Files | Records) -> Any:
    return _work(chunk)
