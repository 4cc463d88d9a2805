"""What each column of a table holds, judged by its name and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nbcli.arrays import where
from nbcli.errors import InputError
from nbcli.settings import LABEL_NAMES, MISSING, column_key
from nbcli.tables.numbers import parse_numbers, unit_of

TEXT_NAMES = frozenset(
    {"text", "message", "body", "subject", "content", "comment", "description", "review"}
)
_ID_NAME = re.compile(
    r"(?:.* )?(?:id|uuid|guid|no|nr|zip|zip code|postcode|postal code|phone)"
    r"|key|index|idx|row|#|unnamed: \d+"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}}, )?(?:\d{{1,4}}[-/.](?:\d\d?|[a-z]{{3}})[-/.]\d{{1,4}}"
    rf"|(?:\d\d? {_MONTH}|{_MONTH} \d\d?),? \d{{4}})(?:(?:,? |T)\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?:.* )?(?:date|datetime|timestamp)")
_UNUSED = ("identifier", "empty", "ignored", "output")
_ANSWERS = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_MOST_REMARKS = 3
_MOST_WORDS = 100  # counted in a cell
_MOST_CODES = 5  # so few whole numbers are flags or grades, which no bell curve fits


def find_column(header: tuple[str, ...], name: str) -> int | None:
    return _places(header).get(column_key(name))


@lru_cache(maxsize=4)
def _places(header: tuple[str, ...]) -> dict[str, int]:
    return {column_key(name): place for place, name in enumerate(distinct_names(header))}


@lru_cache(maxsize=4)
def distinct_names(header: tuple[str, ...]) -> tuple[str, ...]:
    """The names without padding. A second "Sprint" is "Sprint.1", as pandas has it."""
    taken, repeats, names = set(map(column_key, header)), Counter[str](), []
    for written in header:
        name, key = written.strip(), column_key(written)
        while key and repeats[key] and column_key(name) in taken:
            name = f"{written.strip()}.{repeats[key]}"
            repeats[key] += 1
        repeats[key] = repeats[key] or 1
        taken.add(column_key(name))
        names.append(name)
    return tuple(names)


def require_column(header: tuple[str, ...], name: str, option: str) -> int:
    if (index := find_column(header, name)) is None:
        raise InputError(f"no column {name!r} for {option}; the columns are {listed(header)}")
    return index


def listed(header: Sequence[str]) -> str:
    return ", ".join(name.strip()[:40] for name in header if name.strip())


def kind_of(name: str, values: Sequence[str], rows: int) -> str:
    """One of "number", "code", "category", "text", "identifier", "date" and "empty".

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
    if values and sum(map(bool, map(_DATE.fullmatch, values))) >= 0.9 * len(values):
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
    counts_rows = distinct == len(numbers) >= (10 if numbers.min() in (0, 1) else 100)
    if counts_rows and np.ptp(numbers) < 1.1 * rows:
        return "identifier"
    return "code" if distinct <= _MOST_CODES and len(numbers) >= 4 * distinct else "number"


def guess_label(
    header: Sequence[str], kinds: Sequence[str], columns: Sequence[Sequence[str]]
) -> int:
    """The label column, when it is plain which it is."""
    named = named_labels(header, kinds)
    if len(named) == 1:
        return named[0]
    used = [i for i, kind in enumerate(kinds) if kind not in _UNUSED]
    few_valued = [i for i in used if kinds[i] in ("category", "code")]
    if len(used) == 2 and not named:
        fewer, more = sorted(used, key=lambda i: len(set(columns[i])))
        if len(few_valued) == 1:
            return few_valued[0]
        if not few_valued and len(set(columns[fewer])) < 0.9 * len(set(columns[more])):
            return fewer
    raise InputError(
        f"cannot tell which column holds the labels; name one with --label-column: {listed(header)}"
    )


def named_labels(header: Sequence[str], kinds: Sequence[str]) -> list[int]:
    """Our own verdicts serve as labels only where the user has none."""
    named = [i for i, name in enumerate(header) if column_key(name) in LABEL_NAMES]
    return [i for i in named if kinds[i] not in ("output", "ignored")] or named


def as_counts(cells: Sequence[str]) -> list[str]:
    """In a table of counts, yes is 1 and no is 0."""
    return [_ANSWERS.get(cell.strip().casefold(), cell) for cell in cells]
