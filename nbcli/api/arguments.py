"""The arguments that the API's functions share, and the input that they describe."""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TypedDict, get_args

from nbcli.errors import OptionError
from nbcli.model.trained import Model
from nbcli.sources.chunks import Chunk
from nbcli.sources.files import read_sources
from nbcli.sources.formats import ReadAs
from nbcli.sources.objects import Document, read_documents
from nbcli.sources.reading import Needs, Reading

Path = str | os.PathLike[str]
Sources = Path | Iterable[Path]


class Listener:
    """Hears how work is going. This one ignores it; override what you want to hear."""

    def note(self, message: str) -> None:
        """Something that a user should know, such as what was skipped."""

    def progress(self, size: int) -> None:
        """Another `size` bytes were read."""


class Options(TypedDict, total=False):
    """The command line's reading options."""

    label: str | None
    read_as: ReadAs | None
    encoding: str | None
    label_column: str | None
    text_columns: Sequence[str]
    ignore_columns: Sequence[str]
    jobs: int
    listener: Listener


class Input:
    """Sources and documents, with the options for reading them."""

    def __init__(
        self,
        options: Options,
        sources: Sources = (),
        documents: Iterable[Document] = (),
        labels: Iterable[str] | None = None,
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.jobs, self.listener = options.get("jobs", 1), options.get("listener", Listener())
        if self.jobs < 1:
            raise OptionError(f"--jobs cannot be {self.jobs}; give a number from 1 up")
        if isinstance(documents, str | bytes | Mapping):
            raise TypeError("expected many documents, but got one; put it in a list")
        one = isinstance(sources, str | os.PathLike)
        self._sources = map(os.fspath, [sources] if one else sources)  # type: ignore[arg-type]
        self._documents, self._labels, self._reading = documents, labels, _reading(options)

    def chunks(self, *, labelled: bool, model: Model | None = None) -> Iterator[Chunk]:
        needs = Needs(labelled)
        if model:
            settings = model.settings
            columns = tuple(column.name for column in settings.columns)
            needs = Needs(
                labelled, columns, settings.label_column, not settings.text, model.batch_documents
            )
        for chunk in chain(
            read_documents(self._documents, self._labels, self._reading, needs),
            read_sources(self._sources, self._reading, needs),
        ):
            if chunk is not None:
                self.listener.progress(chunk.size)
            yield chunk


def _reading(options: Options) -> Reading:
    read_as, label = options.get("read_as"), options.get("label")
    if read_as not in (None, *get_args(ReadAs)):
        raise OptionError(f"--read-as cannot be {read_as!r}; choose from {get_args(ReadAs)}")
    if label is not None and not label.strip():
        raise OptionError("--label is empty; give it a name")
    return Reading(
        label,
        read_as,
        _text_encoding(options.get("encoding")),
        options.get("label_column"),
        _names(options.get("text_columns", ())),
        _names(options.get("ignore_columns", ())),
    )


def _text_encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        b"test".decode(name, "replace")  # refuses codecs, such as base64, that give no text
    except (LookupError, ValueError):
        raise OptionError(f"unknown --encoding {name!r}; try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _names(columns: Sequence[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)
