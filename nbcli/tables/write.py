"""A table is written back with our cells in it.

An `Edit` says which cells are ours. It is spliced into the text of a CSV file, so that all else
stays byte for byte, or set in a copy of a workbook, or laid over the table's cells to make
a new file.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.errors import SourceError
from nbcli.settings import GUESS

if TYPE_CHECKING:  # verdicts on mail are printed sooner without these
    from nbcli.tables.dialect import Dialect
    from nbcli.tables.records import Records
    from nbcli.tables.table import Table

Values = Sequence[str] | Array  # a column of text, or of numbers with NaN for none

PREFIX = "nbcli_"  # sets a name of ours apart from the same name of the user's
VERDICT = ["label", "confidence", "source"]
SWAP_LINE_ENDS = bytes.maketrans(b"\r\n", b"\n\r")  # makes an old Mac's lines ordinary, and back

# A spreadsheet's number has no leading zero, and keeps only 15 digits.
_ONLY_LIKE_A_NUMBER = re.compile(r"\s*(?:[0+]\d|\d{16})")
# Cells are parted by NUL. It is a formula proper, or a sign and then a function, a command or
# another file's cell.
_COULD_RUN = (
    r"\0(?=\s*+(?:=|[-+@][^\0]*?"
    r"(?:[^\W\d][\d.]*+\s*+\(|\||['\]][!#]|\.[a-z]{3,4}!)))"
)


class Edit(NamedTuple):
    """These are our cells in some rows of a table, by the numbers of their columns."""

    names: dict[int, str]  # in the header
    columns: dict[int, Values]
    stale: list[int]  # the columns of an earlier run that are not written again
    label: int = 0  # the column of labels, in which only some cells are ours
    labels: dict[int, str] = {}  # those cells, by row


def with_verdicts(table: "Table", columns: Mapping[str, Values], renew: bool) -> Edit:
    """Add our columns to a table. If `renew`, they replace those of an earlier run."""
    earlier = dict(table.schema.outputs) if renew else {}
    if (guess := table.schema.guess) in earlier:  # without it, the guesses would pass for labels
        del earlier[guess]
        if earlier.get(guess + 1) == "confidence":
            del earlier[guess + 1]
    if not (renew and table.schema.labels_are_verdicts and table.schema.label is not None):
        return _placed(table.schema.header, earlier, columns)
    from nbcli.tables.labels import users_labels

    # The verdicts that the user has corrected stay.
    (_, verdicts), *others = columns.items()
    labels = {row: verdicts[row] for row, label in enumerate(users_labels(table)) if not label}
    edit = _placed(table.schema.header, earlier, dict(others))
    return edit._replace(label=table.schema.label, labels=labels)


def with_guesses(
    table: "Table", guesses: Sequence[str], scores: Mapping[str, Values], label_name: str
) -> Edit:
    """Fill the rows that have no label of the user's. A guess of "" says that we are unsure."""
    from nbcli.tables.labels import guessed_elsewhere, is_placeholder, totals_rows, users_labels

    if other := guessed_elsewhere(table):
        raise SourceError(
            table.schema.source,
            f"{GUESS} notes the guesses in {other!r}, which would pass for labels; name that "
            f"column with --label-column, or check its guesses and then clear {GUESS}",
        )
    blank = [row for row, label in enumerate(users_labels(table)) if not label]
    is_ours = np.zeros(len(table.lines), bool)
    is_ours[blank] = True
    is_ours[totals_rows(table, blank)] = False

    def in_our_rows(values: Values) -> Any:
        if isinstance(values, np.ndarray):
            return np.where(is_ours, values, np.nan)
        return [cell if ours else "" for cell, ours in zip(values, is_ours.tolist(), strict=True)]

    columns = {name: in_our_rows(values) for name, values in {GUESS: guesses, **scores}.items()}
    header, earlier, label = _used_header(table), table.schema.outputs, table.schema.label
    if label is None:
        return _placed(header, earlier, {label_name: columns[GUESS], **columns})
    cells = table.columns[label]
    labels = {
        row: guesses[row]
        for row in np.flatnonzero(is_ours).tolist()
        if guesses[row] or not is_placeholder(cells[row], table.schema)
    }
    return _placed(header, earlier, columns)._replace(label=label, labels=labels)


def _used_header(table: "Table") -> list[str]:
    """Return the header without the blank columns that an export leaves at its end.

    A spreadsheet sorts no further than a blank column, which would part rows from our cells.
    """
    header = list(table.schema.header)
    while header and not header[-1].strip() and table.kinds[len(header) - 1] == "empty":
        header.pop()
        if "".join(table.columns[len(header)]).strip():  # in a row that the sample lacked
            reason = f"column {len(header) + 1} has cells but no name; give it one"
            raise SourceError(table.schema.source, reason)
    return header


def _placed(header: Sequence[str], earlier: Mapping[int, str], ours: Mapping[str, Values]) -> Edit:
    """Our columns stay where they stood, if they are the same ones. Otherwise they come last."""
    kept = {index: name for index, name in enumerate(header) if index not in earlier}
    if sorted(earlier.values()) == sorted(ours):
        return Edit({}, {index: ours[name] for index, name in earlier.items()}, [])
    taken = {name.strip().casefold() for name in kept.values()}
    names, start = {}, max(kept, default=-1) + 1
    for index, name in enumerate(ours, start):
        while name.casefold() in taken:
            name = PREFIX + name
        names[index] = name
    stale = [index for index in earlier if index not in names]
    return Edit(names, dict(enumerate(ours.values(), start)), stale)


