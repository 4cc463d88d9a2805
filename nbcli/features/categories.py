"""The fields of a column whose cells are known whole."""

import numpy as np

from nbcli.features.occurrences import Occurrences, listed
from nbcli.features.view import View
from nbcli.settings import MISSING, label_key

_CATEGORY_CHARACTERS = 200
SHORT_TEXT_CHARACTERS = 40
_UNREAD = "\0"  # no category's name


def filled_cells(view: View) -> list[Occurrences]:
    return _cells(view, empty=_UNREAD)


def cells(view: View) -> list[Occurrences]:
    """An empty cell is a category too, whose name is empty."""
    return _cells(view, empty="")


def short_cells(view: View) -> list[Occurrences]:
    return _cells(view, empty="", longest=SHORT_TEXT_CHARACTERS)


def category_name(cell: str) -> str:
    """Categories match as labels do."""
    text = label_key(cell[:_CATEGORY_CHARACTERS])
    if not text.isprintable():
        text = "".join(char if char >= " " else " " for char in text)
    return " ".join(text.split())


def _cells(view: View, empty: str, longest: float = float("inf")) -> list[Occurrences]:
    codes = {cell: code for code, cell in enumerate(dict.fromkeys(view.texts))}
    names = [category_name(cell) if len(cell.strip()) <= longest else _UNREAD for cell in codes]
    names = [empty if name in MISSING else name for name in names]
    rows = view.rows
    which = np.fromiter(map(codes.__getitem__, view.texts), np.intp).take(rows)
    read = np.array([name != _UNREAD for name in names]).take(which)
    return [listed(names, which[read], rows[read])]
