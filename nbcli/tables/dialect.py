"""CSV and TSV text is cut into rows of cells, as its dialect says."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from nbcli import limits
from nbcli.streams import Boundary
from nbcli.tables.table import Faults, Table


class Dialect(NamedTuple):
    """This is how one file is written, which is what it takes to read it and to write it back."""

    delimiter: str = ""  # none in any format but CSV and TSV
    quoted: bool = False
    spaced: bool = False  # a space follows each delimiter
    newline: str = "\n"
    encoding: str = "utf-8"
    title: bytes = b""  # the lines above the header
    header: bytes = b""  # as it is written, if there is one
    has_row_names: bool = False  # the header has no cell for the first column, as R writes it
    # In a workbook, this is where the table stands. A header on line 0 is not there.
    sheet: str = ""
    header_line: int = 0
    first_column: int = 0
    xlsx_path: str = ""  # if the workbook is a file that can be opened again and edited


def read_rows(
    text: str, first_line: int, header: tuple[str, ...], dialect: Dialect
) -> tuple[Table, Faults]:
    """Return rows as wide as the header, and the lines that cannot be read."""
    if columns := regular_columns(text, len(header), dialect):
        lines: Sequence[int] = range(first_line, first_line + len(columns[0]))
        return Table(header, columns, lines).without_filler(), []
    rows, lines, broken = split_rows(text, first_line, dialect, len(header))
    reason = 'a quote or line break is out of place; inside a quoted cell write " as ""'
    faults, width = [(line, reason) for line in broken], len(header)
    if set(map(len, rows)) != {width}:
        kept = {}
        for row, line in zip(rows, lines, strict=True):
            if "".join(row[width:]).strip():
                advice = f"put quotes around any cell that holds {dialect.delimiter!r}"
                faults.append((line, f"{len(row)} cells under a header of {width}; {advice}"))
            elif row:
                kept[line] = row[:width] + [""] * (width - len(row))
        rows, lines = list(kept.values()), list(kept)
    columns = list(zip(*rows, strict=True)) or [()] * width
    return Table(header, columns, lines).without_filler(), faults


def regular_columns(text: str, width: int, dialect: Dialect) -> list[Sequence[str]] | None:
    """Full rows of a line each need no parser: they are one list of cells and line ends."""
    step, count = width + 1, text.count("\n")
    if step < 3 or dialect.spaced or not text.endswith("\n"):
        return None
    parts = text.split('"') if dialect.quoted else [text]  # outside quotes, inside, outside...
    outside = '"'.join(parts[::2])
    outside = outside.replace("\r\n", "\n") if "\r" in outside else outside
    if "\r" in outside or len(parts) % 2 == 0:
        return None
    marked = outside.replace(dialect.delimiter, "\0").replace("\n", "\0\n\0")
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
    return [cells[index:-1:step] for index in range(width)]


def split_rows(
    text: str, first_line: int, dialect: Dialect, width: int | None = None
) -> tuple[list[list[str]], list[int], list[int]]:
    """Return rows of any width, their lines, and the lines of those that are broken.

    Given the table's `width`, a line with stray quotes is read if it then has that many cells.
    """
    stream = io.StringIO(text, newline="\n")
    reader = csv.reader(
        stream,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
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
                end, following = stream.tell(), first_line + reader.line_num
                written = text[text.rfind("\n", 0, end - 1) + 1 : end]
                cells = _mended(written, dialect) if width and following == line + 1 else None
                if cells and width and len(cells) >= width:
                    rows.append(cells)
                    lines.append(line)
                else:
                    broken.append(line)
                line = following


def written_cells(text: str, start: int, dialect: Dialect) -> tuple[list[str], int]:
    """Return the cells of the row at `start` with their quotes, and where its line end begins."""
    match, cells = _cell_pattern(dialect.delimiter, dialect.quoted, dialect.spaced).match, []
    while True:
        found = match(text, start)
        assert found  # a cell may be empty
        cells.append(found[0])
        if not text.startswith(dialect.delimiter, found.end()):
            return cells, found.end()
        start = found.end() + 1


@cache
def _cell_pattern(delimiter: str, quoted: bool, spaced: bool) -> re.Pattern[str]:
    bare = rf"(?:[^{delimiter}\r\n\x1a]++|\x1a(?!\Z))*+"
    opening, closing = rf'[\0{" " * spaced}]*+"', rf'"\0*+(?=[{delimiter}\r\n\x1a]|\Z)'
    proper, careless = f'{opening}(?:[^"]++|"")*+{closing}', f"{opening}.*?{closing}"
    return re.compile(f"{proper}|{careless}|{bare}" if quoted else bare)


def _mended(line: str, dialect: Dialect) -> list[str] | None:
    """Some banks quote a cell without doubling the quotes in it. It then ends at a delimiter."""
    cells, end = written_cells(line, 0, dialect)
    cells = [cell.lstrip(" " * dialect.spaced) for cell in cells]
    is_open = any(cell.startswith('"') and not cell[1:].endswith('"') for cell in cells)
    if is_open or line[end:].strip() or not dialect.quoted:
        return None
    return list(map(unquoted, cells))


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def row_boundary(dialect: Dialect) -> Boundary | None:
    """A line break inside a quoted cell ends no row, so text may not be cut there."""
    if not dialect.quoted:
        return None
    inside_cell = f"[^{dialect.delimiter}\n{' ' * dialect.spaced}]"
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
