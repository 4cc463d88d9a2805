"""Choosing a model's alpha, weights and biases, by scoring its sample as if it were new."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec.structs import replace

from nbcli.arrays import Array, sums
from nbcli.bayes.calibration import Expectation, HeldOut, calibrate
from nbcli.bayes.scoring import saturation
from nbcli.bayes.variants import traits
from nbcli.features.extract import digests
from nbcli.model import columns, counts, spam_filter
from nbcli.model.counts import Totals
from nbcli.model.model import Model, Tuning, estimator, tables_of
from nbcli.model.rows import held_out_together, tells_rows_apart
from nbcli.model.sample import Sample
from nbcli.roles import is_filtered
from nbcli.settings import Field, Settings

_UNCAPPED_ALPHAS = (0.01, 0.1, 1.0, 10.0)  # for `mixed`, and the fields of format 1
_TEXTS_A_CLASS = 20  # with fewer, the usual alpha does better than a chosen one
_ENOUGH_TEXTS = 400  # however many classes there are
_FOLDS = 10
_MOST_SCORES = 1 << 23  # weights times documents times classes
_MOST_WEIGHTS = 500  # with more fields, those of one kind share a weight
_DIGITS = 6  # rounding hides the order in which floats were added


def is_tunable(settings: Settings) -> bool:
    return not traits(settings.scorer).is_textbook or settings.fixed_alpha is None


def untuned(settings: Settings) -> Tuning:
    usual = traits(settings.scorer).usual_alpha
    return Tuning(usual if settings.fixed_alpha is None else settings.fixed_alpha)


def tune(settings: Settings, totals: Totals, jobs: int, before: Model | None = None) -> Tuning:
    """Return the tuning for some counts. `before` is the model that they grew from, if any."""
    if not is_tunable(settings):
        return before.tuning if before else untuned(settings)
    fitted = before.tuning if before and before.tuning.documents else None
    if spam_filter.is_one(settings, totals):
        return spam_filter.scalars(settings, totals) or fitted or untuned(settings)
    if (2 * totals.sample.drawn_from < totals.documents).any():
        return fitted if fitted and _has_lost_its_sample(totals) else untuned(settings)
    is_same = (
        before and before.labels == totals.labels and before.totals.sample.equals(totals.sample)
    )
    return fitted if fitted and is_same else _fit(settings, totals, jobs)


def _has_lost_its_sample(totals: Totals) -> bool:
    """Say whether the sample lacks documents that `train` would draw from, as after `prune`."""
    never_drawn = totals.mails if any(map(is_filtered, totals.labels)) else 0
    return bool((totals.documents - totals.sample.drawn_from).sum() > never_drawn)


def _fit(settings: Settings, totals: Totals, jobs: int) -> Tuning:
    groups = _groups(settings, totals)
    sample, held_out = _hold_out(settings, totals, len(groups))
    alphas = _alphas(settings)
    if not _can_choose_alpha(settings, totals, round(held_out.emphasis.sum())):
        # A table's columns must be weighed against each other, however few its rows are.
        if settings.variant != "tabular" or len(totals.labels) < 2:
            return untuned(settings)
        alphas = alphas[:1]
    if traits(settings.scorer).is_textbook:
        scores = _score_by_folds(settings, totals, sample, alphas)
        losses = [round(held_out.cross_entropy(at_alpha), _DIGITS) for at_alpha in scores]
        tuning = Tuning(alphas[losses.index(min(losses))])
    else:
        tuning = _fit_weights(settings, totals, sample, held_out, groups, alphas, jobs)
    return replace(tuning, documents=int(totals.documents.sum()))


def _groups(settings: Settings, totals: Totals) -> list[list[Field]]:
    """Return the fields of each weight that there is to fit."""
    kinds = {column.name: column.kind for column in settings.columns}
    fields = [
        field
        for field in _weighted_fields(settings)
        if field.counted_as in totals.sample.features.matrices
    ]
    is_wide = len(fields) > _MOST_WEIGHTS
    groups: dict[object, list[Field]] = {}
    for field in fields:
        key = (kinds.get(field.column or ""), field.extractor) if is_wide else field.name
        groups.setdefault(key, []).append(field)
    return list(groups.values())


def _weighted_fields(settings: Settings) -> list[Field]:
    return [field for field in settings.fields if not traits(field.variant).is_textbook]


def _hold_out(settings: Settings, totals: Totals, weights: int) -> tuple[Sample, HeldOut]:
    """Return the documents to score, each with the copies that are taken out to score it."""
    sample, classes = totals.sample, len(totals.labels)
    copies = _copies_of_rows(settings, totals) if settings.variant == "tabular" else sample.copies
    usable = copies < totals.documents[sample.labels]  # its class must outlive a document
    usable &= usable.cumsum() <= _MOST_SCORES // max(classes * weights, 1)
    observations = (sample.copies // copies)[usable]
    sample = sample._replace(copies=copies).select(usable)
    # The sample stands for the whole model, so each class counts by its share of the model.
    per_observation = totals.documents / sums(sample.labels, observations, classes).clip(1)
    emphasis = observations * per_observation[sample.labels]
    emphasis *= observations.sum() / max(emphasis.sum(), 1)
    return sample, HeldOut(sample.labels, emphasis, np.zeros((len(emphasis), classes)))


def _copies_of_rows(settings: Settings, totals: Totals) -> Array:
    """Return how many of each row's equals are copies of it, rather than separate observations."""
    rows = digests(totals.sample.features, settings)
    return held_out_together(rows, totals.sample.copies, tells_rows_apart(settings, totals))


