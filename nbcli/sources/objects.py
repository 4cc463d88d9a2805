"""Documents that a Python program holds in memory."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat

import msgspec

from nbcli.errors import InputError
from nbcli.sources.chunks import Chunk, Raw
from nbcli.sources.files import read_records
from nbcli.sources.parcels import in_chunks
from nbcli.sources.reading import Reading

# A text or a mail, the bytes of one, or a table's row.
Document = str | bytes | Mapping[str, object]

_LABEL_KEY = "label"
_ROWS_AT_ONCE = 1000


def read_documents(
    documents: Iterable[Document], labels: Iterable[str] | None, reading: Reading
) -> Iterator[Chunk]:
    if hasattr(documents, "columns") and hasattr(documents, "to_dict"):
        documents = documents.to_dict("records")  # iterating a DataFrame gives its column names
    pairs = zip(documents, repeat(reading.label)) if labels is None else _paired(documents, labels)
    if (first := next(pairs, None)) is None:
        return iter(())
    pairs = chain([first], pairs)
    if not isinstance(first[0], Mapping):
        kind = reading.read_as if reading.read_as in ("text", "mail") else "auto"
        pieces = (
            Raw(f"text:{number}", _content(document), label, kind)
            for number, (document, label) in enumerate(pairs, 1)
        )
        return in_chunks(pieces, reading)
    if labels is not None:
        reading = reading._replace(label_column=reading.label_column or _LABEL_KEY)
    lines = (_json_line(row, label, reading.label_column) for row, label in pairs)
    blocks = iter(lambda: b"".join(islice(lines, _ROWS_AT_ONCE)), b"")
    return read_records("row", blocks, "jsonl", reading)


def _paired(
    documents: Iterable[Document], labels: Iterable[str]
) -> Iterator[tuple[Document, str | None]]:
    missing = object()
    labels = iter(labels)
    for document in documents:
        if (label := next(labels, missing)) is missing:
            raise InputError("there are more documents than labels; give one label for each")
        yield document, None if _is_absent(label) else str(label)
    if next(labels, missing) is not missing:
        raise InputError("there are more labels than documents; give one label for each")


def _content(document: object) -> str | bytes:
    if isinstance(document, str | bytes):
        return document
    if _is_absent(document):
        return ""
    raise TypeError(f"a document must be str, bytes or a mapping, not {type(document).__name__}")


def _is_absent(value: object) -> bool:
    """pandas has NaN or NA for an empty cell."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>"))


def _json_line(row: Document, label: str | None, label_column: str | None) -> bytes:
    if not isinstance(row, Mapping):
        raise TypeError("rows and texts cannot be mixed")
    cells = {**row, label_column: label} if label and label_column else dict(row)
    return msgspec.json.encode(cells, enc_hook=str) + b"\n"
