"""`learn` and `forget` for the lines and rows of files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, where
from nbcli.errors import InputError
from nbcli.hashing import mix
from nbcli.model.edit import Edit
from nbcli.model.examples import Examples, by_file
from nbcli.model.memory import Memory, as_hex
from nbcli.model.seen_rows import LEARNED, Held, Sheet, earlier_versions, overlapping

Replay = Callable[[], Iterator[Examples]]


class FileOfRows(NamedTuple):
    name: str
    blank: Sheet  # what would hold its rows
    rows: Array  # (rows,): a digest of each one's cells
    labels: Array  # (rows,)
    digests: Array  # (rows,): of their features, and then
    labelled_digests: Array  # of those with their labels

    @classmethod
    def of(cls, batches: Iterable[Examples], number: Callable[[str], int]) -> "FileOfRows":
        parts = []
        for examples in batches:
            labels = np.array(list(map(number, examples.names)), np.intp)[examples.labels]
            parts.append((examples.rows, labels, examples.digests, examples.labelled_digests()))
        name, (rows, *rest) = examples.file or "", map(np.concatenate, zip(*parts, strict=True))
        return cls(name, Sheet.for_file(name, examples.is_varied, rows), rows, *rest)

    def sheets_in(self, seen: Memory, names: list[str]) -> tuple[list[int], int]:
        """The sheets that hold any of these rows, and how many, first, are versions of it."""
        self._adopt(seen, names)
        versions = earlier_versions(seen.sheets, self.rows, self.blank.name)
        others = overlapping(seen.sheets, self.rows) if self.blank.is_varied else []
        return list(dict.fromkeys(versions + others)), len(versions)

    def _adopt(self, seen: Memory, names: list[str]) -> None:
        """Format 1 knew the sum of a file's digests. An end of this one may have that sum."""
        for step in (1, -1) if seen.files else ():
            sums = mix(self.digests[::step] + np.uint64(1)).cumsum()
            known = np.array([int(digest, 16) for digest in seen.files], np.uint64)
            if not len(sizes := where(np.isin(sums, known))):
                continue
            end = np.arange(len(sums))[::step][: sizes[-1] + 1]
            digest, labelling = as_hex(int(sums[sizes[-1]])), self.labelled_digests[end].sum()
            if not (copies := seen.files[digest].pop(as_hex(int(labelling)), 0)):
                raise InputError(
                    f"{self.name} was learned with other labels, by a release that did not "
                    "remember rows; forget it with those labels first, or train again"
                )
            rows = self.rows[end] | LEARNED * (digest in seen.learned)
            seen.sheets += [self.blank.holding(rows, self.labels[end], names)] * copies
            if not seen.files[digest]:
                del seen.files[digest]
                seen.learned.pop(digest, None)


def learn_rows(edit: Edit, replay: Replay) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    changes = []
    for file in _files(edit, replay):
        which, versions = file.sheets_in(edit.seen, edit.labels)
        held = _held(edit, which)
        found = held.match(file.rows, file.labels)
        before = np.append(held.labels, -1)[found]
        added, moved = where(found < 0), where((found >= 0) & (before != file.labels))
        outcomes.update(added=len(added), moved=len(moved))
        outcomes.update(unchanged=len(found) - len(added) - len(moved))
        held.labels[found[moved]] = file.labels[moved]
        held.digests[found[moved]] |= LEARNED
        home = np.full(len(added), 0 if versions else len(which))
        grown = zip(held, (file.rows[added] | LEARNED, file.labels[added], home), strict=True)
        _keep(edit, which, Held(*map(np.concatenate, grown)), file.blank)
        gained = np.concatenate([added, moved])
        labels = np.concatenate([file.labels[gained], before[moved]])
        copies = np.repeat([1, -1], [len(gained), len(moved)])
        changes.append((np.concatenate([gained, moved]), labels, copies))
    _count(edit, replay, changes)
    return outcomes


def forget_rows(edit: Edit, replay: Replay) -> list[str]:
    """Returns the files of which nothing was held."""
    unknown, changes = [], []
    for file in _files(edit, replay):
        which, versions = file.sheets_in(edit.seen, edit.labels)
        held = _held(edit, which)
        places = np.tile(np.arange(len(file.rows)), max(versions, 1))  # it may be held twice
        found = held.match(file.rows[places], file.labels[places])
        places, found = places[found >= 0], found[found >= 0]
        unknown += [] if len(found) else [file.name]
        changes.append((places, held.labels[found], np.full(len(found), -1)))
        _keep(edit, which, Held(*(np.delete(own, found) for own in held)), file.blank)
    _count(edit, replay, changes)
    return unknown


def rows_held(edit: Edit, file: FileOfRows) -> int:
    """How many of a file's rows the model holds."""
    try:
        which, _ = file.sheets_in(edit.seen, edit.labels)
    except InputError:  # it holds them, under other labels
        return len(file.rows)
    return int((_held(edit, which).match(file.rows, file.labels) >= 0).sum())


def _files(edit: Edit, replay: Replay) -> Iterator[FileOfRows]:
    return (FileOfRows.of(group, edit.number) for file, group in by_file(replay()) if file)


def _held(edit: Edit, which: list[int]) -> Held:
    numbers = {label: number for number, label in enumerate(edit.labels)}
    return Held.of([edit.seen.sheets[number] for number in which], numbers)


def _keep(edit: Edit, which: list[int], held: Held, blank: Sheet) -> None:
    """Put rows in place of some sheets. Those numbered past the last make a new one."""
    old = edit.seen.sheets
    new = [
        sheet.holding(held.digests[own], held.labels[own], edit.labels)
        for number, sheet in enumerate([*(old[place] for place in which), blank])
        if len(own := where(held.sheets == number))
    ]
    edit.seen.sheets = [sheet for number, sheet in enumerate(old) if number not in which] + new


def _count(edit: Edit, replay: Replay, changes: list[tuple[Array, Array, Array]]) -> None:
    """For each file, `changes` has rows, the labels to count them under, and how many times."""
    if not any(len(rows) for rows, _, _ in changes):
        return
    groups = (group for file, group in by_file(replay()) if file)
    for group, (rows, labels, copies) in zip(groups, changes, strict=True):
        order, first = rows.argsort(kind="stable"), 0
        ordered = rows[order]
        for examples in group:
            last = first + examples.features.size
            own = order[slice(*ordered.searchsorted([first, last]))]
            edit.count(examples, rows[own] - first, labels[own], copies[own])
            first = last
