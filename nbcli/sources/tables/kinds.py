"""What each column of a table holds, judged by its name and its first cells."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nbcli.arrays import where
from nbcli.errors import InputError
from nbcli.settings import LABEL_NAMES, column_key
from nbcli.sources.tables.numbers import is_missing, parse_numbers, unit_of

TEXT_NAMES = frozenset(
    {"text", "message", "body", "subject", "content", "comment", "description", "review"}
)
_ID_NAME = re.compile(
    r"(?:.* )?(?:id|uuid|guid|no|nr|zip|zip code|postcode|postal code|phone)"
    r"|key|index|idx|row|#|unnamed: \d+"
)
_DATE = re.compile(r"\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T]\d\d?:\d\d.*)?")
_MOST_REMARKS = 3
_MOST_CODES = 5  # so few whole numbers are flags or grades, which no bell curve fits


def find_column(header: tuple[str, ...], name: str) -> int | None:
    return _places(header).get(column_key(name))


@lru_cache(maxsize=4)
def _places(header: tuple[str, ...]) -> dict[str, int]:
    return {column_key(name): place for place, name in enumerate(header)}


def require_column(header: tuple[str, ...], name: str, option: str) -> int:
    if (index := find_column(header, name)) is None:
        raise InputError(f"no column {name!r} for {option}; the columns are {listed(header)}")
    return index


def listed(header: Sequence[str]) -> str:
    return ", ".join(name.strip()[:40] for name in header if name.strip())


def kind_of(name: str, cells: Sequence[str]) -> str:
    """One of "number", "code", "category", "text", "identifier", "date" and "empty"."""
    values = [cell.strip() for cell in cells if not is_missing(cell)]
    key = column_key(name)
    if not key or not (values or key in TEXT_NAMES):
        return "identifier" if len(values) == len(cells) > 0 else "empty"
    distinct = len({value.casefold() for value in values})
    varied = distinct > len(values) / 2
    if _ID_NAME.fullmatch(key) or re.search(r"[a-z]I[dD]$", name.strip()):
        return "identifier" if varied else "category"
    if values and sum(bool(_DATE.fullmatch(value)) for value in values) >= 0.9 * len(values):
        return "date"
    if kind := _numeric_kind(values):
        return kind
    words = sum(len(value.split()) for value in values)
    if key in TEXT_NAMES or words >= 4 * len(values):
        return "text"
    if not varied or (words == len(values) and distinct < 10):
        return "category"
    serial = words == distinct and all(
        value.isascii() and re.search(r"\d", value) for value in values
    )
    return "identifier" if serial else "text"


def _numeric_kind(values: Sequence[str]) -> str | None:
    parsed = parse_numbers(values, ".", unit_of(values))
    numbers = parsed[~np.isnan(parsed)]
    distinct = len(set(numbers.tolist()))
    # Measurements may have a few remarks among them, such as "#DIV/0!" or "not measured".
    remarks = {values[row] for row in where(np.isnan(parsed))}
    has_remarks = len(remarks) <= _MOST_REMARKS and distinct > _MOST_CODES
    if not len(numbers) or len(numbers) < (0.5 if has_remarks else 0.9) * len(values):
        return None
    if (numbers % 1 != 0).any():
        return "number"
    steps = np.diff(numbers)
    counts_rows = len(numbers) >= (10 if numbers[0] in (0, 1) else 100)
    if counts_rows and (steps > 0).all() and (steps == 1).mean() > 0.9:
        return "identifier"
    return "code" if distinct <= _MOST_CODES and len(numbers) >= 4 * distinct else "number"


def guess_label(
    header: Sequence[str], kinds: Sequence[str], columns: Sequence[Sequence[str]]
) -> int:
    """The label column, when it is plain which it is."""
    named = named_labels(header)
    if len(named) == 1:
        return named[0]
    used = [i for i, kind in enumerate(kinds) if kind not in ("identifier", "empty", "ignored")]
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


def named_labels(header: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(header) if column_key(name) in LABEL_NAMES]
