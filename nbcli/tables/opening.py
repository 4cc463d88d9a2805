"""A table of any format as chunks of rows that know its layout."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise

from nbcli import limits
from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.streams import PAUSE, STDIN, whole_records
from nbcli.tables.dialects import ROWS_JUDGED, find_dialect, find_header, names_wanted
from nbcli.tables.grids import Grid, rows_at_once
from nbcli.tables.json_rows import count_keys, read_json_array
from nbcli.tables.labels import once_for_each_label
from nbcli.tables.layout import with_columns
from nbcli.tables.records import Layout, Records
from nbcli.tables.rows import row_boundary, split_rows
from nbcli.tables.sampling import draw
from nbcli.tables.table import read_grid

_START_BYTES = 1 << 19
_TYPED = Layout(None, False, False, ())
_WHOLE_JSON = re.compile(rb"\s*(?:\[|\{[ \t\r]*\n)")
_LIST = re.compile(rb'\[(?:(?<=":\[)|(?<=": \[)|(?<="\[)"")')  # in JSON, or quoted in CSV


def read_text_table(
    source: str, blocks: Iterator[bytes], form: str, reading: Reading, codecs: Sequence[str]
) -> Iterator[Records | None]:
    """CSV, TSV or JSON, from blocks of UTF-8. `codecs` comes to hold the file's own encoding."""
    most, layout, line = reading.batch_documents, _TYPED, 1
    if form in ("csv", "tsv"):
        layout, blocks, line = _open_delimited(blocks, form, reading)
        most = rows_at_once(len(layout.header), most)
    else:
        start = next(filter(None, blocks), b"")
        blocks = chain([start], blocks)
        if _WHOLE_JSON.match(start):
            yield from read_grids(source, read_json_array(blocks, most), reading)
            return
        most = rows_at_once(count_keys(start.decode(errors="replace")), most)
    pieces = (
        Records(source, text, first, False, reading.label, layout) if text != PAUSE else None
        for text, first in whole_records(blocks, most, row_boundary(layout), line)
    )
    for piece in _laid_out(pieces, layout, reading):
        if piece and piece.layout and codecs:
            piece = piece._replace(layout=piece.layout._replace(encoding=codecs[0]))
        yield piece


def read_binary_table(
    source: str, path: str, blocks: Iterator[bytes], form: str, reading: Reading
) -> Iterator[Records | None]:
    """A workbook or a Parquet file, whose content is `blocks`."""
    from nbcli.tables.parquet import read_parquet
    from nbcli.tables.workbooks import read_workbook

    with _as_file(path, blocks) as path:
        grids = (
            read_parquet(path, reading.batch_documents)
            if form == "parquet"
            else read_workbook(path, reading)
        )
        yield from read_grids(source, grids, reading)


def read_grids(source: str, grids: Iterator[Grid], reading: Reading) -> Iterator[Records | None]:
    if (first := next(grids, None)) is None:
        return
    pieces = (
        Records(source, b"", part.lines[0], False, reading.label, None, part)
        for grid in chain([first], grids)
        for part in grid.parts(2 * limits.MB)
    )
    yield from _laid_out(pieces, _TYPED._replace(header=first.header), reading)


def _laid_out(
    pieces: Iterator[Records | None], layout: Layout, reading: Reading
) -> Iterator[Records | None]:
    """A new model is made by the kinds of the columns, so then the whole table is looked at."""
    is_new = reading.labelled and not reading.settings
    drawn, pieces = draw(pieces, layout, limits.JUDGED_BYTES if is_new else _START_BYTES)
    if drawn.header or not reading.labelled:
        layout = with_columns(layout, drawn, reading)
    if reading.labelled:
        pieces = _marking_last(_one_label_each(filter(None, pieces), layout, reading))
    starts_file = True
    for piece in pieces:
        yield piece and piece._replace(layout=layout, starts_file=starts_file)
        starts_file &= piece is None


def _one_label_each(
    pieces: Iterable[Records], layout: Layout, reading: Reading
) -> Iterator[Records]:
    for piece in pieces:
        if (
            layout.label is not None
            and not reading.label
            and (piece.grid or _LIST.search(piece.text))
        ):
            grid, faults = read_grid(piece, layout)
            if not faults:
                for part in once_for_each_label(grid, layout.label, reading.batch_documents):
                    yield piece._replace(text=b"", grid=part)
                continue
        yield piece


def _marking_last(pieces: Iterable[Records]) -> Iterator[Records]:
    """Blank lines at the end of a file do not make a piece of their own."""
    filled = (piece for piece in pieces if piece.grid or piece.text.strip(b" ,;\t\r\n"))
    for piece, following in pairwise(chain(filled, [None])):
        if piece:
            yield piece._replace(ends_file=following is None)


def _open_delimited(
    blocks: Iterator[bytes], form: str, reading: Reading
) -> tuple[Layout, Iterator[bytes], int]:
    """The dialect and header, the text below the header, and the number of its first line."""
    start, rest = _read_start(blocks)
    sample = start[: start.find(b"\n", _START_BYTES) + 1 or None].decode(errors="replace")
    sample, wanted = sample.replace("\0", ""), names_wanted(reading)
    layout = find_dialect(sample, form, wanted)
    rows, lines, _ = split_rows(sample, 1, layout)
    header, above = find_header(rows[:ROWS_JUDGED], wanted)
    passed = lines[above - 1] + "".join(rows[above - 1]).count("\n") if above else 0
    *top, body = start.split(b"\n", passed) if start.count(b"\n") >= passed else [start, b""]
    is_header = above and list(header[-len(rows[above - 1]) :]) == rows[above - 1]
    title = b"".join(line + b"\n" for line in top[: lines[above - 1] - 1 if is_header else None])
    newline = "\r\n" if sample.partition("\n")[0].endswith("\r") else "\n"
    layout = layout._replace(header=header, title=title.decode(errors="replace"), newline=newline)
    return layout, chain([body] if body else [], rest), passed + 1


def _read_start(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """A sample of whole lines, or what a live pipe has sent once it holds a row."""
    start = b""
    for block in blocks:
        start += block
        paused = block == PAUSE and start.count(b"\n") >= 2
        if len(start) > limits.TEXT_BYTES and b"\n" not in start:
            raise InputError(
                f"its first line is over {limits.TEXT_BYTES // limits.MB} MB; shorten it"
            )
        if paused or (len(start) >= _START_BYTES and b"\n" in start):
            end = start.rfind(b"\n") + 1
            return start[:end], chain(filter(None, [start[end:]]), [PAUSE] * paused, blocks)
    return start, blocks


@contextmanager
def _as_file(path: str, blocks: Iterator[bytes]) -> Iterator[str]:
    """These formats are read from their end, so a pipe or a compressed file is copied first."""
    import tempfile

    start = next(blocks)
    if path != STDIN and os.path.isfile(path):
        with open(path, "rb") as file:
            is_plain = file.read(4) == start[:4]
        if is_plain:
            yield path
            return
    with tempfile.NamedTemporaryFile() as copy:
        for block in chain([start], blocks):
            if copy.tell() + copy.write(block) > limits.WORKBOOK_BYTES:
                raise InputError("it is too large to read from a pipe or archive; unpack it first")
        copy.flush()
        yield copy.name
