"""The one scorer of every counting variant: a sparse matrix times sparse weights."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, offsets, ranges, sums, where
from nbcli.bayes import tfidf
from nbcli.bayes.counts import Counts, Rows, profiles
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms

_FEW_CLASSES = 6
_SPARSE_COST = 150  # of one sparse product, in the multiplications that BLAS does meanwhile
_DENSE_CELLS = 1 << 20


class Linear(NamedTuple):
    """`Terms` ready for use. The last row is that of an unknown feature, and adds nothing."""

    base: Array
    absent: Array
    shared: Array
    present: Rows
    columns: Array | None  # (classes, rows): the three added up, if the classes are few

    @classmethod
    def of(cls, terms: Terms, rows: Rows) -> "Linear":
        present = Rows(np.append(rows.bounds, rows.bounds[-1]), rows.labels, terms.present)
        linear = cls(terms.base, terms.absent, np.append(terms.shared, 0), present, None)
        if len(terms.base) > _FEW_CLASSES:
            return linear
        return linear._replace(columns=linear.dense(np.arange(len(rows.bounds))).T.copy())

    def dense(self, rows: Array) -> Array:
        """What one of each feature adds to each class: (rows, classes)."""
        table: Array = self.present.take(rows).dense(len(self.base)) + self.absent
        table += self.shared.take(rows)[:, None]
        table[rows == len(self.shared) - 1] = 0
        return table

    def times(self, matrix: Matrix, rows: Array, size: int) -> Array:
        """The scores, (classes, documents), given the row of each of the matrix's features."""
        if self.columns is None:
            scores = self._times_many(matrix, rows, size)
        else:
            scores = np.empty((len(self.columns), size))
            for score, column in zip(scores, self.columns, strict=True):
                score[:] = sums(matrix.documents, matrix.spread(column.take(rows)), size)
        return scores + self.base[:, None] if self.base.any() else scores

    def _times_many(self, matrix: Matrix, rows: Array, size: int) -> Array:
        """Common features, which have most classes, go through BLAS. The rest stay sparse."""
        classes = len(self.base)
        sizes = self.present.bounds.take(rows + 1) - self.present.bounds.take(rows)
        is_common = matrix.uses * sizes * _SPARSE_COST > size * (classes + 20) + 50 * classes
        is_common &= is_common.cumsum() * max(size, classes) <= _DENSE_CELLS
        starts = offsets(matrix.uses)[:-1]

        common = where(is_common)
        picked = ranges(starts.take(common), matrix.uses.take(common))
        block = np.zeros(len(common) * size)
        slots = (np.arange(len(common)) * size).repeat(matrix.uses.take(common))
        slots += matrix.documents.take(picked)
        block[slots] = 1 if matrix.values is None else matrix.values.take(picked)
        weights = self.present.take(rows.take(common)).dense(classes)
        scores: Array = weights.T @ block.reshape(len(common), size)

        rare = where(~is_common & (sizes > 0))
        entries, sizes = self.present.entries(rows.take(rare))
        uses = matrix.uses.take(rare).repeat(sizes)
        picked = ranges(starts.take(rare).repeat(sizes), uses)
        cells = (self.present.labels.take(entries).astype(np.intp) * size).repeat(uses)
        cells += matrix.documents.take(picked)
        products = self.present.values.take(entries).repeat(uses)
        if matrix.values is not None:
            products *= matrix.values.take(picked)
        np.add.at(scores.reshape(-1), cells, products)

        if self.absent.any():
            known = matrix.spread(rows < len(self.shared) - 1)
            scores += self.absent[:, None] * sums(matrix.documents, known, size)
        if (shared := self.shared.take(rows)).any():
            scores += sums(matrix.documents, matrix.spread(shared), size)
        return scores


class Weights(NamedTuple):
    """All that scoring one field needs. Arrays by feature end with an unknown feature's."""

    profile: Array  # (features + 1,): the row of `profiles`, and of the linear models
    profiles: Rows  # the distinct rows of counts
    logs: Linear
    zeros: Linear | None  # with alpha 0: how many factors of a likelihood are 0
    idf: Array | None  # (features + 1,)

    @classmethod
    def of(cls, counts: Counts, variant: Multinomial) -> "Weights":
        profile, rows = profiles(counts.rows)
        uses = np.bincount(profile, minlength=len(rows.sizes))
        # A score is linear in logs, so infinite ones can be counted apart from the finite.
        logs = Linear.of(variant.terms(rows, uses, _finite_log), rows)
        zeros = None if variant.alpha else Linear.of(variant.terms(rows, uses, _is_zero), rows)
        idf = None
        if counts.frequencies is not None:
            documents = int(variant.documents.sum())
            idf = np.append(tfidf.inverse_frequencies(counts.frequencies, documents), 0)
        profile = np.append(profile, np.int32(len(uses)))
        return cls(profile, rows, logs, zeros, idf)

    def rescaled(self, matrix: Matrix, found: Array, size: int) -> Matrix:
        if self.idf is None:
            return matrix
        return matrix._replace(values=tfidf.unit_values(matrix, self.idf.take(found), size))

    def score(self, matrix: Matrix, found: Array, size: int) -> Array:
        """Logarithm-likelihoods, (classes, documents). `found` is `Counts.find(matrix.keys)`."""
        rows = self.profile.take(found).astype(np.intp)
        matrix = self.rescaled(matrix, found, size)
        return self.total(lambda linear, _: linear.times(matrix, rows, size))

    def total(self, logs_in: Callable[[Linear, Logarithm], Array]) -> Array:
        """A sum of logs, which is minus infinity wherever one of them is the log of 0."""
        scores = logs_in(self.logs, _finite_log)
        if self.zeros is not None:
            scores[logs_in(self.zeros, _is_zero) > 1e-9] = -np.inf
        return scores


def saturation(spreads: Array, cap: float) -> Array:
    """The factor that takes the spread d of a field's scores, over the classes, to cap tanh(d/cap).

    The features of a text repeat each other, and an amount may be merely unusual, so neither may
    be sure by itself.
    """
    spreads = spreads / cap + 1e-300
    factors: Array = np.tanh(spreads) / spreads
    return factors


def posteriors(scores: Array) -> Array:
    """The softmax of each row, by log-sum-exp. NaN where every class has probability 0."""
    with np.errstate(invalid="ignore"):
        shifted: Array = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
        shifted /= shifted.sum(axis=1, keepdims=True)
    return shifted


def _finite_log(values: Array) -> Array:
    return np.log(np.where(values > 0, values, 1.0))


def _is_zero(values: Array) -> Array:
    return np.where(values > 0, 0.0, 1.0)
