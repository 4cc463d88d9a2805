"""The tuned default: multinomial over feature sets, with classes brought to equal size,
features weighed by how one-sided they are, and long documents damped. See docs/maths.md.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from nbcli.arrays import Array, offsets, owners, sums, where
from nbcli.bayes.counts import Counts, Rows
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.multinomial import Logarithm, Multinomial, Terms

_EVEN_PRIOR = 0.1  # documents, shared among the classes, that pull a rare feature towards even
_ENTRIES_AT_ONCE = 1 << 16


class Weighted(Multinomial):
    is_textbook = has_prior = takes_zero_alpha = counts_repeats = False
    is_damped = True
    usual_alpha = 0.1
    alphas = (0.1, 0.3, 1.0, 10.0)

    @property
    def denominators(self) -> Array:
        even = np.maximum(self.totals, 0.001).sum() / max(len(self.totals), 1)
        return np.full(len(self.totals), even + self.smoothing)

    def numerators(self, counts: Array, labels: Array) -> Array:
        numerators: Array = counts * balance(self.totals)[labels] + self.alpha
        return numerators

    def terms(self, rows: Rows, uses: Array, log: Logarithm) -> Terms:
        classes = len(self.totals)
        balanced = rows.values * balance(self.totals)[rows.labels]
        weights = one_sidedness(balanced, rows.sizes, classes).repeat(rows.sizes)
        present = _evidence(balanced, weights, self.alpha)
        return Terms(np.zeros(classes), np.zeros(classes), np.zeros(len(uses)), present)

    def held_out(
        self, counts: Counts, matrix: Matrix, labels: Array, copies: Array, alphas: Sequence[float]
    ) -> Array:
        size, classes = len(labels), len(self.totals)
        lengths = matrix.totals(size)
        taken = np.zeros((size, classes))
        taken[np.arange(size), labels] = copies
        scale = balance(self.totals - taken * lengths[:, None]).ravel()
        scores = np.zeros((len(alphas), size * classes))
        for features, documents in _shared_entries(counts, matrix, taken.size):
            picked, sizes = counts.rows.entries(features)
            cells = (documents * classes).repeat(sizes) + counts.rows.labels.take(picked)
            left = (counts.rows.values.take(picked) - taken.take(cells)).clip(0)
            balanced = left * scale.take(cells)
            weights = one_sidedness(balanced, sizes, classes).repeat(sizes)
            for score, alpha in zip(scores, alphas, strict=True):
                score += sums(cells, _evidence(balanced, weights, alpha), len(score))
        return scores.reshape(len(alphas), size, classes) * damping(lengths)[:, None]


def damping(lengths: Array) -> Array:
    """Return what a document's sum is multiplied by, given its number of features."""
    return 1 / _three_quarters(lengths + 5)


def balance(totals: Array) -> Array:
    """Return what brings each class's counts, on the last axis, to the mean class's size."""
    totals = np.maximum(totals, 0.001)
    scale: Array = totals.sum(axis=-1, keepdims=True) / max(totals.shape[-1], 1) / totals
    return scale


def one_sidedness(balanced: Array, sizes: Array, classes: int) -> Array:
    """Return 0 for a sparse row that is spread evenly, and near 1 for one in a single class."""
    if classes < 2:
        return np.zeros(len(sizes))
    row, least = owners(sizes), _EVEN_PRIOR / classes
    shares = balanced + least
    total = sums(row, balanced, len(sizes)) + _EVEN_PRIOR
    listed = sums(row, shares * np.log(shares), len(sizes))
    entropy = np.log(total) - (listed + (classes - sizes) * (least * np.log(least))) / total
    return _three_quarters((1 - entropy / np.log(classes)).clip(0))


def _evidence(balanced: Array, weights: Array, alpha: float) -> Array:
    evidence: Array = weights * np.log1p(balanced / alpha)
    return evidence


def _shared_entries(counts: Counts, matrix: Matrix, least: int) -> Iterator[tuple[Array, Array]]:
    """Yield the rows and documents of a matrix's entries, in steps of `least` counts or more.

    A feature that only one document has is left out, as it says nothing without that document.
    """
    rows = counts.find(matrix.keys)
    starts = counts.rows.bounds.take(rows)
    sizes = counts.rows.bounds.take(rows + 1, mode="clip") - starts
    is_shared = sizes * counts.rows.values.take(starts, mode="clip") > 1
    shared = where(is_shared.repeat(matrix.uses))
    rows, documents = rows.repeat(matrix.uses).take(shared), matrix.documents.take(shared)
    entries = offsets(sizes.repeat(matrix.uses).take(shared))
    cuts = entries.searchsorted(np.arange(0, entries[-1], max(_ENTRIES_AT_ONCE, least)))
    for first, last in pairwise([*cuts, len(rows)]):
        yield rows[first:last], documents[first:last]


def _three_quarters(values: Array) -> Array:
    root = np.sqrt(values)
    power: Array = root * np.sqrt(root)
    return power
