"""Expectation maximisation: guess the classes of unlabelled documents, and count the guesses.

Those documents are called the pool. See "Documents without labels" in docs/maths.md.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nbcli.arrays import Array, joined, sums, where
from nbcli.bayes.matrix import Features
from nbcli.bayes.scoring import posteriors

Sparse = Any  # a scipy.sparse array: (documents, features)

_POOL_SHARE = 0.8  # of the score that a guess is made by; the labels' own model has the rest
_SHARPNESS = 2.5  # the standard deviation of those scores
_SIZE_WEIGHT = 0.5  # of the log of a class's size; at 0, small classes eat into a large one
_POOL_PER_LABEL = 20  # the most that the pool weighs, for each labelled document
_EVEN_SMOOTHING = 6.0  # times the mean of all counts
_FEATURE_SMOOTHING = 0.3  # times the mean of a feature's counts

_SHARES = np.linspace(0, 0.9, 10)
_SCALES = np.geomspace(0.1, 6.4, 19)
_USUAL_SHARE = 0.6
_FULL_IMPORTANCE = 0.8  # among a few labels, idle columns seem to have the rest
_SHARE_DOUBT, _LOG_SCALE_DOUBT = 0.35, 0.7  # the standard deviations of their priors
_CAUTION = 0.8  # a few labels miss some classes, whose documents are all answered wrongly
_LEAD = 0.5  # in log odds, of a label that the pool has given way to
_MOST_PASSES = 10


class Entries(NamedTuple):
    """The features of a vocabulary that some documents have."""

    documents: Array  # (entries,)
    features: Array  # (entries,), numbered through all the fields
    values: Array  # (entries,): 1 over the root of the document's length

    @classmethod
    def of(cls, features: Features, vocabulary: Mapping[str, Array]) -> "Entries":
        """Find a vocabulary, which is some sorted keys for each field, in a batch."""
        documents, places, first, lengths = [], [], 0, np.zeros(features.size)
        for field, keys in vocabulary.items():
            if matrix := features.matrices.get(field):
                found = keys.searchsorted(matrix.keys)
                is_known = found < len(keys)
                is_known[is_known] = keys[found[is_known]] == matrix.keys[is_known]
                documents.append(matrix.documents[is_known.repeat(matrix.uses)])
                places.append(first + found[is_known].repeat(matrix.uses[is_known]))
                lengths += matrix.totals(features.size)
            first += len(keys)
        rows = joined(documents, np.intp)
        return cls(rows, joined(places, np.intp), 1 / np.sqrt(lengths.take(rows)))


class PoolWeights(NamedTuple):
    """What a pool taught. A score is `scale` times the labels' own, plus `bias` and evidence."""

    vocabulary: dict[str, Array]  # by field: sorted keys
    weights: Array  # (features, classes)
    bias: Array  # (classes,)
    scale: float
    shares: Array  # (classes,): of the pool, as they were guessed
    documents: int  # how many were in the pool

    def evidence(self, features: Features) -> Array:
        """Return what the features of each document add to each class: (classes, documents)."""
        documents, rows, values = Entries.of(features, self.vocabulary)
        return np.array(
            [sums(documents, column[rows] * values, features.size) for column in self.weights.T]
        )


class Estimate(NamedTuple):
    """The outcome of some rounds. Each model's scores for the pool have a deviation of 1."""

    weights: Array  # (features, classes)
    bias: Array  # (classes,)
    scale: float  # of the labels' own model
    shares: Array  # (classes,)

    def scores(self, documents: Sparse) -> Array:
        scores: Array = documents @ self.weights + self.bias
        return scores


