"""The one scorer of every counting variant: a sparse matrix times sparse weights."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, joined, sums, where
from nbcli.bayes import tfidf
from nbcli.bayes.count_table import CountTable
from nbcli.bayes.counts import Rows
from nbcli.bayes.matrix import Matrices, Matrix
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms
from nbcli.bayes.weighted import damping

_FEW_CLASSES = 6
_FEW_PRODUCTS = 1 << 18  # too few to be worth importing scipy for
_DENSE_CELLS = 1 << 21


class Linear(NamedTuple):
    """The `Terms` of all the fields, end to end.

    The last profile is that of an unknown feature. It has a field to itself, and adds nothing.
    """

    base: Array  # (fields + 1, classes)
    absent: Array  # (fields + 1, classes)
    shared: Array  # (profiles + 1,)
    present: Rows
    bounds: Array  # (fields + 1,): where each one's profiles start
    columns: Array | None = None  # (classes, profiles + 1): with few classes, the terms added up

    @classmethod
    def of(cls, fields: Sequence[Terms], table: CountTable, classes: int) -> "Linear":
        bounds, labels, _ = table.profiles
        present = joined([terms.present for terms in fields], float)
        linear = cls(
            np.array([*(terms.base for terms in fields), np.zeros(classes)]),
            np.array([*(terms.absent for terms in fields), np.zeros(classes)]),
            np.concatenate([*(terms.shared for terms in fields), [0.0]]),
            Rows(np.append(bounds, bounds[-1]), labels, present),
            table.profile_bounds,
        )
        if classes > _FEW_CLASSES:
            return linear
        columns = linear.dense(np.arange(len(bounds))).T.copy()
        return linear._replace(shared=np.zeros(0), present=Rows.concatenate([]), columns=columns)

    def dense(self, profiles: Array) -> Array:
        """Return what one feature of each profile adds to each class: (profiles, classes)."""
        if self.columns is not None:
            return self.columns.take(profiles, axis=1).T
        table = self.present.take(profiles).dense(self.base.shape[1])
        if self.absent.any():
            table += self.absent.take(self.bounds[1:].searchsorted(profiles, "right"), axis=0)
        if (shared := self.shared.take(profiles)).any():
            table += shared[:, None]
        return table

    def times(self, matrix: Matrix, profiles: Array, size: int) -> Array:
        """Return the sums, (classes, size), given the profile of each of the matrix's features."""
        if self.columns is not None:
            return _product(matrix, self.columns, profiles, size)
        classes, is_used = self.base.shape[1], np.zeros(len(self.shared), bool)
        is_used[profiles] = True
        used = where(is_used)
        if len(used) * classes > _DENSE_CELLS:
            half = len(profiles) // 2
            middle = matrix.uses[:half].sum()
            first = matrix.cut(slice(half), slice(middle))
            second = matrix.cut(slice(half, None), slice(middle, None))
            scores = self.times(first, profiles[:half], size)
            scores += self.times(second, profiles[half:], size)
            return scores
        places = np.empty(len(is_used), np.intp)
        places[used] = np.arange(len(used))
        return _product(matrix, self.dense(used).T, places.take(profiles), size)


def _product(matrix: Matrix, columns: Array, rows: Array, size: int) -> Array:
    """Multiply a matrix by weights, (classes, rows), of which each of its features has a row."""
    classes = len(columns)
    if classes > _FEW_CLASSES and len(matrix.documents) * classes > _FEW_PRODUCTS:
        from scipy.sparse import coo_array

        entries = matrix.documents, rows.repeat(matrix.uses)
        values = np.ones(len(entries[0])) if matrix.values is None else matrix.values * 1.0
        product: Array = coo_array((values, entries), (size, columns.shape[1])) @ columns.T
        return product.T
    scores = np.empty((classes, size))
    for score, column in zip(scores, columns, strict=True):
        score[:] = sums(matrix.documents, matrix.spread(column.take(rows)), size)
    return scores


