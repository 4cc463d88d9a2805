"""A table's columns as the model's."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from nbcli.errors import InputError
from nbcli.features.matrix import Matrix, from_categories
from nbcli.settings import Column, Settings
from nbcli.sources.chunks import Batch, Table
from nbcli.sources.columns import find_column, listed
from nbcli.sources.numbers import MISSING

_CATEGORY_CHARACTERS = 200


def table_text(table: Table, settings: Settings) -> Sequence[str]:
    """Each row's text, for a model that takes a document as one text."""
    found = [find_column(table.layout.header, column.name) for column in settings.columns]
    indices = [index for index in found if index is not None]
    if not indices or len(indices) < len(found):
        indices = _text_columns(table, len(found))
    if len(indices) == 1:
        return table.columns[indices[0]]
    return list(map("\n".join, zip(*[table.columns[index] for index in indices], strict=True)))


def cells_of(batch: Batch, column: Column, settings: Settings) -> Sequence[str]:
    """A plain text stands for a row that has nothing but its last text column."""
    if batch.table is None:
        texts = [other for other in settings.columns if other.kind == "text"]
        if not texts:
            raise InputError(
                f"{batch.sources[0]}: this model reads tables with the columns "
                f"{listed([other.name for other in settings.columns])}; "
                "give a .csv file, or add --read-as csv"
            )
        return batch.texts if column == texts[-1] else [""] * len(batch.texts)
    header = batch.table.layout.header
    if (index := find_column(header, column.name)) is None:
        raise InputError(
            f"{batch.table.source}: the model needs a column {column.name!r}, and the columns "
            f"are {listed(header)}; rename or add one (its cells may be empty)"
        )
    return batch.table.columns[index]


def category_field(cells: Sequence[str]) -> Matrix:
    names: dict[str, int] = {}
    codes = {}
    for cell in dict.fromkeys(cells):
        name = category_name(cell)
        codes[cell] = -1 if name in MISSING else names.setdefault(name, len(names))
    return from_categories(list(names), np.fromiter(map(codes.__getitem__, cells), np.intp))


def category_name(cell: str) -> str:
    """One spelling for "Red ", "RED" and "red", and for "2" and "2.0"."""
    text = unicodedata.normalize("NFC", cell[:_CATEGORY_CHARACTERS].casefold())
    name = " ".join("".join(char if char >= " " else " " for char in text).split())
    whole, _, fraction = name.replace(",", ".").partition(".")
    return whole if whole.lstrip("-").isdigit() and fraction in ("0", "00") else name


def _text_columns(table: Table, expected: int) -> list[int]:
    kinds = table.layout.kinds
    texts = [i for i, kind in enumerate(kinds) if kind == "text"]
    texts = texts or [i for i, kind in enumerate(kinds) if kind == "category"]
    chosen = "ignored" in kinds
    if texts and (chosen or len(texts) == 1 or (not expected and "text" in kinds)):
        return texts
    raise InputError(
        f"{table.source}: cannot tell which column holds the text; "
        f"name one with --text-column: {listed(table.layout.header)}"
    )
