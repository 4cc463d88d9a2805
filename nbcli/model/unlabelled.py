"""A model of a few labels learns from its pool of documents without any."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, joined
from nbcli.bayes.expectation import (
    Entries,
    PoolWeights,
    Sparse,
    blend,
    give_way,
    maximise,
)
from nbcli.bayes.matrix import Features
from nbcli.features.extract import digests
from nbcli.model import spam_filter
from nbcli.model.counts import Totals
from nbcli.model.memory import DIGEST_MASK
from nbcli.model.model import Model
from nbcli.model.pool import LEAST_POOL, Pool, text_fields, union
from nbcli.settings import Settings

_MOST_WEIGHTS = 1 << 20  # features times classes
_ROUNDS, _ROUNDS_IN_A_FOLD, _FOLDS = 8, 4, 4


def usable_pool(pools: Sequence[Pool], settings: Settings, totals: Totals) -> Pool:
    """Return the pool for a model of some counts. It is empty unless it outnumbers the labels."""
    documents = totals.documents.sum()
    least = max(documents, LEAST_POOL)
    if (
        sum(pool.size for pool in pools) < least
        or totals.sample.copies.sum() < documents
        or spam_filter.is_one(settings, totals)
    ):
        return Pool.empty()
    labelled = digests(totals.sample.features, settings) & DIGEST_MASK
    pool = union([pool.without(labelled) for pool in pools])
    return pool if pool.size >= least else Pool.empty()


def pool_weights(model: Model, pool: Features) -> PoolWeights | None:
    """Return what a pool adds to the model of some labels, or None if it does not help."""
    sample, classes = model.totals.sample, len(model.labels)
    if classes < 2 or not pool.size:
        return None
    vocabulary, idf = _vocabulary(pool, text_fields(model.settings), _MOST_WEIGHTS // classes)
    if not idf.any():
        return None
    unlabelled, labelled = _matrix(pool, vocabulary, idf), _matrix(sample.features, vocabulary, idf)

    # A label sways the guesses about its neighbours, so only a fresh start without it can test it.
    folds = _folds(sample.labels)
    plain, taught = np.zeros((2, len(folds), classes))
    for fold in np.unique(folds[tested := folds >= 0]):
        held, rest = folds == fold, sample.select(folds != fold)
        totals = Totals.of(rest.features, model.labels, rest.labels, rest.copies)
        without = Model.estimate(model.settings, totals, model.tuning)
        start = without.score(pool).logs
        estimate = maximise(unlabelled, start, labelled[~held], rest.labels, _ROUNDS_IN_A_FOLD)
        plain[held] = estimate.scale * without.score(sample.features.select(held)).logs
        taught[held] = estimate.scores(labelled[held])
    share, scale = blend(
        plain[tested], taught[tested], sample.labels[tested], _text_importance(model)
    )
    if not share:
        return None

    estimate = maximise(unlabelled, model.score(pool).logs, labelled, sample.labels, _ROUNDS)
    if not estimate.scale:  # the labels say nothing of the pool, so its guesses are of nothing
        return None
    weights, bias = scale * share * estimate.weights, scale * share * estimate.bias
    plain_scale = scale * (1 - share) * estimate.scale
    plain = plain_scale * model.score(sample.features).logs
    agreed = plain.argmax(axis=1) == sample.labels
    give_way(weights, labelled[agreed], plain[agreed] + bias, sample.labels[agreed])
    weights = (idf[:, None] * weights).astype(np.float32)
    return PoolWeights(vocabulary, weights, bias, plain_scale, estimate.shares, pool.size)


def _vocabulary(
    pool: Features, emphasis: dict[str, float], most: int
) -> tuple[dict[str, Array], Array]:
    """Return the keys of a pool's commonest features, by field, and the idf of them all."""
    matrices = {field: pool.matrices[field] for field in sorted(emphasis) if field in pool.matrices}
    uses = np.sort(joined([matrix.uses for matrix in matrices.values()], np.intp))
    too_rare = uses[:-most].max(initial=1)
    vocabulary, idf = {}, []
    for field, matrix in matrices.items():
        kept = matrix.uses > too_rare
        vocabulary[field] = matrix.keys[kept]
        idf.append(emphasis[field] * np.log(pool.size / matrix.uses[kept]))
    return vocabulary, joined(idf, float)


def _matrix(features: Features, vocabulary: dict[str, Array], idf: Array) -> Sparse:
    from scipy.sparse import csr_array

    documents, columns, values = Entries.of(features, vocabulary)
    shape = features.size, len(idf)
    return csr_array((values * idf[columns], (documents, columns)), shape, np.float32)


def _text_importance(model: Model) -> float:
    """Return the share of a model's evidence that comes from text."""
    importance = model.tuning.importance
    texts = [column.name for column in model.settings.columns if column.kind == "text"]
    return sum(importance.get(name, 0.0) for name in texts) if importance else 1.0


def _folds(labels: Array) -> Array:
    """Deal each class's documents among the folds. A class's only document gets -1, for none."""
    places = labels.argsort(kind="stable").argsort()
    return np.where(np.bincount(labels)[labels] > 1, places % _FOLDS, -1)
