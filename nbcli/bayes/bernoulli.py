"""Bernoulli Naive Bayes: a word's absence is evidence too."""

import numpy as np

from nbcli.arrays import Array, sums
from nbcli.bayes.counts import Rows
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms


class Bernoulli(Multinomial):
    """P(t | c) = (documents that have t + alpha) / (the class's documents + 2 * alpha)"""

    counts_repeats = False

    @property
    def smoothing(self) -> float:
        return 2 * self.alpha

    @property
    def denominators(self) -> Array:
        return self.documents + self.smoothing

    def lacking(self, counts: Array, log: Logarithm) -> Array:
        """Return what the absence of some words, (words, classes), would add to each class."""
        logs: Array = (log(self.documents - counts + self.alpha) - log(self.denominators)).sum(0)
        return logs

    def terms(self, rows: Rows, uses: Array, log: Logarithm) -> Terms:
        """The base is the score of an empty document. Each word swaps 1 - P for P."""
        having = super().terms(rows, uses, log)
        lacking_unseen = log(self.documents + self.alpha)
        lacking = log(self.documents[rows.labels] - rows.values + self.alpha)
        change = lacking - lacking_unseen[rows.labels]
        return having._replace(
            base=self.vocabulary * (lacking_unseen - log(self.denominators))
            + sums(rows.labels, change * uses.repeat(rows.sizes), len(self.totals)),
            absent=log(np.array(self.alpha)) - lacking_unseen,
            present=having.present - change,
        )
