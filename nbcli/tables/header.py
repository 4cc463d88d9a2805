"""The delimiter and the header of a table are found by what the bulk of its rows agree on."""

import math
import re
from collections import Counter
from collections.abc import Set
from itertools import zip_longest

from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import GUESS, LABEL_NAMES, column_key
from nbcli.tables.dialect import Dialect, split_rows
from nbcli.tables.kinds import DATE, TEXT_NAMES, filled
from nbcli.tables.numbers import QUANTITY, is_missing, parse_numbers
from nbcli.tables.table import FENCES

ROWS_JUDGED = 1000
TITLE_ROWS = 50  # a header is sought among so many

_DIALECT_CHARACTERS = 1 << 16
_NO_DELIMITER = "\x1f"
_SENTENCE_WORDS = 6
_BULK_ROWS = 20
_USUAL_NAMES = LABEL_NAMES | TEXT_NAMES | {column_key(GUESS)}


def names_wanted(reading: Reading) -> set[str]:
    """Return the keys of the columns that the user or the model names."""
    names = [*reading.columns, *reading.text_columns, *reading.column_kinds, reading.label_column]
    names.append(reading.settings.label_column if reading.settings else None)
    return {column_key(name) for name in names if name}


def find_dialect(sample: str, form: str, wanted: set[str]) -> Dialect:
    """Choose the delimiter and quoting under which the most rows have one width."""
    start = sample[:_DIALECT_CHARACTERS]
    if column_key(start.partition("\n")[0].strip('"\r')) in wanted:
        return Dialect(_NO_DELIMITER, True)  # one column, whatever commas it holds
    delimiters = "\t,;|" if form == "tsv" else ",;\t|"
    candidates = [Dialect(d, d != "\t") for d in delimiters if d in start]
    candidates += [Dialect(d, True, d != "\t") for d in delimiters if _quote_after(d) in start]
    scores = [_agreement(start, dialect, _USUAL_NAMES | wanted) for dialect in candidates]
    if not any(scores):
        return Dialect(delimiters[0], True)
    best = candidates[scores.index(max(scores))]
    return best._replace(quoted=best.delimiter != "\t" or _uses_quotes(sample, best))


def _quote_after(delimiter: str) -> str:
    return '\t"' if delimiter == "\t" else f'{delimiter} "'


