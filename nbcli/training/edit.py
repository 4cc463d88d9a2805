"""A model's memory as it is edited, and the counts that must follow it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from nbcli.arrays import Array
from nbcli.model.totals import Ledger
from nbcli.model.trained import Model
from nbcli.settings import label_key
from nbcli.training.examples import Examples, Shortlist
from nbcli.training.fit import finished
from nbcli.training.tuning import is_tunable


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
