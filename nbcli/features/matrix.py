"""Which features each document of a batch has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import NEWLINE, Array, Strings, offsets, run_bounds, sums, where, widths
from nbcli.features.tokens import Spans
from nbcli.hashing import KEY_MASK, SLOT_MASK, follow, keys_of

# Occurrences of one kind of feature: its first token and, for a pair, its second.
# Each is some spans and the indices that pick from them.
Occurrences = Sequence[tuple[Spans, Array]]


class Matrix(NamedTuple):
    """A sparse documents-by-features matrix of one field, stored feature by feature."""

    keys: Array  # (features,), sorted
    uses: Array  # (features,): how many documents have each
    documents: Array  # (entries,): those documents
    values: Array | None  # (entries,): how often; None when only presence counts
    names: Strings | None  # (features,); scoring needs none

    def spread(self, per_feature: Array) -> Array:
        """Each entry's value times that of its feature: (entries,)."""
        spread: Array = per_feature.repeat(self.uses)
        return spread if self.values is None else spread * self.values

    def totals(self, size: int) -> Array:
        """The sum of each document's row: (size,)."""
        return sums(self.documents, self.values, size)

    def select(self, wanted: Array) -> "Matrix":
        """The rows of the documents in a mask, renumbered."""
        kept = wanted[self.documents]
        uses = widths(offsets(kept)[offsets(self.uses)])
        used = where(uses > 0)
        return Matrix(
            self.keys[used],
            uses[used],
            offsets(wanted)[self.documents[kept]],
            None if self.values is None else self.values[kept],
            self.names and self.names.take(used).packed(),
        )


class Features(NamedTuple):
    size: int  # the number of documents
    matrices: dict[str, Matrix]  # by field
    numbers: dict[str, Array]  # by field: (size,), NaN where missing
    plain: Array  # (size,): which documents are plain text rather than mail or rows

    def select(self, wanted: Array) -> "Features":
        if wanted.all():
            return self
        return Features(
            int(wanted.sum()),
            {field: matrix.select(wanted) for field, matrix in self.matrices.items()},
            {field: numbers[wanted] for field, numbers in self.numbers.items()},
            self.plain[wanted],
        )

    def without_names(self) -> "Features":
        return self._replace(matrices={f: m._replace(names=None) for f, m in self.matrices.items()})


def from_occurrences(kinds: Sequence[Occurrences], *, counted: bool, named: bool) -> Matrix:
    """One sort finds the batch's distinct features and each document's."""
    parts = [_cells(occurrences) for occurrences in kinds]
    cells = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if named:
        order = cells.argsort()
        cells = cells[order]
    else:
        cells.sort()
    cell_bounds = run_bounds(cells)
    cells = cells.take(cell_bounds[:-1])
    keys = cells & KEY_MASK
    key_bounds = run_bounds(keys)
    cells &= SLOT_MASK
    return Matrix(
        keys.take(key_bounds[:-1]),
        widths(key_bounds),
        cells.view(np.intp),
        widths(cell_bounds) if counted else None,
        _names(kinds, order[cell_bounds[key_bounds[:-1]]]) if named else None,
    )


def from_categories(names: list[str], codes: Array) -> Matrix:
    """One feature for each document: `names[code]`, or none where the code is negative."""
    strings = Strings.of(names)
    keys = keys_of(strings)
    order = keys.argsort()
    present = where(codes >= 0)
    ranks = order.argsort()[codes[present]].astype(np.uint16)
    documents = present[ranks.argsort(kind="stable")]
    uses = np.bincount(ranks, minlength=len(names))
    return Matrix(keys[order], uses, documents, None, strings.take(order))


def _cells(occurrences: Occurrences) -> Array:
    """Each occurrence's key, with its document in the low bits."""
    (spans, picked), *rest = occurrences
    cells = spans.hashes.take(picked)
    for next_spans, next_picked in rest:
        cells = follow(cells, next_spans.hashes.take(next_picked))
    cells &= KEY_MASK
    cells |= spans.documents.take(picked).view(np.uint64)
    return cells


def _names(kinds: Sequence[Occurrences], examples: Array) -> Strings:
    """The text of one occurrence of each feature; `examples` counts through all the kinds."""
    bounds = offsets(np.array([len(occurrences[0][1]) for occurrences in kinds]))
    places = np.empty(len(examples), np.intp)
    parts: list[Strings] = []
    done = 0
    for occurrences, first, last in zip(kinds, bounds, bounds[1:], strict=False):
        own = where((examples >= first) & (examples < last))
        places[own] = np.arange(done, done + len(own))
        done += len(own)
        parts.append(
            _spell([(spans, picked[examples[own] - first]) for spans, picked in occurrences])
        )
    return Strings.concatenate(parts).take(places)


def _spell(occurrences: Occurrences) -> Strings:
    """Each occurrence's tokens with a space between."""
    # Every token brings one byte more, which becomes the space or the newline after it.
    tokens = Strings.concatenate(
        [Strings(s.buffer, s.starts[picked], s.lengths[picked] + 1) for s, picked in occurrences]
    )
    step = len(occurrences)
    tokens = tokens.take(np.arange(len(tokens.starts)).reshape(step, -1).T.ravel()).packed()
    ends = tokens.starts + tokens.lengths
    tokens.data[ends - 1] = ord(" ")
    starts, ends = tokens.starts[::step], ends[step - 1 :: step]
    tokens.data[ends - 1] = NEWLINE
    return Strings(tokens.data, starts, ends - starts)
