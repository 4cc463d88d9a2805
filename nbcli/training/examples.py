"""Labelled documents, reduced to their features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, Strings, sums, where
from nbcli.bayes.matrix import Features
from nbcli.errors import InputError
from nbcli.features.extract import digests, extract
from nbcli.hashing import follow, keys_of, mix
from nbcli.model.sample import Sample, lowest
from nbcli.model.seen import as_hex
from nbcli.model.sheets import LEARNED
from nbcli.model.totals import Totals, check_classes
from nbcli.roles import is_filtered
from nbcli.settings import UNSURE, Settings, label_key
from nbcli.sources.chunks import Batch, Skip
from nbcli.sources.descriptions import arrivals, excerpts
from nbcli.sources.input import Combine, Input
from nbcli.sources.skips import Skips

Result = TypeVar("Result")

NO_LABEL = "no label"
EMPTY = "empty"


class Sighting(NamedTuple):
    """A mail or a whole file, where it was met."""

    source: str
    label: str
    digest: str
    filed: bool  # it lies in a folder or mailbox, rather than being named by itself


class Examples(NamedTuple):
    features: Features
    names: tuple[str, ...]  # the labels in this batch, as they are written
    labels: Array  # (documents,): indices of `names`
    digests: Array  # (documents,): of their features
    rows: Array  # (documents,): digests of all a row's cells but its label
    is_mail: Array  # (documents,)
    positions: Array  # (documents,): indices of `sources` and `filed`
    sources: Sequence[str]
    filed: Sequence[bool]
    file: str | None  # the file whose lines or rows these are
    starts_file: bool
    is_varied: bool  # whether its rows hold more than categories
    # Only for evaluating, and by position: the start of each text, and when each mail came.
    excerpts: Sequence[str] = ()
    arrivals: Sequence[float | None] = ()

    def select(self, wanted: Array) -> "Examples":
        arrays = ("labels", "digests", "rows", "is_mail", "positions")
        own = {name: getattr(self, name)[wanted] for name in arrays}
        return self._replace(features=self.features.select(wanted), **own)

    def totals(self, shortlist: "Shortlist | None", copies: Array | None = None) -> Totals:
        copies = np.ones(len(self.labels), np.int64) if copies is None else copies
        counted = Totals.of(self.features, self.names, self.labels, copies)
        sample = shortlist.of(self, copies) if shortlist else counted.sample
        return counted._replace(sample=sample, mails=int(copies[self.is_mail].sum()))

    def numbered_as(self, labels: Sequence[str]) -> Array:
        """Each document's label as an index of `labels`, or -1 if it is not among them."""
        numbers = {label_key(label): number for number, label in enumerate(labels)}
        own = np.array([numbers.get(label_key(name), -1) for name in self.names], np.intp)
        return own.take(self.labels)

    def labelled_digests(self) -> Array:
        """Digests that tell one label from another too."""
        names = Strings.of([label_key(name).replace("\n", " ") for name in self.names])
        return mix(mix(self.digests.copy()) + keys_of(names).take(self.labels))

    def hex_digests(self) -> list[str]:
        return list(map(as_hex, self.digests.tolist()))

    def sightings(self) -> list[Sighting]:
        columns = (self.positions.tolist(), self.labels.tolist(), self.hex_digests())
        return [
            Sighting(self.sources[position], self.names[label], digest, self.filed[position])
            for position, label, digest in zip(*columns, strict=True)
        ]


class Shortlist:
    """Picks out, in one process, every document that could end up in a model's sample."""

    def __init__(self) -> None:
        # The lowest ranks so far, and their documents' entries.
        self._lowest: tuple[Array, Array] = np.zeros(0, np.uint64), np.zeros(0, np.intp)

    def of(self, examples: Examples, copies: Array) -> Sample:
        is_filter = np.array(list(map(is_filtered, examples.names)), bool).take(examples.labels)
        eligible = ~(examples.is_mail & is_filter)  # a spam filter is never tuned
        drawn_from = sums(examples.labels, copies * eligible, len(examples.names)).astype(np.int64)
        if not eligible.any():
            return Sample.empty(len(examples.names))
        ranks, adds = examples.labelled_digests(), eligible & (copies > 0)
        own = (ranks[adds], examples.features.entries()[adds])
        met, entries = map(np.concatenate, zip(self._lowest, own, strict=True))
        kept = lowest(met, entries)
        self._lowest = met[kept], entries[kept]
        whole = Sample(
            examples.features.without_names(), examples.labels, copies, ranks, drawn_from
        )
        return whole.select(eligible & ((copies < 0) | (ranks <= met[kept].max(initial=0))))


class Corpus(NamedTuple):
    """The examples in an input."""

    given: Input
    settings: Settings
    batch_documents: int = limits.BATCH_DOCUMENTS
    named: bool = True  # whether features keep their text, as counting needs
    described: bool = False  # whether examples come with their excerpts and arrivals

    def map(
        self, work: Callable[[Examples], Result], combine: Combine[Result] | None = None
    ) -> Iterator[Result]:
        """`work` for each batch, done in the worker that read it."""
        # To forget a whole document, its label is not needed.
        any_label = "?" if self.given.reading.job == "forget" else None
        prepare = partial(_prepare, self.settings, any_label, self.named, self.described, work)
        return self.given.map(prepare, self.settings, self.batch_documents, combine)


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
    described: bool,
    work: Callable[[Examples], Result],
    batch: Batch,
) -> Result:
    features = extract(batch, settings, named=named)
    names, labels = _number_labels(batch, None if batch.file else any_label)
    own = digests(features, settings)
    examples = Examples(
        features,
        names,
        labels,
        own,
        (follow(own, batch.table.digests()) if batch.table else own) & ~LEARNED,
        _are_mail(batch, features),
        np.arange(features.size),
        batch.sources,
        batch.filed,
        batch.file,
        batch.starts_file,
        batch.table.is_varied if batch.table else True,
    )
    if described:
        examples = examples._replace(excerpts=excerpts(batch), arrivals=arrivals(batch))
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


def _are_mail(batch: Batch, features: Features) -> Array:
    """A mail may have been saved as no more than its subject line and its body."""
    if batch.file:
        return np.zeros(features.size, bool)
    starts_as_one = [text.startswith("Subject:") for text in batch.texts] or False
    are_mail: Array = ~features.plain | starts_as_one
    return are_mail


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
