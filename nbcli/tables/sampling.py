"""Rows drawn from all over a table, so that their order cannot sway what its columns seem."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, Array, where
from nbcli.hashing import mix
from nbcli.tables.grids import rows_at_once
from nbcli.tables.records import Layout, Records
from nbcli.tables.table import read_grid

_HELD_BYTES = 32 * limits.MB  # any more wait in a temporary file
_SAMPLE_CELLS = 100_000
_LEAST_ROWS, _MOST_ROWS = 1000, 10_000


class Drawn(NamedTuple):
    header: tuple[str, ...]
    columns: list[list[str]]
    rows: int  # at most so many were drawn from


def draw(
    pieces: Iterator[Records | None], layout: Layout, reach: int
) -> tuple[Drawn, Iterator[Records | None]]:
    """A sample of the first `reach` bytes, or of what a live pipe has sent, and every piece."""
    wanted = rows_at_once(len(layout.header), _rows_wanted(layout, reach))
    held: list[Records | None] = []
    spill: IO[bytes] | None = None
    candidates: list[tuple[Records, Array]] = []
    lowest = np.zeros(0, np.uint64)  # of the rows' lots: those rows are the sample
    size = rows = lines = 0
    for piece in pieces:
        if size < _HELD_BYTES:
            held.append(piece)
        else:
            pickle.dump(piece, spill := spill or _temporary_file())
        if piece is None:
            if rows:
                break
            continue
        ends = _row_ends(piece, layout)
        lots = mix(np.arange(rows + 1, rows + 1 + len(ends), dtype=np.uint64))
        picked = where(lots <= lowest[-1]) if len(lowest) == wanted else np.arange(len(lots))
        lowest = np.sort(np.concatenate([lowest, lots[picked]]), kind="stable")[:wanted]
        candidates.append((_take(piece, ends, picked), lots[picked]))
        size, rows = size + piece.size, rows + len(ends)
        lines = piece.first_line + (len(ends) if piece.grid else piece.text.count(b"\n"))
        if size > reach:
            break
    sample = []
    for piece, lots in candidates:
        ends = _row_ends(piece, layout)
        sample.append(_take(piece, ends, where(lots[: len(ends)] <= lowest.max(initial=0))))
    drawn = _gathered(sample, layout)
    drawn = drawn._replace(rows=lines) if rows > wanted else drawn
    return drawn, chain(_emptied(held), _unspilled(spill) if spill else (), pieces)


def _rows_wanted(layout: Layout, reach: int) -> int:
    most = _MOST_ROWS if reach > limits.MB else _LEAST_ROWS
    return min(max(_SAMPLE_CELLS // max(len(layout.header), 1), _LEAST_ROWS), most)


def _row_ends(piece: Records, layout: Layout) -> Array:
    """In text, a line ends a row if the quotes before it pair up. That is enough for a sample."""
    if piece.grid:
        return np.arange(len(piece.grid.lines))
    text = np.frombuffer(piece.text, np.uint8)
    ends = where(text[:-1] == NEWLINE) + 1
    if layout.quoted and b'"' in piece.text:
        ends = ends[where(text == ord('"')).searchsorted(ends) % 2 == 0]
    return np.append(ends, len(text))


def _take(piece: Records, ends: Array, rows: Array) -> Records:
    if len(rows) == len(ends):
        return piece
    if piece.grid:
        return piece._replace(grid=piece.grid.take(rows))
    spans = zip(np.append(0, ends)[rows].tolist(), ends[rows].tolist(), strict=True)
    return piece._replace(text=b"".join([piece.text[start:end] for start, end in spans]))


def _gathered(sample: list[Records], layout: Layout) -> Drawn:
    columns: list[list[str]] = [[] for _ in layout.header]
    rows = 0
    for piece in sample:
        grid, _ = read_grid(piece, layout)
        layout = layout._replace(header=grid.header)
        columns += [[] for _ in grid.header[len(columns) :]]
        for gathered, cells in zip(columns, grid.columns, strict=True):
            gathered.extend(cells)
        rows += len(grid.lines)
        if rows > rows_at_once(len(columns), rows):
            break
    return Drawn(layout.header, columns, rows)


def _temporary_file() -> IO[bytes]:
    import tempfile

    return tempfile.TemporaryFile()


def _emptied(held: list[Records | None]) -> Iterator[Records | None]:
    held.reverse()
    while held:
        yield held.pop()


def _unspilled(spill: IO[bytes]) -> Iterator[Records | None]:
    with spill, suppress(EOFError):
        spill.seek(0)
        while True:
            yield pickle.load(spill)