def _agreement(sample: str, dialect: Dialect, known: set[str]) -> tuple[float, ...]:
    """Score a dialect by the names that it brings out, then by its rows of the usual width."""
    rows, _, broken = split_rows(sample, 1, dialect, None if dialect.delimiter == "\t" else 1)
    rows = list(filter(None, rows))
    width = _usual([len(row) for row in rows if len(row) > 1])
    agreeing = [row for row in rows if len(row) == width]
    bulk = rows[len(rows) // 2 :]  # below any summary
    is_agreed = 2 * sum(len(row) == width for row in bulk) > len(bulk) + len(broken)
    is_first = bool(agreeing) and agreeing[0] is rows[0]
    if not (is_agreed or is_first):
        return ()
    top = [row for row in rows[: TITLE_ROWS if is_agreed else 1] if len(row) >= width]
    names = max((len(_known_names(row, known)) for row in top), default=0)
    if dialect.delimiter == ",":
        agreeing = [row for row in agreeing if not _splits_a_number(row)]
    return names, len(agreeing) + is_first * len(rows) / 4, width


def _splits_a_number(row: list[str]) -> bool:
    """Say whether a comma that parts these cells looks like a decimal among other delimiters."""
    return bool(re.search(r"[;\t|][-+]?[\d. ]*\d\0\d|\d\0\d+[;\t|]", "\0".join(row)))


def _usual(widths: list[int]) -> int:
    """Return the width that most cells lie in, so that a long summary loses to a short table."""
    counts = Counter(widths)
    return max(
        counts, key=lambda width: (min(width, 2 * min(counts)) * counts[width], width), default=0
    )


def _uses_quotes(sample: str, dialect: Dialect) -> bool:
    """Spreadsheets quote tab-separated cells. Most other programs leave a quote as it is."""
    if '\t"' not in sample and '\n"' not in "\n" + sample:
        return False
    rows, lines, broken = split_rows(sample, 1, dialect._replace(quoted=True))
    if broken and broken[0] < max(lines, default=0):
        return False
    # If every line is a whole row, quotes must not join any.
    tabs = [line.count("\t") for line in sample.split("\n") if line.strip()]
    return len(set(tabs)) > 1 or len(tabs) == sum(map(any, rows))


def find_header(rows: list[list[str]], wanted: set[str]) -> tuple[tuple[str, ...], int, bool]:
    """Return the column names, the number of rows above the data, and whether the last is a header.

    Where there is no header the columns are numbered.
    """
    counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if rows and "".join(rows[0]).startswith(FENCES):
        counts[0] = 0
    if not any(counts):
        raise InputError("no table found; it needs a header")
    known = _USUAL_NAMES | wanted
    if _has_row_names(rows, known):
        return ("", *rows[0]), 1, True
    usual = _usual(list(filter(None, counts)))
    wide = [number for number, row in enumerate(rows) if len(row) >= usual]
    first = next(number for number in wide if counts[number] > usual / 2)

    figure_columns = _figure_columns(rows)
    scores: dict[tuple[str, ...], tuple[int, int, int, int]] = {}
    for number in (number for number in wide if number < TITLE_ROWS or number == first):
        row, below = rows[number], rows[number + 1 :]
        names = _known_names(row, known)
        if number == first:
            could_be = bool(names) or not _has_a_sentence(row, below)
        else:
            # The rows above it may be the table's own, so it takes two signs to pass over them.
            signs = len(names) + _figures_headed(row, figure_columns)
            if number > first and counts[number] > usual / 2:
                signs += not counts[number - 1]
                signs += max(counts[:number]) < counts[number]
            could_be = signs >= 2
        if could_be and not _is_data(row, below, names):
            # A summary may have a header too, but it names less, and has fewer rows and columns.
            is_long = all(counts[number + 1 : number + 3])
            scores.setdefault(tuple(row), (len(names), is_long, counts[number], -number))
    if not scores:
        return tuple(str(n + 1) for n in range(len(rows[first]))), first, False
    header = max(scores, key=scores.__getitem__)
    if len(header) == 1 and not _known_names(list(header), known):
        raise InputError(
            f"cannot tell whether its first row, {header[0][:40]!r}, is a header; "
            "if so name it with --text-column, and if not use --read-as lines"
        )
    return header, 1 - scores[header][-1], True


def _known_names(row: list[str], known: set[str]) -> set[str]:
    keys = {column_key(cell) for cell in row if cell.strip()}
    return {key for key in keys & known if not key.isdigit()}


def _has_row_names(rows: list[list[str]], known: set[str]) -> bool:
    """R writes a name before each row, and none above them."""
    header, *below = rows
    if len(header) < 2 or len(below) < 3 or any(len(row) != len(header) + 1 for row in below):
        return False
    ends_in_delimiter = not any(row[-1].strip() for row in below)
    is_title = _known_names(below[0], known) and not _is_data(below[0], below[1:])
    is_title = is_title or _figures_headed(below[0], _figure_columns(rows)) > 0
    are_names = len({row[0] for row in below}) == len(below)
    return are_names and not (ends_in_delimiter or is_title or _is_data(["", *header], below))


def _is_data(row: list[str], below: list[list[str]], names: Set[str] = frozenset()) -> bool:
    """A header's cells do not come again in their columns, and are no measurements or dates.

    Those that are known `names` may come again, and beside them so may another, once.
    """
    if row[:-1] == [str(n) for n in range(len(row) - 1)] and (
        len(row) > 3 or row[-1] == str(len(row) - 1)
    ):
        return False  # as pandas numbers its columns
    if column_key(GUESS) in names:
        return False
    others = [other for other in below if other != row and len(other) == len(row)]
    unknown = [i for i, cell in enumerate(row) if cell.strip() and column_key(cell) not in names]
    if any(sum(other[i] == row[i] for other in others) > bool(names) for i in unknown):
        return True
    dates = [i for i in unknown if DATE.fullmatch(row[i])]
    if not names and any(DATE.fullmatch(other[i]) for other in others[:1] for i in dates):
        return True
    numbers = parse_numbers(row, ".")
    return bool((len(names) == 1 or not math.isnan(numbers[0])) and (numbers % 1 > 0).any())


def _figure_columns(rows: list[list[str]]) -> list[int]:
    """Return the columns in which the last rows have numbers or dates."""
    bulk = rows[len(rows) // 2 :][-_BULK_ROWS:]
    columns = enumerate(map(filled, zip_longest(*bulk, fillvalue="")))
    return [i for i, cells in columns if sum(map(_is_figure, cells)) > 0.7 * len(cells)]


def _figures_headed(row: list[str], figure_columns: list[int]) -> int:
    """Count those of the columns that a row names, if it has only words."""
    if any(map(_is_figure, row)):
        return 0
    return sum(index < len(row) and not is_missing(row[index]) for index in figure_columns)


def _is_figure(cell: str) -> bool:
    return bool(QUANTITY.fullmatch(cell) or DATE.fullmatch(cell))


def _has_a_sentence(row: list[str], below: list[list[str]]) -> bool:
    """A survey's header has long cells too, but they are questions, or stand over short ones."""
    for index, cell in enumerate(row if len(row) <= 2 else ()):
        if len(cell.split()) >= _SENTENCE_WORDS and not cell.rstrip().endswith(("?", ":")):
            lengths = [len(other[index].split()) for other in below if len(other) == len(row)]
            if sum(lengths) >= len(lengths) * _SENTENCE_WORDS / 2:
                return True
    return False
