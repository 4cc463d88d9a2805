"""What a column holds is judged by its name and a sample of its cells."""

import re
from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, where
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
    rf"(?:[a-z]{{3,9}}, )?(?:\d{{1,4}}[-/.](?:\d\d?|[a-z]{{3}})[-/.]\d{{1,4}}"
    rf"|(?:\d\d? {_MONTH}|{_MONTH} \d\d?),? \d{{4}})(?:(?:,? |T)\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?:.* )?(?:date|datetime|timestamp)")
_ANSWERS = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_MOST_REMARKS = 3
_FEWEST_NUMBERED = 4
_MOST_WORDS = 100  # counted in a cell
_MOST_CODES = 5  # so few whole numbers are flags or grades, which no bell curve fits


def kind_of(name: str, values: Sequence[str], rows: int) -> str:
    """Return one of "number", "code", "category", "text", "identifier", "date" and "empty".

    `values` are the filled cells, in any order, of a sample from so many `rows`.
    """
    key = column_key(name)
    if not key or not (values or key in TEXT_NAMES):
        return "identifier" if values else "empty"
    distinct = len(set(map(str.casefold, values)))
    numeric = _numeric_kind(values, rows)
    if _ID_NAME.fullmatch(key) or re.search(r"[a-z]I[dD]$", name.strip()):
        if key == "index" and numeric == "number" and not all(map(str.isdigit, values)):
            return numeric  # a measurement, such as a price index
        return "identifier" if distinct > 0.8 * len(values) else "category"
    if values and sum(map(bool, map(DATE.fullmatch, values))) >= 0.9 * len(values):
        return "date"
    if numeric and _DATE_NAME.fullmatch(key) and min(map(len, values)) >= 5:
        return "date"  # as a count of days or seconds, or as 20240131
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
    cells = list(map(str.strip, cells))
    return [
        cell
        for cell, key in zip(cells, map(str.casefold, cells), strict=True)
        if key not in MISSING
    ]


def _numeric_kind(values: Sequence[str], rows: int) -> str | None:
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
    if distinct == len(numbers) and _is_running_number(numbers, rows):
        return "identifier"
    return "code" if distinct <= _MOST_CODES and len(numbers) >= 4 * distinct else "number"


def _is_running_number(distinct: Array, rows: int) -> bool:
    """Say whether these whole numbers lie too close together to be anything else."""
    enough = 10 if distinct.min() in (0, 1) else 100
    return bool(len(distinct) >= enough and np.ptp(distinct) < 1.1 * rows)


def is_row_number(cells: Sequence[str]) -> bool:
    """Say whether a column counts its rows in order, as 1, 2, 3 or d1, d2, d3 in a textbook."""
    if len(cells) < _FEWEST_NUMBERED:
        return False
    prefix, start = cells[0].strip()[:-1], cells[0].strip()[-1:]
    return (
        start in ("0", "1")
        and all(
            cell.strip() == f"{prefix}{number}" for number, cell in enumerate(cells, int(start))
        )
        and not re.search(r"[\d.,]", prefix)
    )


def as_counts(cells: Sequence[str]) -> list[str]:
    """In a table of counts, yes is 1 and no is 0."""
    return [_ANSWERS.get(cell.strip().casefold(), cell) for cell in cells]
