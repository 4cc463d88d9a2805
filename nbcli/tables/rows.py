"""CSV and TSV text as rows of cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from nbcli import limits
from nbcli.streams import Boundary
from nbcli.tables.grids import Grid
from nbcli.tables.records import Layout

Faults = list[tuple[int, str]]  # the line of each row that cannot be read, and why

FENCES = ("```", "~~~")  # around a table that was copied from Markdown


def read_rows(text: str, first_line: int, layout: Layout) -> tuple[Grid, Faults]:
    """Rows as wide as the header."""
    if grid := _regular_rows(text, first_line, layout):
        return without_filler(grid), []
    rows, lines, broken = split_rows(text, first_line, layout)
    reason = 'a quote or line break is out of place; inside a quoted cell write " as ""'
    faults, width = [(line, reason) for line in broken], len(layout.header)
    if set(map(len, rows)) != {width}:
        kept = {}
        for row, line in zip(rows, lines, strict=True):
            if "".join(row[width:]).strip():
                advice = f"put quotes around any cell that holds {layout.delimiter!r}"
                faults.append((line, f"{len(row)} cells under a header of {width}; {advice}"))
            elif row:
                kept[line] = row[:width] + [""] * (width - len(row))
        rows, lines = list(kept.values()), list(kept)
    columns: list[Sequence[str]] = list(zip(*rows, strict=True)) or [()] * width
    return without_filler(Grid(layout.header, columns, lines)), faults


def without_filler(grid: Grid) -> Grid:
    """Drops blank rows and repeats of the header. In a lone column either may be a document."""
    header, blank = [name.strip() for name in grid.header], [""] * len(grid.header)
    filler = [[fence, *blank[1:]] for fence in FENCES] + [header, blank] * (len(header) > 1)
    starts = {row[0] for row in filler}
    if starts.isdisjoint(map(str.strip, grid.columns[0])):
        return grid
    dropped = [
        row
        for row, first in enumerate(grid.columns[0])
        if first.strip() in starts and [cells[row].strip() for cells in grid.columns] in filler
    ]
    return grid.take(np.delete(np.arange(len(grid.lines)), dropped)) if dropped else grid


def _regular_rows(text: str, first_line: int, layout: Layout) -> Grid | None:
    """Full rows of a line each need no parser: they are one list of cells and line ends."""
    step, count = len(layout.header) + 1, text.count("\n")
    if step < 3 or layout.spaced or not text.endswith("\n"):
        return None
    parts = text.split('"') if layout.quoted else [text]  # outside quotes, inside, outside...
    outside = '"'.join(parts[::2])
    outside = outside.replace("\r\n", "\n") if "\r" in outside else outside
    if "\r" in outside or len(parts) % 2 == 0:
        return None
    marked = outside.replace(layout.delimiter or ",", "\0").replace("\n", "\0\n\0")
    if len(parts) > 1:
        doubled = parts[2:-1:2].count("")
        opened, closed = marked.count('\0"') + marked.startswith('"'), marked.count('"\0')
        if not opened == closed == len(parts) // 2 - doubled or outside.count("\n") != count:
            return None  # a quote within a bare cell, or a line break within a quoted one
        first, *rest = marked.split('"')
        parts[::2] = [first, *[part or '"' for part in rest]]
        marked = "".join(parts)
    cells = marked.split("\0")
    if len(cells) != count * step + 1 or cells[step - 1 :: step].count("\n") != count:
        return None
    columns: list[Sequence[str]] = [cells[index:-1:step] for index in range(step - 1)]
    return Grid(layout.header, columns, range(first_line, first_line + count))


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


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit is global, so it is put back afterwards."""
    before = csv.field_size_limit(2 * limits.TEXT_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)
