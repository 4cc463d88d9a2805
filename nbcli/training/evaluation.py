"""How well a model does on labelled documents."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, offsets, where
from nbcli.bayes import metrics
from nbcli.bayes.scoring import posteriors
from nbcli.errors import InputError
from nbcli.model.totals import check_classes
from nbcli.model.trained import Model
from nbcli.settings import label_key
from nbcli.sources.skips import Skips
from nbcli.training.examples import (
    Corpus,
    Examples,
    FileDigest,
    as_they_are,
    by_file,
    nothing_to_learn,
)
from nbcli.training.fit import fit
from nbcli.training.spool import spooled

_MISTAKES = 10


class Mistake(NamedTuple):
    confidence: float
    source: str
    label: str
    predicted: str


class Evaluation(NamedTuple):
    """The highest posterior counts as the prediction, however low it is."""

    variant: str
    folds: int | None
    documents: int
    errors: int
    accuracy: float
    log_loss: float
    auc: float | None  # for two classes
    calibration_error: float
    trained_on: int  # how many of the documents the model is known to hold
    classes: dict[str, metrics.ClassScores]
    confusion: dict[str, dict[str, int]]  # by true label, then predicted; zeros are left out
    calibration: list[metrics.Bin]
    thresholds: list[metrics.Threshold]
    most_confidently_wrong: list[Mistake]


class _Results:
    """A few numbers for each document tested. Labels are numbered as they are met."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._columns: list[tuple[Array, ...]] = []
        self._mistakes: list[Mistake] = []

    def number(self, labels: Iterable[str]) -> Array:
        numbers = []
        for label in labels:
            numbers.append(self._numbers.setdefault(label_key(label), len(self.labels)))
            if numbers[-1] == len(self.labels):
                self.labels.append(label)
        check_classes(len(self.labels))
        return np.array(numbers, np.intp)

    def test(self, model: Model, examples: Examples) -> None:
        logs = model.score(examples.features).logs
        logs[np.isneginf(logs).all(axis=1)] = 0  # no class is likelier than another
        shares, known = posteriors(logs), self.number(model.labels)
        truth, predicted = self.number(examples.names)[examples.labels], known[logs.argmax(axis=1)]
        confidence, own = shares.max(axis=1), examples.numbered_as(model.labels)
        of_truth = np.where(own >= 0, shares[np.arange(len(own)), own], 0)
        # Log odds still rank the documents whose posteriors have rounded to 0 or 1.
        odds = logs[:, known.argmax()] - logs[:, known.argmin()] if len(known) == 2 else of_truth
        self._columns.append((truth, predicted, confidence, of_truth, odds))
        wrong = where(truth != predicted)
        for i in wrong[(-confidence[wrong]).argsort(kind="stable")[:_MISTAKES]]:
            source = examples.sources[examples.positions[i]]
            labels = self.labels[truth[i]], self.labels[predicted[i]]
            self._mistakes.append(Mistake(float(confidence[i]), source, *labels))
        self._mistakes = heapq.nlargest(_MISTAKES, self._mistakes, key=lambda one: one.confidence)

    def report(self, variant: str, folds: int | None, trained_on: int) -> Evaluation:
        truth, predicted, confidence, of_truth, odds = map(
            np.concatenate, zip(*self._columns, strict=True)
        )
        labels, correct = self.labels, truth == predicted
        confusion: dict[str, dict[str, int]] = {label: {} for label in sorted(labels)}
        for actual, claimed, documents in metrics.confusion(truth, predicted, len(labels)):
            confusion[labels[actual]][labels[claimed]] = documents
        scores = metrics.class_scores(truth, predicted, len(labels))
        bins = metrics.calibration(confidence, correct)
        return Evaluation(
            variant=variant,
            folds=folds,
            documents=len(truth),
            errors=int((~correct).sum()),
            accuracy=float(correct.mean()),
            log_loss=metrics.log_loss(of_truth),
            auc=metrics.auc(truth == 1, odds) if len(labels) == 2 else None,
            calibration_error=metrics.calibration_error(bins),
            trained_on=trained_on,
            classes=dict(sorted(zip(labels, scores, strict=True))),
            confusion=confusion,
            calibration=bins,
            thresholds=metrics.thresholds(confidence, correct),
            most_confidently_wrong=self._mistakes,
        )


def assess(model: Model, corpus: Corpus) -> Evaluation:
    if len(model.labels) < 2:
        raise InputError("the model has fewer than two classes; learn documents of another first")
    results, memory = _Results(), model.remembered()
    tested = trained_on = 0
    for file, group in by_file(corpus):
        digest, before = FileDigest(), tested
        for examples in group:
            results.test(model, examples)
            tested += len(examples.labels)
            if file:
                digest.update(examples)
            else:
                trained_on += sum(own in memory.documents for _, _, own, _ in examples.each())
        if file and digest.hex[0] in memory.files:
            trained_on += tested - before
    if not tested:
        raise nothing_to_learn(corpus.skipped)
    return results.report(model.variant, None, trained_on)


def cross_validate(corpus: Corpus, folds: int) -> Evaluation:
    """Each fold is tested on a model trained, and tuned, on the others alone."""
    results, labels = _Results(), [np.zeros(0, np.intp)]

    def numbered() -> Iterator[Examples]:
        for examples in corpus:
            labels.append(results.number(examples.names)[examples.labels])
            yield examples

    with spooled(numbered()) as replay:
        truth = np.concatenate(labels)
        _check_folds(np.bincount(truth), folds, corpus.skipped)
        ends = offsets(np.array([len(own) for own in labels[1:]]))[1:-1]
        assigned = np.split(metrics.stratified_folds(truth, folds), ends)

        def part(
            fold: int, held_out: bool, work: Callable[[Examples], Examples]
        ) -> Iterator[Examples]:
            for examples, own in zip(replay(), assigned, strict=True):
                if (wanted := (own == fold) == held_out).any():
                    yield work(examples.select(wanted))

        for fold in range(folds):
            model = fit(corpus.settings, partial(part, fold, False), corpus.skipped, corpus.jobs)
            for examples in part(fold, True, as_they_are):
                results.test(model, examples)
    return results.report(corpus.settings.variant, folds, 0)


def _check_folds(sizes: Array, folds: int, skipped: Skips) -> None:
    if not sizes.any():
        raise nothing_to_learn(skipped)
    if (sizes >= 2).sum() < 2:
        raise InputError("--folds needs two classes of two documents or more; add documents")
    if folds > sizes.max():
        raise InputError(f"no class has {folds} documents; give --folds {sizes.max()} or fewer")
