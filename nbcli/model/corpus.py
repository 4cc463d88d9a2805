"""Labelled input is read once, and whatever will be needed again waits in a temporary file."""

import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from nbcli import limits
from nbcli.batch import Batch
from nbcli.decode.document import Decoded
from nbcli.errors import InputError
from nbcli.model.examples import NO_LABEL, Examples, Shortlist, are_mail, clean_label
from nbcli.model.memory import Content
from nbcli.model.pool import Pool, text_fields, union
from nbcli.notices import Notices
from nbcli.read.descriptions import arrival, was_flagged
from nbcli.read.input import Combine, Input
from nbcli.read.sources import Source
from nbcli.settings import Settings

Result = TypeVar("Result")

_IN_MEMORY = 32 * limits.MB
_MOST_KEPT = 100  # documents, which is more than a tiny model can hold
_POOL_BACKLOG = 16  # batches


class Found(Struct, gc=False):
    """A mail or a whole file, as one run found it."""

    source: Source  # without its content
    digest: int = 0  # 0 until its features have been extracted
    is_mail: bool = True
    flagged: bool = False  # its headers hold our verdict that it is spam
    arrival: float | None = None  # by its headers
    checksum: int = 0  # of its text, which orders mail that came at the same second
    offset: int = -1  # of its decoded text in the spool; -1 if it was not read

    @property
    def label(self) -> str:
        return self.source.flags.mark or self.source.label or ""


class Spool(AbstractContextManager["Spool"]):
    """Objects wait here on disk. The file has no name, so only we can read it."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def put(self, pickled: bytes) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(pickled)
        return offset

    def get(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


class Survey(NamedTuple):
    """This is all that an input holds, for a job that must see it all before it counts any."""

    documents: list[Found]
    rows: Callable[[], Iterator[Examples]]  # gives the batches of lines and rows anew each time


class Corpus:
    def __init__(
        self,
        given: Input,
        settings: Settings,
        spool: Spool,
        *,
        at_once: int = limits.BATCH_DOCUMENTS,
        keeps: bool = False,
        describes: bool = False,
    ) -> None:
        """If it `keeps`, the first few documents are noted in `contents`, for a tiny model."""
        self.given, self.settings, self._spool, self._at_once = given, settings, spool, at_once
        shortlist = Shortlist() if text_fields(settings) else None
        self._worker = _Worker(settings, keeps, describes, shortlist)
        self.contents: dict[int, Content] = {}
        self._pools: list[Pool] = []

    def pool(self) -> Pool:
        """Give the pool of the documents without a label that have been read."""
        self._pools = [union(self._pools)]
        return self._pools[0]

    def read_unlabelled(self, given: Input) -> None:
        """Add the documents of another input to the pool, whatever labels they have."""
        for part in given.map(self._worker.unlabelled, self.settings, self._at_once):
            self._set_aside(part)

    def survey(self) -> Survey:
        """Find every document's digest."""
        documents: list[Found] = []
        offsets = []
        work = partial(self._worker.survey, self.given.reading.job == "forget")
        for part in self.given.map(work, self.settings, self._at_once):
            documents += self._set_aside(part)
            if part.result:
                offsets.append(self._spool.put(part.result))
        return Survey(documents, lambda: map(self._spool.get, offsets))

    def map(
        self,
        work: Callable[[Examples], Result],
        combine: Combine[Result] | None = None,
        mails: list[Found] | None = None,
        *,
        named: bool = True,
    ) -> Iterator[Result]:
        """Give `work` of each batch, done in the worker that read it.

        Given a list for `mails`, mail is only decoded, and is put there for `map_again`.
        """
        first = partial(self._worker.first, work, named, mails is not None)
        combine_parts = partial(_combined, combine) if combine else None
        for part in self.given.map(first, self.settings, self._at_once, combine_parts):
            found = self._set_aside(part)
            if mails is not None:
                mails += found
            if part.result is not None:
                yield part.result

    def map_again(
        self,
        documents: Iterable[tuple[Found, str]],
        work: Callable[[Examples], Result],
        combine: Combine[Result] | None = None,
        *,
        named: bool = True,
    ) -> Iterator[Result]:
        """Work through some documents that were set aside, each under a label.

        The `positions` of the examples count through these documents.
        """

        def sources() -> Iterator[Source]:
            for position, (found, label) in enumerate(documents):
                text = self._spool.get(found.offset)
                size = sum(map(len, text))
                yield Source(found.source.name, label, text, size=size, key=b"%d" % position)

        again = partial(self._worker.again, work, named)
        return self.given.map(again, self.settings, self._at_once, combine, sources())

    def _set_aside(self, part: "_Part") -> list[Found]:
        if len(self.contents) < _MOST_KEPT:
            self.contents |= part.contents
        if part.pool and part.pool.size:
            self._pools.append(part.pool)
        if len(self._pools) > _POOL_BACKLOG:
            self.pool()
        for found, text in part.documents:
            found.offset = self._spool.put(text)
        return [found for found, _ in part.documents]


