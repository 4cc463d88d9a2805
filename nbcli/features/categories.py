"""The fields of a table's cells, each of which is read whole: as a category, number or count."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, Strings, where
from nbcli.batch import Batch
from nbcli.bayes.matrix import Matrix
from nbcli.bayes.rounding import number_keys
from nbcli.errors import SourceError
from nbcli.features.occurrences import Occurrences, every, listed
from nbcli.features.tokens import Spans
from nbcli.features.view import View
from nbcli.hashing import PADDING, keys_of
from nbcli.settings import MISSING, Column, label_key

SHORT_TEXT_CHARACTERS = 40
_CATEGORY_CHARACTERS = 200
_UNREAD = "\0"  # no category's name
_MOST_COUNT = 1e9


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


def rounded(view: View) -> list[Occurrences]:
    """A number's key says what it is, so its name is empty."""
    rows = view.rows
    keys, zeros = number_keys(view.numbers.take(rows), view.digits), np.zeros(len(rows), np.intp)
    return [[every(Spans(PADDING, zeros, zeros, rows, keys))]]


def count_names(columns: Sequence[Column]) -> Strings:
    """In a table of counts, each column is a token."""
    return Strings.of([category_name(column.name) for column in columns])


def counted_tokens(batch: Batch, columns: Sequence[Column], *, counted: bool) -> Matrix:
    """A table of counts is a matrix already."""
    present = [column for column in columns if column.name in batch.columns]
    names = count_names(present)
    keys = keys_of(names)
    documents, values = [np.zeros(0, np.intp)], [np.zeros(0, np.int64)]
    for place in (order := keys.argsort()).tolist():
        counts = _whole_counts(batch, present[place])
        documents.append(where(counts > 0))
        values.append(counts[documents[-1]])
    uses = np.array([len(rows) for rows in documents[1:]], np.intp)
    used = order[uses > 0]
    return Matrix(
        keys[used],
        uses[uses > 0],
        np.concatenate(documents),
        np.concatenate(values) if counted else None,
        names.take(used),
    )


def _whole_counts(batch: Batch, column: Column) -> Array:
    counts: Array = np.nan_to_num(np.asarray(batch.columns[column.name].values))
    if len(odd := where((counts < 0) | (counts % 1 != 0) | (counts > _MOST_COUNT))):
        raise SourceError(
            batch.sources[odd[0]],
            f"{column.name} is {counts[odd[0]]:g}, and this variant reads counts: whole numbers "
            "from 0 to a billion; for measurements, train without --variant",
        )
    return counts.astype(np.int64)
