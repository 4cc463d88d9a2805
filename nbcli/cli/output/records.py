"""Text for programs: TSV, CSV and JSON Lines, in which any value stays one value."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from nbcli.cli.console import all_printable, printable

SEPARATORS = {"tsv": "\t", "csv": ","}

# Cells are parted by NUL. It is a formula proper, or a sign and then a function, a command or
# another file's cell.
_COULD_RUN = (
    r"\0(?=\s*+(?:=|[-+@][^\0]*?"
    r"(?:[^\W\d][\d.]*+\s*+\(|\||['\]][!#]|\.[a-z]{3,4}!)))"
)


def lines(texts: Sequence[str]) -> bytes:
    return "\n".join([*all_printable(texts), ""]).encode()


def cells(texts: Sequence[str], form: str) -> Sequence[str]:
    """A column of our own text. Control characters in it are spelled out."""
    return csv_cells(all_printable(texts)) if form == "csv" else all_printable(texts)


def csv_cells(texts: Sequence[str], separator: str = ",") -> Sequence[str]:
    """A column as RFC 4180 has it, where no cell can make a spreadsheet run anything.

    Most columns need no change, which a search of the whole column shows far sooner than
    the csv module could write it.
    """
    texts = list(texts)
    whole = "\0".join(["", *texts])
    if any(mark in whole for mark in "=(|!#"):
        guarded = re.sub(_COULD_RUN, "\0'", whole)
        texts = guarded.split("\0")[1:] if len(guarded) > len(whole) else texts
    if any(mark in whole for mark in (separator, '"', "\n", "\r")):
        texts = [
            '"' + text.replace('"', '""') + '"'
            if separator in text or '"' in text or "\n" in text or "\r" in text
            else text
            for text in texts
        ]
    return texts


def row(values: Sequence[object], form: str) -> bytes:
    texts = ["" if value is None else str(value) for value in values]
    return (SEPARATORS[form].join(cells(texts, form)) + "\n").encode()


def json_lines(objects: Iterable[Any]) -> bytes:
    text = msgspec.json.Encoder().encode_lines(objects)
    if text.isascii():
        return text
    # JSON allows these raw, but terminals obey some of them and line readers split at others.
    return re.sub(
        "[\x80-\x9f\u2028\u2029]", lambda c: f"\\u{ord(c[0]):04x}", text.decode()
    ).encode()


def valid_unicode(texts: Iterable[str]) -> Sequence[str]:
    """File names as JSON can hold them."""
    texts = list(texts)
    if "".join(texts).isascii():
        return texts
    return [re.sub("[\ud800-\udfff]+", lambda found: printable(found[0]), text) for text in texts]


def report(data: object, form: str, *, header: bool) -> bytes:
    """One JSON object, or a row for each of its values under a key such as `documents:spam`."""
    if form == "json":
        return json_lines([plain(data)])
    rows = [("key", "value")] * header + list(_flattened(plain(data), ()))
    return b"".join(row(pair, form) for pair in rows)


def plain(data: Any) -> Any:
    """Named tuples as objects, all the way down."""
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
