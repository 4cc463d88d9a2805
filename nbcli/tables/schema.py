"""What each column of a table is for is worked out from a sample, the options and the model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import GUESS, LABEL_NAMES, column_key
from nbcli.tables.kinds import filled, kind_of
from nbcli.tables.labels import (
    gives_labels_away,
    label_notes,
    only_beside_labels,
    placeholders_among,
    users_labels,
)
from nbcli.tables.numbers import decimal_mark, unit_of
from nbcli.tables.table import Schema, Table, column_indices, find_column, listed
from nbcli.tables.write import PREFIX, VERDICT

_FEWEST_DISTINCT, _MOST_COPIES = 20, 5
_EVIDENCE = ("number", "code", "category", "text")
# Whatever became of the columns around them, these are no evidence.
_LIKE_OUTPUT = re.compile(rf"{PREFIX}|(?:log_score|posterior):")


def infer_schema(
    source: str, sample: Table, rows: int, delimiter: str, reading: Reading, exact_labels: bool
) -> Schema:
    """`sample` is drawn from so many `rows`. Among `exact_labels` none is a placeholder."""
    if not reading.settings:
        sample, rows = _without_copies(sample, rows)
    header, outputs = sample.header, find_outputs(sample.header)
    values = list(map(filled, sample.columns))
    known, indices = reading.settings.columns if reading.settings else (), column_indices(header)
    learned = {
        indices[column_key(column.name)]: "number" if column.kind == "count" else column.kind
        for column in known
        if column_key(column.name) in indices
    }
    asked = _asked_kinds(header, reading)
    given: dict[int, str] = {**learned, **asked}

    def judged(index: int, name: str) -> str:
        if index in outputs or _LIKE_OUTPUT.match(name):
            return "output"
        if not column_key(name):
            return "identifier" if "".join(sample.columns[index]).strip() else "empty"
        is_first_of_many = index == 0 and len(header) > 2 and not name.isdigit()
        return kind_of(name, values[index], rows, is_first_of_many)

    kinds = [given.get(index) or judged(index, name) for index, name in enumerate(header)]
    label = _label_column(sample, kinds, reading)
    if reading.text_columns:
        kinds = [k if i in asked or k == "output" else "ignored" for i, k in enumerate(kinds)]
    if label is not None:
        if list(map(column_key, header)).count(column_key(header[label])) > 1:
            raise InputError(f"two columns are named {header[label].strip()!r}; rename one")
        kinds[label] = "label"

    measured = {i for i, kind in enumerate(kinds) if kind in ("number", "code")}
    usual = next((column.decimal for column in known if column.decimal), "")
    numbers = chain.from_iterable(values[i] for i in measured if i in learned or not known)
    written = Counter(() if label is None else sample.columns[label])
    # A model of an earlier release may hold a placeholder or a verdict, and can forget it.
    is_exact = exact_labels or reading.job == "forget"
    guess = find_column(header, GUESS)
    schema = Schema(
        source,
        header,
        tuple(kinds),
        units=tuple(unit_of(cells) if i in measured else "" for i, cells in enumerate(values)),
        decimal=decimal_mark(numbers, delimiter, usual),
        label=label,
        guess=None if guess == label else guess,
        outputs={i: name for i, name in outputs.items() if kinds[i] in ("output", "ignored")},
        labels_are_verdicts=not is_exact and label in outputs and outputs[label] == VERDICT[0],
        placeholders=frozenset({""}) if is_exact else placeholders_among(written),
        common_labels=frozenset(name for name, count in written.items() if count > 1),
        describing=tuple(
            index
            for index, kind in enumerate(kinds)
            if kind in ("text", "date", "identifier")
            and len(values[index]) >= 0.95 * len(sample.lines) - 1
        ),
    )
    if label is None or reading.label or not reading.labelled:
        return schema
    return _beside_labels(replace(sample, schema=schema), given, is_new=not reading.settings)


def _without_copies(sample: Table, rows: int) -> tuple[Table, int]:
    """Keep each row once, lest an export that was pasted twice seem to be all categories.

    Where only a few different rows recur many times, they are categories.
    """
    places = {cells: row for row, cells in enumerate(zip(*sample.columns, strict=True))}
    size = len(sample.lines)
    if not max(_FEWEST_DISTINCT, size / _MOST_COPIES) <= len(places) < size:
        return sample, rows
    return sample.take(np.array([*places.values()])), rows * len(places) // size


def _asked_kinds(header: tuple[str, ...], reading: Reading) -> dict[int, str]:
    """Return the kinds that the user's options give to columns."""
    asked: dict[int, str] = {}
    for name in reading.ignore_columns:
        twins = [i for i, other in enumerate(header) if column_key(other) == column_key(name)]
        asked |= dict.fromkeys([_require(header, name, "--ignore-column"), *twins], "ignored")
    for name in reading.text_columns:
        asked[_require(header, name, "--text-column")] = "text"
    for name, kind in reading.column_kinds.items():
        asked[_require(header, name, "--column")] = kind
    return asked


