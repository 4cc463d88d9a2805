"""Scores to verdicts."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.scoring import posteriors
from nbcli.features.extract import extract
from nbcli.model.trained import Model, Scores
from nbcli.settings import UNSURE
from nbcli.sources.chunks import Batch


class Prediction(NamedTuple):
    source: str
    label: str  # "unsure" when there is no verdict
    confidence: float | None  # the highest posterior; None when every class has probability 0
    log_scores: dict[str, float]
    posteriors: dict[str, float | None]


class Verdicts:
    """A batch's results as arrays. Iterating gives a `Prediction` for each document."""

    def __init__(
        self, batch: Batch, labels: tuple[str, ...], scores: Scores, min_confidence: float
    ) -> None:
        self.batch, self.classes, self.min_confidence = batch, labels, min_confidence
        self.log_scores, self.informed = scores

    @cached_property
    def posteriors(self) -> Array:
        return posteriors(self.log_scores)

    @cached_property
    def confidence(self) -> Array:
        confidence: Array = self.posteriors.max(axis=1, initial=0)
        return confidence

    @cached_property
    def choices(self) -> Array:
        """Each document's class, or one past the last for unsure."""
        classes = len(self.classes)
        if classes < 2:
            return np.full(len(self.informed), classes)
        best = self.log_scores.argmax(axis=1)
        sure = self.informed & (self.log_scores[np.arange(len(best)), best] > -np.inf)
        if self.min_confidence:
            sure &= self.confidence >= self.min_confidence
        return np.where(sure, best, classes)

    @property
    def labels(self) -> list[str]:
        labels: list[str] = np.array([*self.classes, UNSURE], object)[self.choices].tolist()
        return labels

    def ranked(self, top: int) -> Array:
        """Each document's best classes, the best first: (documents, at most `top`)."""
        return (-self.log_scores).argsort(axis=1, kind="stable")[:, :top]

    def doubt(self, document: int) -> str | None:
        """Why a document is unsure."""
        if self.choices[document] < len(self.classes):
            return None
        if len(self.classes) < 2:
            return "the model has fewer than two classes; learn documents of another"
        if not self.informed[document]:
            return "the model knows nothing in it"
        if math.isnan(self.confidence[document]):
            return "every class has probability 0; train with an --alpha above 0"
        return f"no class reaches --min-confidence {self.min_confidence:g}"

    def __iter__(self) -> Iterator[Prediction]:
        classes, nothing = self.classes, [None] * len(self.classes)
        columns = (self.confidence.tolist(), self.log_scores.tolist(), self.posteriors.tolist())
        for source, label, top, logs, shares in zip(
            self.batch.sources, self.labels, *columns, strict=True
        ):
            if math.isnan(top):
                top, shares = None, nothing
            yield Prediction(
                source,
                label,
                top,
                dict(zip(classes, logs, strict=True)),
                dict(zip(classes, shares, strict=True)),
            )


def judge(model: Model, batch: Batch, min_confidence: float = 0.0) -> Verdicts:
    return Verdicts(
        batch, model.labels, model.score(extract(batch, model.settings)), min_confidence
    )
