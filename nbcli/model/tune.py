"""Choosing a model's scalars, by scoring its sample with their own counts taken out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import msgspec
import numpy as np

from nbcli.arrays import Array, sums
from nbcli.bayes.calibration import HeldOut, calibrate
from nbcli.bayes.scoring import saturation
from nbcli.bayes.variants import traits
from nbcli.model import counts as summing
from nbcli.model import spam_filter
from nbcli.model.counts import Totals
from nbcli.model.model import Model, Tuning, estimator, tables_of
from nbcli.model.sample import Sample
from nbcli.settings import RANGES, Field, Settings

_UNCAPPED_ALPHAS = (0.01, 0.1, 1.0, 10.0)  # for `mixed`, and the fields of format 1
_DOCUMENTS_A_CLASS = 20  # with fewer texts, the untuned scalars do better
_ENOUGH_DOCUMENTS = 400  # however many classes there are
_VOTE_BESIDE_NUMBERS = 3.0  # as a number has three fields
_FOLDS = 10
_MOST_SCORES = 1 << 23  # weights times documents times classes
_MOST_WEIGHTS = 500  # with more fields, those of one extractor share a weight
_DIGITS = 6  # rounding hides the order in which floats were added


def is_tunable(settings: Settings) -> bool:
    return not traits(settings.scorer).is_textbook or settings.fixed_alpha is None


def untuned(settings: Settings) -> Tuning:
    usual = traits(settings.scorer).usual_alpha
    return Tuning(usual if settings.fixed_alpha is None else settings.fixed_alpha)


def tune(settings: Settings, counted: Totals, jobs: int, before: Model | None = None) -> Tuning:
    """The scalars for some counts. Those of the model `before` stay while they are as good."""
    old = before.tuning if before else untuned(settings)
    if not is_tunable(settings):
        return old
    if spam_filter.is_one(settings, counted):
        return spam_filter.scalars(settings, counted) or old
    sample = counted.sample
    if (2 * sample.drawn_from < counted.documents).any():
        return old
    if before and before.labels == counted.labels and sample.equals(before.totals.sample):
        return old
    return _fitted(settings, counted, jobs) or untuned(settings)


def _fitted(settings: Settings, counted: Totals, jobs: int) -> Tuning | None:
    """None when there is too little to tune on."""
    variant, sample, classes = traits(settings.scorer), counted.sample, len(counted.labels)
    # Equal rows are separate observations. Equal texts are copies, and are held out together.
    taken = np.ones_like(sample.copies) if settings.variant == "tabular" else sample.copies
    usable = taken < counted.documents[sample.labels]  # its class must outlive a document
    groups = _groups(settings, counted)
    usable &= usable.cumsum() <= _MOST_SCORES // max(classes * len(groups), 1)
    observations = (sample.copies // taken)[usable]
    sample = sample._replace(copies=taken).select(usable)
    if not _is_enough(settings, counted, int(observations.sum())):
        return None
    # The sample stands for the whole model, so each class gets its share of the say.
    say = (
        observations
        * (counted.documents / sums(sample.labels, observations, classes).clip(1))[sample.labels]
    )
    zeros = np.zeros((len(say), classes))
    held_out = HeldOut(sample.labels, say * observations.sum() / say.sum(), zeros)
    if variant.is_textbook:
        scores = _by_folds(settings, counted, sample, variant.alphas)
        losses = [round(held_out.cross_entropy(own), _DIGITS) for own in scores]
        tuning = Tuning(variant.alphas[losses.index(min(losses))])
    elif groups:
        tuning = _weighed(settings, counted, sample, groups, held_out, jobs)
    else:
        return None
    return msgspec.structs.replace(tuning, documents=int(counted.documents.sum()))


def _is_enough(settings: Settings, counted: Totals, size: int) -> bool:
    classes, enough = len(counted.labels), _FOLDS
    if settings.scorer == "weighted":
        enough = min(_DOCUMENTS_A_CLASS * classes, _ENOUGH_DOCUMENTS)
    minority = counted.documents.sum() - counted.documents.max(initial=0)
    return bool(classes > 1 and size >= enough and minority >= min(enough // 2, _DOCUMENTS_A_CLASS))


def _groups(settings: Settings, counted: Totals) -> list[list[Field]]:
    """The fields of each weight that there is to fit."""
    fields = [
        field
        for field in settings.fields
        if not traits(field.variant).is_textbook
        and field.counted_as in counted.sample.features.matrices
    ]
    groups: dict[str, list[Field]] = {}
    for field in fields:
        name = field.extractor if len(fields) > _MOST_WEIGHTS else field.name
        groups.setdefault(name, []).append(field)
    return list(groups.values())


def _weighed(
    settings: Settings,
    counted: Totals,
    sample: Sample,
    groups: list[list[Field]],
    held_out: HeldOut,
    jobs: int,
) -> Tuning:
    alphas = _alphas(settings)
    tables = tables_of(settings, counted)

    def score(field: Field) -> Array | float:
        counts, matrix = tables[field.name], sample.features.matrices.get(field.counted_as)
        if not matrix or not len(counts.keys):
            return 0.0
        variant = estimator(field, counts, counted, alphas[0])
        scores = variant.held_out(counts, matrix, sample.labels, sample.copies, alphas)
        if field.cap:
            scores = scores * saturation(np.ptp(scores, axis=2, keepdims=True), field.cap)
        return scores * _vote(field, settings)

    offsets = _unweighted(settings, counted, sample, alphas)
    with ThreadPoolExecutor(jobs) as threads:  # numpy works outside the interpreter's lock
        zeros = np.zeros(offsets.shape)
        fields = np.stack(list(threads.map(lambda own: sum(map(score, own), zeros), groups)), 1)
        # A field that says nothing, such as a constant column's, must not sway the others' weights.
        speaks = np.ptp(fields[0], axis=2).max(axis=1) > 1e-6
        if not speaks.any():
            return untuned(settings)
        groups, fields = list(compress(groups, speaks)), fields.compress(speaks, axis=1)
        fits = list(threads.map(calibrate, fields, [held_out._replace(offsets=o) for o in offsets]))
    best = min(range(len(alphas)), key=lambda number: fits[number][0])
    _, weights, biases = fits[best]
    fitted = {f.name: weight for own, weight in zip(groups, weights, strict=True) for f in own}
    return Tuning(
        alphas[best],
        {
            field.name: round(
                float(fitted.get(field.name, weights.mean())) * _vote(field, settings), _DIGITS
            )
            + 0
            for field in settings.fields
            if not traits(field.variant).is_textbook
        },
        dict(zip(counted.labels, (biases.round(_DIGITS) + 0).tolist(), strict=True)),
    )


def _vote(field: Field, settings: Settings) -> float:
    """What a field's weight is pulled towards, as a multiple of the mean.

    Where words and an amount each tell the classes apart, nothing else decides which is trusted.
    """
    has_numbers = any(own.kind == "number" for own in settings.columns)
    is_number = field.extractor in ("value", *RANGES)
    return (
        _VOTE_BESIDE_NUMBERS
        if has_numbers and not is_number and settings.variant == "tabular"
        else 1.0
    )


def _alphas(settings: Settings) -> tuple[float, ...]:
    if settings.fixed_alpha is not None or not settings.text:
        return (untuned(settings).alpha,)
    is_capped = any(field.cap for field in settings.fields)
    return traits(settings.text).alphas if is_capped else _UNCAPPED_ALPHAS


def _unweighted(
    settings: Settings, counted: Totals, sample: Sample, alphas: Sequence[float]
) -> Array:
    """What the prior and any textbook fields add to each score: (alphas, documents, classes)."""
    if others := tuple(own for own in settings.fields if traits(own.variant).is_textbook):
        scores = _by_folds(
            msgspec.structs.replace(settings, fields=others), counted, sample, alphas
        )
        shifted: Array = (scores - scores.max(axis=2, keepdims=True)).clip(-1e3)
        return shifted
    priors = counted.log_priors * traits(settings.scorer).has_prior
    return np.broadcast_to(priors, (len(alphas), len(sample.labels), len(priors)))


def _by_folds(
    settings: Settings, counted: Totals, sample: Sample, alphas: Sequence[float]
) -> Array:
    """Scores from models that lack a tenth of the sample each: (alphas, documents, classes)."""
    names = {field.name for field in settings.fields}
    counts = {name: own for name, own in counted.counts.items() if name in names}
    counted = counted._replace(counts=counts, sample=Sample.empty(len(counted.labels)))
    matrices = {name: own for name, own in sample.features.matrices.items() if name in names}
    sample = sample._replace(features=sample.features._replace(matrices=matrices))
    scores = np.zeros((len(alphas), len(sample.labels), len(counted.labels)))
    for fold in range(_FOLDS):
        held = sample.select(wanted := np.arange(len(sample.labels)) % _FOLDS == fold)
        taken = Totals.of(held.features, counted.labels, held.labels, -held.copies)
        rest = summing.add([counted, taken])
        rest = rest._replace(documents=rest.documents.clip(1))
        for own, alpha in zip(scores, alphas, strict=True):
            own[wanted] = Model.estimate(settings, rest, Tuning(alpha)).score(held.features).logs
    return scores
