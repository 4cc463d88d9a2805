"""Which features each document of a batch has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, Strings, offsets, run_bounds, sums, where, widths
from nbcli.hashing import KEY_MASK, SLOT_MASK


class Matrix(NamedTuple):
    """A sparse documents-by-features matrix of one field, stored feature by feature."""

    keys: Array  # (features,), sorted
    uses: Array  # (features,): how many documents have each
    documents: Array  # (entries,): those documents
    values: Array | None  # (entries,): how often; None when only presence counts
    names: Strings | None = None  # (features,); scoring needs none

    @classmethod
    def of(cls, cells: Array, *, counted: bool) -> "Matrix":
        """From a sorted cell for each occurrence: its feature's key plus its document."""
        bounds = run_bounds(cells)
        cells = cells.take(bounds[:-1])
        keys = cells & KEY_MASK
        key_bounds = run_bounds(keys)
        cells &= SLOT_MASK
        values = widths(bounds) if counted else None
        return cls(keys.take(key_bounds[:-1]), widths(key_bounds), cells.view(np.intp), values)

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

    def entries(self) -> Array:
        """How many distinct features each document has: (size,)."""
        counts = [np.bincount(own.documents, minlength=self.size) for own in self.matrices.values()]
        return sum(counts, np.zeros(self.size, np.intp))


def gather(parts: Sequence[Features], picked: Array) -> Features:
    """A batch of some documents, which are numbered through all the parts. It has no names."""
    bounds = offsets(np.array([part.size for part in parts]))
    places = np.full(bounds[-1], -1)
    places[picked] = np.arange(len(picked))
    pieces: dict[str, list[tuple[Matrix, Array]]] = {}
    for part, own in zip(parts, np.split(places, bounds[1:-1]), strict=True):
        for field, matrix in part.matrices.items():
            pieces.setdefault(field, []).append((matrix, own))
    matrices = {field: _stacked(pieces[field]) for field in sorted(pieces)}
    filled = [part for part in parts if part.size]
    return Features(
        len(picked),
        {field: matrix for field, matrix in matrices.items() if len(matrix.keys)},
        {
            field: np.concatenate([part.numbers[field] for part in filled])[picked]
            for field in (filled[0].numbers if len(picked) else ())
        },
        np.zeros(len(picked), bool),
    )


def _stacked(pieces: Sequence[tuple[Matrix, Array]]) -> Matrix:
    """Matrices as one. Each comes with its documents' new numbers, or -1 for those left out."""
    cells, values = [], []
    for matrix, places in pieces:
        documents = places.take(matrix.documents)
        kept = where(documents >= 0)
        cells.append(matrix.keys.repeat(matrix.uses).take(kept) | documents[kept].view(np.uint64))
        values += [] if matrix.values is None else [matrix.values.take(kept)]
    joined = np.concatenate(cells)
    ordered = np.concatenate(values).take(joined.argsort()) if values else None
    return Matrix.of(np.sort(joined), counted=False)._replace(values=ordered)
