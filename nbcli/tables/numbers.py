"""Numbers are read as spreadsheets and banks write them, with their signs and units."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse, repeat
from typing import overload

import msgspec
import numpy as np

from nbcli.arrays import Array
from nbcli.settings import MISSING

EXACT = 2**53  # a float holds every whole number below this
LARGEST = 1e150  # its square must still be a float
SIGNS = frozenset("$€£¥₹%")  # a number is read with or without these
SIDES = ("CR", "DR")  # of an account; as a column's unit, the one that counts as positive

_MEASURES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3},
    {"ms": 1e-3, "s": 1, "min": 60, "h": 3600},
]
_UNIT_SPELLINGS = {"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "lbs": "lb"}
_UNIT_SPELLINGS |= {"L": "l", "sec": "s", "mins": "min", "hr": "h", "hrs": "h"}

_AS_NULL = dict.fromkeys([*MISSING, *map(str.upper, MISSING)], "null")
_JSON_NUMBERS = msgspec.json.Decoder(list[float | None])
_PLAIN = str.maketrans("．，−－＋", ".,--+", " \xa0\u2009\u202f'’")
_NARROW = {"＄": "$", "￥": "¥", "％": "%"}
QUANTITY = re.compile(
    r"""\s*+ (?:(?P<side_first>(?i:CR|DR)) \s*+ (?=.*[.,]\d\d\s*$))?+
    (?P<bracket>\()?+ (?P<sign>[-+−－＋])?+ \s?+
    (?:(?P<currency>[$€£¥₹＄￥]|USD|EUR|GBP|JPY|INR|CHF|CAD|AUD) \s*+ (?P<inner>[-+−(])?+)?+
    (?P<digits>[.,]?+\d (?:[\d.,．，'’]|\s(?=\d)){0,400}+ (?:[eE][-+]?\d{1,4})?+)
    (?P<after>[-−)])?+ \s?+ (?P<unit>[^\d\s.,()−-][^\d\s()]{0,9}?)?? (?P<last>[-−)])?+
    (?:\s*+ \(?+ (?<![A-Za-z]) (?P<side>(?i:CR|DR)) [.)]?+)?+ \s*+""",
    re.VERBOSE,
)
_WRITTEN_WITH = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
# Each is searched for in many cells at once, one to a line.
_AMBIGUOUS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,eE])")
_SHOWS_MARK = {
    mark: re.compile(
        rf"[{mark}](?:\d\d?|\d{{4,}})(?![\d.,])"  # not three digits after it
        rf"|(?<![\d.,])(?:0?|\d{{4,}}|\d+[ \xa0\u202f'’]\d{{3}})[{mark}]\d{{3}}"  # no group before
        rf"|[{group}]\d{{3}}[.,]\d"  # the other one parts groups
    )
    for mark, group in (".,", ",.")
}


class Numbers(Sequence[str]):
    """A column that its source held as numbers is spelled out only if somebody asks."""

    def __init__(self, values: Array) -> None:
        self.values = values  # float64, with NaN for an empty cell

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str]:
        return map(spell_number, self.values.tolist())

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "Numbers": ...
    def __getitem__(self, index: int | slice) -> "str | Numbers":
        if isinstance(index, slice):
            return Numbers(self.values[index])
        return spell_number(float(self.values[index]))


def spell_number(value: float) -> str:
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def unambiguous(number: str) -> str:
    """Give "1.234" a fourth decimal, lest its point be taken for a thousands separator."""
    return f"{number}0" if number[-4:-3] == "." and number.lstrip("-")[:-4].isdigit() else number


def parse_numbers(cells: Sequence[str], decimal: str, unit: str = "") -> Array:
    """Return NaN where a cell is missing, is no number, or cannot be converted to `unit`."""
    if isinstance(cells, Numbers):
        numbers = cells.values
    elif (plain := _plain_numbers(cells, decimal, unit)) is not None:
        numbers = plain
    else:
        quantities = filter(None, map(QUANTITY.fullmatch, set(cells)))
        known = {found.string: _value(found, decimal, unit) for found in quantities}
        numbers = np.fromiter(map(known.get, cells, repeat(math.nan)), float, len(cells))
    return np.where(np.abs(numbers) <= LARGEST, numbers, np.nan)


def unit_of(cells: Sequence[str]) -> str:
    """Return what most of a column's filled cells measure in, such as "kg" or "$"."""
    if _plain_numbers(cells, ".", "") is not None:
        return ""
    quantities = list(filter(None, map(QUANTITY.fullmatch, cells)))
    sides = set(map(_side, quantities))
    if sides - {""}:  # a card's statement marks only its credits, so the others are debits
        return "DR" if sides == {"CR", ""} else "CR"
    written = Counter(filter(None, map(_unit, quantities)))
    if not written or len(written.keys() & SIGNS) > 1:
        return ""
    unit = max(sorted(written), key=written.__getitem__)
    alike = sum(count for other, count in written.items() if _factor(other, unit))
    is_known = _unit_key(unit) in SIGNS.union(*_MEASURES)
    return unit if alike >= (0.5 if is_known else 0.9) * len(cells) else ""


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def decimal_mark(cells: Iterable[str], delimiter: str, usual: str) -> str:
    """Return the mark that says what "1,234" and "1.234" mean in a file, or "" if nothing tells.

    Its other numbers decide, then the delimiter's convention, then the model's `usual` mark.
    """
    text = "\n".join(filterfalse(str.isdigit, cells))
    if "," not in text and _SHOWS_MARK["."].search(text):
        return "."
    points, commas = (len(_SHOWS_MARK[mark].findall(text)) for mark in ".,")
    if points != commas:
        return "." if points > commas else ","
    if delimiter == ";" and ("," in text or "." in text):
        return ","
    if delimiter == "," and "." in text:
        return "."
    return usual or ("." if delimiter in (",", "") else "")


def ambiguous_cell(cells: Sequence[str], delimiter: str) -> str | None:
    """Return a cell that cannot be read without knowing the decimal mark."""
    found = _AMBIGUOUS.findall("\n".join(cells))
    return next((cell for cell in found if "," in cell or delimiter == ";"), None)


def _plain_numbers(cells: Sequence[str], decimal: str, unit: str) -> Array | None:
    """Most columns hold nothing but bare numbers, which can be read all at once."""
    if unit and unit not in SIDES:
        cells = list(map(str.removesuffix, cells, repeat(unit)))
    if not cells or not (QUANTITY.fullmatch(cells[0]) or cells[0] in _AS_NULL):  # words
        return None
    for texts in (cells, map(_AS_NULL.get, cells, cells)):
        if decimal != ",":
            joined = ",".join(texts)
        elif "." in (joined := "\0".join(texts)):
            return None
        else:
            joined = joined.replace(",", ".").replace("\0", ",")
        if len(numbers := _listed_numbers(joined)) == len(cells):
            return np.fromiter(numbers, float, len(numbers))
    return None


def _listed_numbers(joined: str) -> Sequence[float | None]:
    """msgspec is three times as fast as `float`, but JSON has no ".5", "+5" or "05"."""
    with suppress(msgspec.DecodeError):
        return _JSON_NUMBERS.decode(f"[{joined}]")
    with suppress(ValueError):
        return [] if "_" in joined else list(map(float, joined.replace("null", "nan").split(",")))
    return []


def _side(found: re.Match[str]) -> str:
    return (found["side"] or found["side_first"] or "").upper()


def _unit(found: re.Match[str]) -> str:
    unit = found["unit"] or found["currency"] or ""
    return _NARROW.get(unit, unit)


def _value(found: re.Match[str], decimal: str, wanted: str) -> float:
    digits = found["digits"].translate(_PLAIN)
    marks = (",.", ".,") if decimal == "," else (".,", ",.")
    fitting = (pair for pair in marks if _WRITTEN_WITH[pair[0]].fullmatch(digits))
    signs = "".join(filter(None, found.group("bracket", "sign", "inner", "after", "last")))
    signs = signs.translate(_PLAIN)
    if not (pair := next(fitting, "")) or signs not in ("", "+", "-", "()"):
        return math.nan
    value = float(digits.replace(pair[1], "").replace(pair[0], "."))
    if signs not in ("", "+"):  # an accountant's minus is brackets, or follows the number
        value = -value
    if side := _side(found):
        if not wanted:
            return math.nan
        value = abs(value) if (side == "DR") == (wanted.upper() == "DR") else -abs(value)
    unit = _unit(found)
    is_money = wanted in SIDES and (unit in SIGNS or re.fullmatch("[A-Z]{3}", unit))
    if unit in ("", wanted) or is_money or (not wanted and unit in SIGNS):
        return value
    return float(f"{value * (_factor(unit, wanted) or math.nan):.12g}")


def _factor(unit: str, wanted: str) -> float | None:
    """Return how many of `wanted` make one `unit`, if one converts to the other."""
    unit, wanted = _unit_key(unit), _unit_key(wanted)
    if unit == wanted:
        return 1
    fitting = (sizes for sizes in _MEASURES if unit in sizes and wanted in sizes)
    return next((sizes[unit] / sizes[wanted] for sizes in fitting), None)


def _unit_key(unit: str) -> str:
    """Case counts only in a single letter: 5 KG is a mass, but 5M is no length."""
    unit = unit.casefold() if len(unit) > 1 else unit
    return _UNIT_SPELLINGS.get(unit, unit)
