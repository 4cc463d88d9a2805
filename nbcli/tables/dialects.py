"""How a delimited file is written, and where its header is."""

import math
from collections import Counter
from collections.abc import Set

from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import LABEL_NAMES, column_key
from nbcli.tables.kinds import TEXT_NAMES
from nbcli.tables.numbers import parse_numbers
from nbcli.tables.records import Layout
from nbcli.tables.rows import FENCES, split_rows

ROWS_JUDGED = 1000

_DIALECT_BYTES = 1 << 16
_NO_DELIMITER = "\x1f"
_SENTENCE_WORDS = 6
_MOST_TITLE_ROWS = 30


def find_dialect(sample: str, form: str, wanted: set[str]) -> Layout:
    """The delimiter and quoting that give the most rows of one width."""
    start = sample[:_DIALECT_BYTES]
    if column_key(start.partition("\n")[0].strip('"\r')) in wanted:
        return Layout(_NO_DELIMITER, True, False, ())  # one column, whatever commas it holds
    delimiters = "\t,;|" if form == "tsv" else ",;\t|"
    candidates = [Layout(d, d != "\t", False, ()) for d in delimiters if d in start]
    candidates += [Layout(d, True, d != "\t", ()) for d in delimiters if _quote_after(d) in start]
    scores = [_evenness(start, layout) for layout in candidates]
    if not any(scores):
        return Layout(delimiters[0], True, False, ())
    best = candidates[scores.index(max(scores))]
    return best._replace(quoted=best.delimiter != "\t" or _uses_quotes(sample, best))


def find_header(rows: list[list[str]], wanted: set[str]) -> tuple[tuple[str, ...], int]:
    """The column names, and how many rows end with them. Unnamed columns are numbered."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if rows and "".join(rows[0]).startswith(FENCES):
        filled[0] = 0
    if not any(filled):
        raise InputError("no table found; it needs a header")
    known = LABEL_NAMES | TEXT_NAMES | wanted
    if _has_row_names(rows, known):
        return ("", *rows[0]), 1
    usual = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1])[0]
    # A title fills a cell or two, so the first row that is mostly full starts the table.
    first = next(n for n, row in enumerate(rows) if filled[n] > usual / 2 and len(row) >= usual)
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        keys = [column_key(cell) for cell in row if cell.strip()]
        names = {key for key in keys if key in known and not key.isdigit()}
        # Full rows above it may be the table's own, so they are not passed over lightly.
        is_plain = number <= first or len(names) > 1 or not filled[number - 1]
        is_plain |= max(filled[:number], default=0) < usual
        if (
            names
            and is_plain
            and len(row) >= usual
            and not _is_data(row, rows[number + 1 :], names)
        ):
            return tuple(row), number + 1
    if _is_data(rows[first], rows[first + 1 :]) or _has_a_sentence(rows[first], rows[first + 1 :]):
        return tuple(str(n + 1) for n in range(len(rows[first]))), first
    if len(rows[first]) == 1:
        raise InputError(
            f"cannot tell whether its first row, {rows[first][0][:40]!r}, is a header; "
            "if so name it with --text-column, and if not use --read-as lines"
        )
    return tuple(rows[first]), first + 1


def names_wanted(reading: Reading) -> set[str]:
    """The keys of the columns that the user or the model names."""
    names = [*reading.columns, *reading.text_columns, *reading.column_kinds, reading.label_column]
    names.append(reading.settings.label_column if reading.settings else None)
    return {column_key(name) for name in names if name}


def _has_row_names(rows: list[list[str]], known: set[str]) -> bool:
    """R writes a name before each row, and none above them."""
    header, *below = rows
    if len(header) < 2 or len(below) < 3 or any(len(row) != len(header) + 1 for row in below):
        return False
    ends_in_delimiter = not any(row[-1].strip() for row in below)
    is_title = not known.isdisjoint(map(column_key, below[0])) and not _is_data(below[0], below[1:])
    are_names = len({row[0] for row in below}) == len(below)
    return are_names and not (ends_in_delimiter or is_title or _is_data(["", *header], below))


def _quote_after(delimiter: str) -> str:
    return '\t"' if delimiter == "\t" else f'{delimiter} "'


def _evenness(sample: str, layout: Layout) -> float:
    """The share of rows that have the usual width, and 1 more if the first row is among them."""
    rows, _, broken = split_rows(sample, 1, layout)
    widths = [len(row) for row in rows if row]
    for usual, count in Counter(width for width in widths if width > 1).most_common(1):
        score = count / (len(widths) + len(broken)) + (widths[0] == usual)
        return score if score > 0.5 else 0
    return 0


def _uses_quotes(sample: str, layout: Layout) -> bool:
    """Spreadsheets quote tab-separated cells. Most other programs leave a quote as it is."""
    if '\t"' not in sample and '\n"' not in "\n" + sample:
        return False
    rows, lines, broken = split_rows(sample, 1, layout._replace(quoted=True))
    if broken and broken[0] < max(lines, default=0):
        return False
    # If every line is a whole row, quotes must not join any.
    tabs = [line.count("\t") for line in sample.split("\n") if line.strip()]
    return len(set(tabs)) > 1 or len(tabs) == sum(map(any, rows))


def _is_data(row: list[str], below: list[list[str]], names: Set[str] = frozenset()) -> bool:
    """A header's cells do not come again in their columns, and are not measurements.

    Those that are known `names` may come again, and beside them so may another, once.
    """
    if row[:-1] == [str(n) for n in range(len(row) - 1)] and (
        len(row) > 3 or row[-1] == str(len(row) - 1)
    ):
        return False  # as pandas numbers its columns
    others = [other for other in below if other != row and len(other) == len(row)]
    unknown = [i for i, cell in enumerate(row) if cell.strip() and column_key(cell) not in names]
    if any(sum(other[i] == row[i] for other in others) > bool(names) for i in unknown):
        return True
    numbers = parse_numbers(row, ".")
    return bool((len(names) == 1 or not math.isnan(numbers[0])) and (numbers % 1 > 0).any())


def _has_a_sentence(row: list[str], below: list[list[str]]) -> bool:
    """A survey's header has long cells too, but they are questions, or stand over short ones."""
    for index, cell in enumerate(row if len(row) <= 2 else ()):
        if len(cell.split()) >= _SENTENCE_WORDS and not cell.rstrip().endswith(("?", ":")):
            lengths = [len(other[index].split()) for other in below if len(other) == len(row)]
            if sum(lengths) >= len(lengths) * _SENTENCE_WORDS / 2:
                return True
    return False
