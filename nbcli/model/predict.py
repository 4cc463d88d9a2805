"""Scores become verdicts here."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, Strings
from nbcli.batch import Batch
from nbcli.bayes.matrix import Features, Matrices
from nbcli.bayes.scoring import posteriors
from nbcli.features.extract import extract
from nbcli.hashing import keys_of
from nbcli.model.model import Model, Scores
from nbcli.notices import Notice
from nbcli.settings import UNSURE

IDLE_BELOW = 0.005  # a column's importance, which is then shown as 0%

[_EMPTY_CELL] = keys_of(Strings.of([""]))


class Prediction(NamedTuple):
    source: str
    label: str  # "unsure" when there is no verdict
    confidence: float | None  # the highest posterior; None when every class has probability 0
    log_scores: dict[str, float]
    posteriors: dict[str, float | None]


class Verdicts:
    """These are a batch's results as arrays. Iterating gives a `Prediction` for each document."""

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
        """This is each document's class, or one past the last for unsure."""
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
        """Return each document's best classes, the best first: (documents, at most `top`)."""
        return (-self.log_scores).argsort(axis=1, kind="stable")[:, :top]

    def doubt(self, document: int) -> str | None:
        """Say why a document is unsure."""
        if self.choices[document] < len(self.classes):
            return None
        if len(self.classes) < 2:
            return "the model has fewer than two classes; learn documents of another"
        if not self.informed[document]:
            where = "the columns that it leans on" if self.batch.table else "it"
            return f"the model knows nothing in {where}"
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
    features = extract(batch, model.settings)
    batch.notices.extend(_unseen_categories(model, batch, features))
    return Verdicts(batch, model.labels, model.score(features), min_confidence)


def _unseen_categories(model: Model, batch: Batch, features: Features) -> Iterator[Notice]:
    """A misspelled category would otherwise be left out in silence."""
    fields = {
        field.name: field
        for field in (model.settings.fields if batch.table else ())
        if field.extractor in ("category", "cell")
        and field.name in features.matrices
        and model.tuning.importance.get(field.column or "", 1) >= IDLE_BELOW
    }
    if not fields:
        return
    matrices = Matrices.of({name: features.matrices[name] for name in fields})
    is_unseen = model.tables.find(matrices) == len(model.tables.feature_keys)
    is_unseen &= matrices.whole.keys != _EMPTY_CELL
    for name, field in fields.items() if is_unseen.any() else ():
        matrix, cells = matrices[name], batch.columns[field.column or ""].values
        if len(rows := matrix.documents[is_unseen[matrices.slices[name]].repeat(matrix.uses)]):
            source = f"{batch.sources[rows.min()]} ({cells[rows.min()][:40]!r})"
            effect = "only its words count" if field.extractor == "cell" else "it is left out"
            reason = f"a category of {field.column} was never seen in training, so {effect}"
            yield Notice(source, reason, "note", len(rows))
