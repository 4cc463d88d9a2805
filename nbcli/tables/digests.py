"""A row's identity: the same in any format, order of columns or spelling of numbers."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, where
from nbcli.hashing import LOAD, follow, hash_spans, mix
from nbcli.settings import MISSING, column_key
from nbcli.tables.grids import EXACT, Numbers

# What one program writes and another reads back as something else.
_SAME = {
    **dict.fromkeys([*MISSING, *map(str.upper, MISSING), "NaN"], ""),
    **{spell(word): word for word in ("true", "false") for spell in (str.upper, str.title)},
}
_DROPPED_BITS = np.uint64(12)  # programs that read a fraction disagree about its last digits


def row_digests(rows: int, columns: Sequence[tuple[str, Sequence[str], Array]]) -> Array:
    """`columns` has each one's name, its cells, and their values where they are numbers."""
    total = np.zeros(rows, np.uint64)
    salts = _hashed([column_key(name) for name, _, _ in columns])
    for index, (_, cells, numbers) in enumerate(columns):
        is_number = np.abs(numbers) < EXACT
        hashes = _hashed_numbers(np.where(is_number, numbers, 0))
        others = where(~is_number)
        hashes[others] = 0
        if len(others) and not isinstance(cells, Numbers):
            texts = cells if len(others) == rows else [cells[row] for row in others.tolist()]
            hashes[others] = _hashed(texts)
        total += mix(follow(hashes, salts[index : index + 1])) * (hashes != 0)
    return mix(total)


def _hashed_numbers(numbers: Array) -> Array:
    bits = (numbers + 0.0).view(np.uint64)  # adding 0 turns -0 into 0
    rounded = (bits + (np.uint64(1) << _DROPPED_BITS - np.uint64(1))) >> _DROPPED_BITS
    return mix(~np.where(numbers == np.floor(numbers), bits, rounded))


def _hashed(cells: Sequence[str]) -> Array:
    """0 for an empty cell."""
    cells = list(map(str.strip, cells))
    text = "\0".join(["", *map(_SAME.get, cells, cells), "\0" * LOAD])
    # Our guard against formulas, Windows' line ends, and the time of a date that has none.
    for written, plain in (("\0'", "\0"), ("\r\n", "\n"), (" 00:00:00\0", "\0")):
        text = text.replace(written, plain)
    buffer = np.frombuffer(text.encode(), np.uint8)
    ends = where(buffer == 0)[: len(cells) + 1]
    return hash_spans(buffer, ends[:-1] + 1, np.diff(ends) - 1)
