"""Labelled documents, reduced to their features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, Strings, where
from nbcli.bayes.matrix import Features
from nbcli.errors import InputError
from nbcli.features.extract import digests, extract
from nbcli.hashing import keys_of, mix
from nbcli.model.seen import as_hex
from nbcli.model.totals import Totals, check_classes
from nbcli.settings import UNSURE, Settings, label_key
from nbcli.sources.chunks import Batch, Skip
from nbcli.sources.input import Input
from nbcli.sources.skips import Skips

Result = TypeVar("Result")

NO_LABEL = "no label"
EMPTY = "empty"


class Examples(NamedTuple):
    features: Features
    names: tuple[str, ...]  # the labels in this batch, as they are written
    labels: Array  # (documents,): indices of `names`
    digests: Array  # (documents,)
    positions: Array  # (documents,): indices of `sources` and `filed`
    sources: Sequence[str]
    filed: Sequence[bool]
    file: str | None = None  # the file whose lines or rows these are
    starts_file: bool = False
    # Set by `tallied`, which drops the features so that a worker has less to send.
    counted: Totals | None = None
    candidates: "Examples | None" = None  # the documents that tuning may want

    def tallied(self, candidates: "Examples | None") -> "Examples":
        bare = self.features._replace(matrices={}, numbers={})
        return self._replace(features=bare, counted=self.statistics(), candidates=candidates)

    def nameless(self) -> "Examples":
        return self._replace(features=self.features.without_names(), sources=(), filed=())

    def select(self, wanted: Array) -> "Examples":
        return self._replace(
            features=self.features.select(wanted),
            labels=self.labels[wanted],
            digests=self.digests[wanted],
            positions=self.positions[wanted],
        )

    def statistics(self, copies: Array | None = None) -> Totals:
        copies = np.ones(len(self.labels), np.int64) if copies is None else copies
        return Totals.of(self.features, self.names, self.labels, copies)

    def numbered_as(self, labels: Sequence[str]) -> Array:
        """Each document's label as an index of `labels`, or -1 if it is not among them."""
        numbers = {label_key(label): number for number, label in enumerate(labels)}
        return np.array([numbers.get(label_key(name), -1) for name in self.names], np.intp)[
            self.labels
        ]

    def labelled_digests(self) -> Array:
        """Digests that tell one label from another too."""
        names = Strings.of([label_key(name).replace("\n", " ") for name in self.names])
        return mix(mix(self.digests.copy()) + keys_of(names).take(self.labels))

    def each(self) -> Iterator[tuple[str, str, str, bool]]:
        """Each whole document's source, label, digest, and whether it is filed."""
        columns = (self.positions.tolist(), self.labels.tolist(), self.digests.tolist())
        for position, label, digest in zip(*columns, strict=True):
            yield self.sources[position], self.names[label], as_hex(digest), self.filed[position]


class FileDigest:
    """A digest of a file's lines or rows, in any order, and one of how they are labelled."""

    def __init__(self) -> None:
        self._content = self._labelling = 0

    def update(self, examples: Examples) -> None:
        self._content += int(mix(examples.digests + np.uint64(1)).sum())
        self._labelling += int(examples.labelled_digests().sum())

    @property
    def hex(self) -> tuple[str, str]:
        return as_hex(self._content), as_hex(self._labelling)


class Corpus:
    """The examples in an input.

    `any_label` is given to whole documents that have none, which are otherwise skipped.
    """

    def __init__(
        self,
        given: Input,
        settings: Settings,
        batch_documents: int = limits.BATCH_DOCUMENTS,
        *,
        any_label: str | None = None,
        named: bool = True,
    ) -> None:
        self.settings, self.jobs, self.skipped = settings, given.jobs, given.skips
        self._given, self._batch_documents = given, batch_documents
        self._prepare = partial(_prepare, settings, any_label, named)

    def __iter__(self) -> Iterator[Examples]:
        return self.map(as_they_are)

    def map(self, work: Callable[[Examples], Result]) -> Iterator[Result]:
        """`work` for each batch, done in the worker that read it."""
        return self._given.map(partial(self._prepare, work), self.settings, self._batch_documents)


def by_file(batches: Iterable[Examples]) -> Iterator[tuple[str | None, Iterator[Examples]]]:
    """Each file of lines or rows with its batches. Whole documents come under None."""
    files = 0

    def file_of(examples: Examples) -> tuple[str | None, int]:
        nonlocal files
        files += examples.starts_file
        return examples.file, files

    return ((file, group) for (file, _), group in groupby(batches, file_of))


def nothing_to_learn(skipped: Skips) -> InputError:
    if unlabelled := skipped.by_reason.get(NO_LABEL):
        return InputError(
            f"{unlabelled.source} has no label. Put documents in a folder for each class "
            "(corpus/spam, corpus/ham), or give LABEL=PATH or --label; for a table, fill in its "
            "label column, and add --read-as csv or --read-as tsv if its name does not say so"
        )
    return InputError(
        f"no documents found{skipped.as_clauses()}. "
        "Give a folder that holds a folder of files for each class, or a table with rows"
    )


def as_they_are(examples: Examples) -> Examples:
    return examples


def _prepare(
    settings: Settings,
    any_label: str | None,
    named: bool,
    work: Callable[[Examples], Result],
    batch: Batch,
) -> Result:
    features = extract(batch, settings, named=named)
    names, labels = _number_labels(batch, None if batch.file else any_label)
    examples = Examples(
        features,
        names,
        labels,
        digests(features, settings),
        np.arange(features.size),
        batch.sources,
        batch.filed,
        batch.file,
        batch.starts_file,
    )
    # A row of numbers or categories counts towards its prior even if every cell is missing.
    empty = _empty(batch, examples) if settings.text else np.zeros(features.size, bool)
    usable = np.ones(features.size, bool)
    for reason, fails in (
        (EMPTY, empty),
        (NO_LABEL, labels < 0),
    ):
        if len(failing := where(fails & usable)):
            batch.skipped.append(Skip(batch.sources[failing[0]], reason, times=len(failing)))
            usable[failing] = False
    return work(examples.select(usable))


def _number_labels(batch: Batch, any_label: str | None) -> tuple[tuple[str, ...], Array]:
    names: dict[str, int] = {}
    numbers = {}
    for written in dict.fromkeys(batch.labels):
        name = (written or "").strip() or any_label
        if name and label_key(name) == UNSURE:
            source = batch.sources[list(batch.labels).index(written)]
            raise InputError(f"{source}: the label {UNSURE!r} is kept for no verdict; rename it")
        # A folder's name need not be valid UTF-8, but the model file must be.
        name = name and name.encode(errors="backslashreplace").decode()
        numbers[written] = names.setdefault(name, len(names)) if name else -1
    check_classes(len(names))
    return tuple(names), np.fromiter(map(numbers.__getitem__, batch.labels), np.intp)


def _empty(batch: Batch, examples: Examples) -> Array:
    """A text of mere punctuation still counts towards its prior; a blank one does not."""
    features = examples.features
    filled = np.zeros(features.size, bool)
    for matrix in features.matrices.values():
        filled[matrix.documents] = True
        if filled.all():
            break
    for numbers in features.numbers.values():
        filled |= ~np.isnan(numbers)
    if batch.table is None:
        for number in where(~filled).tolist():
            filled[number] = bool(
                batch.texts[number].strip() or (batch.heads and batch.heads[number].strip())
            )
    return ~filled
