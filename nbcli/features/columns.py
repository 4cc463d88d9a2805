"""A column of categories as a field."""

from collections.abc import Sequence

import numpy as np

from nbcli.features.matrix import Matrix, from_categories
from nbcli.settings import label_key
from nbcli.sources.tables.numbers import MISSING

_CATEGORY_CHARACTERS = 200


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
