"""Sparse counts of features by class. They add and subtract, and all else derives from them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, Strings, offsets, owners, ranges, run_bounds, sums, where, widths
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.rounding import EMPTY
from nbcli.hashing import KEY_MASK, SLOT_MASK, follow, keys_of, mix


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

    def pooled(self) -> Array:
        """Each row's count over all classes."""
        sizes = self.sizes
        return sums(owners(sizes), self.values, len(sizes))

    @property
    def sizes(self) -> Array:
        return widths(self.bounds)

    def entries(self, rows: Array) -> tuple[Array, Array]:
        """The indices of some rows' entries, and how many each row has."""
        starts = self.bounds.take(rows)
        sizes = self.bounds.take(rows + 1) - starts
        return ranges(starts, sizes), sizes

    def take(self, rows: Array) -> "Rows":
        picked, sizes = self.entries(rows)
        return Rows(offsets(sizes), self.labels.take(picked), self.values.take(picked))

    def dense(self, classes: int) -> Array:
        table = np.zeros((len(self.bounds) - 1, classes), self.values.dtype)
        table[owners(self.sizes), self.labels] = self.values
        return table


class Counts(NamedTuple):
    """One field's table. A feature has a row, and every row has a count that is not 0."""

    keys: Array  # (features,), sorted
    rows: Rows
    names: Strings
    frequencies: Array | None = None  # tf-idf only: how many documents have each feature
    are_ranges: bool = False  # each key stands for all those above the one before it

    def totals(self, classes: int) -> Array:
        return sums(self.rows.labels, self.rows.values, classes)

    def find(self, keys: Array) -> Array:
        """Each key's row, or one past the last for an unknown one."""
        rows = self.keys.searchsorted(keys)
        if self.are_ranges:
            rows[keys == EMPTY] = len(self.keys)
        elif len(self.keys):
            rows[self.keys.take(rows, mode="clip") != keys] = len(self.keys)
        return rows

    def lookup(self, keys: Array, classes: int) -> Array:
        """The counts of some features, 0 for an unknown one: (keys, classes)."""
        table = np.zeros((len(keys), classes), self.rows.values.dtype)
        found = self.find(keys)
        known = where(found < len(self.keys))
        table[known] = self.rows.take(found[known]).dense(classes)
        return table

    def cells(self, relabel: Array | None = None) -> Array:
        """Each entry's key with its class in the low bits."""
        labels = self.rows.labels if relabel is None else relabel.take(self.rows.labels)
        cells: Array = self.keys.repeat(self.rows.sizes)
        cells |= labels.astype(np.uint64)
        return cells


def no_counts() -> Counts:
    rows = Rows(np.zeros(1, np.intp), np.zeros(0, np.uint16), np.zeros(0, np.int64))
    return Counts(np.zeros(0, np.uint64), rows, Strings.of([]))


def tally(matrix: Matrix, labels: Array, copies: Array) -> Counts:
    """Count each document `copies` times under its label. A negative number takes it away."""
    amounts = copies.take(matrix.documents)
    amounts = amounts if matrix.values is None else amounts * matrix.values
    names = matrix.names or Strings.blank(len(matrix.keys))
    cells = owners(matrix.uses) << limits.SLOT_BITS
    cells |= labels.take(matrix.documents)
    if len(labels) and (labels != labels[0]).any():
        order = cells.argsort(kind="stable")
        cells, amounts = cells.take(order), amounts.take(order)
    cells, values, _ = _sum_runs(cells, amounts)
    bounds = run_bounds(cells >> limits.SLOT_BITS)
    used = cells.take(bounds[:-1]) >> limits.SLOT_BITS
    rows = Rows(bounds, (cells & int(SLOT_MASK)).astype(np.uint16), values)
    return Counts(matrix.keys.take(used), rows, names.take(used))


def add(parts: Sequence[Counts], relabels: Sequence[Array | None] = ()) -> Counts:
    """The sum of tables. `relabels` maps each one's classes to those of the result."""
    relabels = relabels or [None] * len(parts)
    cells = np.concatenate([part.cells(new) for part, new in zip(parts, relabels, strict=True)])
    order = cells.argsort(kind="stable")  # which merges the sorted runs
    amounts = np.concatenate([part.rows.values for part in parts]).take(order)
    cells, values, firsts = _sum_runs(cells.take(order), amounts)
    bounds = run_bounds(cells & KEY_MASK)
    feature_of_cell = owners(np.concatenate([part.rows.sizes for part in parts]))
    examples = feature_of_cell.take(order.take(firsts.take(bounds[:-1])))
    return Counts(
        cells.take(bounds[:-1]) & KEY_MASK,
        Rows(bounds, (cells & SLOT_MASK).astype(np.uint16), values),
        Strings.concatenate([part.names for part in parts]).take(examples).packed(),
    )


def in_order(counts: Counts) -> Counts:
    """A table whose rows and classes may have been shuffled, as `jq -S` does to a model."""
    cells = counts.cells()
    is_sorted = (cells[1:] > cells[:-1]).all() and (counts.keys[1:] > counts.keys[:-1]).all()
    return counts if is_sorted else add([counts])


def including(counts: Counts, names: Strings) -> Counts:
    """A table with a row for each of some features, even for one that no document has."""
    keys = keys_of(names)
    lacking = where(counts.find(keys) == len(counts.keys))
    ones = Counts(keys[lacking], Rows.of(np.ones((len(lacking), 1), np.int64)), names.take(lacking))
    whole = add([counts, ones])  # adding would drop a count of 0
    whole.rows.values[whole.rows.bounds[whole.find(ones.keys)]] = 0
    return whole


def at_least(counts: Counts, least: int) -> Counts:
    """The features that were counted so many times, over all classes."""
    kept = where(counts.rows.pooled() >= least)
    return Counts(counts.keys[kept], counts.rows.take(kept), counts.names.take(kept).packed())


def without_negatives(counts: Counts) -> Counts:
    if (counts.rows.values > 0).all():
        return counts
    return add([counts._replace(rows=counts.rows._replace(values=counts.rows.values.clip(0)))])


def profiles(rows: Rows) -> tuple[Array, Rows]:
    """Which distinct row each row is, and those rows.

    Most features are rare and so have the same few counts. Whatever depends on the counts
    alone is worked out, stored and written once for each profile.
    """
    if len(rows.values) == 0:
        return np.zeros(0, np.int32), rows
    hashes = _row_hashes(rows)
    distinct = np.sort(hashes)
    distinct = distinct.take(run_bounds(distinct)[:-1])
    profile = distinct.searchsorted(hashes)
    examples = np.empty(len(distinct), np.intp)
    examples[profile] = np.arange(len(profile))
    return profile.astype(np.int32), rows.take(examples)


def _row_hashes(rows: Rows) -> Array:
    """The sum, for each row, of a hash of each of its counts with its class."""
    counts = mix(rows.values.view(np.uint64).copy())
    hashes: Array = np.add.reduceat(mix(mix(follow(counts, rows.labels))), rows.bounds[:-1])
    return hashes


def _sum_runs(cells: Array, amounts: Array) -> tuple[Array, Array, Array]:
    """The distinct sorted cells whose sum is not 0, the sums, and where each first stood."""
    bounds = run_bounds(cells)
    firsts = bounds[:-1]
    if amounts.dtype == float:  # a running total would round them
        values = sums(owners(widths(bounds)), amounts, len(firsts))
    else:
        values = widths(offsets(amounts).take(bounds))
    if not values.all():
        values, firsts = values[values != 0], firsts[values != 0]
    return cells.take(firsts), values, firsts
