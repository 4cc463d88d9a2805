"""A table's columns as the model's."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, where
from nbcli.errors import SourceError
from nbcli.features.matrix import Matrix, from_categories
from nbcli.settings import Column, Settings, label_key
from nbcli.sources.chunks import Batch, Skip, Table
from nbcli.sources.tables.kinds import find_column, listed
from nbcli.sources.tables.numbers import MISSING, is_missing, parse_numbers

_CATEGORY_CHARACTERS = 200


def table_text(batch: Batch, table: Table, settings: Settings) -> Sequence[str]:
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


def cells_of(batch: Batch, column: Column, settings: Settings) -> Sequence[str]:
    """A plain text stands for a row that has nothing but its last text column."""
    if batch.table:
        return batch.table.columns[_index(batch.table, column)]
    texts = [other for other in settings.columns if other.kind == "text"]
    return batch.texts if column == texts[-1] else [""] * len(batch.texts)


def numbers_of(batch: Batch, column: Column) -> Array:
    """NaN where there is none. A cell that holds something else is noted in `batch.skipped`."""
    if batch.table is None:
        return np.full(len(batch.sources), np.nan)
    layout, index = batch.table.layout, _index(batch.table, column)
    cells = batch.table.columns[index]
    numbers = parse_numbers(cells, layout.decimal, layout.units[index])
    if unread := [row for row in where(np.isnan(numbers)).tolist() if not is_missing(cells[row])]:
        reason = f"left out a cell of {column.name} that is not a number"
        batch.skipped.append(Skip(batch.sources[unread[0]], reason, "note", len(unread)))
    return numbers


def category_field(cells: Sequence[str]) -> Matrix:
    names: dict[str, int] = {}
    codes = {}
    for cell in dict.fromkeys(cells):
        name = category_name(cell)
        codes[cell] = -1 if name in MISSING else names.setdefault(name, len(names))
    return from_categories(list(names), np.fromiter(map(codes.__getitem__, cells), np.intp))


def category_name(cell: str) -> str:
    """Categories match as labels do."""
    text = label_key(cell[:_CATEGORY_CHARACTERS])
    return " ".join("".join(char if char >= " " else " " for char in text).split())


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
