"""Examples are labelled documents, reduced to their features."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, groupby
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from nbcli.arrays import Array, Strings, sums, where
from nbcli.batch import Batch, Cells
from nbcli.bayes.matrix import Features
from nbcli.errors import InputError
from nbcli.features.extract import digests, extract
from nbcli.hashing import follow, keys_of, mix
from nbcli.model.counts import Totals, check_classes
from nbcli.model.memory import DIGEST_MASK
from nbcli.model.pool import Pool
from nbcli.model.sample import Sample, lowest
from nbcli.notices import Notice
from nbcli.read.descriptions import previews, senders_and_subjects
from nbcli.roles import is_filtered
from nbcli.settings import UNSURE, Settings, label_key

NO_LABEL = "no label"
EMPTY = "empty"

Description = tuple[str, str, str | None, str | None]  # a source, its start, sender and subject


class Examples(NamedTuple):
    features: Features
    names: tuple[str, ...]  # the labels in this batch, as they are written
    labels: Array  # (documents,): indices of `names`
    digests: Array  # (documents,): what the memory knows them by
    feature_digests: Array  # (documents,): equal ones add equal counts
    is_mail: Array  # (documents,)
    positions: Array  # (documents,): where each stood in its batch
    file: str | None  # the file whose lines or rows these are
    starts_file: bool
    descriptions: Sequence[Description] = ()  # only for evaluating
    unlabelled: Pool | None = None  # see `of`

    @classmethod
    def of(
        cls,
        batch: Batch,
        settings: Settings,
        *,
        named: bool = True,
        shortlist: "Shortlist | None" = None,
    ) -> "Examples":
        """Leave out, with a notice, each document that is empty or has no label.

        Given a shortlist, those without a label that it has room for are put in `unlabelled`.
        """
        names, labels = _numbered_labels(batch)
        positions, ranks = np.arange(len(labels)), None
        if shortlist and (labels < 0).any():
            # Most of a large pool goes no further than this.
            ranks = _ranks(batch, settings)
            are_wanted = (labels >= 0) | (ranks <= shortlist.cutoff)
            _leave_out(batch, ~are_wanted, NO_LABEL)
            positions = where(are_wanted)
            batch, labels, ranks = _some_of(batch, positions), labels[positions], ranks[positions]
        features = extract(batch, settings, named=named)
        of_features = digests(features, settings)
        known_by = of_features
        if batch.table:
            known_by = follow(of_features, batch.table.digests(settings))
        are_empty = _are_empty(batch, features, settings)
        are_unlabelled = (labels < 0) & ~are_empty
        _leave_out(batch, are_empty, EMPTY)
        _leave_out(batch, are_unlabelled, NO_LABEL)
        arrays = labels, known_by & DIGEST_MASK, of_features, are_mail(batch), positions
        examples = cls(features, names, *arrays, batch.file, batch.starts_file)
        examples = examples.select(~(are_empty | are_unlabelled))
        if not shortlist or ranks is None:
            return examples
        are_unlabelled &= shortlist.has_room(ranks, features, are_unlabelled)
        matrices = features.matrices.with_names(None)
        pool = Pool(matrices, ranks, of_features & DIGEST_MASK).select(are_unlabelled)
        return examples._replace(unlabelled=pool)

    def described(self, batch: Batch) -> "Examples":
        texts, mails = previews(batch), senders_and_subjects(batch)
        sources, no_mail = list(batch.sources), (None, None)
        positions = self.positions.tolist()
        descriptions = [(sources[at], texts[at], *(mails[at] or no_mail)) for at in positions]
        return self._replace(descriptions=descriptions)

    def select(self, wanted: Array) -> "Examples":
        arrays = ("labels", "digests", "feature_digests", "is_mail", "positions")
        selected = {name: getattr(self, name)[wanted] for name in arrays}
        selected["descriptions"] = list(compress(self.descriptions, wanted))
        return self._replace(features=self.features.select(wanted), **selected)

    def without_features(self) -> "Examples":
        """Give what is left to send once a worker has counted them."""
        return self._replace(features=Features.empty(), descriptions=())

    def totals(self, shortlist: "Shortlist | None", copies: Array | int = 1) -> Totals:
        """Count each document so many times. A negative number takes it away."""
        copies = np.full(len(self.labels), copies, np.int64)
        counted = Totals.of(self.features, self.names, self.labels, copies)
        sample = shortlist.of(self, copies) if shortlist else counted.sample
        return counted._replace(sample=sample, mails=int(copies[self.is_mail].sum()))

    def numbered_as(self, labels: Sequence[str]) -> Array:
        """Give each document's label as an index of `labels`, or -1 if it is not among them."""
        numbers = {label_key(label): number for number, label in enumerate(labels)}
        by_name = np.array([numbers.get(label_key(name), -1) for name in self.names], np.intp)
        return by_name.take(self.labels)


