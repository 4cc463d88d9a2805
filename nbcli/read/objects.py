"""Documents that a Python program holds in memory."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from typing import Any, Protocol

import numpy as np

from nbcli.decode.document import Decoded
from nbcli.errors import InputError
from nbcli.read.sources import Item, Source
from nbcli.reading import Reading


class Frame(Protocol):
    """A table of pandas, polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


# A text or a mail, the bytes of one, or a table's row.
Document = str | bytes | Mapping[str, object] | Frame


def is_frame(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 2
    return hasattr(type(value), "columns") and not isinstance(value, tuple)


def read_documents(
    documents: Iterable[Document] | Frame, labels: Iterable[object] | None, reading: Reading
) -> Iterator[Item | None]:
    rest: Any = documents
    first = [] if is_frame(documents) else list(islice(rest := iter(rest), 1))
    if first and not (isinstance(first[0], str | bytes | Decoded) or _is_absent(first[0])):
        rest = chain(first, rest)
    elif not is_frame(documents):
        return _whole(chain(first, rest), labels, reading)
    from nbcli.tables.read import read_rows_in_memory

    return read_rows_in_memory(rest, is_frame(documents), labels, reading)


def _whole(
    documents: Iterable[object], labels: Iterable[object] | None, reading: Reading
) -> Iterator[Source]:
    kind = reading.read_as if reading.read_as in ("text", "mail") else "auto"
    missing = object()
    left = repeat(reading.label) if labels is None else iter(labels)
    for number, document in enumerate(documents, 1):
        if (given := next(left, missing)) is missing:
            raise InputError("there are more documents than labels; give one label for each")
        for label in (given or [None]) if isinstance(given, list) else [given]:
            name = None if _is_absent(label) else str(label)
            content = _content(document)
            yield Source(f"text:{number}", name, content, kind, len(content))
    if labels is not None and next(left, missing) is not missing:
        raise InputError("there are more labels than documents; give one label for each")


def _content(document: object) -> str | bytes | Decoded:
    if isinstance(document, str | bytes | Decoded):
        return document
    if _is_absent(document):
        return ""
    raise TypeError(f"texts must be str or bytes, not {type(document).__name__}")


def _is_absent(value: object) -> bool:
    """pandas has NaN or NA for an empty cell."""
    is_scalar = not isinstance(value, Iterable)
    return value is None or (is_scalar and str(value) in ("nan", "<NA>"))
