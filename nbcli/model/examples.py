"""Labelled documents, reduced to their features."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, Strings, sums
from nbcli.bayes.matrix import Features
from nbcli.hashing import keys_of, mix
from nbcli.model.counts import Totals
from nbcli.model.memory import as_hex
from nbcli.model.sample import Sample, lowest
from nbcli.roles import is_filtered
from nbcli.settings import label_key


class Sighting(NamedTuple):
    """A mail or a whole file, where it was met."""

    source: str
    label: str
    digest: str
    filed: bool  # it lies in a folder or mailbox, rather than being named by itself
    waits: bool = False  # it is unread, and the model does not hold it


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
    unread: frozenset[str] = frozenset()  # some of the sources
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


def by_file(batches: Iterable[Examples]) -> Iterator[tuple[str | None, Iterator[Examples]]]:
    """Each file of lines or rows with its batches. Whole documents come under None."""
    files = 0

    def file_of(examples: Examples) -> tuple[str | None, int]:
        nonlocal files
        files += examples.starts_file
        return examples.file, files

    return ((file, group) for (file, _), group in groupby(batches, file_of))


def as_they_are(examples: Examples) -> Examples:
    return examples
