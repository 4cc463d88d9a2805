"""Complement Naive Bayes (Rennie and others, 2003), unnormalised and without a prior."""

import numpy as np

from nbcli.arrays import Array, owners, sums
from nbcli.bayes.counts import Rows
from nbcli.bayes.multinomial import Log, Multinomial, Terms


class Complement(Multinomial):
    """A class scores minus the log-likelihood of all the other classes together."""

    sign = -1

    @property
    def other_denominators(self) -> Array:
        others: Array = self.totals.sum() - self.totals + self.alpha * max(self.vocabulary, 1)
        return others

    def scored_counts(self, counts: Array) -> tuple[Array, Array]:
        return counts.sum(axis=-1, keepdims=True) - counts, self.other_denominators

    def terms(self, rows: Rows, uses: Array, log: Log) -> Terms:
        row = owners(rows.sizes)
        everywhere = sums(row, rows.values, len(uses))
        elsewhere = (everywhere[row] - rows.values).clip(0)
        return Terms(
            base=np.zeros(len(self.totals)),
            absent=log(self.other_denominators),
            shared=-log(everywhere + self.alpha),
            present=log(everywhere[row] + self.alpha) - log(elsewhere + self.alpha),
        )