def nothing_to_learn(notices: Notices) -> InputError:
    unlabelled = notices.by_reason.get(NO_LABEL)
    if unlabelled and re.search(r":\d+$", unlabelled.source):
        return InputError(
            f"no row has a label{notices.as_clauses()}. Label a few rows of each class; "
            "for lines or a mailbox, give LABEL=PATH or --label"
        )
    if unlabelled:
        return InputError(
            f"{unlabelled.source} has no label. Put documents in a folder for each class "
            "(corpus/spam, corpus/ham), or give LABEL=PATH or --label; for a table whose name "
            "does not say so, add --read-as csv or --read-as tsv"
        )
    return InputError(
        f"no documents found{notices.as_clauses()}. "
        "Give a folder that holds a folder of files for each class, or a table with rows"
    )


def as_they_are(examples: Examples) -> Examples:
    return examples


def decoded(batch: Batch) -> list[Decoded]:
    """Take a batch of anything but rows apart into its documents."""
    parts = batch.subjects, batch.heads, batch.links, batch.alts, batch.attachments
    return list(map(Decoded, batch.texts, *(part or repeat("") for part in parts)))


class _Part(NamedTuple):
    """A worker sends this for each batch."""

    result: Any
    documents: Sequence[tuple[Found, bytes]] = ()  # to be set aside, each with its pickled text
    contents: dict[int, Content] = {}
    pool: Pool | None = None


class _Worker(NamedTuple):
    """This is the part of a corpus that goes to other processes."""

    settings: Settings
    keeps: bool
    describes: bool
    shortlist: Shortlist | None  # for the pool, if the model can use one

    def survey(self, needs_no_label: bool, batch: Batch) -> _Part:
        if needs_no_label and not batch.file:
            batch = batch._replace(labels=["?"] * len(batch.sources))
        examples, pool = self._examples(batch, named=bool(batch.file))
        contents = self._contents(batch, examples)
        if batch.file:
            return _Part(pickle.dumps(examples, pickle.HIGHEST_PROTOCOL), (), contents, pool)
        texts = decoded(batch)
        columns = examples.positions.tolist(), examples.digests.tolist(), examples.is_mail.tolist()
        documents = [
            _found(batch.whole[position], texts[position], digest, is_mail)
            for position, digest, is_mail in zip(*columns, strict=True)
        ]
        return _Part(None, documents, contents, pool)

    def first(
        self, work: Callable[[Examples], Any], named: bool, defers: bool, batch: Batch
    ) -> _Part:
        mails, sources, texts = [], [], []
        if defers and (is_mail := are_mail(batch)).any():
            for source, text, is_later in zip(batch.whole, decoded(batch), is_mail, strict=True):
                if is_later and source.label:
                    mails.append(_found(source, text))
                else:
                    sources.append(source)
                    texts.append(text)
            if not sources:
                return _Part(None, mails)
            batch = Batch.of(sources, texts, batch.notices).as_rows(self.settings)
        examples, pool = self._examples(batch, named)
        return _Part(work(examples), mails, self._contents(batch, examples), pool)

    def unlabelled(self, batch: Batch) -> _Part:
        batch = batch._replace(labels=[None] * len(batch.sources))
        examples = Examples.of(batch, self.settings, named=False, shortlist=self.shortlist)
        return _Part(None, pool=examples.unlabelled)

    def again(self, work: Callable[[Examples], Result], named: bool, batch: Batch) -> Result:
        examples, _ = self._examples(batch, named)
        positions = np.array([int(source.key) for source in batch.whole])
        return work(examples._replace(positions=positions[examples.positions]))

    def _examples(self, batch: Batch, named: bool) -> tuple[Examples, Pool | None]:
        examples = Examples.of(batch, self.settings, named=named, shortlist=self.shortlist)
        labelled = examples._replace(unlabelled=None)
        return labelled.described(batch) if self.describes else labelled, examples.unlabelled

    def _contents(self, batch: Batch, examples: Examples) -> dict[int, Content]:
        if not (self.keeps and len(examples.labels)):
            return {}
        contents: Sequence[Content] = batch.table.objects() if batch.table else decoded(batch)
        positions = dict(zip(examples.digests.tolist(), examples.positions.tolist(), strict=True))
        return {digest: contents[at] for digest, at in list(positions.items())[:_MOST_KEPT]}


def _combined(combine: Combine[Any], parts: Iterator[_Part]) -> list[_Part]:
    rest = []

    def results() -> Iterator[Any]:
        for part in parts:
            rest.append(part._replace(result=None))
            yield from () if part.result is None else [part.result]

    return [*map(_Part, combine(results())), *rest]


def _found(
    source: Source, text: Decoded, digest: int = 0, is_mail: bool = True
) -> tuple[Found, bytes]:
    source = replace(source, label=source.label and clean_label(source.label))
    found = Found(source, digest, is_mail, was_flagged(text.head), arrival(text.head))
    found.checksum = xxh3_64_intdigest(text.text.encode(errors="replace"))
    return found, pickle.dumps(text, pickle.HIGHEST_PROTOCOL)
