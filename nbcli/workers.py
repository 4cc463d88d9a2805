"""Tasks done in order, in other processes when that pays."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nbcli.pool import Send


class Measured(Protocol):
    @property
    def size(self) -> int: ...


Task = TypeVar("Task", bound=Measured)
Result = TypeVar("Result")

_WORTH_WORKERS = 2 << 20  # bytes that are ready at once
_LEAST_WORK = 1 << 18  # what a task counts as, however short its documents
_MOST_JOBS = 8  # by default; one reader cannot feed more
_LARGEST_SENT = 32 << 20  # bytes; sending more would hold it several times over
_AHEAD = 3  # tasks under way for each job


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
    _reuse_memory()
    if executor:
        yield from _in_workers(work, tasks, max(jobs, _MOST_JOBS), executor)
        return
    ready: list[Task] = []
    for task in tasks:
        if task is not None:
            ready.append(task)
        if task is None or jobs == 1:
            yield from map(work, ready)
            ready.clear()
        elif len(ready) > 1 and sum(max(one.size, _LEAST_WORK) for one in ready) > _WORTH_WORKERS:
            yield from _in_workers(work, chain(ready, tasks), jobs, None)
            return
    yield from map(work, ready)


@cache
def _reuse_memory() -> None:
    """Once glibc has freed so large a block, batches reuse memory: up to a fifth less time."""
    with suppress(MemoryError):
        bytes(30 << 20)


def _in_workers(
    work: Callable[[Task], Result],
    tasks: Iterator[Task | None],
    jobs: int,
    executor: "Executor | None",
) -> Iterator[Result]:
    most = _AHEAD * jobs
    if executor:
        from nbcli.courier import Courier

        sender: AbstractContextManager[Send] = Courier(work, executor)
    else:
        from nbcli.pool import started

        sender = started(work, jobs, most + 1)
    pending: deque[tuple[Task, Callable[[], Result]]] = deque()
    with sender as send:
        for task in chain(tasks, [None]):
            if task is not None:
                here = task.size > _LARGEST_SENT
                pending.append((task, partial(work, task) if here else send(task)))
            while len(pending) > (0 if task is None else most):
                first, receive = pending.popleft()
                try:
                    result = receive()
                except OSError:  # the worker did not find the files as they were found here
                    result = work(first)
                yield result