def _can_choose_alpha(settings: Settings, totals: Totals, observations: int) -> bool:
    classes, enough = len(totals.labels), _FOLDS
    if settings.text == "weighted":
        enough = min(_TEXTS_A_CLASS * classes, _ENOUGH_TEXTS)
    minority = totals.documents.sum() - totals.documents.max(initial=0)
    return classes > 1 and observations >= enough and minority >= min(enough // 2, _TEXTS_A_CLASS)


def _alphas(settings: Settings) -> tuple[float, ...]:
    variant = traits(settings.text)
    if variant.is_textbook and settings.variant != "tabular":
        return variant.alphas
    if settings.fixed_alpha is not None or not settings.text:
        return (untuned(settings).alpha,)
    return variant.alphas if any(field.cap for field in settings.fields) else _UNCAPPED_ALPHAS


def _fit_weights(
    settings: Settings,
    totals: Totals,
    sample: Sample,
    held_out: HeldOut,
    groups: list[list[Field]],
    alphas: Sequence[float],
    jobs: int,
) -> Tuning:
    """Fit the weights and biases at each alpha, and return the best."""
    scores, leads = _score_groups(settings, totals, sample, groups, alphas, jobs)
    offsets = _score_unweighted(settings, totals, sample, alphas)
    at_alphas = [held_out._replace(offsets=at_alpha) for at_alpha in offsets]
    is_table = settings.variant == "tabular"
    expected = Expectation.even(len(groups), len(totals.labels))
    if is_table:
        expected = columns.expectation(settings, totals, groups, scores[0], at_alphas[0])
    with ThreadPoolExecutor(jobs) as threads:  # numpy works outside the interpreter's lock
        fits = list(threads.map(calibrate, scores, at_alphas, [expected] * len(alphas)))
    best = min(range(len(alphas)), key=lambda place: fits[place].loss)
    fit = fits[best]
    weights = dict.fromkeys((field.name for field in _weighted_fields(settings)), 1.0)
    for group, weight in zip(groups, fit.weights.tolist(), strict=True):
        weights.update((field.name, weight) for field in group)
    return Tuning(
        alphas[best],
        _rounded(weights),
        _rounded(dict(zip(totals.labels, fit.biases.tolist(), strict=True))),
        importance=columns.importance(settings, weights, leads[best]) if is_table else {},
    )


def _rounded(scalars: dict[str, float]) -> dict[str, float]:
    return {name: round(value, _DIGITS) + 0.0 for name, value in scalars.items()}  # never -0.0


def _score_groups(
    settings: Settings,
    totals: Totals,
    sample: Sample,
    groups: list[list[Field]],
    alphas: Sequence[float],
    jobs: int,
) -> tuple[Array, list[dict[str, float]]]:
    """Return the held-out scores, (alphas, groups, documents, classes), and the fields' leads.

    A lead is how much more a field gives the true class than the average one, over all documents.
    """
    tables = tables_of(settings, totals)
    scores = np.zeros((len(alphas), len(groups), len(sample.labels), len(totals.labels)))
    leads: list[dict[str, float]] = [{} for _ in alphas]
    excess = (sample.labels[:, None] == np.arange(len(totals.labels))) - np.exp(totals.log_priors)

    def score_group(place: int) -> None:
        for field in groups[place]:
            table, matrix = tables[field.name], sample.features.matrices[field.counted_as]
            if not len(table.keys) or not len(matrix.keys):
                continue
            variant = estimator(field, table, totals, alphas[0])
            said = variant.held_out(table, matrix, sample.labels, sample.copies, alphas)
            if field.cap:
                said = said * saturation(np.ptp(said, axis=2, keepdims=True), field.cap)
            scores[:, place] += said
            for at_alpha, lead in zip(leads, np.tensordot(said, excess).tolist(), strict=True):
                at_alpha[field.name] = round(lead, _DIGITS)

    with ThreadPoolExecutor(jobs) as threads:
        list(threads.map(score_group, range(len(groups))))
    return scores, leads


def _score_unweighted(
    settings: Settings, totals: Totals, sample: Sample, alphas: Sequence[float]
) -> Array:
    """Return what the prior and any textbook fields add: (alphas, documents, classes)."""
    if textbook := tuple(field for field in settings.fields if traits(field.variant).is_textbook):
        scores = _score_by_folds(replace(settings, fields=textbook), totals, sample, alphas)
        shifted: Array = (scores - scores.max(axis=2, keepdims=True)).clip(-1e3)
        return shifted
    priors = totals.log_priors * traits(settings.scorer).has_prior
    return np.broadcast_to(priors, (len(alphas), len(sample.labels), len(priors)))


def _score_by_folds(
    settings: Settings, totals: Totals, sample: Sample, alphas: Sequence[float]
) -> Array:
    """Score each tenth of the sample by a model without it: (alphas, documents, classes)."""
    tables = totals.counts.only(field.name for field in settings.fields)
    totals = totals._replace(counts=tables, sample=Sample.empty(len(totals.labels)))
    held_fields = {name: name for name in sample.features.matrices if name in tables}
    matrices = sample.features.matrices.picked(held_fields)
    sample = sample._replace(features=sample.features._replace(matrices=matrices))
    scores = np.zeros((len(alphas), len(sample.labels), len(totals.labels)))
    for fold in range(_FOLDS):
        held = sample.select(wanted := np.arange(len(sample.labels)) % _FOLDS == fold)
        taken = Totals.of(held.features, totals.labels, held.labels, -held.copies)
        rest = counts.add([totals, taken])
        rest = rest._replace(documents=rest.documents.clip(1))
        for at_alpha, alpha in zip(scores, alphas, strict=True):
            model = Model.estimate(settings, rest, Tuning(alpha))
            at_alpha[wanted] = model.score(held.features).logs
    return scores