class Weights(NamedTuple):
    """What each feature of a table adds to each class."""

    totals: Array  # (fields, classes): the sums of the counts
    logs: Linear
    zeros: Linear | None  # with alpha 0: how many factors of a likelihood are 0
    idf: Array | None  # (features + 1,), ending with an unknown feature's

    @classmethod
    def of(
        cls, table: CountTable, kinds: Sequence[type[Multinomial]], documents: Array, alpha: float
    ) -> "Weights":
        """Estimate each of the table's fields by its kind of model."""
        classes, bounds = len(documents), table.profile_bounds.tolist()
        all_uses = np.bincount(table.profile, minlength=table.profiles.size)
        totals, fields = np.zeros((len(kinds), classes)), []
        for kind, total, first, last in zip(kinds, totals, bounds, bounds[1:], strict=False):
            rows, uses = table.profiles.between(first, last), all_uses[first:last]
            total[:] = sums(rows.labels, rows.values * uses.repeat(rows.sizes), classes)
            fields.append((kind(total, documents, int(uses.sum()), alpha), rows, uses))

        def linear(log: Logarithm) -> Linear:
            terms = [variant.terms(rows, uses, log) for variant, rows, uses in fields]
            return Linear.of(terms, table, classes)

        idf = None
        if table.frequencies is not None:
            idf = np.append(tfidf.inverse_frequencies(table.frequencies, int(documents.sum())), 0)
        # A score is linear in logs, so infinite ones can be counted apart from the finite.
        return cls(totals, linear(_finite_log), None if alpha else linear(_is_zero), idf)

    def blank_scores(self, size: int) -> Array:
        """Return zeros, (classes, size), that lie in memory as the sums of a large batch do."""
        classes = self.totals.shape[1]
        return np.zeros((classes, size), order="F" if classes > _FEW_CLASSES else "C")

    def rescaled(self, matrix: Matrix, found: Array, size: int) -> Matrix:
        """Return the matrix with the values that are scored, which differ under tf-idf."""
        if self.idf is None:
            return matrix
        return matrix._replace(values=tfidf.unit_values(matrix, self.idf.take(found), size))

    def score(
        self, table: CountTable, matrices: Matrices, found: Array, size: int
    ) -> tuple[Array, Array]:
        """Return the sums, (classes, fields, documents), and how many features each is of.

        `found` is `table.find(matrices)`.
        """
        profiles = table.profiles_at(found)
        fields, stacked = [table.numbers[field] for field in matrices], matrices.stacked(size)
        shape, rows = (len(fields), size), len(fields) * size
        matrix = self.rescaled(stacked, found, rows)

        def logs_in(linear: Linear, _: Logarithm) -> Array:
            scores = linear.times(matrix, profiles, rows)
            scores = scores.reshape(len(scores), *shape)
            if (base := linear.base.take(fields, axis=0)).any():
                scores += base.T[:, :, None]
            return scores

        return self.total(logs_in), stacked.totals(rows).reshape(shape)

    def total(self, logs_in: Callable[[Linear, Logarithm], Array]) -> Array:
        """Return a sum of logs, which is minus infinity wherever one of them is the log of 0."""
        scores = logs_in(self.logs, _finite_log)
        if self.zeros is not None:
            scores[logs_in(self.zeros, _is_zero) > 1e-9] = -np.inf
        return scores


class Scales(NamedTuple):
    """How far each field's sums are trusted. Those of a textbook field are taken as they are."""

    weights: Array  # (fields,)
    caps: Array  # (fields,), infinite where there is none
    are_damped: Array  # (fields,)

    @classmethod
    def of(
        cls,
        kinds: Sequence[type[Multinomial]],
        weights: Sequence[float],
        caps: Sequence[float | None],
    ) -> "Scales":
        are_textbook = np.array([kind.is_textbook for kind in kinds], bool)
        return cls(
            np.where(are_textbook, 1.0, weights),
            np.where(are_textbook, np.inf, [cap or np.inf for cap in caps]),
            np.array([kind.is_damped for kind in kinds], bool),
        )

    def factors(self, fields: Array, sums: Array, lengths: Array) -> Array:
        """Return what the sums, (classes, fields, documents), are multiplied by."""
        weights, caps, are_damped = (array.take(fields)[:, None] for array in self)
        factors = np.ones(lengths.shape)
        if are_damped.any():
            factors = np.where(are_damped, damping(lengths), factors)
        if (caps < np.inf).any():
            factors *= saturation((sums.max(axis=0) - sums.min(axis=0)) * factors, caps)
        factors *= weights
        return factors


def saturation(spreads: Array, cap: Array | float) -> Array:
    """Return the factor that takes the spread d of a field's scores to cap tanh(d / cap).

    The features of a text repeat each other, and an amount may be merely unusual, so neither may
    be sure by itself.
    """
    spreads = spreads / cap + 1e-300
    factors: Array = np.tanh(spreads) / spreads
    return factors


def posteriors(scores: Array) -> Array:
    """Return the softmax of each row, by log-sum-exp. It is NaN where every probability is 0."""
    with np.errstate(invalid="ignore"):
        shifted: Array = np.exp(scores - scores.max(axis=1, keepdims=True, initial=-np.inf))
        shifted /= shifted.sum(axis=1, keepdims=True)
    return shifted


def _finite_log(values: Array) -> Array:
    return np.log(np.where(values > 0, values, 1.0))


def _is_zero(values: Array) -> Array:
    return np.where(values > 0, 0.0, 1.0)
