"""The fields of a column of categories."""

import numpy as np

from nbcli.arrays import Strings, where
from nbcli.features.occurrences import Occurrences, every
from nbcli.features.tokens import Spans
from nbcli.features.view import View
from nbcli.hashing import keys_of
from nbcli.settings import label_key
from nbcli.sources.tables.numbers import MISSING

_CATEGORY_CHARACTERS = 200


def filled_cells(view: View) -> list[Occurrences]:
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(view.texts))}
    names = list(map(category_name, codes))
    strings = Strings.of(names)
    which = np.fromiter(map(codes.__getitem__, view.texts), np.intp)
    rows = where(np.array([name not in MISSING for name in names])[which])
    _, starts, lengths = strings.take(which[rows])
    return [[every(Spans(strings.data, starts, lengths - 1, keys_of(strings)[which[rows]], rows))]]


def category_name(cell: str) -> str:
    """Categories match as labels do."""
    text = label_key(cell[:_CATEGORY_CHARACTERS])
    return " ".join("".join(char if char >= " " else " " for char in text).split())
