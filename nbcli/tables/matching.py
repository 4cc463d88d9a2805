"""A batch's documents as the texts or the typed columns that a model reads."""

import numpy as np

from nbcli.arrays import where
from nbcli.batch import Batch, Cells
from nbcli.errors import SourceError
from nbcli.notices import Notice
from nbcli.settings import Column, Settings, column_key
from nbcli.tables.grids import Numbers
from nbcli.tables.kinds import as_counts, find_column, listed
from nbcli.tables.numbers import ambiguous_cell, is_missing, parse_numbers
from nbcli.tables.table import Table, met_columns
from nbcli.tables.units import SIGNS


def matched(batch: Batch, settings: Settings) -> Batch:
    table = batch.table
    assert table
    places = {column: find_column(table.header, column.name) for column in settings.columns}
    found = {column: index for column, index in places.items() if index is not None}
    if len(found) < len(places) and (found or settings.by_column):
        _allow_lack(batch, table, settings, [c.name for c in places if c not in found])
    if settings.by_column:
        columns = {c.name: _cells(batch, table, c, index) for c, index in found.items()}
        return batch._replace(columns=columns)
    texts = [table.columns[i] for i in found.values() or _stand_ins(batch, table, settings)]
    if len(texts) == 1:
        return batch._replace(texts=list(texts[0]))
    joined = list(map("\n".join, zip(*texts, strict=True)))
    return batch._replace(texts=joined or [""] * len(table.lines))


def _strangers(table: Table, settings: Settings) -> list[int]:
    """The columns that the model has never met."""
    met = met_columns(settings)
    return [
        index
        for index, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True))
        if kind not in ("label", "ignored", "output") and column_key(name) not in met
    ]


def _allow_lack(batch: Batch, table: Table, settings: Settings, lacking: list[str]) -> None:
    """A column that a table lacks is no evidence, unless it seems to be there by another name."""
    if strangers := [table.names[index] for index in _strangers(table, settings)]:
        raise SourceError(
            table.source,
            f"the model needs a column {lacking[0]!r}, and does not know {listed(strangers)}; "
            "rename the column, or go without it by naming the new ones with --ignore-column",
        )
    if table.header and len(lacking) == len(settings.columns):
        reason = f"it has none of the model's columns, {listed(lacking)}; add them"
        raise SourceError(table.source, reason)
    _note_once(batch, table, f"it has no column {listed(lacking)}, so the others decide")


def _stand_ins(batch: Batch, table: Table, settings: Settings) -> list[int]:
    """The text of a table that has no column of the model's."""
    chosen, new = "ignored" in table.kinds, _strangers(table, settings)
    texts = table.of_kind("text") or table.of_kind("category")
    texts = texts if chosen else [index for index in texts if index in new]
    takes_all = chosen or (not settings.columns and "text" in table.kinds)
    if table.header and not (len(texts) == 1 or (texts and takes_all)):
        reason = "cannot tell which column holds the text; name one with --text-column"
        raise SourceError(table.source, f"{reason}: {listed(table.header)}")
    if texts and settings.columns and not chosen:
        theirs, ours = table.names[texts[0]], settings.columns[0].name
        _note_once(batch, table, f"it has no column {ours!r}, so {theirs!r} is read as the text")
    return texts


def _cells(batch: Batch, table: Table, column: Column, index: int) -> Cells:
    cells, unknown = table.columns[index], table.absent.get(index)
    if column.kind in ("category", "text"):
        return Cells(list(cells) if isinstance(cells, Numbers) else cells, unknown)
    layout, unit = table.layout, column.unit or table.units[index]
    if not layout.decimal and (cell := ambiguous_cell(cells, layout.delimiter)):
        raise SourceError(
            table.source,
            f"{cell!r} in {column.name} may have a decimal mark or a thousands separator; "
            "save the numbers with a decimal point and no separator",
        )
    if unit != column.unit and unit not in SIGNS and column.decimal:
        reason = f"{column.name} is in {unit}, which is taken for the unit that the model learned"
        _note_once(batch, table, reason)
    numbers = table.numbers(index, unit)
    if column.kind == "count":
        if np.isnan(numbers).any():
            numbers = parse_numbers(as_counts(cells), layout.decimal, unit)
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
        batch.notices.append(Notice(table.source, reason, "note"))
