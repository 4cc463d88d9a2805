"""What a job is given to read, and the one way of working through it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, TypedDict, TypeVar

from nbcli import workers
from nbcli.errors import OptionError, SourceError
from nbcli.limits import BATCH_DOCUMENTS
from nbcli.settings import Settings
from nbcli.sources.batches import decode_chunk
from nbcli.sources.chunks import Batch, Chunk, Files, Records, Skip
from nbcli.sources.files import read_sources
from nbcli.sources.formats import ReadAs
from nbcli.sources.objects import Document, read_documents
from nbcli.sources.reading import Reading
from nbcli.sources.skips import Listener, Skips

if TYPE_CHECKING:
    from concurrent.futures import Executor

Path = str | os.PathLike[str]
Sources = Path | Iterable[Path]
Result = TypeVar("Result")

_PEEKED_AT_ONCE = 20


class Options(TypedDict, total=False):
    """The keywords of every function that reads documents."""

    label: str | None
    read_as: ReadAs | None
    encoding: str | None
    label_column: str | None
    text_columns: Sequence[str]
    ignore_columns: Sequence[str]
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
        labelled: bool = False,
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        options = options.copy()
        self.jobs, self._executor = options.pop("jobs", 1), options.pop("executor", None)
        self.listener = options.pop("listener", Listener())
        self.skips = Skips(self.listener, labelled)
        if self.jobs < 1:
            raise OptionError(f"--jobs cannot be {self.jobs}; give a number from 1 up")
        if isinstance(documents, str | bytes | Mapping):
            raise TypeError("expected many documents, but got one; put it in a list")
        self._reading = Reading.checked(**options, labelled=labelled)
        self._peeked: list[Chunk] = []
        self._unread = self._chunks(sources, documents, labels)

    def peek(self) -> Iterator[Batch]:
        """The documents, a few at a time and under no settings. None is used up."""
        for chunk in self._unread:
            self._peeked.append(chunk)
            if isinstance(chunk, Files):
                for first in range(0, len(chunk.items), _PEEKED_AT_ONCE):
                    few = chunk.items[first : first + _PEEKED_AT_ONCE]
                    yield decode_chunk(chunk._replace(items=few))
            elif chunk is not None:
                yield decode_chunk(chunk)

    def map(
        self, work: Callable[[Batch], Result], settings: Settings, at_once: int = BATCH_DOCUMENTS
    ) -> Iterator[Result]:
        """`work` for each batch, in order, perhaps in a worker. It may add to `batch.skipped`."""
        if not self._peeked:  # the settings are a model's, and so can guide the reading
            self._reading = self._reading._replace(settings=settings, batch_documents=at_once)
        self.skips.by_reason.clear()
        task, chunks = partial(_decoded, work, settings), chain(self._peeked, self._unread)
        for results, skipped in workers.run(task, chunks, self.jobs, self._executor):
            for skip in skipped:
                self.skips.meet(skip)
            yield from results

    def _chunks(
        self, sources: Sources, documents: Iterable[Document], labels: Iterable[str] | None
    ) -> Iterator[Chunk]:
        paths = [sources] if isinstance(sources, str | os.PathLike) else sources
        for chunk in chain(
            read_documents(documents, labels, self._reading),
            read_sources((os.fspath(path) for path in paths), self._reading),
        ):
            if chunk is not None:
                self.listener.progress(chunk.size)
            yield chunk


def _decoded(
    work: Callable[[Batch], Result], settings: Settings, chunk: Files | Records
) -> tuple[list[Result], list[Skip]]:
    try:
        batch = decode_chunk(chunk, settings)
        return [work(batch)], batch.skipped
    except SourceError as error:
        source, reason = error.args
        return [], [Skip(source, reason, "failed")]
