"""Gaussian Naive Bayes, from exact sums.

Every float is a whole multiple of 2 ** -SCALE, so sums of values and of squares are kept as
Python integers. They add and subtract in any order without rounding, and the variance of
large values with a small spread does not cancel away.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, sums, where

SCALE = 1127
_POWERS = 1 << 12  # more than a float has
_LIMB = 18  # bits; products of two limbs, summed over a batch, are exact in a float
_VARIANCE_FLOOR = 1e-9  # of the largest variance, as in scikit-learn


class Moment(NamedTuple):
    n: int = 0
    total: int = 0  # times 2 ** SCALE
    squares: int = 0  # times 4 ** SCALE

    @property
    def mean(self) -> float:
        return self.total / (self.n << SCALE)

    @property
    def variance(self) -> float:
        return max(self.n * self.squares - self.total**2, 0) / (self.n**2 << 2 * SCALE)


class Normals(NamedTuple):
    means: Array  # (classes,)
    variances: Array

    def log_density(self, values: Array) -> Array:
        """Return (documents, classes), with 0 where the value is missing."""
        with np.errstate(over="ignore"):
            distances = (values[:, None] - self.means) ** 2 / self.variances
        scores: Array = -0.5 * (np.log(2 * np.pi * self.variances) + distances)
        scores[np.isnan(values)] = 0
        return scores


def total(moments: Sequence[Moment], times: int = 1) -> Moment:
    return Moment(*(times * sum(parts) for parts in zip(*moments, strict=True)))


def measure(values: Array, labels: Array) -> dict[int, Moment]:
    """Return the moments of a batch's values by class.

    A float is a 53-bit whole number times a power of two. Values with one class and one power
    are summed in numpy, limb by limb so that nothing rounds, and Python shifts the sums.
    """
    present = where(~np.isnan(values))
    fractions, exponents = np.frexp(values.take(present))
    powers = exponents + SCALE - 53
    groups, group = np.unique(labels.take(present) * _POWERS + powers, return_inverse=True)

    def summed(terms: Array | None) -> Array:
        return sums(group, terms, len(groups)).astype(np.int64).astype(object)

    limbs = list(enumerate(_limbs(np.ldexp(fractions, 53).astype(np.int64))))
    totals = sum(summed(limb) << _LIMB * place for place, limb in limbs)
    squares = sum(summed(a * b) << _LIMB * (i + j) for (i, a), (j, b) in product(limbs, limbs))
    found: dict[int, list[Moment]] = {}
    for key, n, plain, squared in np.stack([groups, summed(None), totals, squares], 1).tolist():
        label, power = divmod(key, _POWERS)
        found.setdefault(label, []).append(Moment(n, plain << power, squared << 2 * power))
    return {label: total(moments) for label, moments in found.items()}


def estimate(columns: Mapping[str, Sequence[Moment]], shared_floor: bool) -> dict[str, Normals]:
    """A constant column is left out. A class with no value in one takes the column's own curve."""
    pooled = {name: total(moments) for name, moments in columns.items()}
    spreads = {name: whole.variance for name, whole in pooled.items() if whole.n and whole.variance}
    normals = {}
    for name, spread in spreads.items():
        floor = _VARIANCE_FLOOR * (max(spreads.values()) if shared_floor else spread)
        moments = [moment if moment.n else pooled[name] for moment in columns[name]]
        variances = np.array([moment.variance for moment in moments]) + max(floor, 1e-300)
        normals[name] = Normals(np.array([moment.mean for moment in moments]), variances)
    return normals


def _limbs(wholes: Array) -> list[Array]:
    """Return three digits in base 2 ** _LIMB, lowest first. The last has the sign."""
    digit = (1 << _LIMB) - 1
    return [wholes & digit, wholes >> _LIMB & digit, wholes >> 2 * _LIMB]
