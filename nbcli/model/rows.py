"""A row is known by the cells that the model reads.

Where those cannot tell one row from another, only a whole table can be known again.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.rounding import numbers_of
from nbcli.model.counts import Totals
from nbcli.model.examples import Examples, with_labels
from nbcli.model.memory import Entry, Memory, Standing
from nbcli.settings import Settings, label_key

_MANY_COMBINATIONS = 10_000
_MOST_COPIES = 5


class RowsOfFile(NamedTuple):
    """These are the labelled lines or rows of one file, without their features."""

    name: str
    names: list[str]  # of its labels
    labels: Array  # (rows,): indices of `names`
    digests: Array  # (rows,)
    feature_digests: Array  # (rows,)

    @classmethod
    def of(cls, batches: Iterable[Examples]) -> "RowsOfFile":
        names: dict[str, str] = {}
        parts = []
        for examples in batches:
            for name in examples.names:
                names.setdefault(label_key(name), name)
            labels = examples.numbered_as(list(names.values()))
            parts.append((labels, examples.digests, examples.feature_digests))
        columns = map(np.concatenate, zip(*parts, strict=True))
        return cls(examples.file or "", list(names.values()), *columns)

    @property
    def digest(self) -> str:
        return table_digest(self.digests, self.labels, self.names)

    def take(self, rows: Array) -> "RowsOfFile":
        return RowsOfFile(self.name, self.names, *(column[rows] for column in self[2:]))

    def memory(self, standing: Standing) -> Memory:
        """Give a copy of each row, in the order of the file."""
        table = self.digest
        entries = [Entry(name, standing, table=table) for name in self.names]
        return Memory(self.digests, self.labels, entries)


def table_digest(digests: Array, labels: Array, names: Sequence[str]) -> str:
    """Give one digest for some rows and their labels, in whatever order they stand."""
    return f"{int(with_labels(digests, labels, names).sum()):016x}"


def tells_rows_apart(settings: Settings, totals: Totals) -> bool:
    """Say whether equal rows are copies of one row, rather than separate observations.

    They are if the model reads text or measurements, or values that combine in very many ways.
    """
    if not settings.by_column or settings.text or totals.moments:
        return True
    values = []
    for field in settings.fields:
        if field.extractor in ("value", "cell", "category") and field.name in totals.counts:
            keys = totals.counts[field.name].keys
            if field.extractor == "value" and (numbers_of(keys) % 1 > 0).any():
                return True
            values.append(max(len(keys), 1))
    return math.prod(values) > _MANY_COMBINATIONS


def held_out_together(digests: Array, equals: Array, are_told_apart: bool) -> Array:
    """Say how many of each row's equals are copies of it, rather than separate observations.

    Each row stands once for each of its labels, and has `equals` rows like it under that label.
    """
    _, rows, labels = np.unique(digests, return_inverse=True, return_counts=True)
    # Rows that disagree on the label are equal by chance, and a frequent one, like rent, recurs.
    are_copies = are_told_apart & (labels[rows] == 1) & (equals <= _MOST_COPIES)
    table_copies = np.gcd.reduce(equals)  # above 1 if the whole table was given again
    return np.where(are_copies, equals, table_copies if table_copies <= _MOST_COPIES else 1)
