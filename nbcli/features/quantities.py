"""The fields of columns of numbers."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, Strings, where
from nbcli.batch import Batch
from nbcli.bayes import rounding
from nbcli.bayes.matrix import Matrix
from nbcli.errors import SourceError
from nbcli.features.categories import category_name
from nbcli.features.occurrences import Occurrences, every
from nbcli.features.tokens import Spans
from nbcli.features.view import View
from nbcli.hashing import keys_of
from nbcli.settings import Column

_MOST_COUNT = 1e9
_BLANK = np.zeros(1, np.uint8)


def rounded(view: View) -> list[Occurrences]:
    """A number is its own key, so its name is empty."""
    rows = view.rows
    keys = rounding.number_keys(view.numbers.take(rows), view.digits)
    zeros = np.zeros(len(keys), np.intp)
    return [[every(Spans(_BLANK, zeros, zeros, keys, rows))]]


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
        cells = _whole_counts(batch, present[place])
        documents.append(where(cells > 0))
        values.append(cells[documents[-1]])
    uses = np.array([len(own) for own in documents[1:]], np.intp)
    used = order[uses > 0]
    return Matrix(
        keys[used],
        uses[uses > 0],
        np.concatenate(documents),
        np.concatenate(values) if counted else None,
        names.take(used),
    )


def _whole_counts(batch: Batch, column: Column) -> Array:
    cells: Array = np.nan_to_num(np.asarray(batch.columns[column.name].values))
    if len(odd := where((cells < 0) | (cells % 1 != 0) | (cells > _MOST_COUNT))):
        raise SourceError(
            batch.sources[odd[0]],
            f"{column.name} is {cells[odd[0]]:g}, and this variant reads counts: whole numbers "
            "from 0 to a billion; for measurements, train without --variant",
        )
    return cells.astype(np.int64)
