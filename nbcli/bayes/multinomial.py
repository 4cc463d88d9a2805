"""Multinomial Naive Bayes, and the shape that every counting variant shares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.counts import Rows

Log = Callable[[Array], Array]


class Terms(NamedTuple):
    """score[c] = base[c] + sum over known t of x[t] * (shared[t] + absent[c] + present[t, c])

    `present` is 0 wherever the count is, so it has the counts' sparse shape.
    """

    base: Array  # (classes,)
    absent: Array  # (classes,)
    shared: Array  # (rows,)
    present: Array  # (entries,)


class Multinomial:
    """P(t | c) = (count + alpha) / (the class's total + alpha * vocabulary)"""

    sign = 1  # whether a feature's log fraction counts for its class or against it

    def __init__(self, totals: Array, documents: Array, vocabulary: int, alpha: float) -> None:
        self.totals, self.documents, self.vocabulary, self.alpha = (
            totals,
            documents,
            vocabulary,
            alpha,
        )

    @property
    def smoothing(self) -> float:
        """What smoothing adds to a denominator."""
        return self.alpha * self.vocabulary

    @property
    def denominators(self) -> Array:
        denominators = self.totals + self.smoothing
        return np.where(denominators > 0, denominators, 1.0)

    def numerators(self, counts: Array, labels: Array) -> Array:
        return counts + self.alpha

    def probabilities(self, counts: Array, labels: Array) -> Array:
        probabilities: Array = self.numerators(counts, labels) / self.denominators[labels]
        return probabilities

    def scored_counts(self, counts: Array) -> tuple[Array, Array]:
        """The counts, with classes as the last axis, and denominators that make a score."""
        return counts, self.denominators

    def log_factors(self, counts: Array) -> Array:
        """What one of each feature adds to each class, as a textbook has it."""
        counts, denominators = self.scored_counts(counts)
        with np.errstate(divide="ignore"):
            logs: Array = self.sign * np.log((counts + self.alpha) / denominators)
        return logs

    def fractions(self, counts: Array) -> list[str]:
        """One feature's smoothed fractions, written out."""
        return [
            f"({count:.8g}+{self.alpha:g})/({total - self.smoothing:.8g}+{self.smoothing:.8g})"
            for count, total in zip(*self.scored_counts(counts), strict=True)
        ]

    def terms(self, rows: Rows, uses: Array, log: Log) -> Terms:
        """The terms for rows of counts, each shared by `uses` features."""
        unseen = log(np.array(self.alpha))
        return Terms(
            base=np.zeros(len(self.totals)),
            absent=unseen - log(self.denominators),
            shared=np.zeros(len(uses)),
            present=log(rows.values + self.alpha) - unseen,
        )
