"""A table's cell scores by how much likelier its value makes each class than the prior does.

    score[c] = log(q[c] / p[c])        q[c] = (n[c] + s p[c]) / (sum of n + s)

where p is the prior, n the value's counts, and s half a row for each class.
"""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms

_ROWS_A_CLASS = 0.5


class Shares(Multinomial):
    is_textbook = takes_zero_alpha = counts_repeats = False

    def __init__(self, totals: Array, documents: Array, vocabulary: int, alpha: float) -> None:
        super().__init__(totals, documents, vocabulary, _ROWS_A_CLASS)

    def terms(self, rows: Rows, uses: Array, log: Logarithm) -> Terms:
        priors, nothing = self.documents / max(self.documents.sum(), 1), np.zeros(len(self.totals))
        lifts = self._lift(rows.values / priors[rows.labels])
        return Terms(nothing, nothing, -self._lift(rows.pooled()), lifts)

    def held_out(
        self, counts: Counts, matrix: Matrix, labels: Array, copies: Array, alphas: Sequence[float]
    ) -> Array:
        classes, rows = len(self.totals), matrix.documents
        taken = np.zeros((len(rows), classes))
        taken[np.arange(len(rows)), labels[rows]] = copies[rows]
        left = (counts.lookup(matrix.keys, classes).repeat(matrix.uses, axis=0) - taken).clip(0)
        priors = self.documents - taken
        priors /= priors.sum(axis=1, keepdims=True)
        scores = np.zeros((len(labels), classes))
        lifts = self._lift(left / priors) - self._lift(left.sum(axis=1, keepdims=True))
        np.add.at(scores, rows, lifts)
        return np.broadcast_to(scores, (len(alphas), *scores.shape))

    def _lift(self, counts: Array) -> Array:
        lifts: Array = np.log1p(counts / (_ROWS_A_CLASS * len(self.totals)))
        return lifts
