"""Which features each document of a batch has."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from nbcli.arrays import (
    Array,
    Strings,
    bounds_of,
    joined,
    offsets,
    owners,
    run_bounds,
    sums,
    where,
    widths,
)
from nbcli.hashing import KEY_MASK, SLOT_MASK

Part = TypeVar("Part")


class Matrix(NamedTuple):
    """A sparse documents-by-features matrix, stored feature by feature."""

    keys: Array  # (features,), sorted within a field
    uses: Array  # (features,): how many documents have each
    documents: Array  # (entries,): those documents
    values: Array | None  # (entries,): how often; None when only presence counts
    names: Strings | None = None  # (features,); scoring needs none

    def spread(self, per_feature: Array) -> Array:
        """Return each entry's value times that of its feature: (entries,)."""
        spread: Array = per_feature.repeat(self.uses)
        return spread if self.values is None else spread * self.values

    def totals(self, size: int) -> Array:
        """Return the sum of each document's row: (size,)."""
        return sums(self.documents, self.values, size)

    def cut(self, features: slice, entries: slice) -> "Matrix":
        """Return a view of some adjacent features, whose entries the caller has found."""
        return Matrix(
            self.keys[features],
            self.uses[features],
            self.documents[entries],
            None if self.values is None else self.values[entries],
            self.names and self.names.take(features),
        )


@dataclass(eq=False, repr=False)
class ByField(Mapping[str, Part]):
    """The features of several fields, laid end to end so that one pass serves them all.

    As a mapping, it gives each field's part by itself.
    """

    fields: tuple[str, ...]  # sorted
    bounds: Array  # (fields + 1,): where each one's features start

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {field: number for number, field in enumerate(self.fields)}

    @cached_property
    def slices(self) -> dict[str, slice]:
        """These are the places of each field's features."""
        bounds = self.bounds.tolist()
        return dict(zip(self.fields, map(slice, bounds, bounds[1:]), strict=False))

    def __contains__(self, field: object) -> bool:
        return field in self.numbers

    def __iter__(self) -> Iterator[str]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)


@dataclass(eq=False, repr=False)
class Matrices(ByField[Matrix]):
    """One matrix for all the fields of a batch."""

    entry_bounds: Array  # (fields + 1,)
    whole: Matrix

    @classmethod
    def of(cls, matrices: Mapping[str, Matrix]) -> "Matrices":
        """Lay the matrices of some fields end to end."""
        fields = tuple(sorted(matrices))
        parts = [matrices[field] for field in fields]
        keys, documents = [part.keys for part in parts], [part.documents for part in parts]
        uses, values, names = joined([part.uses for part in parts], np.intp), None, None
        if any(part.values is not None for part in parts):
            values = joined([part.spread(np.ones_like(part.uses)) for part in parts], np.int64)
        if all(part.names for part in parts):
            names = Strings.concatenate([part.names.packed() for part in parts if part.names])
        whole = Matrix(joined(keys, np.uint64), uses, joined(documents, np.intp), values, names)
        return cls(fields, bounds_of(keys), bounds_of(documents), whole)

    @classmethod
    def of_cells(
        cls, fields: tuple[str, ...], cells: Array, bounds: Array, *, counted: bool
    ) -> "Matrices":
        """Make the matrix of a cell for each occurrence: its feature's key plus its document.

        The cells of each field lie sorted between two of the bounds.
        """
        entries = run_bounds(cells, bounds)
        entry_bounds = entries.searchsorted(bounds)
        cells = cells.take(entries[:-1])
        keys = cells & KEY_MASK
        features = run_bounds(keys, entry_bounds)
        cells &= SLOT_MASK
        values = widths(entries) if counted else None
        whole = Matrix(keys.take(features[:-1]), widths(features), cells.view(np.intp), values)
        return cls(fields, features.searchsorted(entry_bounds), entry_bounds, whole)

    def __getitem__(self, field: str) -> Matrix:
        number = self.numbers[field]
        entries = slice(self.entry_bounds[number], self.entry_bounds[number + 1])
        return self.whole.cut(self.slices[field], entries)

    def picked(self, sources: Mapping[str, str]) -> "Matrices":
        """Return a matrix, to be scored, in which each field is a copy of one of these."""
        if tuple(sources) == tuple(sources.values()) == self.fields:
            return self
        return Matrices.of(
            {field: self[source]._replace(names=None) for field, source in sources.items()}
        )

    def with_names(self, names: Strings | None) -> "Matrices":
        whole = self.whole._replace(names=names)
        return Matrices(self.fields, self.bounds, self.entry_bounds, whole)

    def stacked(self, size: int) -> Matrix:
        """Return the matrix with a row for each field of each of `size` documents."""
        if len(self) == 1:
            return self.whole
        rows = (np.arange(len(self)) * size).repeat(widths(self.entry_bounds))
        rows += self.whole.documents
        return self.whole._replace(documents=rows)

    def select(self, wanted: Array) -> "Matrices":
        """Return the rows of the documents in a mask, renumbered."""
        keys, uses, documents, values, names = self.whole
        kept = where(wanted.take(documents))
        features = owners(uses).take(kept)
        runs = run_bounds(features)
        used = features.take(runs[:-1])
        whole = Matrix(
            keys.take(used),
            widths(runs),
            offsets(wanted).take(documents.take(kept)),
            None if values is None else values.take(kept),
            names and names.take(used),
        )
        bounds = used.searchsorted(self.bounds)
        return Matrices(self.fields, bounds, runs.take(bounds), whole)


