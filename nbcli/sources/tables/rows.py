"""CSV, TSV and JSON Lines text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from nbcli import limits
from nbcli.sources.chunks import Layout, Skip
from nbcli.sources.streams import Boundary

# The rows that could be read, the line that each starts on, and those that could not.
Split = tuple[list[list[str]], list[int], list[Skip]]

_OBJECT = msgspec.json.Decoder(dict[str, Any])


def read_rows(source: str, text: str, first_line: int, layout: Layout) -> Split:
    """Rows as wide as the header. Blank rows and repeats of the header are dropped."""
    if layout.delimiter is None:
        objects, lines, skipped = read_objects(source, text, first_line)
        return [[_cell(row.get(name)) for name in layout.header] for row in objects], lines, skipped
    rows, lines, broken = split_rows(text, first_line, layout)
    reason = 'a quote or line break is out of place; inside a quoted cell write " as ""'
    skipped = [Skip(f"{source}:{line}", reason, "failed") for line in broken]
    header, width = list(layout.header), len(layout.header)
    if (
        set(map(len, rows)) == {width}
        and header not in rows
        and all(map(str.strip, map("".join, rows)))
    ):
        return rows, lines, skipped
    kept, kept_lines = [], []
    for row, line in zip(rows, lines, strict=True):
        if "".join(row[width:]).strip():
            reason = (
                f"{len(row)} cells under a header of {width}; "
                f"put quotes around any cell that holds {layout.delimiter!r}"
            )
            skipped.append(Skip(f"{source}:{line}", reason, "failed"))
        elif ("".join(row).strip() or (row == [""] and width == 1)) and row != header:
            kept.append(row[:width] + [""] * (width - len(row)))
            kept_lines.append(line)
    return kept, kept_lines, skipped


def split_rows(
    text: str, first_line: int, layout: Layout
) -> tuple[list[list[str]], list[int], list[int]]:
    """Delimited rows as they are written, their lines, and the lines of those that are broken."""
    reader = csv.reader(
        io.StringIO(text, newline="\n"),
        delimiter=layout.delimiter or ",",
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.spaced,
        strict=True,
    )
    rows, lines = [], []
    broken: list[int] = []
    line = first_line
    with _long_cells():
        while True:
            try:
                for row in reader:
                    rows.append(row)
                    lines.append(line)
                    line = first_line + reader.line_num
                return rows, lines, broken
            except csv.Error:
                broken.append(line)
                line = first_line + reader.line_num


def read_objects(
    source: str, text: str, first_line: int
) -> tuple[list[dict[str, Any]], list[int], list[Skip]]:
    objects, lines, skipped = [], [], []
    for line, written in enumerate(text.split("\n"), first_line):
        if written.strip():
            try:
                objects.append(_OBJECT.decode(written))
                lines.append(line)
            except (msgspec.DecodeError, RecursionError) as error:
                reason = f"not a JSON object ({error}); write one on each line"
                skipped.append(Skip(f"{source}:{line}", reason, "failed"))
    return objects, lines, skipped


def row_boundary(layout: Layout) -> Boundary | None:
    """A line break inside a quoted cell ends no row, so text may not be cut there."""
    if layout.delimiter is None or not layout.quoted:
        return None
    inside_cell = f"[^{layout.delimiter}\n{' ' * layout.spaced}]"
    cell = r'"[^"]*+(?:""[^"]*+)*"(?!")'
    closed_quotes = re.compile(
        rf'(?:[^"]*+(?:(?<!{inside_cell}){cell}|(?<={inside_cell})"))*'.encode()
    )
    quoted_cell = re.compile(cell.encode())

    def boundary(text: bytes, start: int, end: int) -> int | None:
        while True:
            settled = closed_quotes.match(text, start, end)
            opening = text.find(b'"', settled.end() if settled else start, end)
            if opening < 0:
                return end
            closing = quoted_cell.match(text, opening)
            if not closing or not (end := text.find(b"\n", closing.end()) + 1):
                return None
            start = closing.end()

    return boundary


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit is global, so it is put back afterwards."""
    before = csv.field_size_limit(2 * limits.TEXT_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)
