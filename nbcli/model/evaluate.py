"""How well a model does on labelled documents."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nbcli.arrays import Array, offsets, where
from nbcli.bayes import metrics
from nbcli.bayes.scoring import posteriors
from nbcli.errors import InputError
from nbcli.model.corpus import Corpus, nothing_to_learn
from nbcli.model.counts import check_classes
from nbcli.model.edit import Edit
from nbcli.model.examples import Examples, as_they_are, by_file
from nbcli.model.model import Model
from nbcli.model.priors import Priors, with_priors
from nbcli.model.row_updates import FileOfRows, rows_held
from nbcli.model.splits import Folds, Latest, Places
from nbcli.model.spool import spooled
from nbcli.model.train import fit
from nbcli.settings import label_key


class Mistake(NamedTuple):
    confidence: float
    source: str
    label: str
    predicted: str
    text: str  # its start


class Evaluation(NamedTuple):
    """The highest posterior counts as the prediction, however low it is."""

    variant: str
    folds: int | None
    hold_out: float | None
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

    def __init__(self, top: int) -> None:
        self._top = top
        self.labels: list[str] = []
        self._numbers: dict[str, int] = {}
        self._columns: list[tuple[Array, ...]] = []
        self._mistakes: list[Mistake] = []

    @property
    def size(self) -> int:
        return sum(len(columns[0]) for columns in self._columns)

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
        for i in wrong[(-confidence[wrong]).argsort(kind="stable")[: self._top]]:
            source, text = (
                own[examples.positions[i]] for own in (examples.sources, examples.excerpts)
            )
            labels = self.labels[truth[i]], self.labels[predicted[i]]
            self._mistakes.append(Mistake(float(confidence[i]), source, *labels, text))
        self._mistakes = heapq.nlargest(self._top, self._mistakes, key=lambda one: one.confidence)

    def report(self, variant: str, split: Folds | Latest | None, trained_on: int) -> Evaluation:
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
            folds=split.folds if isinstance(split, Folds) else None,
            hold_out=split.share if isinstance(split, Latest) else None,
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


def assess(model: Model, corpus: Corpus, top: int) -> Evaluation:
    if len(model.labels) < 2:
        raise InputError("the model has fewer than two classes; learn documents of another first")
    results, edit, trained_on = _Results(top), Edit(model), 0

    def tested(batches: Iterable[Examples]) -> Iterator[Examples]:
        for examples in batches:
            results.test(model, examples)
            yield examples

    for file, group in by_file(tested(corpus.map(as_they_are))):
        if file:
            trained_on += rows_held(edit, FileOfRows.of(group, edit.number))
        else:
            digests = (digest for examples in group for digest in examples.hex_digests())
            trained_on += sum(digest in edit.seen.documents for digest in digests)
    if not results.size:
        raise nothing_to_learn(corpus.given.notices)
    return results.report(model.variant, None, trained_on)


def cross_validate(corpus: Corpus, split: Folds | Latest, top: int, priors: Priors) -> Evaluation:
    """Each round is tested on a model trained, and tuned, on the other documents alone."""
    results, given = _Results(top), corpus.given
    places: list[Places] = []

    def placed() -> Iterator[Examples]:
        for number, (file, group) in enumerate(by_file(corpus.map(as_they_are))):
            for examples in group:
                labels = results.number(examples.names)[examples.labels]
                dates = np.array(examples.arrivals or [None] * len(examples.sources), float)
                files = np.full(len(labels), number if file else -1)
                places.append(Places(labels, files, dates[examples.positions]))
                yield examples

    with spooled(placed()) as replay:
        bounds = offsets(np.array([len(own.labels) for own in places], np.intp))
        if not bounds[-1]:
            raise nothing_to_learn(given.notices)
        rounds = split.assign(Places(*map(np.concatenate, zip(*places, strict=True))))

        def part(
            number: int, tested: bool, work: Callable[[Examples], Any], *_: object
        ) -> Iterator[Any]:
            for examples, own in zip(replay(), np.split(rounds, bounds[1:-1]), strict=True):
                if (wanted := (own == number) == tested).any():
                    yield work(examples.select(wanted))

        for number in range(rounds.max() + 1):
            model = fit(corpus.settings, partial(part, number, False), given.notices, given.jobs)
            model = with_priors(model, priors)
            for examples in part(number, True, as_they_are):
                results.test(model, examples)
    return results.report(corpus.settings.variant, split, 0)
