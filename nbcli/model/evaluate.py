"""A model, or a way of training, is tested on labelled documents."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, ranges, run_bounds, where, widths
from nbcli.bayes import metrics
from nbcli.bayes.scoring import posteriors
from nbcli.bayes.variants import traits
from nbcli.errors import InputError
from nbcli.hashing import follow
from nbcli.model.corpus import Corpus, Survey, as_they_are, nothing_to_learn
from nbcli.model.counts import check_classes
from nbcli.model.edit import Edit
from nbcli.model.examples import Examples, by_file
from nbcli.model.model import Model
from nbcli.model.priors import Priors, with_priors
from nbcli.model.rows import RowsOfFile, held_out_together
from nbcli.model.splits import Folds, Latest, Places
from nbcli.model.train import train_on
from nbcli.model.update_rows import are_told_apart, held_rows
from nbcli.settings import label_key


class Mistake(NamedTuple):
    confidence: float
    source: str
    label: str
    predicted: str
    text: str  # its start
    sender: str | None  # these two are None unless it is a mail
    subject: str | None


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
    """This holds a few numbers for each document tested. Labels are numbered as they are met."""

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
        confidence, known_as = shares.max(axis=1), examples.numbered_as(model.labels)
        of_truth = np.where(known_as >= 0, shares[np.arange(len(known_as)), known_as], 0)
        # Log odds still rank the documents whose posteriors have rounded to 0 or 1.
        odds = logs[:, known.argmax()] - logs[:, known.argmin()] if len(known) == 2 else of_truth
        self._columns.append((truth, predicted, confidence, of_truth, odds))
        wrong = where(truth != predicted)
        for i in wrong[(-confidence[wrong]).argsort(kind="stable")[: self._top]]:
            source, *description = examples.descriptions[i]
            labels = self.labels[truth[i]], self.labels[predicted[i]]
            self._mistakes.append(Mistake(float(confidence[i]), source, *labels, *description))
        self._mistakes = heapq.nlargest(self._top, self._mistakes, key=lambda it: it.confidence)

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
    learned = edit.memory.digests[edit.memory.having(lambda entry: entry.is_learned)]

    def tested(batches: Iterable[Examples]) -> Iterator[Examples]:
        for examples in batches:
            results.test(model, examples)
            yield examples

    for file, group in by_file(tested(corpus.map(as_they_are, named=False))):
        if file:
            trained_on += _rows_held(edit, RowsOfFile.of(group))
        else:
            digests = np.concatenate([examples.digests for examples in group])
            trained_on += int(np.isin(digests, learned).sum())
    if not results.size:
        raise nothing_to_learn(corpus.given.notices)
    return results.report(model.variant, None, trained_on)


def cross_validate(
    corpus: Corpus, split: Folds | Latest, top: int, priors: Priors
) -> tuple[Evaluation, Model]:
    """Test each round on a model of the other documents alone. The last model is returned too."""
    results, survey = _Results(top), corpus.survey()
    places = _places(survey, results)
    if not len(places.labels):
        raise nothing_to_learn(corpus.given.notices)
    if isinstance(split, Folds):
        originals = _originals(corpus, survey, places.labels)
        distinct, which = np.unique(originals, return_inverse=True)
        rounds = split.assign(Places(*(column[distinct] for column in places)))[which]
    else:
        rounds = split.assign(places)

    def rows(wanted: Array) -> Iterator[Examples]:
        first = len(survey.documents)
        for examples in survey.rows():
            part, first = wanted[first : first + len(examples.labels)], first + len(examples.labels)
            yield from [examples.select(part)] if part.any() else ()

    for number in range(rounds.max() + 1):
        is_tested = rounds == number
        model = train_on(corpus, list(compress(survey.documents, ~is_tested)), rows(~is_tested))
        model = with_priors(model, priors)
        documents = [(found, found.label) for found in compress(survey.documents, is_tested)]
        whole = corpus.map_again(documents, as_they_are, named=False)
        for examples in chain(whole, rows(is_tested)):
            results.test(model, examples)
    return results.report(corpus.settings.variant, split, 0), model


def _rows_held(edit: Edit, file: RowsOfFile) -> int:
    try:
        found = held_rows(edit, file)
    except InputError:  # it holds them, under other labels
        return len(file.digests)
    return 0 if found is None else int((found >= 0).sum())


def _places(survey: Survey, results: _Results) -> Places:
    """Whole documents come first, and then the rows."""
    labels = [results.number(found.label for found in survey.documents)]
    files = [np.full(len(survey.documents), -1)]
    for number, (_, batches) in enumerate(by_file(survey.rows())):
        for examples in batches:
            labels.append(results.number(examples.names)[examples.labels])
            files.append(np.full(len(examples.labels), number))
    arrivals = np.full(sum(map(len, labels)), np.nan)
    arrivals[: len(survey.documents)] = np.array([f.arrival for f in survey.documents], float)
    return Places(np.concatenate(labels), np.concatenate(files), arrivals)


def _originals(corpus: Corpus, survey: Survey, labels: Array) -> Array:
    """Say which document each is a copy of, since no fold may be tested on rows that it has seen.

    To a textbook, equal rows are separate observations.
    """
    settings, whole, originals = corpus.settings, len(survey.documents), np.arange(len(labels))
    if traits(settings.scorer).is_textbook or whole == len(labels):
        return originals
    digests = np.concatenate([examples.digests for examples in survey.rows()])
    labelled = follow(digests, labels[whole:].view(np.uint64))
    order = labelled.argsort(kind="stable")
    bounds = run_bounds(labelled[order])
    equals, are_distinct = widths(bounds), are_told_apart(settings, survey.rows())
    together = held_out_together(digests[order[bounds[:-1]]], equals, are_distinct)
    since_original = ranges(0, equals) % together.repeat(equals)
    originals[whole + order] = whole + order[np.arange(len(order)) - since_original]
    return originals
