"""Ragged data in flat numpy arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

NEWLINE = ord("\n")
_GATHER_STEP = 1 << 14


def offsets(lengths: Array) -> Array:
    """Where each of n runs starts when they are laid end to end, then the end: (n + 1,)."""
    bounds = np.zeros(len(lengths) + 1, np.intp)
    np.add.accumulate(lengths, out=bounds[1:], dtype=np.intp)
    return bounds


def widths(bounds: Array) -> Array:
    """The inverse of `offsets`."""
    return bounds[1:] - bounds[:-1]


def ranges(starts: Array | int, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, concatenated."""
    bounds = offsets(lengths)
    indices: Array = (starts - bounds[:-1]).repeat(lengths)
    indices += np.arange(bounds[-1])
    return indices


def owners(lengths: Array) -> Array:
    """The number of the run that each element of a ragged array belongs to."""
    return np.arange(len(lengths)).repeat(lengths)


def run_bounds(values: Array) -> Array:
    """Where each run of equal values starts, then the end: (runs + 1,)."""
    changes = np.empty(len(values) + 1, bool)
    changes[0] = changes[-1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    return where(changes)


def where(mask: Array) -> Array:
    """`np.flatnonzero` without its overhead, which shows on a single document."""
    return mask.nonzero()[0]


def sums(slots: Array, values: Array | None, size: int) -> Array:
    """The float total of `values` (or of ones) that falls in each of `size` slots."""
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
        return cls.of([""]).take(np.zeros(count, np.intp))

    @classmethod
    def concatenate(cls, parts: Sequence["Strings"]) -> "Strings":
        shifts = offsets(np.array([len(part.data) for part in parts]))
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + shifts[i] for i, part in enumerate(parts)]),
            np.concatenate([part.lengths for part in parts]),
        )

    def take(self, indices: Array) -> "Strings":
        return Strings(self.data, self.starts[indices], self.lengths[indices])

    def packed(self) -> "Strings":
        """The same strings in a buffer that holds them in order, and nothing else."""
        bounds = offsets(self.lengths)
        data = np.empty(bounds[-1], np.uint8)
        # In steps, because the index of a byte is eight times its size.
        for first in range(0, len(self.starts), _GATHER_STEP):
            last = min(first + _GATHER_STEP, len(self.starts))
            picked = ranges(self.starts[first:last], self.lengths[first:last])
            data[bounds[first] : bounds[last]] = self.data.take(picked)
        return Strings(data, bounds[:-1], self.lengths)

    def tolist(self) -> list[str]:
        return self.packed().data.tobytes().decode().split("\n")[:-1]
