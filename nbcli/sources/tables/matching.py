"""A batch's documents as the texts or the typed columns that a model reads."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import where
from nbcli.errors import SourceError
from nbcli.settings import Column, Settings
from nbcli.sources.chunks import Batch, Cells, Skip
from nbcli.sources.tables.kinds import find_column, listed
from nbcli.sources.tables.numbers import is_missing, parse_numbers
from nbcli.sources.tables.table import Table


def matched(batch: Batch, settings: Settings) -> Batch:
    if batch.table is None:
        return batch._replace(columns={_text_column(batch, settings): Cells(batch.texts)})
    if not settings.by_column:
        return batch._replace(texts=_row_texts(batch, batch.table, settings))
    columns = {column.name: _cells(batch, batch.table, column) for column in settings.columns}
    return batch._replace(columns=columns)


def _text_column(batch: Batch, settings: Settings) -> str:
    """A plain text stands for a row that has nothing but its last text column."""
    if texts := [column.name for column in settings.columns if column.kind == "text"]:
        return texts[-1]
    names = ", ".join(column.name for column in settings.columns)
    reason = f"this model reads tables with the columns {names}; give a CSV file"
    raise SourceError(batch.sources[0], reason)


def _row_texts(batch: Batch, table: Table, settings: Settings) -> Sequence[str]:
    """Each row's text, for a model that takes a document as one text."""
    header = table.layout.header
    found = [find_column(header, column.name) for column in settings.columns]
    indices = [index for index in found if index is not None]
    if not indices or len(indices) < len(found):
        indices = _text_columns(table, len(found))
        if found and "ignored" not in table.layout.kinds:
            theirs, ours = header[indices[0]].strip(), settings.columns[0].name
            reason = f"it has no column {ours!r}, so {theirs!r} is read as the text"
            batch.skipped.append(Skip(table.source, reason, "note"))
    if len(indices) == 1:
        return table.columns[indices[0]]
    return list(map("\n".join, zip(*[table.columns[index] for index in indices], strict=True)))


def _cells(batch: Batch, table: Table, column: Column) -> Cells:
    layout, index = table.layout, _index(table, column)
    cells = table.columns[index]
    if column.kind != "number":
        return Cells(cells)
    numbers = parse_numbers(cells, layout.decimal, layout.units[index])
    unread = [row for row in where(np.isnan(numbers)).tolist() if not is_missing(cells[row])]
    if not unread:
        return Cells(numbers)
    reason = f"left out a cell of {column.name} that is not a number"
    batch.skipped.append(Skip(batch.sources[unread[0]], reason, "note", len(unread)))
    return Cells(numbers, np.isin(np.arange(len(numbers)), unread))


def _index(table: Table, column: Column) -> int:
    if (index := find_column(table.layout.header, column.name)) is None:
        raise SourceError(
            table.source,
            f"the model needs a column {column.name!r}, and the columns are "
            f"{listed(table.layout.header)}; rename or add one (its cells may be empty)",
        )
    return index


def _text_columns(table: Table, expected: int) -> list[int]:
    kinds = table.layout.kinds
    texts = [i for i, kind in enumerate(kinds) if kind == "text"]
    texts = texts or [i for i, kind in enumerate(kinds) if kind == "category"]
    chosen = "ignored" in kinds
    if texts and (chosen or len(texts) == 1 or (not expected and "text" in kinds)):
        return texts
    raise SourceError(
        table.source,
        "cannot tell which column holds the text; "
        f"name one with --text-column: {listed(table.layout.header)}",
    )