def _require(header: tuple[str, ...], name: str, option: str) -> int:
    if (index := find_column(header, name)) is None:
        raise InputError(f"no column {name!r} for {option}; the columns are {listed(header)}")
    return index


def _label_column(sample: Table, kinds: list[str], reading: Reading) -> int | None:
    header = sample.header
    if reading.label_column:
        return _require(header, reading.label_column, "--label-column")
    named = [i for i, name in enumerate(header) if column_key(name) in LABEL_NAMES]
    named = [i for i in named if kinds[i] not in ("output", "ignored")] or named
    learned = reading.settings and reading.settings.label_column
    if learned and (found := find_column(header, learned)) is not None:
        return found
    if reading.labelled and not reading.label:
        return named[0] if len(named) == 1 else _few_valued_of_two(sample, kinds, named)
    read = set(map(column_key, [*reading.columns, *reading.text_columns, *reading.column_kinds]))
    named = [index for index in named if column_key(header[index]) not in read]
    return named[0] if len(named) == 1 else None


def _few_valued_of_two(sample: Table, kinds: list[str], named: list[int]) -> int:
    """Return the label column of a table in which no name tells, if it is plain which it is."""
    used = [i for i, kind in enumerate(kinds) if kind in (*_EVIDENCE, "date")]
    few_valued = [i for i in used if kinds[i] in ("category", "code")]
    if len(used) == 2 and not named:
        distinct = {index: len(set(sample.columns[index])) for index in used}
        fewer, more = sorted(used, key=distinct.__getitem__)
        if len(few_valued) == 1:
            return few_valued[0]
        if not few_valued and distinct[fewer] < 0.9 * distinct[more]:
            return fewer
    raise InputError(
        "cannot tell which column holds the labels; "
        f"name one with --label-column: {listed(sample.header)}"
    )


def _beside_labels(sample: Table, given: dict[int, str], is_new: bool) -> Schema:
    """Return the schema with what the labels show. A column may leak them."""
    labels, kinds = users_labels(sample), list(sample.kinds)
    warnings = []
    evidence = sample.of_kind(*_EVIDENCE)
    leaks = only_beside_labels(sample, labels, evidence)
    for index in (index for index in evidence if index not in given):
        name, cells = sample.names[index], sample.columns[index]
        if index in leaks:
            kinds[index] = "only beside a label"
            warnings.append(
                f"{name} is filled only where the label is, so it is left out; "
                "to read it all the same, give its kind with --column"
            )
        elif kinds[index] != "number" and len(evidence) > 1 and gives_labels_away(cells, labels):
            warnings.append(
                f"{name} alone gives the label away; "
                "if new rows will not have it, leave it out with --ignore-column"
            )
    notes = label_notes(set(labels)) + (warnings if is_new else [])
    return sample.schema._replace(kinds=tuple(kinds), notes=tuple(notes))


def find_outputs(header: Sequence[str]) -> dict[int, str]:
    """Return the columns that `classify` added, by their names without any prefix.

    The user may have a "source" or "confidence" too, so ours are known by their neighbours.
    """
    names = [re.sub(f"^(?:{PREFIX})+", "", name.strip()) for name in header]
    prefixed = {i for i, name in enumerate(names) if name != header[i].strip()}
    names = ["confidence" if name.casefold() == "confidence" else name for name in names]
    if (guess := find_column(tuple(header), GUESS)) is not None:
        names[guess] = GUESS
    pairs = {
        index
        for index, (name, following) in enumerate(pairwise(names))
        if re.match(r"log_score:|label_\d+$", name)
        and following == re.sub("^(?:log_score|label)", "posterior", name)
    }
    found = pairs | {index + 1 for index in pairs}
    for index, name in enumerate(names):
        starts_verdict = name in (VERDICT[0], GUESS) and names[index + 1 : index + 3] == VERDICT[1:]
        if starts_verdict and (index + 3 in pairs or (index in prefixed and name != GUESS)):
            found.update(range(index, index + 3))
    marked = {index for index in prefixed - found if names[index] in VERDICT}
    if guess is not None:
        found.add(guess)
        if "confidence" in names[guess:] and all(names[i] != "confidence" for i in marked):
            found.add(names.index("confidence", guess))
    return {index: names[index] for index in sorted(found | marked)}