def maximise(pool: Sparse, start: Array, labelled: Sparse, labels: Array, rounds: int) -> Estimate:
    """Return the multinomial of some labelled documents and a pool.

    `start` is what the labels' own model makes of the pool: (documents, classes).
    """
    classes = start.shape[1]
    certain = (labels[:, None] == np.arange(classes)).astype(np.float32)
    labelled_counts, squares = labelled.T @ certain, pool.power(2)
    pool_weight = min(_POOL_PER_LABEL * len(labels) / len(start), 1)
    scale = _to_unit_deviation(start)
    scores = start = (scale * _centred(start)).astype(np.float32)
    for _ in range(rounds):
        guesses = posteriors(_SHARPNESS * scores)
        sizes = guesses.sum(axis=0) + certain.sum(axis=0)
        bias = _SIZE_WEIGHT / _SHARPNESS * np.log(sizes)
        guesses *= pool_weight
        counts = labelled_counts + pool.T @ guesses
        balance = counts.sum() / classes / counts.sum(axis=0).clip(1e-6)
        counts *= balance
        means = counts.mean(axis=1, keepdims=True)
        counts += _EVEN_SMOOTHING * means.mean() + _FEATURE_SMOOTHING * means
        weights = _centred(np.log(counts))
        # Each document's own counts are taken out, to first order, or it would confirm its guess.
        said = pool @ weights - guesses * balance * (squares @ (1 / counts))
        unit = _to_unit_deviation(said)
        scores = _POOL_SHARE * unit * said + (1 - _POOL_SHARE) * start + bias
    return Estimate(unit * weights, _centred(bias) / _POOL_SHARE, scale, sizes / sizes.sum())


def blend(plain: Array, taught: Array, labels: Array, importance: float) -> tuple[float, float]:
    """Return the pool's share of the final score, and what that score is multiplied by.

    `plain` and `taught` are the scores without and with the pool, (documents, classes), of
    labelled documents that neither model has seen. `importance` is the text's share of the
    evidence: the less it is, the harder the pool's share is pulled towards 0.
    """
    losses = np.zeros((len(_SHARES), len(_SCALES)))
    for row, share in zip(losses, _SHARES, strict=True):
        scores = (1 - share) * plain + share * taught
        scores -= scores.max(axis=1, keepdims=True)
        right = scores[np.arange(len(labels)), labels].sum()
        row[:] = [np.log(np.exp(s * scores).sum(axis=1)).sum() - s * right for s in _SCALES]
    trust = min(importance / _FULL_IMPORTANCE, 1) ** 2
    usual, doubt = _USUAL_SHARE * trust, _SHARE_DOUBT * max(trust, 0.1)
    losses += ((_SHARES[:, None] - usual) / doubt) ** 2 / 2
    losses += (np.log(_SCALES) / _LOG_SCALE_DOUBT) ** 2 / 2
    best_share, best_scale = np.unravel_index(losses.argmin(), losses.shape)
    return float(_SHARES[best_share]), _CAUTION * float(_SCALES[best_scale])


def give_way(weights: Array, labelled: Sparse, rest: Array, labels: Array) -> None:
    """Change some weights, in place and by as little as will do, where they overrule a label.

    `rest` is the part of the labelled documents' scores that does not come from the weights.
    """
    for _ in range(_MOST_PASSES):
        overruled = where((labelled @ weights + rest).argmax(axis=1) != labels)
        for document in overruled:
            entries = slice(*labelled.indptr[document : document + 2])
            features, values = labelled.indices[entries], labelled.data[entries]
            scores, label = values @ weights[features] + rest[document], labels[document]
            if (rival := scores.argmax()) != label and values.any():
                step = (scores[rival] - scores[label] + _LEAD) / 2 * values / (values @ values)
                weights[features, label] += step
                weights[features, rival] -= step
        if not len(overruled):
            return


def _centred(scores: Array) -> Array:
    centred: Array = scores - scores.mean(axis=-1, keepdims=True)
    return centred


def _to_unit_deviation(scores: Array) -> float:
    """Return the factor that gives some scores a deviation of 1, or 0 if they say nothing."""
    deviation = float(_centred(scores).std())
    return 1 / deviation if deviation > 1e-4 else 0.0
