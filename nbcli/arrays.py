"""Ragged data in flat numpy arrays."""

from collections.abc import Sequence, Sized
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

NEWLINE = ord("\n")
_GATHER_STEP = 1 << 14
_LONG_SLICE = 256  # bytes, from which Python copies a slice sooner than numpy indexes it


def constant(value: int, dtype: type) -> Array:
    """Return a number as an array, which a small operation takes in half the time of a scalar."""
    return np.array(value, dtype)


ONE = constant(1, np.intp)


def offsets(lengths: Array) -> Array:
    """Return where each of n runs starts when they are laid end to end, then the end: (n + 1,)."""
    bounds = np.zeros(len(lengths) + 1, np.intp)
    np.add.accumulate(lengths, out=bounds[1:])
    return bounds


def bounds_of(parts: Sequence[Sized]) -> Array:
    """Return where each array starts when they are laid end to end, then the end."""
    return np.array([0, *accumulate(map(len, parts))], np.intp)


def widths(bounds: Array) -> Array:
    """Return the lengths of the runs between some bounds. This is the inverse of `offsets`."""
    return bounds[1:] - bounds[:-1]


def joined(parts: Sequence[Array], dtype: type) -> Array:
    """Lay arrays end to end. There may be none, and a single one is not copied."""
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else np.zeros(0, dtype)


def ranges(starts: Array | int, lengths: Array) -> Array:
    """Return `arange(start, start + length)` for each pair, concatenated."""
    indices: Array = (starts + lengths - np.add.accumulate(lengths)).repeat(lengths)
    indices += np.arange(len(indices))
    return indices


def owners(lengths: Array) -> Array:
    """Return the number of the run that each element of a ragged array belongs to."""
    return np.arange(len(lengths)).repeat(lengths)


def run_bounds(values: Array, breaks: Array | None = None) -> Array:
    """Return where each run of equal values starts, then the end. No run crosses a break."""
    changes = np.empty(len(values) + 1, bool)
    changes[0] = changes[-1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    if breaks is not None:
        changes[breaks] = True
    return where(changes)


def where(mask: Array) -> Array:
    """Do as `np.flatnonzero`, without the overhead that shows on a single document."""
    return mask.nonzero()[0]


def sums(slots: Array, values: Array | None, size: int) -> Array:
    """Return the float total of `values` (or of ones) that falls in each of `size` slots."""
    return np.bincount(slots, values, size).astype(float, copy=False)


class Strings(NamedTuple):
    """UTF-8 strings as slices of one buffer. Each slice ends in its only newline."""

    data: Array
    starts: Array
    lengths: Array

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        data = np.frombuffer("\n".join([*strings, ""]).encode(), np.uint8)
        bounds = np.concatenate([[0], where(data == NEWLINE) + 1])
        return cls(data, bounds[:-1], widths(bounds))

    @classmethod
    def blank(cls, count: int) -> "Strings":
        return cls(np.full(count, NEWLINE, np.uint8), np.arange(count), np.ones(count, np.intp))

    @classmethod
    def concatenate(cls, parts: Sequence["Strings"]) -> "Strings":
        buffers = [part.data for part in parts]
        shifts = zip(parts, bounds_of(buffers), strict=False)
        return cls(
            joined(buffers, np.uint8),
            joined([part.starts + shift for part, shift in shifts], np.intp),
            joined([part.lengths for part in parts], np.intp),
        )

    def take(self, picked: Array | slice) -> "Strings":
        return Strings(self.data, self.starts[picked], self.lengths[picked])

    def packed(self) -> "Strings":
        """Return the same strings in a buffer that holds them in order, and nothing else."""
        bounds = offsets(self.lengths)
        runs = run_bounds(self.starts - bounds[:-1])  # of strings that already follow each other
        data = _gathered(self.data, self.starts.take(runs[:-1]), bounds.take(runs))
        return Strings(data, bounds[:-1], self.lengths)

    def trimmed(self) -> "Strings":
        """Return the same strings in a buffer that holds nothing else, in any order."""
        return self if self.lengths.sum() >= len(self.data) else self.packed()

    def tolist(self) -> list[str]:
        return self.packed().data.tobytes().decode().split("\n")[:-1]


class Phrases(Strings):
    """Strings of a few words each, which lie apart in a buffer until they are spelled out.

    `starts` and `lengths` are (strings, words). A length includes the byte after the word, and is
    0 where there is no word.
    """

    def take(self, picked: Array | slice) -> "Phrases":
        if isinstance(picked, slice):
            return Phrases(self.data, self.starts[picked], self.lengths[picked])
        return Phrases(self.data, self.starts.take(picked, 0), self.lengths.take(picked, 0))

    def packed(self) -> Strings:
        """Spell the strings out, with a space between their words."""
        words = where(self.lengths.ravel() > 0)
        bounds = offsets(self.lengths.take(words))
        data = _gathered(self.data, self.starts.take(words), bounds)
        data[bounds[1:] - 1] = ord(" ")
        bounds = offsets(self.lengths.ravel())[:: self.lengths.shape[1]].copy()
        data[bounds[1:] - 1] = NEWLINE
        return Strings(data, bounds[:-1], widths(bounds))

    def trimmed(self) -> Strings:
        return self.packed()


def _gathered(data: Array, starts: Array, bounds: Array) -> Array:
    """Copy slices of a buffer to the places between some bounds in a new one."""
    lengths = widths(bounds)
    if len(starts) * _LONG_SLICE < bounds[-1]:
        slices = map(slice, starts.tolist(), (starts + lengths).tolist())
        return np.concatenate([data[piece] for piece in slices])
    gathered = np.empty(bounds[-1], np.uint8)
    # This goes in steps, because the index of a byte is eight times its size.
    for first in range(0, len(starts), _GATHER_STEP):
        last = min(first + _GATHER_STEP, len(starts))
        picked = ranges(starts[first:last], lengths[first:last])
        gathered[bounds[first] : bounds[last]] = data.take(picked)
    return gathered
