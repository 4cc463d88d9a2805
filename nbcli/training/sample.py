"""The documents that tuning holds out."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, run_bounds, where
from nbcli.bayes.matrix import Features
from nbcli.model.totals import Totals
from nbcli.training.examples import Examples

_MOST_DOCUMENTS = 5000
_MOST_SCORES = 1 << 20  # documents times classes


class SampleBatch(NamedTuple):
    features: Features
    labels: Array  # the model's numbers for them
    copies: Array
    ranks: Array  # each document's place in the sample, whatever order it was read in


class Shortlist:
    """Picks out, in one process, every document that could end up in the `Sample`."""

    def __init__(self) -> None:
        self._lowest = np.zeros(0, np.uint64)

    def of(self, examples: Examples) -> Examples:
        digests = examples.labelled_digests()
        seen = np.sort(np.concatenate([self._lowest, digests]))
        self._lowest = seen[run_bounds(seen)[:-1]][:_MOST_DOCUMENTS]
        return examples.nameless().select(digests <= self._lowest.max(initial=0))


class Sample:
    """The distinct documents with the lowest digests, and how many copies of each were seen."""

    def __init__(self) -> None:
        self._batches: list[tuple[Examples, Array]] = []
        self._copies: dict[int, int] = {}
        self._withdrawn: list[int] = []
        self._highest = np.iinfo(np.uint64).max

    def offer(self, examples: Examples, copies: Array | None = None) -> None:
        """Without `copies`, a document that comes again is one more copy."""
        digests = examples.labelled_digests()
        wanted = np.zeros(len(digests), bool)
        for number in where(digests <= self._highest).tolist():
            digest = int(digests[number])
            wanted[number] = digest not in self._copies
            seen = self._copies.get(digest, 0)
            self._copies[digest] = seen + 1 if copies is None else int(copies[number])
        if wanted.any():
            self._batches.append((examples.nameless().select(wanted), digests[wanted]))
        if len(self._copies) > 3 * _MOST_DOCUMENTS:
            self._keep(_MOST_DOCUMENTS)

    def withdraw(self, digest: int) -> None:
        """Leave out a document that turned out not to be counted as it was offered."""
        self._withdrawn.append(digest)

    def pieces(self, counted: Totals) -> list[SampleBatch]:
        """A class must outlive the removal of a document, or that teaches nothing."""
        self._keep(min(_MOST_DOCUMENTS, _MOST_SCORES // max(len(counted.labels), 1)))
        pieces = []
        for examples, digests in self._batches:
            labels = examples.numbered_as(counted.labels)
            copies = np.array([self._copies[digest] for digest in digests.tolist()], np.int64)
            usable = (labels >= 0) & (copies < counted.documents[labels])
            usable &= ~np.isin(examples.digests, np.array(self._withdrawn, np.uint64))
            if usable.any():
                pieces.append(
                    SampleBatch(
                        examples.features.select(usable),
                        labels[usable],
                        copies[usable],
                        digests[usable],
                    )
                )
        order = np.sort(np.concatenate([np.zeros(0, np.uint64), *(p.ranks for p in pieces)]))
        return [piece._replace(ranks=order.searchsorted(piece.ranks)) for piece in pieces]

    def _keep(self, most: int) -> None:
        if len(self._copies) <= most:
            return
        self._copies = dict(sorted(self._copies.items())[:most])
        self._highest = max(self._copies)
        self._batches = [
            (examples.select(kept), digests[kept])
            for examples, digests in self._batches
            if (kept := digests <= self._highest).any()
        ]
