"""The documents that tuning holds out. A model keeps their features, so that it can tune again.

They are the distinct ones of lowest rank, which is a digest. So a sample is the same in whatever
order, and in however many parts, the documents were counted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, offsets, sums, where
from nbcli.bayes.matrix import Features, gather

MOST_DOCUMENTS = limits.BATCH_DOCUMENTS
MOST_ENTRIES = 1 << 21


class Sample(NamedTuple):
    features: Features
    labels: Array  # (documents,)
    copies: Array  # (documents,); negative in a change that takes a document away
    ranks: Array  # (documents,)
    drawn_from: Array  # (classes,): how many documents of each had the chance to be in it

    @classmethod
    def empty(cls, classes: int = 0) -> "Sample":
        none = np.zeros(0, np.int64)
        return cls(
            Features.empty(), none, none, np.zeros(0, np.uint64), np.zeros(classes, np.int64)
        )

    def select(self, wanted: Array) -> "Sample":
        arrays = (self.labels[wanted], self.copies[wanted], self.ranks[wanted])
        return Sample(self.features.select(wanted), *arrays, self.drawn_from)

    def equals(self, other: "Sample") -> bool:
        return np.array_equal(self.ranks, other.ranks) and np.array_equal(self.copies, other.copies)

    def relabelled(self, numbers: Array, classes: int) -> "Sample":
        drawn_from = sums(numbers, self.drawn_from, classes).astype(np.int64)
        return self._replace(labels=numbers.take(self.labels), drawn_from=drawn_from)


def lowest(ranks: Array, entries: Array) -> Array:
    """Return the places of the distinct ranks that a sample has room for, in order."""
    firsts = np.unique(ranks, return_index=True)[1][:MOST_DOCUMENTS]
    return firsts[offsets(entries[firsts])[:-1] < MOST_ENTRIES]


def combine(parts: Sequence[Sample]) -> Sample:
    """Return the sample of all the parts' documents, less those that a part takes away."""
    drawn_from = np.sum([part.drawn_from for part in parts], axis=0)
    parts = [part for part in parts if len(part.ranks)] or parts[:1]
    ranks = np.concatenate([part.ranks for part in parts])
    distinct, firsts, which = np.unique(ranks, return_index=True, return_inverse=True)
    copies = sums(which, np.concatenate([part.copies for part in parts]), len(distinct))
    entries = np.concatenate([part.features.entries() for part in parts])[firsts]
    held = where(copies > 0)
    kept = held[lowest(distinct[held], entries[held])]
    picked = firsts[kept]
    labels = np.concatenate([part.labels for part in parts])[picked]
    features = gather([part.features for part in parts], picked)
    return Sample(features, labels, copies[kept].astype(np.int64), distinct[kept], drawn_from)
