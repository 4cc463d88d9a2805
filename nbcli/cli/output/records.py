"""Programs get TSV, CSV or JSON Lines, in which any value stays one value."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from nbcli.cli.console import all_printable, printable
from nbcli.tables.write import csv_cells

SEPARATORS = {"tsv": "\t", "csv": ","}


def lines(texts: Sequence[str]) -> bytes:
    return "\n".join([*all_printable(texts), ""]).encode()


def row(values: Sequence[object], form: str) -> bytes:
    """Return a line of TSV or CSV, with any control characters spelled out."""
    texts = all_printable(["" if value is None else str(value) for value in values])
    return (SEPARATORS[form].join(csv_cells(texts) if form == "csv" else texts) + "\n").encode()


def json_lines(objects: Iterable[Any]) -> bytes:
    text = msgspec.json.Encoder().encode_lines(objects)
    if text.isascii():
        return text
    # JSON allows these raw, but terminals obey some of them and line readers split at others.
    return re.sub(
        "[\x80-\x9f\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04x}", text.decode()
    ).encode()


def valid_unicode(texts: Iterable[str]) -> Sequence[str]:
    """Return file names as JSON can hold them."""
    texts = list(texts)
    if "".join(texts).isascii():
        return texts
    return [re.sub("[\ud800-\udfff]+", lambda found: printable(found[0]), text) for text in texts]


def report(data: object, form: str, *, header: bool) -> bytes:
    """Return one JSON object, or a row for each value under a key such as `documents:spam`."""
    if form == "json":
        return json_lines([plain(data)])
    rows = [("key", "value")] * header + list(_flattened(plain(data), ()))
    return b"".join(row(pair, form) for pair in rows)


def plain(data: Any) -> Any:
    """Turn named tuples into objects, all the way down."""
    data = data._asdict() if hasattr(data, "_asdict") else data
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [plain(value) for value in data]
    return valid_unicode([data])[0] if isinstance(data, str) else data


def _flattened(data: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data, 1):
            yield from _flattened(value, (*keys, str(key)))
    else:
        yield ":".join(keys), data
