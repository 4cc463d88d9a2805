"""Changing a model by some documents: `learn` and `forget`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nbcli.errors import InputError
from nbcli.model import totals
from nbcli.model.totals import Ledger, Totals
from nbcli.model.trained import Model, Tuning
from nbcli.settings import label_key
from nbcli.training.examples import Examples, FileDigest, by_file
from nbcli.training.sample import Sample
from nbcli.training.tuning import is_tunable, minority, tune

_ENOUGH_OF_A_CLASS = 200  # or half of it, to retune on
_NO_FOLDER = ""


class Change(NamedTuple):
    """What `learn` or `forget` did, in documents."""

    model: Model
    modified: bool  # if not, `model` is the very one that was given
    added: int = 0
    moved: int = 0
    unchanged: int = 0
    removed: int = 0
    unread: int = 0  # mails that wait until they have been read
    kept_corrections: int = 0  # of the unchanged, those that lie in another label's folder
    conflicts: tuple[str, ...] = ()  # sources that were given under two labels
    unknown: tuple[str, ...] = ()  # sources that `forget` was given but the model never learned
    retuned: bool = False


class _Edit:
    """A model's memory as it is edited, and the counts that must follow it."""

    def __init__(self, model: Model) -> None:
        self.model, self.memory, self.ledger = model, model.remembered(), Ledger()
        self.spellings = {label_key(label): label for label in model.labels}
        self._due: list[tuple[int, str, int]] = []

    def spelling(self, label: str) -> str:
        return self.spellings.setdefault(label_key(label), label)

    def hold(self, number: int, digest: str, copies: dict[str, int]) -> None:
        """Make the model hold just these copies of the batch's document `number`."""
        difference = Counter(copies)
        difference.subtract(self.memory.documents.pop(digest, {}))
        self._due += [(number, label, count) for label, count in difference.items() if count]
        if copies:
            self.memory.documents[digest] = copies

    def count(self, examples: Examples) -> None:
        """Carry out what `hold` was told about a batch."""
        for label in dict.fromkeys(label for _, label, _ in self._due):
            copies = np.zeros(examples.features.size, np.int64)
            for number, _, count in (due for due in self._due if due[1] == label):
                copies[number] += count
            changed = examples._replace(names=(label,), labels=np.zeros_like(copies)).select(
                copies != 0
            )
            self.ledger.add(changed.statistics(copies[copies != 0]))
        self._due.clear()

    def statistics(self) -> Totals:
        change = self.ledger.total(self.spellings.values())
        if not change.counts and not change.moments:
            return self.model.totals
        return totals.add([self.model.totals, change]).settled()

    def finish(self, counted: Totals, tuning: Tuning) -> tuple[Model, bool]:
        memory = self.memory.encode()
        if memory == self.model.memory.tobytes() and tuning == self.model.tuning:
            return self.model, False
        return Model.estimate(self.model.settings, counted, tuning, memory), True


class _Before(NamedTuple):
    """How a document stood when this run first met it, and what became of it."""

    copies: dict[str, int]
    learned: dict[str, str | None]
    source: str
    label: str
    outcome: str


