"""Tasks are done in order: here, in processes of our own, or on somebody else's executor."""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache, lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from nbcli.errors import NbcliError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future


class Portable(Protocol):
    @property
    def size(self) -> int: ...

    def check_files(self) -> None:
        """Raise OSError unless this machine has the files that the task was made from."""


Task = TypeVar("Task", bound=Portable)
Result = TypeVar("Result")
Work = Callable[[Any], Any]
Submit = Callable[[Any], "Future[Any]"]

_WORTH_WORKERS = 2 << 20  # bytes that are ready at once
_LEAST_WORK = 1 << 18  # what a task counts as, however short its documents
_MOST_JOBS = 8  # by default; one reader cannot feed more
_LARGEST_SENT = 32 << 20  # bytes; sending more would hold it several times over
_TASKS_A_JOB = 3  # under way at once

_work: Work  # set in each of our own workers


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_JOBS)


def run(
    work: Callable[[Task], Result],
    tasks: Iterable[Task | None],
    jobs: int,
    executor: "Executor | None" = None,
) -> Iterator[Result]:
    """Give `work(task)` for each task. None is a pause: all before it are answered first."""
    tasks = iter(tasks)
    _reuse_memory()
    if executor:
        with _on_executor(work, executor) as submit:
            yield from _in_order(work, submit, tasks, max(jobs, _MOST_JOBS))
        return
    ready: list[Task] = []
    for task in tasks:
        if task is not None:
            ready.append(task)
        if task is None or jobs == 1:
            yield from map(work, ready)
            ready.clear()
        elif len(ready) > 1 and sum(max(t.size, _LEAST_WORK) for t in ready) > _WORTH_WORKERS:
            with _in_processes(work, jobs) as submit:
                yield from _in_order(work, submit, chain(ready, tasks), jobs)
            return
    yield from map(work, ready)


def lasting_executor(jobs: int, size: int) -> "AbstractContextManager[Executor | None]":
    """Start processes for a series of runs over so many bytes, if that is worth it."""
    return _processes(jobs) if jobs > 1 and size > _WORTH_WORKERS else nullcontext()


def _in_order(work: Work, submit: Submit, tasks: Iterator[Task | None], jobs: int) -> Iterator[Any]:
    pending: deque[tuple[Task, Future[Any] | None]] = deque()
    try:
        for task in chain(tasks, [None]):
            if task is not None:
                pending.append((task, submit(task) if task.size <= _LARGEST_SENT else None))
            while len(pending) > (0 if task is None else _TASKS_A_JOB * jobs):
                first, future = pending.popleft()
                try:
                    result = future.result() if future else work(first)
                except OSError:  # the worker did not find the files as they were found here
                    result = work(first)
                yield result
    finally:
        for _, future in pending:
            if future:
                future.cancel()


@cache
def _reuse_memory() -> None:
    """Once glibc has freed so large a block, batches reuse memory: up to a fifth less time."""
    with suppress(MemoryError):
        bytes(30 << 20)


@contextmanager
def _in_processes(work: Work, jobs: int) -> Iterator[Submit]:
    with _processes(jobs, work) as pool:
        yield lambda task: pool.submit(_do_task, task)


@contextmanager
def _processes(jobs: int, work: Work | None = None) -> "Iterator[Executor]":
    """Each process is given `work` as it starts, for `_do_task`."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    class Pool(ProcessPoolExecutor):
        def submit(self, /, *call: Any, **keywords: Any) -> "Future[Any]":
            """A worker that this starts inherits the mask, so Ctrl-C cannot reach it too early."""
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                return super().submit(*call, **keywords)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    # Forking is instant and shares the model, but is safe only on Linux and without threads.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if forks else "spawn")
    pool = Pool(jobs, context, _start_worker, (work,))
    try:
        yield pool
    except BrokenProcessPool:
        raise NbcliError("a worker was killed, perhaps for lack of memory; try --jobs 1") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Work | None) -> None:
    global _work
    if work:
        _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_task(task: object) -> Any:
    return _work(task)


@contextmanager
def _on_executor(work: Work, executor: Any) -> Iterator[Submit]:
    """The work may hold a model, so it goes to each worker once where the engine allows that."""
    from concurrent.futures import ProcessPoolExecutor
    from tempfile import NamedTemporaryFile

    client = getattr(executor, "_client", executor)  # of Dask's `client.get_executor()`
    if hasattr(client, "scatter"):
        # As the result of a task, rather than scattered data, it outlives any worker.
        shared = client.submit(pickle.loads, pickle.dumps(work), pure=False)
        yield partial(client.submit, _checked, shared, pure=False)
    elif isinstance(executor, ProcessPoolExecutor):
        with NamedTemporaryFile() as file:
            pickle.dump(work, file)
            file.flush()
            yield lambda task: executor.submit(_checked, partial(_saved_work, file.name), task)
    else:
        yield partial(executor.submit, _checked, work)


def _checked(work: Work, task: Portable) -> Any:
    task.check_files()
    return work(task)


def _saved_work(path: str, task: Portable) -> Any:
    return _loaded(path)(task)


@lru_cache(maxsize=1)
def _loaded(path: str) -> Work:
    with open(path, "rb") as file:
        work: Work = pickle.load(file)
    return work
