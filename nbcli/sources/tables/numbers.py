"""Numbers as spreadsheets write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from nbcli.arrays import Array
from nbcli.errors import InputError

MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "-", "--", "."})
LARGEST = 1e150  # its square must still be a float

_LONGEST_NUMBER = 400
_DECORATION = str.maketrans("−", "-", "$€£¥% '’")
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]* ?([^\d\s.,][^\d\s]{0,9})")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def parse_numbers(cells: Sequence[str], decimal: str, unit: str = "") -> Array:
    """NaN where a cell is missing or not a number."""
    if unit:
        cells = [cell.rstrip().removesuffix(unit) for cell in cells]
    try:
        numbers = np.fromiter(map(float, _with_points(cells, decimal)), float, len(cells))
    except ValueError:
        numbers = np.array([_parse(cell, decimal) for cell in cells], float)
    numbers[~(np.abs(numbers) <= LARGEST)] = np.nan
    return numbers


def unit_of(cells: Sequence[str]) -> str:
    """What follows the number in nearly all the cells that have anything, such as "kg"."""
    filled = [cell.strip() for cell in cells if not is_missing(cell)]
    units = Counter(found[1] for cell in filled if (found := _WITH_UNIT.fullmatch(cell)))
    return next((unit for unit, count in units.items() if count >= 0.9 * len(filled)), "")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def decimal_mark(cells: Iterable[str], delimiter: str | None) -> str:
    """What "1,234" and "1.234" mean in a file, going by its other numbers."""
    votes = {".": 0, ",": 0}
    doubtful = None
    for cell in cells:
        bare = _bare(cell)
        if _AMBIGUOUS.fullmatch(bare):
            doubtful = cell if "," in bare or delimiter == ";" else doubtful
        elif not bare.isdigit():
            for mark in votes:
                votes[mark] += bool(_WRITTEN_WITH[mark].fullmatch(bare))
    if votes["."] != votes[","]:
        return max(votes, key=votes.__getitem__)
    if doubtful is None or delimiter == ",":
        return "."
    if delimiter == ";" and "," in doubtful:
        return ","
    raise InputError(
        f"{doubtful!r} may have a decimal mark or a thousands separator; "
        "save the numbers with a decimal point and no separator"
    )


def _bare(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell) if len(cell) < _LONGEST_NUMBER else "too long"
    return plain.strip().translate(_DECORATION)


def _with_points(cells: Sequence[str], decimal: str) -> Sequence[str]:
    if decimal == ".":
        return cells
    joined = "\0".join(cells)
    if "." in joined or joined.count("\0") >= len(cells):
        raise ValueError("a point may be a thousands separator")
    return joined.replace(",", ".").split("\0")


def _parse(cell: str, decimal: str) -> float:
    if decimal == "." or "." not in cell:
        try:
            return float(cell if decimal == "." else cell.replace(",", "."))
        except ValueError:
            pass
    bare = _bare(cell)
    if bare.startswith("(") and bare.endswith(")"):  # an accountant's minus
        bare = "-" + bare[1:-1]
    for mark, group in (".,", ",.") if decimal == "." else (",.", ".,"):
        if _WRITTEN_WITH[mark].fullmatch(bare):
            try:
                return float(bare.replace(group, "").replace(mark, "."))
            except ValueError:
                break
    return math.nan
