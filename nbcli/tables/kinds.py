"""What a column holds is judged by its name and a sample of its cells."""

import re
from collections.abc import Sequence

import numpy as np

from nbcli.arrays import where
from nbcli.settings import MISSING, column_key
from nbcli.tables.numbers import parse_numbers, unit_of

TEXT_NAMES = frozenset(
    {"text", "message", "body", "subject", "content", "comment", "description", "review"}
)
_ID_NAME = re.compile(
    r"(?:.* )?(?:id|uuid|guid|no|nr|zip|zip code|postcode|postal code|phone)"
    r"|key|index|idx|row|#|unnamed: \d+"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"""(?:[a-z]{{3,9}},?\ )?  # a weekday
    (?: \d{{1,4}} [-/.年]\ ? (?:\d\d?|[a-z]{{3}}) [-/.月]\ ? \d{{1,4}} 日?
      | (?:\d\d?\ {_MONTH} | {_MONTH}\ \d\d?) ,?\ (?:\d\d){{1,2}} )
    (?:(?:,?\ |T) \d\d?:\d\d .*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_NAME = re.compile(r"(?:.* )?(?<!to )(?:date|datetime|timestamp)")
# Under such a name a date may have any spelling, or be a count of days or seconds.
_LOOSE_DATE = re.compile(r"^(?=.{5}).*\d", re.DOTALL)
_ANSWERS = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_MOST_REMARKS = 3
_MOST_WORDS = 100  # counted in a cell
_MOST_CODES = 5  # so few whole numbers are flags or grades, which no bell curve fits


def kind_of(name: str, values: Sequence[str], rows: int, is_first: bool) -> str:
    """Return one of "number", "code", "category", "text", "identifier", "date" and "empty".

    `values` are the filled cells, in any order, of a sample from so many `rows`.
    A column `is_first` if it stands where a table has its row numbers.
    """
    key = column_key(name)
    if not values:
        return "text" if key in TEXT_NAMES else "empty"
    distinct = len(set(map(str.casefold, values)))
    if distinct == len(values) and _are_row_numbers(values, rows, is_first):
        return "identifier"
    numeric = _numeric_kind(values)
    if _ID_NAME.fullmatch(key) or re.search(r"[a-z]I[dD]$", name.strip()):
        if key == "index" and numeric == "number" and not all(map(str.isdigit, values)):
            return numeric  # a measurement, such as a price index
        return "identifier" if distinct > 0.8 * len(values) else "category"
    is_date = _LOOSE_DATE.search if _DATE_NAME.fullmatch(key) else DATE.fullmatch
    if sum(map(bool, map(is_date, values))) >= 0.9 * len(values):
        return "date"
    if numeric:
        return numeric
    words = sum(len(value.split(None, _MOST_WORDS)) for value in values)
    if key in TEXT_NAMES or words >= 4 * len(values):
        return "text"
    if distinct <= len(values) / 2 or (words == len(values) and distinct < 10):
        return "category"
    serial = words == distinct and all(
        value.isascii() and re.search(r"\d", value) for value in values
    )
    return "identifier" if serial else "text"


def filled(cells: Sequence[str]) -> list[str]:
    """Return the cells that hold a value, without their padding."""
    cells = list(map(str.strip, cells))
    return [
        cell
        for cell, key in zip(cells, map(str.casefold, cells), strict=True)
        if key not in MISSING
    ]


def _numeric_kind(values: Sequence[str]) -> str | None:
    parsed = parse_numbers(values, ".", unit_of(values))
    numbers = parsed[~np.isnan(parsed)]
    distinct = len(set(numbers.tolist()))
    # Measurements may have a few remarks among them, such as "#DIV/0!" or "not measured".
    remarks = {values[row] for row in where(np.isnan(parsed)).tolist()}
    has_remarks = len(remarks) <= _MOST_REMARKS and distinct > _MOST_CODES
    if not len(numbers) or len(numbers) < (0.5 if has_remarks else 0.9) * len(values):
        return None
    if (numbers % 1 != 0).any():
        return "number"
    return "code" if distinct <= _MOST_CODES and len(numbers) >= 4 * distinct else "number"


def _are_row_numbers(values: Sequence[str], rows: int, is_first: bool) -> bool:
    """Say whether these run on with hardly a gap, as 1, 2, 3 or d1, d2, d3 do, in any order.

    A few measurements may do so by chance, so it takes more of them away from the first column,
    and where they do not start at 0 or 1.
    """
    prefix = re.split(r"[-\d.,]", values[0])[0] if is_first else ""
    numbers = parse_numbers([value.removeprefix(prefix) for value in values], ".")
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 0.9 * len(values) or (numbers % 1).any():
        return False
    enough = (100, 10, 4)[is_first + (float(numbers.min()) in (0, 1))]
    return bool(len(numbers) >= enough and np.ptp(numbers) + 1 <= 1.1 * rows)


def as_counts(cells: Sequence[str]) -> list[str]:
    """In a table of counts, yes is 1 and no is 0."""
    return [_ANSWERS.get(cell.strip().casefold(), cell) for cell in cells]
