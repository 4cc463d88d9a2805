"""These metrics judge predictions, and agree with scikit-learn's where it has them."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, sums

CALIBRATION_BINS = 15
THRESHOLDS = (0.5, 0.7, 0.9, 0.95, 0.99, 0.999)


class ClassScores(NamedTuple):
    documents: int
    precision: float
    recall: float
    f1: float


class Bin(NamedTuple):
    low: float
    high: float
    documents: int
    confidence: float
    accuracy: float


class Threshold(NamedTuple):
    min_confidence: float
    unsure: int
    errors_caught: int
    errors_left: int


def class_scores(truth: Array, predicted: Array, classes: int) -> list[ClassScores]:
    hits = sums(truth[truth == predicted], None, classes)
    actual, claimed = sums(truth, None, classes), sums(predicted, None, classes)
    precision, recall = hits / claimed.clip(1), hits / actual.clip(1)
    f1 = 2 * hits / (actual + claimed).clip(1)
    columns = (actual.astype(int), precision, recall, f1)
    return [ClassScores(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def confusion(truth: Array, predicted: Array, classes: int) -> list[tuple[int, int, int]]:
    """Return (true class, predicted class, documents) for each pair that occurs."""
    cells, counts = np.unique(truth * classes + predicted, return_counts=True)
    return [
        (*divmod(cell, classes), n) for cell, n in zip(cells.tolist(), counts.tolist(), strict=True)
    ]


def log_loss(true_posteriors: Array) -> float:
    tiny = np.finfo(float).eps
    return float(-np.log(true_posteriors.clip(tiny, 1 - tiny)).mean())


def auc(is_positive: Array, scores: Array) -> float | None:
    """Return the chance that a positive outranks a negative. A tie counts as half."""
    positives, negatives = scores[is_positive], np.sort(scores[~is_positive])
    if not len(positives) or not len(negatives):
        return None
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(below.mean() / 2 / len(negatives))


def calibration(confidence: Array, correct: Array) -> list[Bin]:
    """Bin documents by the top label's posterior, at equal widths. Empty bins are left out."""
    bins = np.ceil(confidence * CALIBRATION_BINS).astype(np.intp).clip(1, CALIBRATION_BINS) - 1
    sizes = sums(bins, None, CALIBRATION_BINS).tolist()
    claimed = sums(bins, confidence, CALIBRATION_BINS).tolist()
    right = sums(bins, correct, CALIBRATION_BINS).tolist()
    return [
        Bin(i / CALIBRATION_BINS, (i + 1) / CALIBRATION_BINS, int(n), claimed[i] / n, right[i] / n)
        for i, n in enumerate(sizes)
        if n
    ]


def calibration_error(bins: list[Bin]) -> float:
    gaps = sum(bin_.documents * abs(bin_.confidence - bin_.accuracy) for bin_ in bins)
    return gaps / sum(bin_.documents for bin_ in bins)


def thresholds(confidence: Array, correct: Array) -> list[Threshold]:
    """Say what each of some values of --min-confidence would have caught and cost."""
    return [
        Threshold(
            least,
            int((confidence < least).sum()),
            int((~correct & (confidence < least)).sum()),
            int((~correct & (confidence >= least)).sum()),
        )
        for least in THRESHOLDS
    ]


def stratified_folds(labels: Array, folds: int) -> Array:
    """Return each document's fold, as in scikit-learn's unshuffled StratifiedKFold.

    With the documents grouped by class, in the order that the classes first appear, dealing
    them out in turn gives each fold's share of a class. The shares are then taken in order.
    """
    _, firsts, classes = np.unique(labels, return_index=True, return_inverse=True)
    grouped = firsts[classes].argsort(kind="stable")
    dealt = np.arange(len(labels)) % folds
    assigned = np.empty(len(labels), np.intp)
    assigned[grouped] = dealt[np.lexsort((dealt, firsts[classes][grouped]))]
    return assigned