class Features(NamedTuple):
    size: int  # the number of documents
    matrices: Matrices
    numbers: dict[str, Array]  # by field: (size,), NaN where missing
    plain: Array  # (size,): which documents are plain text rather than mail or rows

    @classmethod
    def empty(cls) -> "Features":
        return cls(0, Matrices.of({}), {}, np.zeros(0, bool))

    def select(self, wanted: Array) -> "Features":
        if wanted.all():
            return self
        return Features(
            int(wanted.sum()),
            self.matrices.select(wanted),
            {field: numbers[wanted] for field, numbers in self.numbers.items()},
            self.plain[wanted],
        )

    def without_names(self) -> "Features":
        return self._replace(matrices=self.matrices.with_names(None))

    def entries(self) -> Array:
        """Return how many distinct features each document has: (size,)."""
        return np.bincount(self.matrices.whole.documents, minlength=self.size)


def gather(parts: Sequence[Features], picked: Array) -> Features:
    """Return a batch, without names, of some documents that are numbered through all the parts."""
    bounds = offsets(np.array([part.size for part in parts]))
    places = np.full(bounds[-1], -1)
    places[picked] = np.arange(len(picked))
    pieces: dict[str, list[tuple[Matrix, Array]]] = {}
    for part, new_numbers in zip(parts, np.split(places, bounds[1:-1]), strict=True):
        for field, matrix in part.matrices.items():
            pieces.setdefault(field, []).append((matrix, new_numbers))
    matrices = {field: _merged(pieces[field]) for field in pieces}
    filled = [part for part in parts if part.size]
    return Features(
        len(picked),
        Matrices.of({field: matrix for field, matrix in matrices.items() if len(matrix.keys)}),
        {
            field: np.concatenate([part.numbers[field] for part in filled])[picked]
            for field in (filled[0].numbers if len(picked) else ())
        },
        np.zeros(len(picked), bool),
    )


def _merged(pieces: Sequence[tuple[Matrix, Array]]) -> Matrix:
    """Merge one field's matrices. Each comes with its documents' new numbers, or -1 to drop one."""
    cells, values = [], []
    for matrix, places in pieces:
        documents = places.take(matrix.documents)
        kept = where(documents >= 0)
        cells.append(matrix.keys.repeat(matrix.uses).take(kept) | documents[kept].view(np.uint64))
        values += [] if matrix.values is None else [matrix.values.take(kept)]
    merged = np.concatenate(cells)
    ordered = np.concatenate(values).take(merged.argsort()) if values else None
    matrices = Matrices.of_cells(("",), np.sort(merged), bounds_of([merged]), counted=False)
    return matrices.whole._replace(values=ordered)