def edited(table: "Table", edit: Edit, typed: bool) -> tuple[list[str], list[Values]]:
    """Return the header and columns of a new file. If it is `typed`, plain numbers are numbers."""
    names = dict(enumerate(table.schema.header)) | edit.names
    columns: dict[int, Values] = dict(enumerate(table.columns))
    for index in table.of_kind("number", "code") if typed else ():
        numbers, cells = table.numbers(index), table.columns[index]
        is_plain = not table.units[index] and not any(map(_ONLY_LIKE_A_NUMBER.match, cells))
        if is_plain and np.isnan(numbers).sum() == list(cells).count(""):
            columns[index] = numbers
    columns |= edit.columns
    if edit.labels:
        labels = enumerate(table.columns[edit.label])
        columns[edit.label] = [edit.labels.get(row, cell) for row, cell in labels]
    kept = [index for index in names if index not in edit.stale]
    return [names[index] for index in kept], [columns[index] for index in kept]


def as_lines(columns: Sequence[Values], delimiter: str, mark: str, quoted: bool) -> Iterator[str]:
    """Give each row as a line without its end. Numbers get the decimal `mark`."""
    runs: list[Sequence[str]] = []
    for are_numbers, run in groupby(columns, lambda values: isinstance(values, np.ndarray)):
        if are_numbers:
            runs.append(_decimals(np.column_stack(list(run)), delimiter, mark))
        else:
            runs += [csv_cells(list(cells), delimiter) if quoted else list(cells) for cells in run]
    return map(delimiter.join, zip(*runs, strict=True))


def _decimals(numbers: Array, delimiter: str, mark: str) -> list[str]:
    line = delimiter.join(["%.6f"] * numbers.shape[1]) + "\n"
    text = line * len(numbers) % tuple(numbers.ravel().tolist())
    return text.replace("nan", "").replace(".", mark).split("\n")[:-1]


def csv_cells(texts: Sequence[str], delimiter: str = ",") -> Sequence[str]:
    """Return a column as RFC 4180 has it, where no cell can make a spreadsheet run anything.

    Most columns need no change, which a search of the whole column shows far sooner than
    the csv module could write it.
    """
    whole = "\0".join(["", *texts])
    if any(mark in whole for mark in "=(|!#"):
        guarded = re.sub(_COULD_RUN, "\0'", whole)
        texts = guarded.split("\0")[1:] if len(guarded) > len(whole) else texts
    if any(mark in whole for mark in (delimiter, '"', "\n", "\r")):
        texts = [
            _quoted(text)
            if delimiter in text or '"' in text or "\n" in text or "\r" in text
            else text
            for text in texts
        ]
    return texts


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def delimiter_of(dialect: "Dialect") -> str:
    """A lone column has no delimiter yet, and a typed format has none at all."""
    return dialect.delimiter if dialect.delimiter in (";", "\t", "|") else ","


def spliced(records: "Records", table: "Table", edit: Edit, mark: str) -> tuple[bytes, bytes]:
    """Return the file's text down to its header, and that of these rows, with our cells in it."""
    from nbcli.tables.dialect import unquoted

    dialect, delimiter = records.dialect, delimiter_of(records.dialect)

    def written(values: Values) -> Sequence[str]:
        cells = list(as_lines([values], delimiter, mark, quoted=True))
        # Where quotes mean nothing, one must not open a cell.
        return cells if dialect.quoted else list(map(unquoted, cells))

    columns = {index: written(values) for index, values in edit.columns.items()}
    labels = dict(zip(edit.labels, written(list(edit.labels.values())), strict=True))
    rows = {}
    for row, line in enumerate(table.lines):
        rows[line - records.first_line] = cells = {i: column[row] for i, column in columns.items()}
        if row in labels:
            cells[edit.label] = labels[row]

    header = dialect.header
    if not header:  # our columns need names, so the others get their numbers
        newline = "\r\n" if dialect.newline == "\r\n" else "\n"
        header = (delimiter.join(table.schema.header) + newline).encode()
    elif dialect.has_row_names:
        header = delimiter.encode() + header
    names = dict(zip(edit.names, written(list(edit.names.values())), strict=True))
    return (
        dialect.title + _splice(header, {0: names}, edit.stale, dialect),
        _splice(records.text, rows, edit.stale, dialect),
    )


def _splice(
    content: bytes, rows: Mapping[int, Mapping[int, str]], stale: list[int], dialect: "Dialect"
) -> bytes:
    """Set cells in the rows that start on these lines, which are counted from 0."""
    from nbcli.tables.dialect import written_cells

    text, delimiter = content.decode(errors="surrogateescape"), delimiter_of(dialect)
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    pieces, done = [], 0
    for line, ours in rows.items():
        cells, end = written_cells(text, starts[line], dialect)
        if delimiter != dialect.delimiter and delimiter in cells[0] and cells[0][0] != '"':
            cells[0] = _quoted(cells[0])
        cells += [""] * (max([*ours, *stale], default=0) + 1 - len(cells))
        for index, cell in ours.items():
            cells[index] = cell
        for index in reversed(stale):
            del cells[index]
        pieces += [text[done : starts[line]], delimiter.join(cells)]
        done = end
    return "".join([*pieces, text[done:]]).encode(errors="surrogateescape")
