"""An explanation takes a document's scores apart into their terms."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, bounds_of, offsets, owners, where
from nbcli.batch import Batch
from nbcli.bayes.bernoulli import Bernoulli
from nbcli.bayes.expectation import Entries, PoolWeights
from nbcli.bayes.matrix import Features, Matrix
from nbcli.features.extract import extract
from nbcli.features.registry import meaning
from nbcli.model.model import Model
from nbcli.model.predict import Prediction, Verdicts
from nbcli.settings import Field


class Term(NamedTuple):
    """A term is what one feature adds to each class's log score."""

    field: str
    token: str
    meaning: str  # the feature, in words for a person
    value: float  # how often it occurs, its tf-idf weight, or the number in a cell
    scores: dict[str, float]
    working: dict[str, str]  # the fraction or density whose log that is; none for `weighted`


class Explanation(NamedTuple):
    """For each class, the features' scores, the remainder and the bias add up to its log score."""

    prediction: Prediction
    doubt: str | None  # why it is unsure
    rivals: tuple[str, ...]  # the best class and the next, between which the features decided
    features: list[Term]
    others: int  # how many known features are in the remainder
    remainder: dict[str, float]
    bias: dict[str, float]


class _Evidence(NamedTuple):
    """These are one document's known features in one field."""

    scores: Array  # (features, classes)
    term: Callable[[int], Term]
    absent: Array | float = 0.0  # what the words that it lacks add


def explain_batch(
    model: Model, batch: Batch, top: int, min_confidence: float = 0.0
) -> Iterator[Explanation]:
    features = extract(batch, model.settings, named=True)
    verdicts = Verdicts(batch, model.labels, model.score(features), min_confidence)
    counting = {
        name: (part.matrices[name], part.found[places], factors)
        for part in model.field_scores(features)
        for (name, places), factors in zip(part.matrices.slices.items(), part.factors, strict=True)
    }
    fields = [
        _tokens(model, field, *counting[field.name])
        if field.name in counting
        else map(partial(_number, model, field), features.numbers[field.name].tolist())
        for field in (model.settings.fields if features.size else ())
        if field.name in counting or field.name in model.normals
    ]
    if model.pool_weights:
        fields.append(_from_pool(model, model.pool_weights, features))
    for number, prediction in enumerate(verdicts):
        evidence = [next(field) for field in fields]
        rivals = (-verdicts.log_scores[number]).argsort(kind="stable")[:2]
        scores = np.concatenate([np.zeros((0, len(model.labels))), *(e.scores for e in evidence)])
        order = (-_decisiveness(scores[:, rivals])).argsort(kind="stable")
        sizes = np.array([len(field.scores) for field in evidence], np.intp)
        field, starts = owners(sizes), offsets(sizes)
        yield Explanation(
            prediction,
            verdicts.doubt(number),
            tuple(model.labels[rival] for rival in rivals),
            [evidence[field[i]].term(i - starts[field[i]]) for i in order[:top]],
            len(order[top:]),
            model.by_label(scores[order[top:]].sum(axis=0) + sum(e.absent for e in evidence)),
            model.by_label(model.bias),
        )


def _decisiveness(scores: Array) -> Array:
    """Return how far apart each feature sets the rivals. One that rules both out comes first."""
    with np.errstate(invalid="ignore"):
        gaps = np.abs(np.diff(scores, axis=1)).sum(axis=1)
    return np.where(np.isnan(gaps), np.inf, gaps)


def _number(model: Model, field: Field, value: float) -> _Evidence:
    normals = model.normals[field.name]
    scores = normals.log_density(np.array([] if np.isnan(value) else [value]))

    def term(_: int) -> Term:
        curves = zip(model.labels, normals.means, np.sqrt(normals.variances), strict=True)
        working = {label: f"N({mean:.6g}, sd {spread:.4g})" for label, mean, spread in curves}
        token = f"{value:.15g}"
        return Term(
            field.name, token, meaning(field, token), value, model.by_label(scores[0]), working
        )

    return _Evidence(scores, term)


def _from_pool(model: Model, pool: PoolWeights, features: Features) -> Iterator[_Evidence]:
    """Return what the pool taught about the features of each document of a batch."""
    entries = Entries.of(features, pool.vocabulary)
    by_name = {field.name: field for field in model.settings.fields}
    fields = [by_name[name] for name in pool.vocabulary]
    keys, bounds = list(pool.vocabulary.values()), bounds_of(list(pool.vocabulary.values()))

    def evidence(places: Array) -> _Evidence:
        rows = entries.features[places]
        scores = pool.weights[rows] * entries.values[places, None]

        def term(index: int) -> Term:
            number = bounds.searchsorted(rows[index], "right") - 1
            field, key = fields[number], keys[number][rows[index] - bounds[number]]
            matrix = features.matrices[field.name]
            assert matrix.names
            [token] = matrix.names.take(where(matrix.keys == key)).packed().tolist()
            says = f"from unlabelled: {meaning(field, token)}"
            by_label = model.by_label(scores[index])
            return Term(f"unlabelled/{field.name}", token, says, 1.0, by_label, {})

        return _Evidence(scores, term)

    order = entries.documents.argsort(kind="stable")
    cuts = entries.documents[order].searchsorted(np.arange(1, features.size))
    return map(evidence, np.split(order, cuts))


def _tokens(
    model: Model, field: Field, matrix: Matrix, found: Array, factors: Array
) -> Iterator[_Evidence]:
    """Return the evidence of a field that counts features, for each document of a batch."""
    weights, table, variant, size = (
        model.feature_weights,
        model.tables,
        model.estimator(field),
        len(factors),
    )
    values = weights.rescaled(matrix, found, size).spread(np.ones(len(found)))
    features = found.repeat(matrix.uses)
    known = where(features < len(table.feature_keys))
    known = known[matrix.documents[known].argsort(kind="stable")]
    by_document = np.split(known, matrix.documents[known].searchsorted(np.arange(1, size)))
    number, rows = table.numbers[field.name], features - table.slices[field.name].start

    def evidence(entries: Array, factor: float) -> _Evidence:
        profiles, times = table.profile[features[entries]], values[entries]
        absent: Array | float = 0.0
        if not variant.is_textbook:
            scores = weights.logs.dense(profiles) * factor
        else:
            counts = table.profiles.take(profiles).dense(len(model.labels))
            scores = variant.log_factors(counts) * times[:, None]
            if isinstance(variant, Bernoulli):
                absent = weights.total(
                    lambda linear, log: linear.base[number] - variant.lacking(counts, log)
                )

        def term(index: int) -> Term:
            [token] = model.tokens(field, rows[entries[index : index + 1]])
            working = {}
            if variant.is_textbook:
                working = dict(zip(model.labels, variant.working(counts[index]), strict=True))
            return Term(
                field.name,
                token,
                meaning(field, token),
                float(times[index]),
                model.by_label(scores[index]),
                working,
            )

        return _Evidence(scores, term, absent)

    return map(evidence, by_document, factors.tolist())
