"""What each column of a table is for, going by a sample, the user and the model."""

import math
from collections import Counter
from itertools import chain

from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import column_key
from nbcli.tables import kinds as judge
from nbcli.tables.labels import label_notes
from nbcli.tables.numbers import decimal_mark, unit_of
from nbcli.tables.own_columns import find_own_columns
from nbcli.tables.records import Layout
from nbcli.tables.sampling import Drawn

_MANY_COMBINATIONS = 10_000


def with_columns(layout: Layout, drawn: Drawn, reading: Reading) -> Layout:
    header, names = drawn.header, judge.distinct_names(drawn.header)
    values = list(map(judge.filled, drawn.columns))
    guessed = [
        judge.kind_of(name, own, drawn.rows) for name, own in zip(header, values, strict=True)
    ]
    for index in find_own_columns(names):
        guessed[index] = "output"
    known = reading.settings.columns if reading.settings else ()
    for column in known:
        found = judge.find_column(header, column.name)
        if found is not None and (guessed[found], column.kind) != ("code", "number"):
            guessed[found] = "number" if column.kind == "count" else column.kind
    kinds, label = _as_asked(guessed, drawn, reading)

    measured = [i for i, kind in enumerate(kinds) if kind in ("number", "code")]
    read = {judge.find_column(header, column.name) for column in known} or set(measured)
    usual = next((column.decimal for column in known if column.decimal), "")
    numbers = chain.from_iterable(values[i] for i in measured if i in read)
    labels = Counter(drawn.columns[label] if reading.labelled and label is not None else ())
    return layout._replace(
        header=header,
        kinds=tuple(kinds),
        units=tuple(unit_of(own) if i in measured else "" for i, own in enumerate(values)),
        decimal=decimal_mark(numbers, layout.delimiter, usual),
        label=label,
        is_varied=_vary(
            [own for i, own in enumerate(zip(guessed, values, strict=True)) if i != label]
        ),
        common_labels=frozenset(
            name for name, count in labels.items() if count > 1 and name.strip()
        ),
        notes=() if reading.label else label_notes(labels),
    )


def _as_asked(guessed: list[str], drawn: Drawn, reading: Reading) -> tuple[list[str], int | None]:
    """The kinds under the user's options, and the label column."""
    header, kinds = drawn.header, guessed.copy()
    for name in reading.ignore_columns:
        kinds[judge.require_column(header, name, "--ignore-column")] = "ignored"
        kinds = [
            "ignored" if column_key(header[i]) == column_key(name) else kind
            for i, kind in enumerate(kinds)
        ]
    asked = {
        judge.require_column(header, name, "--text-column"): "text" for name in reading.text_columns
    }
    for name, kind in reading.column_kinds.items():
        asked[judge.require_column(header, name, "--column")] = kind
    kinds = [asked.get(index, kind) for index, kind in enumerate(kinds)]
    label = _label_column(kinds, drawn, reading)
    if reading.text_columns:
        kinds = [
            asked.get(i, kind if kind == "output" else "ignored") for i, kind in enumerate(kinds)
        ]
    if label is not None:
        if list(map(column_key, header)).count(column_key(header[label])) > 1:
            raise InputError(f"two columns are named {header[label].strip()!r}; rename one")
        kinds[label] = "label"
    return kinds, label


def _label_column(kinds: list[str], drawn: Drawn, reading: Reading) -> int | None:
    if reading.label_column:
        return judge.require_column(drawn.header, reading.label_column, "--label-column")
    learned = reading.settings and reading.settings.label_column
    if learned and (found := judge.find_column(drawn.header, learned)) is not None:
        return found
    if reading.labelled and not reading.label:
        return judge.guess_label(drawn.header, kinds, drawn.columns)
    read = set(map(column_key, [*reading.columns, *reading.text_columns, *reading.column_kinds]))
    named = [
        i
        for i in judge.named_labels(drawn.header, kinds)
        if column_key(drawn.header[i]) not in read
    ]
    return named[0] if len(named) == 1 else None


def _vary(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether rows with these kinds and values can tell themselves apart."""
    combinations = math.prod(max(len(set(values)), 1) for _, values in columns)
    return combinations > _MANY_COMBINATIONS or any(_varies(*column) for column in columns)


def _varies(kind: str, values: list[str]) -> bool:
    """In a few rows, grades and flags pass for numbers."""
    if kind == "number":
        return not all(len(value) == 1 for value in values)
    return kind in ("text", "identifier", "date")
