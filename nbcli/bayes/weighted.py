"""The tuned default: multinomial over feature sets, with classes brought to equal size,
features weighed by how one-sided they are, and long documents damped. See docs/maths.md.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nbcli.arrays import Array, offsets, owners, sums, where
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.multinomial import Log, Multinomial, Terms

_EVEN_PRIOR = 0.1  # documents, shared among the classes, that pull a rare feature towards even
_ENTRIES_AT_ONCE = 1 << 16


class Weighted(Multinomial):
    is_textbook = has_prior = takes_zero_alpha = counts_repeats = False
    usual_alpha = 0.1
    alphas = (0.01, 0.1, 1.0, 10.0)

    @property
    def denominators(self) -> Array:
        even = np.maximum(self.totals, 0.001).sum() / max(len(self.totals), 1)
        return np.full(len(self.totals), even + self.smoothing)

    def numerators(self, counts: Array, labels: Array) -> Array:
        numerators: Array = counts * balance(self.totals)[labels] + self.alpha
        return numerators

    def terms(self, rows: Rows, uses: Array, log: Log) -> Terms:
        classes = len(self.totals)
        balanced = rows.values * balance(self.totals)[rows.labels]
        weights = one_sidedness(balanced, rows.sizes, classes).repeat(rows.sizes)
        present = weights * np.log1p(balanced / self.alpha)
        return Terms(np.zeros(classes), np.zeros(classes), np.zeros(len(uses)), present)

    @staticmethod
    def damping(lengths: Array) -> Array:
        return 1 / _three_quarters(lengths + 5)


def balance(totals: Array) -> Array:
    """What brings each class's counts to the mean class's size; classes are the last axis."""
    totals = np.maximum(totals, 0.001)
    scale: Array = totals.sum(axis=-1, keepdims=True) / max(totals.shape[-1], 1) / totals
    return scale


def one_sidedness(balanced: Array, sizes: Array, classes: int) -> Array:
    """For each sparse row: 0 if it is spread evenly, near 1 if it lies in one class."""
    if classes < 2:
        return np.zeros(len(sizes))
    row, least = owners(sizes), _EVEN_PRIOR / classes
    shares = balanced + least
    total = sums(row, balanced, len(sizes)) + _EVEN_PRIOR
    listed = sums(row, shares * np.log(shares), len(sizes))
    entropy = np.log(total) - (listed + (classes - sizes) * (least * np.log(least))) / total
    return _three_quarters((1 - entropy / np.log(classes)).clip(0))


def leave_one_out(
    counts: Counts,
    totals: Array,
    matrix: Matrix,
    labels: Array,
    copies: Array,
    alphas: Sequence[float],
) -> Array:
    """Each counted document's field score, as if no copy of it had been counted.

    Returns (alphas, documents, classes).
    """
    size, classes = len(labels), len(totals)
    lengths = matrix.totals(size)
    own = np.zeros((size, classes))
    own[np.arange(size), labels] = copies
    scale = balance(totals - own * lengths[:, None]).ravel()
    features = counts.keys.searchsorted(matrix.keys)
    starts = counts.rows.bounds.take(features)
    sizes = counts.rows.bounds.take(features + 1) - starts
    # A feature that only this document has is left with nothing, and most features are such.
    shared = where(((sizes > 1) | (counts.rows.values.take(starts) > 1)).repeat(matrix.uses))
    features, documents = features.repeat(matrix.uses).take(shared), matrix.documents.take(shared)
    entries = offsets(sizes.repeat(matrix.uses).take(shared))
    step = max(_ENTRIES_AT_ONCE, own.size)
    cuts = [*entries.searchsorted(np.arange(0, entries[-1], step)), len(features)]
    scores = np.zeros((len(alphas), size * classes))
    for first, last in pairwise(cuts):
        picked, sizes = counts.rows.entries(features[first:last])
        cells = (documents[first:last] * classes).repeat(sizes)
        cells += counts.rows.labels.take(picked)
        balanced = (counts.rows.values.take(picked) - own.take(cells)) * scale.take(cells)
        weights = one_sidedness(balanced, sizes, classes).repeat(sizes)
        for score, alpha in zip(scores, alphas, strict=True):
            score += sums(cells, weights * np.log1p(balanced * (1 / alpha)), len(score))
    return scores.reshape(len(alphas), size, classes) * Weighted.damping(lengths)[:, None]


def _three_quarters(values: Array) -> Array:
    root = np.sqrt(values)
    power: Array = root * np.sqrt(root)
    return power
