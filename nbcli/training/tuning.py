"""Choosing a model's scalars by scoring documents with their own counts taken out."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np

from nbcli.arrays import Array, sums
from nbcli.bayes.calibration import HeldOut, calibrate
from nbcli.bayes.variants import traits
from nbcli.bayes.weighted import leave_one_out
from nbcli.model import totals
from nbcli.model.totals import Totals
from nbcli.model.trained import Model, Tuning
from nbcli.settings import Settings
from nbcli.training.sample import Sample, SampleBatch

_DOCUMENTS_A_CLASS = 20  # with fewer, the untuned scalars do better
_ENOUGH_DOCUMENTS = 400  # however many classes there are
_FOLDS = 10
_DIGITS = 6  # rounding hides the order in which floats were added


def is_tunable(settings: Settings) -> bool:
    return not traits(settings.text).is_textbook or settings.fixed_alpha is None


def minority(counted: Totals) -> int:
    """A mailbox may start with years of ham and one spam, so its size says too little."""
    return int(counted.documents.sum() - counted.documents.max(initial=0))


def untuned(settings: Settings) -> Tuning:
    usual = traits(settings.text).usual_alpha
    return Tuning(usual if settings.fixed_alpha is None else settings.fixed_alpha)


def tune(settings: Settings, counted: Totals, sample: Sample, jobs: int) -> Tuning | None:
    """None when there is too little to tune on."""
    pieces = sample.pieces(counted)
    size, classes = sum(len(piece.labels) for piece in pieces), len(counted.labels)
    is_textbook, alphas = traits(settings.text).is_textbook, traits(settings.text).alphas
    enough = _FOLDS if is_textbook else min(_DOCUMENTS_A_CLASS * classes, _ENOUGH_DOCUMENTS)
    if classes < 2 or size < enough or minority(counted) < min(enough // 2, _DOCUMENTS_A_CLASS):
        return None
    labels = np.empty(size, np.intp)
    for piece in pieces:
        labels[piece.ranks] = piece.labels
    # The sample stands for the whole model, so each class gets its share of the say.
    importance = (counted.documents / sums(labels, None, classes).clip(1))[labels]
    held_out = HeldOut(labels, importance / importance.mean(), np.zeros((size, classes)))
    if not is_textbook:
        tuning = _tune_weighted(settings, counted, pieces, held_out, jobs)
    else:
        scores = _by_folds(settings, counted, pieces, alphas)
        losses = [round(held_out.cross_entropy(own), _DIGITS) for own in scores]
        tuning = Tuning(alphas[losses.index(min(losses))])
    documents = int(counted.documents.sum())
    return msgspec.structs.replace(tuning, documents=documents, minority=minority(counted))


def _tune_weighted(
    settings: Settings, counted: Totals, pieces: list[SampleBatch], held_out: HeldOut, jobs: int
) -> Tuning:
    alphas = (
        traits(settings.text).alphas if settings.fixed_alpha is None else (settings.fixed_alpha,)
    )
    names = [field.name for field in settings.fields if not traits(field.variant).is_textbook]
    filled = [name for name in names if name in counted.counts and len(counted.counts[name].keys)]
    if not filled:
        return untuned(settings)
    sizes = {name: counted.counts[name].totals(len(counted.labels)) for name in filled}
    fields = np.zeros((len(alphas), len(filled), *held_out.offsets.shape))

    def score(piece: SampleBatch) -> None:
        for number, name in enumerate(filled):
            if matrix := piece.features.matrices.get(name):
                fields[:, number, piece.ranks] = leave_one_out(
                    counted.counts[name], sizes[name], matrix, piece.labels, piece.copies, alphas
                )

    offsets = _other_columns(settings, counted, pieces, alphas, held_out.offsets)
    with ThreadPoolExecutor(jobs) as threads:  # numpy works outside the interpreter's lock
        list(threads.map(score, pieces))
        fits = list(
            threads.map(calibrate, fields, [held_out._replace(offsets=own) for own in offsets])
        )
    best = min(range(len(alphas)), key=lambda number: fits[number][0])
    _, weights, biases = fits[best]
    by_field = dict.fromkeys(names, weights.mean()) | dict(zip(filled, weights, strict=True))
    return Tuning(
        alphas[best],
        {name: round(float(weight), _DIGITS) + 0 for name, weight in by_field.items()},
        dict(zip(counted.labels, (biases.round(_DIGITS) + 0).tolist(), strict=True)),
    )


def _other_columns(
    settings: Settings,
    counted: Totals,
    pieces: list[SampleBatch],
    alphas: Sequence[float],
    zeros: Array,
) -> Sequence[Array]:
    """What a table's numbers and categories add to each score, for each alpha."""
    others = tuple(field for field in settings.fields if traits(field.variant).is_textbook)
    if not others:
        return [zeros] * len(alphas)
    scores = _by_folds(msgspec.structs.replace(settings, fields=others), counted, pieces, alphas)
    return list((scores - scores.max(axis=2, keepdims=True)).clip(-1e3))


def _by_folds(
    settings: Settings, counted: Totals, pieces: list[SampleBatch], alphas: Sequence[float]
) -> Array:
    """Scores from models that lack a tenth of the sample each: (alphas, documents, classes)."""
    names = {field.name for field in settings.fields}
    counted = counted._replace(counts={n: c for n, c in counted.counts.items() if n in names})
    size = sum(len(piece.ranks) for piece in pieces)
    scores = np.zeros((len(alphas), size, len(counted.labels)))
    for fold in range(_FOLDS):
        held = [_in_fold(piece, fold, names) for piece in pieces]
        taken = [Totals.of(p.features, counted.labels, p.labels, -p.copies) for p in held]
        rest = totals.add([counted, *taken])
        rest = rest._replace(documents=rest.documents.clip(1))
        for own, alpha in zip(scores, alphas, strict=True):
            model = Model.estimate(settings, rest, Tuning(alpha))
            for piece in held:
                own[piece.ranks] = model.score(piece.features).logs
    return scores


def _in_fold(piece: SampleBatch, fold: int, fields: set[str]) -> SampleBatch:
    wanted = piece.ranks % _FOLDS == fold
    matrices = {name: matrix for name, matrix in piece.features.matrices.items() if name in fields}
    features = piece.features._replace(matrices=matrices).select(wanted)
    return SampleBatch(features, piece.labels[wanted], piece.copies[wanted], piece.ranks[wanted])
