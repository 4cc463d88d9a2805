"""Not all that stands in a column of labels is the user's label for one row."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np

from nbcli.settings import MISSING, UNSURE, label_key
from nbcli.tables.formats import spelled
from nbcli.tables.numbers import parse_numbers
from nbcli.tables.table import Schema, Table

_PLACEHOLDERS = MISSING | {
    *("uncategorized", "uncategorised", "unclassified", "unlabeled", "unlabelled", "unassigned"),
    *("not categorized", "not categorised", "no category", "no label", "(blank)", "(none)"),
    *("tbd", "tbc", "todo", "n.a", "??", "???", "---", "–", "—"),
}
# Beside one of the labels on the right, the one on the left is a class.
_OPPOSITES = {
    "-": {"+"},
    "na": {"eu", "emea", "apac", "latam"},
    "todo": {"done", "doing", "in progress", "waiting", "fyi"},
    "unassigned": {"assigned"},
    "unclassified": {"classified", "confidential", "secret"},
}
_TOTALS = re.compile(
    r"\s*(?:(?:grand |sub[- ]?)?totals?|sum|summe|gesamt|totaal|totale|итого|合计|合計"
    r"|(?:opening|closing|beginning|ending) balance)"
    r"(?: (?:for|of) .{1,30}| \(.{1,30}\)| amount)?\s*:?\s*",
    re.IGNORECASE,
)
# These say so less plainly: "Total spent", "Aldi Total", "Balance carried forward".
_LIKE_TOTALS = re.compile(r"^\s*(?:totals?|balance)\b|\b(?:total|balance)\W*$", re.IGNORECASE)
_FORMULA_GUARD = re.compile(r"^'(?=\s*[-+=@])")
_GUESSES_COMPARED = 100
_FEWEST_UNLABELLED = 3  # distinct rows, to tell that a column is never filled without a label
_FEWEST_LABELLED = 20  # rows, to tell that a column gives the label away


def placeholders_among(labels: Iterable[str]) -> frozenset[str]:
    """Return the keys of the labels that would stand for no label in this table."""
    keys = set(map(label_key, set(labels)))
    return frozenset(_PLACEHOLDERS - {key for key, others in _OPPOSITES.items() if others & keys})


def is_placeholder(cell: str, schema: Schema) -> bool:
    """A blank cell counts as one too."""
    key = label_key(cell)
    return key in schema.placeholders or key.strip("()[]<>") in schema.placeholders - {""}


def users_labels(table: Table) -> list[str]:
    """Return each row's label, or "" where it is blank, a placeholder or still our guess."""
    schema = table.schema
    if schema.label is None:
        return [""] * len(table.lines)
    cells = list(table.columns[schema.label])
    labels = {
        cell: "" if is_placeholder(cell, schema) else _FORMULA_GUARD.sub("", cell)
        for cell in set(cells)
    }
    if schema.guess is not None:
        guesses = table.columns[schema.guess]
    elif schema.labels_are_verdicts:
        guesses, labels[UNSURE] = _best_classes(table), ""
    else:
        return list(map(labels.__getitem__, cells))
    pairs = list(zip(cells, guesses, strict=True))
    guessed = {pair for pair in set(pairs) if _is_same_label(*pair)}
    return ["" if pair in guessed else labels[pair[0]] for pair in pairs]


def _best_classes(table: Table) -> Sequence[str]:
    """Return the verdicts that `classify` wrote, as the scores beside them still show."""
    columns = {name: index for index, name in table.schema.outputs.items()}
    if "label_1" in columns:
        return table.columns[columns["label_1"]]
    classes = [name.partition(":")[2] for name in columns if name.startswith("log_score:")]
    if not classes:
        return [""] * len(table.lines)
    scores = np.array([table.numbers(columns[f"log_score:{label}"]) for label in classes])
    return [classes[best] for best in np.nan_to_num(scores, nan=-np.inf).argmax(axis=0).tolist()]


def _is_same_label(label: str, guess: str) -> bool:
    """A spreadsheet may respell one cell and not the other: TRUE for true, or 1.5 for 1.50."""
    label, guess = (label_key(_FORMULA_GUARD.sub("", cell)) for cell in (label, guess))
    with suppress(ValueError):
        if float(label.replace(",", ".")) == float(guess.replace(",", ".")):
            return True
    return label == guess


