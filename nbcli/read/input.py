"""What a job is given to read, and the one way of working through it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar

from msgspec.structs import replace

from nbcli import parallel
from nbcli.batch import Batch
from nbcli.errors import OptionError, SourceError
from nbcli.limits import BATCH_DOCUMENTS
from nbcli.notices import Listener, Notice, Notices
from nbcli.read.arguments import open_accounts, read_sources
from nbcli.read.files import refuse_to_replace
from nbcli.read.objects import Document, Frame, is_frame, read_documents
from nbcli.read.sources import Item, Source, Store
from nbcli.read.tasks import Task, batches_of, in_tasks
from nbcli.reading import Job, ReadAs, Reading
from nbcli.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nbcli.read.accounts import Account

Path = str | os.PathLike[str]
Sources = Path | Frame | Iterable[Path | Frame]
Result = TypeVar("Result")
Combine = Callable[[Iterator[Result]], list[Result]]

_PEEKED_AT_ONCE = 20


class Options(TypedDict, total=False):
    """These are the keywords of every function that reads documents."""

    label: str | None
    read_as: ReadAs | None
    encoding: str | None
    label_column: str | None
    text_columns: Sequence[str]
    ignore_columns: Sequence[str]
    columns: Mapping[str, Literal["number", "category", "text"]]
    sheet: str | None
    account: Path | Sequence[Path] | None
    password_command: str | None
    token_command: str | None
    files_from: Path | None
    jobs: int
    executor: "Executor | None"
    listener: Listener


class Input:
    """A job's sources and documents, which can be gone through once.

    Connections to servers close when that is done or, in a `with` block, at the end of the block.
    """

    def __init__(
        self,
        options: Options,
        sources: Sources = (),
        documents: Iterable[Document] = (),
        labels: Iterable[str] | None = None,
        *,
        job: Job = "answer",
        attached: bool = False,
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        options = options.copy()
        self.jobs, self._executor = options.pop("jobs", 1), options.pop("executor", None)
        self.listener = options.pop("listener", Listener())
        if self.jobs < 1:
            raise OptionError(f"--jobs cannot be {self.jobs}; give a number from 1 up")
        if isinstance(documents, str | bytes | Mapping):
            raise TypeError("expected many documents, but got one; put it in a list")
        folder = os.getcwd() if self._executor else ""
        self.reading = Reading.checked(**options, job=job, attached=attached, folder=folder)
        is_routine = job == "learn" and bool(self.reading.accounts)
        self.notices = Notices(self.listener, self.reading.labelled, is_routine)
        self.is_wanted: Callable[[Source], bool] | None = None  # asked before a source is read
        self._connections, self._stays_open = ExitStack(), False
        self._stores: dict[str, Store] = {}  # by name, for sources that come back from a worker
        self._peeked: list[Task | None] = []
        self._items = self._found(sources, documents, labels)

    def __enter__(self) -> Self:
        self._stays_open = True
        return self

    def __exit__(self, *error: Any) -> None:
        self._connections.__exit__(*error)

    @cached_property
    def accounts(self) -> "list[Account]":
        return open_accounts(self.reading, self._connections)

    def protect(self, path: str) -> None:
        """Make it an error to read the file at `path`."""
        self.reading = self.reading._replace(output=os.path.abspath(path))
        if self.reading.files_from:
            refuse_to_replace(self.reading.files_from, self.reading)

    @contextmanager
    def keeping_workers(self, size: int) -> Iterator[None]:
        """Let several maps over so many bytes share their processes, which are slow to warm up."""
        given = self._executor
        with parallel.lasting_executor(1 if given else self.jobs, size) as executor:
            self._executor = given or executor
            try:
                yield
            finally:
                self._executor = given

    def peek(
        self, settings: Settings | None = None, at_once: int = _PEEKED_AT_ONCE
    ) -> Iterator[Batch]:
        """Give the documents a few at a time, and use none up. A model's settings guide this."""
        self.reading = self.reading._replace(settings=settings)
        reading = self.reading._replace(batch_documents=at_once)
        for task in in_tasks(self._items, self.reading, grows=False):
            self._peeked.append(task)
            yield from batches_of(task, reading, None) if task else ()

    def map(
        self,
        work: Callable[[Batch], Result],
        settings: Settings,
        at_once: int = BATCH_DOCUMENTS,
        combine: Combine[Result] | None = None,
        sources: Iterable[Source] | None = None,
    ) -> Iterator[Result]:
        """Give `work(batch)` for each batch, in order. The work may add to `batch.notices`.

        A worker sends back what `combine` makes of the results of a whole task. `sources` are some
        that were met before, to be worked through in place of the input.
        """
        if not self._peeked:  # the settings are a model's, and so can guide the reading
            self.reading = self.reading._replace(settings=settings, batch_documents=at_once)
        tasks: Iterable[Task | None]
        if sources is None:
            reading = self.reading
            tasks = chain(self._peeked, in_tasks(self._items, reading, grows=bool(combine)))
        else:
            reading = self.reading._replace(attached=False)
            if self._stores:
                sources = map(self._with_store, sources)
            tasks = in_tasks(self._reported(sources), reading, grows=bool(combine))
        do = partial(_work_through, work, combine or list, settings, reading)
        with nullcontext() if self._stays_open else self._connections:
            for results, notices in parallel.run(do, tasks, self.jobs, self._executor):
                for notice in notices:
                    self.notices.meet(notice)
                yield from results

    def _with_store(self, source: Source) -> Source:
        store = self._stores.get(source.name) if source.content is None else None
        return replace(source, store=store) if store else source

    def _found(
        self, sources: Any, documents: Iterable[Document], labels: Iterable[str] | None
    ) -> Iterator[Item | None]:
        frames: list[Frame] = []

        def paths() -> Iterator[str]:
            for source in each_source(sources):
                if is_frame(source):
                    frames.append(source)
                else:
                    yield os.fspath(source)

        items = chain(
            read_documents(documents, labels, self.reading),
            read_sources(paths(), self.reading, self.accounts),
            (item for frame in frames for item in read_documents(frame, None, self.reading)),
        )
        if is_wanted := self.is_wanted:
            items = chain(it for it in items if not isinstance(it, Source) or is_wanted(it))
        yield from self._reported(items)

    def _reported(self, items: Iterable[Item | None]) -> Iterator[Item | None]:
        for item in items:
            self.listener.progress(item.size if item else 0)
            if isinstance(item, Source) and item.store:
                self._stores[item.name] = item.store
            yield item


def each_source(sources: Any) -> Iterable[Any]:
    """A path or a frame stands for itself, though either could be iterated."""
    return [sources] if isinstance(sources, str | os.PathLike) or is_frame(sources) else sources


def _work_through(
    work: Callable[[Batch], Result],
    combine: Combine[Result],
    settings: Settings,
    reading: Reading,
    task: Task,
) -> tuple[list[Result], list[Notice]]:
    notices: list[Notice] = []

    def results() -> Iterator[Result]:
        for batch in batches_of(task, reading, settings):
            try:
                if batch.file or len(batch.sources):
                    yield work(batch)
                notices.extend(batch.notices)
            except SourceError as error:
                source, reason = error.args
                notices.append(Notice(source, reason, "failed"))

    return combine(results()), notices
