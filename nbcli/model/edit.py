"""A model's memory as it is edited, and the counts that must follow it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from nbcli.arrays import Array, where
from nbcli.features.registry import FORMAT_1_HEADERS
from nbcli.model.counts import Ledger
from nbcli.model.examples import Examples, Shortlist
from nbcli.model.model import Model
from nbcli.model.train import finished
from nbcli.model.tune import is_tunable
from nbcli.settings import label_key

_LEAST_HEADER_WORDS = 10


class Edit:
    def __init__(self, model: Model) -> None:
        self.model, self.seen = model, model.remembered()
        self.labels = list(model.labels)  # and any new ones, as they are met
        self._numbers = {label_key(label): number for number, label in enumerate(self.labels)}
        self._ledger: Ledger | None = None
        self._shortlist = Shortlist() if is_tunable(model.settings) else None
        self._due: dict[str, Counter[str]] = {}

    def number(self, label: str) -> int:
        if (number := self._numbers.setdefault(label_key(label), len(self.labels))) == len(
            self.labels
        ):
            self.labels.append(label)
        return number

    def spelling(self, label: str) -> str:
        return self.labels[self.number(label)]

    def recognise(self, examples: Examples) -> None:
        """Note the mails that a format-1 model learned when other parts of them were read.

        Their digests have changed since. Their headers, with all the identifiers in them, have not.
        """
        matrix, labels = examples.features.matrices.get(FORMAT_1_HEADERS), self.model.labels
        if matrix is None or not labels:
            return
        counts = self.model.totals.counts[FORMAT_1_HEADERS].lookup(matrix.keys, len(labels))
        lacks = np.zeros((examples.features.size, len(labels)), bool)
        entries, classes = (counts == 0).repeat(matrix.uses, axis=0).nonzero()
        lacks[matrix.documents[entries], classes] = True
        is_known = (lacks.sum(axis=1) == len(labels) - 1) & (
            matrix.totals(len(lacks)) >= _LEAST_HEADER_WORDS
        )
        digests = examples.hex_digests()
        for place in where(is_known).tolist():
            self.seen.documents.setdefault(digests[place], {labels[lacks[place].argmin()]: 1})

    def hold(self, digest: str, copies: dict[str, int]) -> None:
        """Make the model hold just these copies of a whole document."""
        due = self._due.setdefault(digest, Counter())
        due.update(copies)
        due.subtract(self.seen.documents.pop(digest, {}))
        if copies:
            self.seen.documents[digest] = copies

    def count_documents(self, batches: Iterable[Examples]) -> None:
        """Carry out what `hold` was told, as the documents go by."""
        for examples in batches if self._due else ():
            changes = [
                (place, self.number(label), times)
                for place, own in enumerate(() if examples.file else examples.sightings())
                for label, times in self._due.pop(own.digest, {}).items()
                if times
            ]
            self.count(examples, *np.array(changes, np.int64).reshape(-1, 3).T)

    def count(self, examples: Examples, places: Array, labels: Array, copies: Array) -> None:
        """Count some of a batch's documents so many times. One may come under several labels."""
        while len(places):
            distinct, firsts = np.unique(places, return_index=True)
            wanted = np.zeros(examples.features.size, bool)
            wanted[distinct] = True
            own = examples.select(wanted)._replace(names=tuple(self.labels), labels=labels[firsts])
            self._ledger = self._ledger or Ledger(self.model.totals)
            self._ledger.add(own.totals(self._shortlist, copies[firsts]))
            places, labels, copies = (
                np.delete(array, firsts) for array in (places, labels, copies)
            )

    def finish(self, jobs: int) -> Model:
        """The very model that was given, if nothing changed."""
        if self._ledger:
            counted = self._ledger.total(self.labels)
            return finished(self.model.settings, counted, self.seen, jobs, before=self.model)
        if self.seen.learned == self.model.remembered().learned:
            return self.model
        return self.model.remembering(self.seen)
