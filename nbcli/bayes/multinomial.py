"""Multinomial and categorical Naive Bayes, and the shape that every counting variant shares."""

from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.matrix import Matrix

Logarithm = Callable[[Array], Array]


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

    is_textbook = True  # its scores are plain likelihoods, with no scalars but alpha
    has_prior = True
    takes_zero_alpha = True
    counts_repeats = True  # if not, a document either has a feature or lacks it
    is_damped = False  # if so, a sum is multiplied by `weighted.damping` of its length
    usual_alpha = 1.0
    alphas: ClassVar[tuple[float, ...]] = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
    sign = 1  # whether a feature's log fraction counts for its class or against it

    def __init__(self, totals: Array, documents: Array, vocabulary: int, alpha: float) -> None:
        self.totals, self.documents = totals, documents  # (classes,)
        self.vocabulary, self.alpha = vocabulary, alpha

    @property
    def smoothing(self) -> float:
        """Smoothing adds this to a denominator."""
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

    def terms(self, rows: Rows, uses: Array, log: Logarithm) -> Terms:
        """Return the terms for rows of counts, each shared by `uses` features."""
        unseen = log(np.array(self.alpha))
        return Terms(
            base=np.zeros(len(self.totals)),
            absent=unseen - log(self.denominators),
            shared=np.zeros(len(uses)),
            present=log(self.numerators(rows.values, rows.labels)) - unseen,
        )

    def held_out(
        self, counts: Counts, matrix: Matrix, labels: Array, copies: Array, alphas: Sequence[float]
    ) -> Array:
        """Return each counted document's damped score, as if `copies` of it were not counted.

        The shape is (alphas, documents, classes). Only the variants with weights to fit have it.
        """
        raise NotImplementedError

    def scored(self, counts: Array) -> tuple["Multinomial", Array]:
        """Return the model and the counts, (..., classes), whose probabilities make a score."""
        return self, counts

    def log_factors(self, counts: Array) -> Array:
        """Return what one of each feature adds to each class, as a textbook has it."""
        model, counts = self.scored(counts)
        with np.errstate(divide="ignore"):
            logs: Array = np.log(model.probabilities(counts, np.arange(len(self.totals))))
        return self.sign * logs

    def working(self, counts: Array) -> list[str]:
        """Write out one feature's fraction in each class."""
        model, counts = self.scored(counts)
        return [
            f"({count:.8g}+{self.alpha:g})/({total - self.smoothing:.8g}+{self.smoothing:.8g})"
            for count, total in zip(counts, model.denominators, strict=True)
        ]


class Categorical(Multinomial):
    """P(value | c) = (count + alpha) / (the class's filled cells + alpha * categories)

    A column is a field in which a row has one feature, so this is the multinomial's sum.
    """
