"""Complement Naive Bayes (Rennie and others, 2003), unnormalised and without a prior."""

import numpy as np

from nbcli.arrays import Array, owners, sums
from nbcli.bayes.counts import Rows
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms


class Complement(Multinomial):
    """A class scores minus the log-likelihood of all the other classes together."""

    has_prior = False
    takes_zero_alpha = False
    sign = -1

    @property
    def others(self) -> Multinomial:
        totals = self.totals.sum() - self.totals
        return Multinomial(totals, self.documents, max(self.vocabulary, 1), self.alpha)

    def scored(self, counts: Array) -> tuple[Multinomial, Array]:
        return self.others, counts.sum(axis=-1, keepdims=True) - counts

    def terms(self, rows: Rows, uses: Array, log: Logarithm) -> Terms:
        row = owners(rows.sizes)
        everywhere = sums(row, rows.values, len(uses))
        elsewhere = (everywhere[row] - rows.values).clip(0)
        shared = -log(everywhere + self.alpha)
        return Terms(
            base=np.zeros(len(self.totals)),
            absent=log(self.others.denominators),
            shared=shared,
            present=-shared[row] - log(self.numerators(elsewhere, rows.labels)),
        )
