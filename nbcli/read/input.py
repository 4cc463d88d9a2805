"""What a job is given to read, and the one way of working through it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from nbcli import workers
from nbcli.batch import Batch
from nbcli.errors import OptionError, SourceError
from nbcli.limits import BATCH_DOCUMENTS
from nbcli.notices import Listener, Notice, Notices
from nbcli.read.arguments import read_sources
from nbcli.read.batches import decode_chunk
from nbcli.read.chunks import Chunk, Files, Parcel, Piece
from nbcli.read.lines import Lines
from nbcli.read.objects import Document, Frame, is_frame, read_documents
from nbcli.read.parcels import Bundle, bundled, in_chunks, opened, tapered
from nbcli.reading import Job, ReadAs, Reading
from nbcli.settings import Settings
from nbcli.tables.records import Records

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | os.PathLike[str]
Sources = Path | Frame | Iterable[Path | Frame]
Result = TypeVar("Result")
Combine = Callable[[Iterator[Result]], list[Result]]

_PEEKED_AT_ONCE = 20


class Options(TypedDict, total=False):
    """The keywords of every function that reads documents."""

    label: str | None
    read_as: ReadAs | None
    encoding: str | None
    label_column: str | None
    text_columns: Sequence[str]
    ignore_columns: Sequence[str]
    columns: Mapping[str, Literal["number", "category", "text"]]
    sheet: str | None
    account: Path | Sequence[Path] | None
    files_from: Path | None
    jobs: int
    executor: "Executor | None"
    listener: Listener


class Input:
    """Sources and documents. They can be gone through once, unless `peek` has seen them all."""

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
        self.notices = Notices(self.listener, self.reading.labelled)
        # It sees each piece before it is read, and may keep some back.
        self.sieve: Callable[[Iterator[Piece]], Iterator[Piece]] = iter
        self._peeked: list[Chunk] = []
        self._unread = self._chunks(sources, documents, labels)

    def peek(self, settings: Settings | None = None) -> Iterator[Batch]:
        """The documents, a few at a time. None is used up. A model's settings guide the reading."""
        self.reading = self.reading._replace(settings=settings)
        for chunk in self._unread:
            self._peeked.append(chunk)
            if chunk is not None:
                yield from map(decode_chunk, _opened(chunk, self.reading, _PEEKED_AT_ONCE))

    def map(
        self,
        work: Callable[[Batch], Result],
        settings: Settings,
        at_once: int = BATCH_DOCUMENTS,
        combine: Combine[Result] | None = None,
    ) -> Iterator[Result]:
        """`work` for each batch, in order, perhaps in a worker. It may add to `batch.notices`.

        An executor's worker may take several chunks, and send what `combine` makes of the results.
        """
        if not self._peeked:  # the settings are a model's, and so can guide the reading
            self.reading = self.reading._replace(settings=settings, batch_documents=at_once)
        self.notices.by_reason.clear()
        task = partial(_worked, work, combine or list, settings, self.reading)
        chunks = tapered(chain(self._peeked, self._unread))
        bundles = bundled(chunks, grows=bool(combine and self._executor))
        for results, skipped in workers.run(task, bundles, self.jobs, self._executor):
            for skip in skipped:
                self.notices.meet(skip)
            yield from results

    def _chunks(
        self, sources: Sources, documents: Iterable[Document], labels: Iterable[str] | None
    ) -> Iterator[Chunk]:
        for chunk in chain(read_documents(documents, labels, self.reading), self._read(sources)):
            if chunk is not None:
                self.listener.progress(chunk.size)
            yield chunk

    def _read(self, sources: Any) -> Iterator[Chunk]:
        frames: list[Frame] = []

        def paths() -> Iterator[str]:
            is_one = isinstance(sources, str | os.PathLike) or is_frame(sources)
            for source in [sources] if is_one else sources:
                if is_frame(source):
                    frames.append(source)
                else:
                    yield os.fspath(source)

        yield from in_chunks(self.sieve(read_sources(paths(), self.reading)), self.reading)
        for frame in frames:
            yield from read_documents(frame, None, self.reading)


def _opened(
    chunk: Parcel | Records | Lines, reading: Reading, most: int
) -> Iterable[Files | Records | Lines]:
    return opened(chunk, reading, most) if isinstance(chunk, Parcel) else [chunk]


def _worked(
    work: Callable[[Batch], Result],
    combine: Combine[Result],
    settings: Settings,
    reading: Reading,
    bundle: Bundle,
) -> tuple[list[Result], list[Notice]]:
    skipped: list[Notice] = []

    def results(chunk: Parcel | Records | Lines) -> Iterator[Result]:
        for content in _opened(chunk, reading, reading.batch_documents):
            try:
                batch = decode_chunk(content, settings)
                if batch.file or len(batch.sources):
                    yield work(batch)
                skipped.extend(batch.notices)
            except SourceError as error:
                source, reason = error.args
                skipped.append(Notice(source, reason, "failed"))

    return combine(chain.from_iterable(map(results, bundle.chunks))), skipped
