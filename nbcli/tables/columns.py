"""A new model chooses among a table's columns, and a trained one finds its columns again."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import where
from nbcli.batch import Batch, Cells
from nbcli.errors import InputError, SourceError
from nbcli.notices import Notice
from nbcli.settings import Column, ColumnKind, Settings, column_key
from nbcli.tables.kinds import TEXT_NAMES, as_counts, filled
from nbcli.tables.numbers import SIDES, SIGNS, Numbers, ambiguous_cell, is_missing, parse_numbers
from nbcli.tables.table import Table, column_indices, listed

# What each kind of column becomes under a variant. Any other is left out.
_BECOMES: dict[str, dict[str, ColumnKind]] = {
    "gaussian": {"number": "number", "code": "number"},
    "categorical": dict.fromkeys(("number", "code", "category", "text"), "category"),
    "mixed": {"number": "number", "code": "category", "category": "category", "text": "text"},
    "tabular": {"number": "number", "code": "number", "category": "category", "text": "text"},
}
_OF_COUNTS = ("multinomial", "complement", "bernoulli")
_NAME_CHARACTERS = 12  # cells that are longer on average are prose


def model_columns(variant: str, table: Table) -> tuple[Column, ...]:
    if variant in _OF_COUNTS and (counts := _count_columns(table)):
        kinds: dict[int, ColumnKind] = dict.fromkeys(counts, "count")
    else:
        becomes = _BECOMES.get("mixed" if variant == "auto" else variant)
        becomes = becomes or {"text" if "text" in table.kinds else "category": "text"}
        kinds = {index: becomes[table.kinds[index]] for index in table.of_kind(*becomes)}
    columns = tuple(
        Column(table.names[index], kind, table.units[index], table.schema.decimal)
        if kind in ("number", "count")
        else Column(table.names[index], kind)
        for index, kind in kinds.items()
    )
    if not columns:
        advice = "name one with --text-column" if variant == "auto" else "drop --variant"
        raise InputError(f"{table.schema.source}: no column suits the {variant} variant; {advice}")
    return columns


def _count_columns(table: Table) -> list[int]:
    """Return the columns of a table that is mostly numbers. A word such as "phone" may head one."""
    numbers, categories = table.of_kind("number", "code"), table.of_kind("category")
    counts = [i for i in categories if all(map(str.isdigit, as_counts(filled(table.columns[i]))))]
    if table.of_kind("text") or len(numbers + counts) <= len(categories) - len(counts):
        return []
    return sorted(numbers + counts)


def has_prose(table: Table) -> bool:
    """Say whether a column holds sentences, rather than the names in a textbook's example."""
    for index in table.of_kind("text"):
        cells = filled(table.columns[index])
        is_long = sum(map(len, cells)) > _NAME_CHARACTERS * len(cells)
        if is_long or column_key(table.names[index]) in TEXT_NAMES:
            return True
    return False


def column_notes(columns: Sequence[Column], table: Table) -> list[str]:
    """Say what was decided about a table's columns."""
    read = {column.name: column.kind for column in columns}
    roles: dict[str, list[str]] = {}
    for name, kind in zip(table.names, table.kinds, strict=True):
        if name:
            role = "labels" if kind == "label" else read.get(name)
            roles.setdefault(role or "left out", []).append(name if role else f"{name} ({kind})")
    return [f"{role}: {', '.join(names)}" for role, names in roles.items()]


def with_model_columns(batch: Batch, table: Table, settings: Settings) -> Batch:
    """Give a batch the texts or the typed columns that a model reads."""
    indices = column_indices(table.header)
    places = {column: indices.get(column_key(column.name)) for column in settings.columns}
    found = {column: index for column, index in places.items() if index is not None}
    if len(found) < len(places) and (found or settings.by_column):
        _go_without(batch, table, settings, [c.name for c in places if c not in found])
    if settings.by_column:
        columns = {c.name: _cells(batch, table, c, index) for c, index in found.items()}
        return batch._replace(columns=columns)
    texts = [table.columns[i] for i in found.values() or _stand_ins(batch, table, settings)]
    if len(texts) == 1:
        return batch._replace(texts=list(texts[0]))
    joined = list(map("\n".join, zip(*texts, strict=True)))
    return batch._replace(texts=joined or [""] * len(table.lines))


def _go_without(batch: Batch, table: Table, settings: Settings, lacking: list[str]) -> None:
    """A column that a table lacks is no evidence, unless it seems to be there by another name."""
    new = [table.names[index] for index in table.new_columns(settings)]
    if table.header and len(lacking) == len(settings.columns) and (len(lacking) > 1 or not new):
        reason = f"it has none of the model's columns, {listed(lacking)}; name them in its header"
        raise SourceError(table.schema.source, reason)
    if new:
        raise SourceError(
            table.schema.source,
            f"the model needs a column {lacking[0]!r}, and does not know {listed(new)}; "
            "rename the column, or go without it by naming the new ones with --ignore-column",
        )
    _note_once(batch, table, f"it has no column {listed(lacking)}, so the others decide")


def _stand_ins(batch: Batch, table: Table, settings: Settings) -> list[int]:
    """Return the text of a table that has no column of the model's, if it is plain which it is."""
    texts, is_chosen = table.stand_ins(settings), "ignored" in table.kinds
    takes_all = is_chosen or (not settings.columns and "text" in table.kinds)
    if table.header and not (len(texts) == 1 or (texts and takes_all)):
        reason = "cannot tell which column holds the text; name one with --text-column"
        raise SourceError(table.schema.source, f"{reason}: {listed(table.header)}")
    if texts and settings.columns and not is_chosen:
        found, wanted = table.names[texts[0]], settings.columns[0].name
        _note_once(batch, table, f"it has no column {wanted!r}, so {found!r} is read as the text")
    return texts


def _cells(batch: Batch, table: Table, column: Column, index: int) -> Cells:
    cells, unknown = table.columns[index], table.absent.get(index)
    if column.kind in ("category", "text"):
        return Cells(list(cells) if isinstance(cells, Numbers) else cells, unknown)
    decimal, unit = table.schema.decimal, column.unit or table.units[index]
    delimiter = batch.records.dialect.delimiter if batch.records else ""
    if not decimal and (cell := ambiguous_cell(cells, delimiter)):
        raise SourceError(
            table.schema.source,
            f"{cell!r} in {column.name} may have a decimal mark or a thousands separator; "
            "save the numbers with a decimal point and no separator",
        )
    if unit != column.unit and unit not in (*SIGNS, *SIDES) and column.decimal:
        reason = f"{column.name} is in {unit}, which is taken for the unit that the model learned"
        _note_once(batch, table, reason)
    numbers = table.numbers(index, unit)
    if column.kind == "count":
        if np.isnan(numbers).any():
            numbers = parse_numbers(as_counts(cells), decimal, unit)
        numbers = np.where(numbers >= 0, numbers, np.nan)
    if unread := [row for row in where(np.isnan(numbers)).tolist() if not is_missing(cells[row])]:
        what = f"{column.kind} in {unit}" if unit else column.kind
        reason = f"left out a cell of {column.name} that is not a {what}"
        batch.notices.append(Notice(batch.sources[unread[0]], reason, "note", len(unread)))
        unknown = np.zeros(len(numbers), bool) if unknown is None else unknown.copy()
        unknown[unread] = True
    return Cells(numbers, unknown)


def _note_once(batch: Batch, table: Table, reason: str) -> None:
    if batch.starts_file:
        batch.notices.append(Notice(table.schema.source, reason, "note"))
