"""Tasks done in order, in other processes when that pays. Nothing else knows of processes."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from nbcli.errors import NbcliError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future


class Measured(Protocol):
    @property
    def size(self) -> int: ...


Task = TypeVar("Task", bound=Measured)
Result = TypeVar("Result")

_WORTH_WORKERS = 2 << 20  # bytes that are ready at once
_LEAST_WORK = 1 << 18  # what a task counts as, however short its documents
_MOST_JOBS = 8  # by default; one reader cannot feed more

_work: Callable[[Any], Any]  # set in each worker of our own pool


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS)


def run(
    work: Callable[[Task], Result],
    tasks: Iterable[Task | None],
    jobs: int,
    executor: "Executor | None" = None,
) -> Iterator[Result]:
    """`work(task)` for each task. None is a pause: all before it are answered first."""
    tasks = iter(tasks)
    if executor:
        yield from _in_order(lambda task: executor.submit(work, task), tasks, jobs)
        return
    ready: list[Task] = []
    for task in tasks:
        if task is not None:
            ready.append(task)
        if task is None or jobs == 1:
            yield from map(work, ready)
            ready.clear()
        elif len(ready) > 1 and sum(max(one.size, _LEAST_WORK) for one in ready) > _WORTH_WORKERS:
            yield from _in_our_pool(work, chain(ready, tasks), jobs)
            return
    yield from map(work, ready)


def _in_order(
    submit: "Callable[[Task], Future[Result]]", tasks: Iterator[Task | None], jobs: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    for task in chain(tasks, [None]):
        if task is not None:
            pending.append(submit(task))
        while len(pending) > (0 if task is None else 3 * jobs):
            yield pending.popleft().result()


def _in_our_pool(
    work: Callable[[Task], Result], tasks: Iterator[Task | None], jobs: int
) -> Iterator[Result]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forking is instant and shares the model, but is safe only on Linux and without threads.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (work,))
    try:
        yield from _in_order(lambda task: pool.submit(_call, task), tasks, jobs)
    except BrokenProcessPool:
        raise NbcliError("a worker was killed, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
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


def _call(task: object) -> Any:
    return _work(task)