class Shortlist:
    """This picks out, in one process, every document that could end up in a sample or a pool."""

    def __init__(self) -> None:
        # The lowest ranks so far, and their documents' entries.
        self._lowest: tuple[Array, Array] = np.zeros(0, np.uint64), np.zeros(0, np.intp)
        self.cutoff = ~np.uint64(0)  # there is no room for a higher rank

    def of(self, examples: Examples, copies: Array) -> Sample:
        is_filter = np.array(list(map(is_filtered, examples.names)), bool).take(examples.labels)
        eligible = ~(examples.is_mail & is_filter)  # a spam filter is never tuned
        drawn_from = sums(examples.labels, copies * eligible, len(examples.names)).astype(np.int64)
        if not eligible.any():
            return Sample.empty(len(examples.names))
        ranks = with_labels(examples.feature_digests, examples.labels, examples.names)
        has_room = self.has_room(ranks, examples.features, eligible & (copies > 0))
        features = examples.features.without_names()
        whole = Sample(features, examples.labels, copies, ranks, drawn_from)
        return whole.select(eligible & ((copies < 0) | has_room))

    def has_room(self, ranks: Array, features: Features, are_added: Array) -> Array:
        """Take note of some of a batch's documents, and say which ranks are low enough so far."""
        added = (ranks[are_added], features.entries()[are_added])
        met, entries = map(np.concatenate, zip(self._lowest, added, strict=True))
        kept = lowest(met, entries)
        self._lowest = met[kept], entries[kept]
        if met.max(initial=0) > (highest := met[kept].max(initial=0)):
            self.cutoff = highest
        are_low: Array = ranks <= highest
        return are_low


def with_labels(digests: Array, labels: Array, names: Sequence[str]) -> Array:
    """Give digests that tell one label from another too. `labels` are indices of `names`."""
    keys = keys_of(Strings.of([label_key(name).replace("\n", " ") for name in names]))
    return mix(mix(digests.copy()) + keys.take(labels))


def by_file(batches: Iterable[Examples]) -> Iterator[tuple[str | None, Iterator[Examples]]]:
    """Give each file of lines or rows with its batches. Whole documents come under None."""
    files = 0

    def file_of(examples: Examples) -> tuple[str | None, int]:
        nonlocal files
        files += examples.starts_file
        return examples.file, files

    return ((file, group) for (file, _), group in groupby(batches, file_of))


def are_mail(batch: Batch) -> Array:
    """A mail may have been saved as no more than its subject line and its body."""
    if batch.file or not len(batch.sources):
        return np.zeros(len(batch.sources), bool)
    pairs = zip(batch.texts, batch.heads or [""] * len(batch.texts), strict=True)
    return np.array([bool(head) or text.startswith("Subject:") for text, head in pairs])


def clean_label(written: str) -> str:
    """A folder's name need not be valid UTF-8, but the model file must be."""
    return written.strip().encode(errors="backslashreplace").decode()


def _numbered_labels(batch: Batch) -> tuple[tuple[str, ...], Array]:
    names: dict[str, int] = {}
    numbers = {}
    for written in dict.fromkeys(batch.labels):
        if label_key(name := clean_label(written or "")) == UNSURE:
            source = batch.sources[list(batch.labels).index(written)]
            raise InputError(f"{source}: the label {UNSURE!r} is kept for no verdict; rename it")
        numbers[written] = names.setdefault(name, len(names)) if name else -1
        check_classes(len(names))
    labels = np.fromiter(map(numbers.__getitem__, batch.labels), np.intp)
    return tuple(names), labels


def _leave_out(batch: Batch, are_left_out: Array, reason: str) -> None:
    if len(places := where(are_left_out)):
        batch.notices.append(Notice(batch.sources[places[0]], reason, "stray", len(places)))


def _ranks(batch: Batch, settings: Settings) -> Array:
    """Return a hash of each document, which costs far less than its features."""
    if batch.table:
        return batch.table.digests(settings)
    texts = map(str.__add__, batch.heads, batch.texts) if batch.heads else batch.texts
    return np.array([xxh3_64_intdigest(text.encode(errors="replace")) for text in texts], np.uint64)


def _some_of(batch: Batch, positions: Array) -> Batch:
    """Return a batch of some of another's documents. The two share their notices."""
    if len(positions) == len(batch.sources):
        return batch

    def taken(values: Any) -> Any:
        if isinstance(values, np.ndarray):
            return values[positions]
        return values and [values[position] for position in positions.tolist()]

    lists = (
        "sources",
        "labels",
        "texts",
        "subjects",
        "heads",
        "whole",
        "links",
        "alts",
        "attachments",
    )
    return batch._replace(
        **{name: taken(getattr(batch, name)) for name in lists},
        table=batch.table and batch.table.take(positions),
        columns={name: Cells(*map(taken, cells)) for name, cells in batch.columns.items()},
    )


def _are_empty(batch: Batch, features: Features, settings: Settings) -> Array:
    """A text of mere punctuation still counts towards its prior, and a blank one does not.

    A row of numbers, counts or categories always counts, even if it has no feature.
    """
    if settings.by_column and all(column.kind != "text" for column in settings.columns):
        return np.zeros(features.size, bool)
    filled: Array = features.entries() > 0
    for numbers in features.numbers.values():
        filled |= ~np.isnan(numbers)
    if batch.table is None:
        for number in where(~filled).tolist():
            head = batch.heads[number] if batch.heads else ""
            filled[number] = bool(batch.texts[number].strip() or head.strip())
    return ~filled