class _Lesson(_Edit):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.met: dict[str, _Before] = {}
        self.outcomes: Counter[str] = Counter()
        self.conflicts: list[str] = []
        self.sample = Sample()
        self.read: Counter[str] = Counter()  # by label: documents of the model that this run saw

    def documents(self, examples: Examples) -> None:
        held = np.zeros(examples.features.size, np.int64)
        for number, (source, written, digest, filed) in enumerate(examples.each()):
            label = self.spelling(written)
            if digest in self.met:
                self._meet_again(number, source, label, digest)
                continue
            copies = self.memory.documents.get(digest, {})
            learned = {digest: self.memory.learned[digest]} if digest in self.memory.learned else {}
            outcome = self._decide(number, label, digest, filed)
            self.met[digest] = _Before(copies, learned, source, label, outcome)
            self.outcomes[outcome] += 1
            held[number] = self.memory.documents[digest].get(label, 0)
            self.read[label] += int(held[number])
        self.count(examples)
        self.sample.offer(examples.select(held > 0), held[held > 0])

    def _decide(self, number: int, label: str, digest: str, filed: bool) -> str:
        """A document named by itself is a correction. Its old folder does not undo that."""
        copies, learned = self.memory.documents.get(digest, {}), self.memory.learned
        folder = learned.get(digest)
        if label in copies and (filed or len(copies) == 1):
            if filed and folder is not None:
                learned[digest] = None  # its folder agrees with it again
            return "unchanged"
        if filed and folder is not None and label_key(folder) in (_NO_FOLDER, label_key(label)):
            learned[digest] = label
            return "kept"
        self.hold(number, digest, {label: max(sum(copies.values()), 1)})
        old_folder = folder if folder is not None else next(iter(copies), _NO_FOLDER)
        learned[digest] = None if filed else old_folder
        return "moved" if copies else "added"

    def _meet_again(self, number: int, source: str, label: str, digest: str) -> None:
        before = self.met[digest]
        if label == before.label or before.outcome == "conflict":
            self.outcomes["unchanged"] += 1
            return
        self.hold(number, digest, before.copies)
        self.memory.learned.pop(digest, None)
        self.memory.learned.update(before.learned)
        self.outcomes[before.outcome] -= 1
        self.met[digest] = before._replace(outcome="conflict")
        self.conflicts += dict.fromkeys([before.source, source])
        self.sample.withdraw(int(digest, 16))

    def file(self, name: str, batches: Iterator[Examples]) -> None:
        counted, (digest, labelling) = _count_file(batches, self.sample)
        known = self.memory.files.get(digest, {})
        if known and labelling not in known:
            raise InputError(_relabelled(name, "forget it with those labels first"))
        for label, count in zip(counted.labels, counted.documents.tolist(), strict=True):
            self.read[self.spelling(label)] += count
            self.outcomes["unchanged" if known else "added"] += count
        if not known and counted.documents.any():
            self.ledger.add(counted)
            self.memory.files[digest] = {labelling: 1}
            self.memory.learned[digest] = None

    def should_retune(self, counted: Totals) -> bool:
        tuned = self.model.tuning
        sizes = dict(zip(counted.labels, counted.documents.tolist(), strict=True))
        return (
            is_tunable(self.model.settings)
            and (
                counted.documents.sum() >= 2 * tuned.documents
                or minority(counted) >= 2 * tuned.minority
            )
            and all(
                self.read[label] >= min(size // 2, _ENOUGH_OF_A_CLASS)
                for label, size in sizes.items()
            )
        )


def learn(model: Model, batches: Iterable[Examples], jobs: int) -> Change:
    lesson = _Lesson(model)
    for file, group in by_file(batches):
        if file:
            lesson.file(file, group)
        else:
            for examples in group:
                lesson.documents(examples)
    counted, outcomes = lesson.statistics(), lesson.outcomes
    tuning = (
        tune(model.settings, counted, lesson.sample, jobs)
        if lesson.should_retune(counted)
        else None
    )
    return Change(
        *lesson.finish(counted, tuning or model.tuning),
        added=outcomes["added"],
        moved=outcomes["moved"],
        unchanged=outcomes["unchanged"] + outcomes["kept"],
        kept_corrections=outcomes["kept"],
        conflicts=tuple(lesson.conflicts),
        retuned=tuning is not None,
    )


def forget(model: Model, batches: Iterable[Examples]) -> Change:
    edit, removed, unknown = _Edit(model), 0, []
    gone = set()
    for file, group in by_file(batches):
        if file:
            counted, (digest, labelling) = _count_file(group, None)
            if not (known := edit.memory.files.get(digest)):
                unknown.append(file)
                continue
            if labelling not in known:
                raise InputError(_relabelled(file, "give the same ones"))
            for _ in range(known.pop(labelling)):
                edit.ledger.add(counted.negated())
                removed += int(counted.documents.sum())
            if not known:
                del edit.memory.files[digest]
                edit.memory.learned.pop(digest, None)
            continue
        for examples in group:
            for number, (source, _, digest, _) in enumerate(examples.each()):
                if digest in edit.memory.documents:
                    removed += sum(edit.memory.documents[digest].values())
                    edit.hold(number, digest, {})
                    edit.memory.learned.pop(digest, None)
                    gone.add(digest)
                elif digest not in gone:
                    unknown.append(source)
            edit.count(examples)
    return Change(
        *edit.finish(edit.statistics(), model.tuning), removed=removed, unknown=tuple(unknown)
    )


def _count_file(
    batches: Iterator[Examples], sample: Sample | None
) -> tuple[Totals, tuple[str, str]]:
    ledger, digest = Ledger(), FileDigest()
    for examples in batches:
        ledger.add(examples.statistics())
        digest.update(examples)
        if sample:
            sample.offer(examples)
    return ledger.total(), digest.hex


def _relabelled(file: str, remedy: str) -> str:
    return f"{file} was learned with other labels; {remedy}"