def totals_rows(table: Table, rows: Sequence[int]) -> list[int]:
    """Return those of `rows` that add up the others, rather than being records themselves."""
    kinds, describing = table.kinds, table.schema.describing
    columns = {i: cells for i, cells in enumerate(table.columns) if kinds[i] != "output"}
    dates = table.of_kind("date")
    suspects = {
        row for i in (*describing[:1], *dates) for row in rows if not columns[i][row].strip()
    }
    for cells in columns.values():
        if words := set(filter(_TOTALS.fullmatch, set(map(cells.__getitem__, rows)))):
            suspects.update(row for row in rows if cells[row] in words)

    def adds_up(row: int) -> bool:
        cells = {index: cells[row] for index, cells in columns.items() if cells[row].strip()}
        figures = ~np.isnan(parse_numbers(list(cells.values()), table.schema.decimal))
        figures |= [cell.startswith("=") for cell in cells.values()]
        says_total = [index for index, cell in cells.items() if _TOTALS.fullmatch(cell)]
        gaps = [index for index in describing if index not in cells]
        if not says_total:
            words = list(compress(cells.values(), ~figures))
            hints_total = len(words) == 1 and _LIKE_TOTALS.search(words[0])
            return bool(figures.any() and (hints_total or 0 < len(gaps) == len(describing)))
        is_out_of_place = kinds[says_total[0]] in ("number", "code", "date", "identifier")
        return is_out_of_place or bool(gaps) or figures.sum() + len(says_total) == len(cells)

    return sorted(filter(adds_up, suspects))


def guessed_elsewhere(table: Table) -> str | None:
    """Return the name of the column that holds our earlier guesses, if it is not the labels'."""
    if table.schema.guess is None:
        return None
    guesses = table.columns[table.schema.guess]
    guessed = list(compress(range(len(guesses)), guesses))[:_GUESSES_COMPARED]
    matches = {
        index: sum(table.columns[index][row] == guesses[row] for row in guessed)
        for index, kind in enumerate(table.kinds)
        if kind != "output"
    }
    holders = [index for index, count in matches.items() if count > len(guessed) / 2]
    return table.names[holders[0]] if holders and table.schema.label not in holders else None


def only_beside_labels(sample: Table, labels: Sequence[str], columns: list[int]) -> list[int]:
    """Return those of `columns` that the rows which still need a label leave empty.

    Such a column, like a subcategory, was filled in with the label, and cannot help to find it.
    """
    cells = [sample.columns[index] for index in columns]
    unlabelled = {tuple(c[row] for c in cells) for row, label in enumerate(labels) if not label}

    def is_filled(cells: Sequence[str], share: float) -> bool:
        filled = (cell for cell in cells if label_key(cell) not in _PLACEHOLDERS)
        return any(islice(filled, int(share * len(cells)), None))

    unlabelled = {row for row in unlabelled if any(map(str.strip, row))}
    if len(unlabelled) < _FEWEST_UNLABELLED:
        return []
    return [
        index
        for index, without_label in zip(columns, zip(*unlabelled, strict=True), strict=True)
        if not is_filled(without_label, 0.05)
        and is_filled(list(compress(sample.columns[index], labels)), 0.5)
    ]


def gives_labels_away(cells: Sequence[str], labels: Sequence[str]) -> bool:
    """Say whether each of a column's values, which repeat, always comes with the same label."""
    pairs = Counter(compress(zip(cells, labels, strict=True), labels))
    if pairs.total() < max(_FEWEST_LABELLED, 2 * len(pairs)):
        return False
    commonest: dict[str, tuple[str, int]] = {}
    for (cell, label), count in pairs.most_common():
        commonest.setdefault(cell, (label, count))
    classes, counts = zip(*commonest.values(), strict=True)
    return len(set(classes)) > 1 and sum(counts) >= 0.99 * pairs.total()


def label_notes(labels: Iterable[str]) -> list[str]:
    """Tell of labels that may not mean what they are taken to."""
    names, notes = sorted({name.strip() for cell in labels for name in _listed(cell)}), []
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(label_key(name), name)
        if first != name and first.casefold() == name.casefold():
            notes.append(f"labels such as {first!r} and {name!r} are one class; if not, rename one")
            break
    parts = {
        name: {label_key(p.strip(" []\"'")) for p in re.split("[;,|]", name)} for name in names
    }
    uses = Counter(part for keys in parts.values() for part in keys)
    for name, keys in parts.items():
        if len(keys) > 1 and all(uses[key] > 1 for key in keys):
            notes.append(f"a label such as {name!r} is one class; for several, repeat the row")
            break
    return notes


def once_for_each_label(table: Table, label: int, most: int) -> Iterator[Table]:
    """A row whose label is a list comes once for each, in tables of at `most` so many rows."""
    lists = {cell: _listed(cell) for cell in set(table.columns[label])}
    if all(names == [cell] for cell, names in lists.items()):
        yield table
        return
    pairs = [(row, name) for row, cell in enumerate(table.columns[label]) for name in lists[cell]]
    for first in range(0, len(pairs), most):
        rows, names = zip(*pairs[first : first + most], strict=True)
        part = table.take(np.array(rows))
        part.columns[label] = names
        yield part


def _listed(cell: str) -> list[str]:
    """Return the labels in a JSON list, or else the cell itself."""
    try:
        names = json.loads(cell) if cell.startswith("[") else [cell]
    except (ValueError, RecursionError):
        return [cell]
    return list({label_key(name): name for name in map(spelled, names)}.values()) or [""]
