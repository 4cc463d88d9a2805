"""What a model has counted, over all its fields."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, sums, where
from nbcli.bayes import count_table, gaussian
from nbcli.bayes.count_table import CountTable
from nbcli.bayes.gaussian import Moment
from nbcli.bayes.matrix import Features
from nbcli.errors import InputError
from nbcli.model.sample import Sample, combine
from nbcli.settings import label_key

_NO_COUNTS = CountTable.of({})


class Totals(NamedTuple):
    labels: tuple[str, ...]
    documents: Array  # (classes,)
    counts: CountTable  # a field with nothing in it may be missing
    moments: dict[str, list[Moment]]  # by field, then class
    sample: Sample
    mails: int = 0  # how many of the documents

    @classmethod
    def empty(cls, labels: tuple[str, ...] = ()) -> "Totals":
        return cls(
            labels, np.zeros(len(labels), np.int64), _NO_COUNTS, {}, Sample.empty(len(labels))
        )

    @classmethod
    def of(cls, features: Features, names: Sequence[str], labels: Array, copies: Array) -> "Totals":
        """Count each document `copies` times, which may be negative, under `names[label]`."""
        moments = {}
        for field, values in features.numbers.items():
            moments[field] = by_class = [Moment()] * len(names)
            for times in set(copies.tolist()):
                alike = where(copies == times)
                for label, moment in gaussian.measure(values[alike], labels[alike]).items():
                    by_class[label] = gaussian.total(
                        [by_class[label], gaussian.total([moment], times)]
                    )
        return cls(
            tuple(names),
            sums(labels, copies, len(names)).astype(np.int64),
            count_table.tally(features.matrices, labels, copies),
            moments,
            Sample.empty(len(names)),
        )

    @property
    def log_priors(self) -> Array:
        priors: Array = np.log(self.documents / max(self.documents.sum(), 1))
        return priors

    @property
    def is_mostly_mail(self) -> bool:
        return bool(2 * self.mails > self.documents.sum())

    @property
    def entries(self) -> int:
        """It holds about this many numbers."""
        table, sample = self.counts, self.sample.features.matrices
        return max(len(table.feature_keys), len(table.profiles.values)) + len(
            sample.whole.documents
        )

    def settled(self) -> "Totals":
        """Return totals fit for a model: no class without documents, and no count below 0."""
        alive = self.documents > 0
        renumbered = (alive.cumsum() - 1).clip(0).astype(np.uint16)
        counts = self.counts
        _, classes, values = counts.profiles
        if not (alive.all() and (values > 0).all()):
            values = values.clip(0) * alive.take(classes)
            counts = counts.recounted(renumbered.take(classes), values)
        kept = where(alive).tolist()
        moments = {field: [by_class[i] for i in kept] for field, by_class in self.moments.items()}
        sample = self.sample.select(alive[self.sample.labels])
        sample = sample._replace(
            labels=renumbered.take(sample.labels).astype(np.int64),
            drawn_from=sample.drawn_from[alive].clip(0),
        )
        labels = tuple(self.labels[i] for i in kept)
        documents, mails = self.documents[alive], max(self.mails, 0)
        return Totals(labels, documents, counts.packed(), moments, sample, mails)


def add(parts: Sequence[Totals]) -> Totals:
    """Return the sum, with its labels sorted and each spelled as where it first comes."""
    spellings = {label_key(label): label for part in parts[::-1] for label in part.labels[::-1]}
    check_classes(len(spellings))
    labels = tuple(sorted(spellings.values()))
    numbers = {label_key(label): number for number, label in enumerate(labels)}
    documents = np.zeros(len(labels), np.int64)
    moments: dict[str, list[Moment]] = {}
    samples, relabels = [], []
    for part in parts:
        relabel = np.array([numbers[label_key(label)] for label in part.labels], np.intp)
        np.add.at(documents, relabel, part.documents)
        samples.append(part.sample.relabelled(relabel, len(labels)))
        relabels.append(relabel)
        for field, by_class in part.moments.items():
            totals = moments.setdefault(field, [Moment()] * len(labels))
            for number, moment in zip(relabel.tolist(), by_class, strict=True):
                totals[number] = gaussian.total([totals[number], moment])
    counts = count_table.add([part.counts for part in parts], relabels)
    return Totals(labels, documents, counts, moments, combine(samples), sum(p.mails for p in parts))


def check_classes(classes: int) -> None:
    if classes > limits.CLASSES:
        raise InputError(
            f"over {limits.CLASSES:,} classes, which is the limit; "
            "check that --label-column names the labels and not an identifier"
        )


class Ledger:
    """A ledger is a running sum, whose memory follows the vocabulary and not the amount of text."""

    _LEAST_BACKLOG = 1 << 21

    def __init__(self, start: Totals | None = None) -> None:
        self._parts = [start or Totals.empty()]
        self._backlog = 0

    def add(self, part: Totals) -> None:
        self._parts.append(part)
        self._backlog += part.entries + 100 * len(part.labels) * len(part.moments)
        if self._backlog > max(self._LEAST_BACKLOG, self._parts[0].entries):
            self.total()

    def total(self, spellings: Iterable[str] = ()) -> Totals:
        self._parts, self._backlog = [add([Totals.empty(tuple(spellings)), *self._parts])], 0
        return self._parts[0]
