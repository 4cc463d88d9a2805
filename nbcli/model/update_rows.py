"""The rows of a file are compared with the memory, and the difference is counted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nbcli.arrays import Array, sums, where
from nbcli.errors import InputError
from nbcli.model import older
from nbcli.model.corpus import Survey
from nbcli.model.edit import Edit, empty_model
from nbcli.model.examples import Examples, by_file
from nbcli.model.rows import RowsOfFile, tells_rows_apart
from nbcli.settings import Settings


class RowChanges(NamedTuple):
    """Some rows of one file are each to be counted so many times, under a label."""

    rows: Array
    labels: Array  # indices of `names`
    copies: Array
    names: Sequence[str]


def are_told_apart(settings: Settings, batches: Iterable[Examples]) -> bool:
    """Say whether a model of these rows could tell them apart."""
    edit = Edit(empty_model(settings))
    for examples in () if edit.tells_rows_apart else batches:
        edit.count(examples)
    return tells_rows_apart(settings, edit.totals())


def held_rows(edit: Edit, file: RowsOfFile) -> Array | None:
    """For each row find the copy that the memory has, or -1. Give None if that cannot be told."""
    older.recognise_table(edit, file)
    memory = edit.memory
    if edit.tells_rows_apart:
        return memory.match(file.digests, file.labels, file.names)
    table = file.digest
    if len(same := where(memory.having(lambda entry: entry.table == table))):
        found: Array = same[memory.select(same).match(file.digests, file.labels, file.names)]
        return found
    return None


def files_of(survey: Survey) -> Iterator[RowsOfFile]:
    return (RowsOfFile.of(group) for _, group in by_file(survey.rows()))


def learn_rows(edit: Edit, file: RowsOfFile, all_rows: bool, outcomes: Counter[str]) -> RowChanges:
    found = None if all_rows else held_rows(edit, file)
    if found is None and not all_rows and edit.model.labels and len(file.digests):
        raise InputError(
            f"{file.name}: the model's columns have too few values to tell one row from another, "
            "so it cannot tell which of these rows it has. If all are new, add --all-rows; "
            "if this is the old table with changes, use 'nbcli train' on it"
        )
    found = np.full(len(file.digests), -1) if found is None else found
    names = [*file.names, *(entry.label for entry in edit.memory.entries)]
    before = np.append(edit.memory.labels_as(names), -1)[found]
    added, moved = where(found < 0), where((found >= 0) & (before != file.labels))
    outcomes.update(added=len(added), moved=len(moved))
    outcomes.update(unchanged=len(found) - len(added) - len(moved))
    gained = np.concatenate([added, moved])
    edit.forget(found[moved])
    memory = file.memory("folder").select(gained)
    if edit.tells_rows_apart:  # or else each of many files would add entries to go through
        memory = memory.changed(lambda entry: replace(entry, table=""))
    edit.remember(memory)
    labels = np.concatenate([file.labels[gained], before[moved]])
    copies = np.repeat([1, -1], [len(gained), len(moved)])
    return RowChanges(np.concatenate([gained, moved]), labels, copies, names)


def forget_rows(edit: Edit, file: RowsOfFile) -> RowChanges:
    found = held_rows(edit, file)
    memory = edit.memory
    distinct, firsts = np.unique(file.digests, return_index=True)
    copies = memory.copies_of(distinct[: 0 if found is None else None])
    if not edit.tells_rows_apart:
        table = file.digest
        copies = copies[memory.having(lambda entry: entry.table == table)[copies]]
    edit.forget(copies)
    copies = copies[memory.having(lambda entry: entry.state == "counted")[copies]]
    rows = firsts[distinct.searchsorted(memory.digests[copies])]
    names = [entry.label for entry in memory.entries]
    return RowChanges(rows, memory.labels_as(names)[copies], np.full(len(rows), -1), names)


def count_rows(edit: Edit, survey: Survey, changes: Sequence[RowChanges]) -> None:
    if not any(len(change.rows) for change in changes):
        return
    for (_, batches), change in zip(by_file(survey.rows()), changes, strict=True):
        order, first = change.rows.argsort(kind="stable"), 0
        rows, labels, copies = (column[order] for column in change[:3])
        for examples in batches:
            last = first + len(examples.labels)
            part = slice(*rows.searchsorted([first, last]))
            examples = examples._replace(names=tuple(change.names))
            _count_batch(edit, examples, rows[part] - first, labels[part], copies[part])
            first = last


def _count_batch(edit: Edit, examples: Examples, rows: Array, labels: Array, copies: Array) -> None:
    """A row may come under several labels, as one that is moved does, and then takes turns."""
    pairs, which = np.unique(rows * len(examples.names) + labels, return_inverse=True)
    copies = sums(which, copies, len(pairs)).astype(np.int64)
    rows, labels = np.divmod(pairs, len(examples.names))
    turns = np.arange(len(rows)) - rows.searchsorted(rows)
    for turn in range(turns.max(initial=-1) + 1):
        wanted, now = np.zeros(len(examples.labels), bool), turns == turn
        wanted[rows[now]] = True
        edit.count(examples.select(wanted)._replace(labels=labels[now]), copies[now])
