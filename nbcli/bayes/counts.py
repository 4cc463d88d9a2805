"""Sparse counts of one field's features by class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import (
    Array,
    Strings,
    joined,
    offsets,
    owners,
    ranges,
    run_bounds,
    sums,
    where,
    widths,
)
from nbcli.bayes.rounding import EMPTY
from nbcli.hashing import follow, keys_of, mix

_SPARSE_BELOW = 4  # cells for each amount, beyond which sorting beats a dense sum


class Rows(NamedTuple):
    """A sparse matrix with a column for each class."""

    bounds: Array  # (rows + 1,)
    labels: Array  # (entries,), rising within a row
    values: Array  # (entries,)

    @classmethod
    def of(cls, dense: Array) -> "Rows":
        rows, classes = dense.shape
        labels = np.tile(np.arange(classes, dtype=np.uint16), rows)
        return cls(np.arange(rows + 1) * classes, labels, dense.ravel())

    @classmethod
    def summing(cls, rows: Array, labels: Array, amounts: Array | None, size: int) -> "Rows":
        """Add amounts, or ones, up by their rows and labels. A sum of 0 gets no entry."""
        bits = int(labels.max(initial=0)).bit_length()
        cells = rows << bits
        cells |= labels
        if size << bits <= _SPARSE_BELOW * len(cells):
            values = np.bincount(cells, amounts)
            cells = where(values != 0)
            values = values.take(cells)
        else:
            cells, values = _sum_by_sorting(cells, amounts)
        return cls(
            offsets(np.bincount(cells >> bits, minlength=size)),
            (cells & (1 << bits) - 1).astype(np.uint16),
            values if amounts is None else values.astype(amounts.dtype),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(
            offsets(joined([part.sizes for part in parts], np.intp)),
            joined([part.labels for part in parts], np.uint16),
            joined([part.values for part in parts], np.int64),
        )

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def sizes(self) -> Array:
        return widths(self.bounds)

    def is_in_order(self) -> bool:
        """Return whether each row's labels rise, as they may not once they are renumbered."""
        rises = np.ones(len(self.labels) + 1, bool)
        rises[1:-1] = self.labels[1:] > self.labels[:-1]
        rises[self.bounds] = True
        return bool(rises.all())

    def pooled(self) -> Array:
        """Return each row's count over all classes."""
        return sums(owners(self.sizes), self.values, self.size)

    def entries(self, rows: Array) -> tuple[Array, Array]:
        """Return the indices of some rows' entries, and how many each row has."""
        starts = self.bounds.take(rows)
        sizes = self.bounds[1:].take(rows) - starts
        return ranges(starts, sizes), sizes

    def take(self, rows: Array) -> "Rows":
        picked, sizes = self.entries(rows)
        return Rows(offsets(sizes), self.labels.take(picked), self.values.take(picked))

    def between(self, first: int, last: int) -> "Rows":
        bounds = self.bounds[first : last + 1]
        entries = slice(bounds[0], bounds[-1])
        return Rows(bounds - bounds[0], self.labels[entries], self.values[entries])

    def dense(self, classes: int) -> Array:
        table = np.zeros(self.size * classes, self.values.dtype)
        table[(np.arange(self.size) * classes).repeat(self.sizes) + self.labels] = self.values
        return table.reshape(self.size, classes)

    def hashes(self) -> Array:
        """Return, for each row, the sum of a hash of each of its counts with its class."""
        counts = mix(self.values.view(np.uint64).copy())
        running = offsets(mix(mix(follow(counts, self.labels))).view(np.intp))
        return widths(running.take(self.bounds)).view(np.uint64)


def _sum_by_sorting(cells: Array, amounts: Array | None) -> tuple[Array, Array]:
    """Return the distinct cells whose amounts do not cancel, in order, and their sums."""
    if amounts is None:
        cells.sort()
        runs = run_bounds(cells)
        return cells.take(runs[:-1]), widths(runs)
    order = cells.argsort(kind="stable")  # which is quick, as they are nearly in order
    cells = cells.take(order)
    firsts = run_bounds(cells)[:-1]
    values = np.add.reduceat(amounts.take(order), firsts)
    kept = where(values != 0)
    return cells.take(firsts.take(kept)), values.take(kept)


class Counts(NamedTuple):
    """One field's counts. A feature has a row, and every row has a count that is not 0."""

    keys: Array  # (features,), sorted
    rows: Rows
    names: Strings
    frequencies: Array | None = None  # tf-idf only: how many documents have each feature
    are_ranges: bool = False  # each key stands for all those above the one before it

    def totals(self, classes: int) -> Array:
        return sums(self.rows.labels, self.rows.values, classes)

    def find(self, keys: Array) -> Array:
        """Return each key's row, or one past the last for an unknown one."""
        rows = self.keys.searchsorted(keys)
        if self.are_ranges:
            rows[keys == EMPTY] = len(self.keys)
        elif len(self.keys):
            rows[self.keys.take(rows, mode="clip") != keys] = len(self.keys)
        return rows

    def lookup(self, keys: Array, classes: int) -> Array:
        """Return the counts of some features, 0 for an unknown one: (keys, classes)."""
        table = np.zeros((len(keys), classes), self.rows.values.dtype)
        found = self.find(keys)
        known = where(found < len(self.keys))
        table[known] = self.rows.take(found[known]).dense(classes)
        return table

    def cells(self) -> Array:
        """Return each entry's key with its class in the low bits."""
        cells: Array = self.keys.repeat(self.rows.sizes)
        cells |= self.rows.labels
        return cells

    def take(self, features: Array) -> "Counts":
        return Counts(self.keys[features], self.rows.take(features), self.names.take(features))


def no_counts() -> Counts:
    return Counts(np.zeros(0, np.uint64), Rows.concatenate([]), Strings.of([]))


def including(counts: Counts, names: Strings) -> Counts:
    """Return counts with a row for each of some features, even for one that no document has."""
    keys = keys_of(names)
    lacking = where(counts.find(keys) == len(counts.keys))
    whole = Counts(
        np.concatenate([counts.keys, keys[lacking]]),
        Rows.concatenate([counts.rows, Rows.of(np.zeros((len(lacking), 1), np.int64))]),
        Strings.concatenate([counts.names, names.take(lacking)]),
    )
    return whole.take(np.unique(whole.keys, return_index=True)[1])


def at_least(counts: Counts, least: int) -> Counts:
    """Return the features that were counted so many times, over all classes."""
    return counts.take(where(counts.rows.pooled() >= least))
