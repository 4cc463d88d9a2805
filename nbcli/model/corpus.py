"""Labelled input as examples."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from nbcli import limits
from nbcli.arrays import Array, where
from nbcli.batch import Batch
from nbcli.bayes.matrix import Features
from nbcli.errors import InputError
from nbcli.features.extract import digests, extract
from nbcli.hashing import follow
from nbcli.model.counts import check_classes
from nbcli.model.examples import Examples
from nbcli.model.seen_rows import LEARNED
from nbcli.notices import Notice, Notices
from nbcli.read.descriptions import arrival, previews
from nbcli.read.input import Combine, Input
from nbcli.roles import is_junk
from nbcli.settings import UNSURE, Settings, label_key

Result = TypeVar("Result")

NO_LABEL = "no label"
EMPTY = "empty"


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


def nothing_to_learn(skipped: Notices) -> InputError:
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
        (follow(own, batch.table.digests(settings)) if batch.table else own) & ~LEARNED,
        _are_mail(batch, features),
        np.arange(features.size),
        batch.sources,
        batch.filed,
        batch.file,
        batch.starts_file,
        batch.table.is_varied if batch.table else True,
        frozenset(s.name for s in batch.whole if s.flags.unread and not is_junk(s.label or "")),
    )
    if described:
        examples = examples._replace(
            excerpts=previews(batch), arrivals=list(map(arrival, batch.heads))
        )
    # A row of numbers, counts or categories counts towards its prior even if it has no feature.
    reads_text = not settings.by_column or any(own.kind == "text" for own in settings.columns)
    empty = _empty(batch, examples) if reads_text else np.zeros(features.size, bool)
    usable = np.ones(features.size, bool)
    for reason, fails in (
        (EMPTY, empty),
        (NO_LABEL, labels < 0),
    ):
        if len(failing := where(fails & usable)):
            batch.notices.append(Notice(batch.sources[failing[0]], reason, times=len(failing)))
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
