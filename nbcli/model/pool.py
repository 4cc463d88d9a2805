"""A pool is a sample of the documents that have no label. A model keeps it, to learn from again.

Like the tuning sample, it holds the distinct documents of lowest rank, and so is the same
in whatever order, and in however many parts, they were read.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.matrix import Features, Matrices, gather
from nbcli.model.sample import lowest
from nbcli.settings import Settings

LEAST_POOL = 50  # documents

_EMPHASIS = {"words": 1.0, "stems": 1.0, "pairs": 0.5}  # by extractor


class Pool(NamedTuple):
    matrices: Matrices
    ranks: Array  # (documents,): hashes that are known before any feature is
    digests: Array  # (documents,): of their features

    @classmethod
    def empty(cls) -> "Pool":
        return cls(Matrices.of({}), np.zeros(0, np.uint64), np.zeros(0, np.uint64))

    @property
    def size(self) -> int:
        return len(self.digests)

    @property
    def features(self) -> Features:
        return Features(self.size, self.matrices, {}, np.zeros(self.size, bool))

    def select(self, wanted: Array) -> "Pool":
        if wanted.all():
            return self
        return Pool(self.matrices.select(wanted), self.ranks[wanted], self.digests[wanted])

    def without(self, digests: Array) -> "Pool":
        return self.select(~np.isin(self.digests, digests))


def union(pools: Sequence[Pool]) -> Pool:
    """Return the pool of all the documents of some pools."""
    if not (pools := [pool for pool in pools if pool.size]):
        return Pool.empty()
    ranks = np.concatenate([pool.ranks for pool in pools])
    digests = np.concatenate([pool.digests for pool in pools])
    parts = [pool.features for pool in pools]
    kept = lowest(ranks, np.concatenate([part.entries() for part in parts]))
    return Pool(gather(parts, kept).matrices, ranks[kept], digests[kept])


def text_fields(settings: Settings) -> dict[str, float]:
    """Return the emphasis on each field that a pool teaches about. Textbook models have none."""
    if settings.variant not in ("weighted", "tabular"):
        return {}
    return {
        field.name: _EMPHASIS[field.extractor]
        for field in settings.fields
        if field.variant == "weighted" and field.extractor in _EMPHASIS
    }
