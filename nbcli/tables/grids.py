"""Rows of any format, column by column."""

import datetime
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple, overload

import numpy as np

from nbcli import limits
from nbcli.arrays import Array
from nbcli.errors import InputError
from nbcli.settings import column_key

EXACT = 2**53  # a float holds every whole number below this

_NOTHING = ("nan", "<NA>", "NaT")  # how numpy and pandas print an empty cell


class Numbers(Sequence[str]):
    """A column that its source held as numbers, spelled out only if somebody asks."""

    def __init__(self, values: Array) -> None:
        self.values = values  # float64, with NaN for an empty cell

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[str]:
        return map(_spelled_float, self.values.tolist())

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> "Numbers": ...
    def __getitem__(self, index: int | slice) -> "str | Numbers":
        if isinstance(index, slice):
            return Numbers(self.values[index])
        return _spelled_float(float(self.values[index]))


class Grid(NamedTuple):
    header: tuple[str, ...]
    columns: list[Sequence[str]]
    lines: Sequence[int]  # each row's number in its source
    absent: Mapping[int, Array] = {}  # for a column, the rows of objects that lack its key

    @property
    def size(self) -> int:
        """About as many bytes as it would take in a file."""
        texts = [cells for cells in self.columns if not isinstance(cells, Numbers)]
        return 8 * len(self.lines) * len(self.columns) + sum(map(len, chain(*texts)))

    def take(self, rows: Array) -> "Grid":
        picks = rows.tolist()
        columns: list[Sequence[str]] = [
            Numbers(cells.values[rows]) if isinstance(cells, Numbers) else [cells[n] for n in picks]
            for cells in self.columns
        ]
        absent = {index: lacking[rows] for index, lacking in self.absent.items()}
        return Grid(self.header, columns, [self.lines[n] for n in picks], absent)

    def parts(self, most_bytes: int) -> Iterator["Grid"]:
        """Its rows, in grids that are no larger unless one row is."""
        size, rows = self.size, len(self.lines)
        if rows > 1 and size > most_bytes:
            for some in np.array_split(np.arange(rows), min(size // most_bytes + 1, rows)):
                yield from self.take(some).parts(most_bytes)
        elif size > limits.TEXT_BYTES:
            most = limits.TEXT_BYTES // limits.MB
            raise InputError(f"row {self.lines[0]} is over {most} MB; shorten it")
        elif rows:
            yield self

    def under(self, header: tuple[str, ...]) -> "Grid":
        """Objects' columns in the order of `header`, and then any that it lacks."""
        if self.header == header:
            return self
        places = {column_key(name): place for place, name in enumerate(self.header)}
        order = [places.pop(column_key(name), None) for name in header] + [*places.values()]
        everywhere, blank = np.ones(len(self.lines), bool), [""] * len(self.lines)
        return Grid(
            header + tuple(self.header[place] for place in places.values()),
            [blank if place is None else self.columns[place] for place in order],
            self.lines,
            {
                index: everywhere if place is None else self.absent[place]
                for index, place in enumerate(order)
                if place is None or place in self.absent
            },
        )


def rows_at_once(width: int, most: int) -> int:
    if width > limits.COLUMNS:
        raise InputError(f"it has over {limits.COLUMNS:,} columns; keep the ones that matter")
    return min(most, limits.BATCH_CELLS // max(width, 1))


def grid_of_objects(objects: Sequence[Mapping[Any, object]], lines: Sequence[int]) -> Grid:
    """Keys match as column names do."""
    spellings: dict[str, str] = {}
    names = {
        key: spellings.setdefault(column_key(spelled(key)), spelled(key))
        for key in dict.fromkeys(chain.from_iterable(objects))
    }
    header = tuple(spellings.values())
    if 4 * rows_at_once(len(header), len(objects)) < len(objects):  # sized by the first ones
        raise InputError("its objects have too many different keys; keep the ones that matter")
    if any(key != name for key, name in names.items()):
        objects = [{names[key]: value for key, value in row.items()} for row in objects]
    columns = [cells_of([row.get(name) for row in objects]) for name in header]
    if sum(map(len, objects)) == len(objects) * len(header):
        return Grid(header, columns, lines)
    absent = {i: np.array([name not in row for row in objects]) for i, name in enumerate(header)}
    return Grid(header, columns, lines, absent)


def cells_of(values: Sequence[Any] | Array) -> Sequence[str]:
    """A column of Python's or numpy's values."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "f" and values.itemsize < 8:
            return Numbers(values.astype("S32").astype(float))  # 5.6, not 5.599999904
        if values.dtype.kind in "fiu" and (numbers := _as_numbers(values)) is not None:
            return numbers
        values = (values.astype("M8[us]") if values.dtype.kind == "M" else values).tolist()
    types = set(map(type, values))
    if types <= {str}:
        return _as_text(values)
    if types <= {int, float, type(None)} and (numbers := _as_numbers(values)) is not None:
        return numbers
    return _as_text(list(map(_spelled_among_text, values)))


def spelled(value: object) -> str:
    """A value as a CSV file would hold it."""
    if isinstance(value, str):
        return _as_text([str(value)])[0]
    if isinstance(value, float):
        return _spelled_float(float(value))
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=spelled)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = "" if value is None else str(value)
    if isinstance(value, datetime.datetime):
        text = text.removesuffix(" 00:00:00")
    return "" if text in _NOTHING else text


def _spelled_float(value: float) -> str:
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def _spelled_among_text(value: object) -> str:
    """A number gets a fourth decimal, lest its point be taken for a thousands separator."""
    if type(value) is str:
        return value
    text = spelled(value)
    is_number = not isinstance(value, str) and text.lstrip("-")[:-4].isdigit()
    return f"{text}0" if is_number and text[-4] == "." else text


def _as_numbers(values: Sequence[Any] | Array) -> Numbers | None:
    """None for whole numbers, such as long identifiers, that a float would round."""
    try:
        numbers = np.array(values, float)
    except OverflowError:
        return None
    return None if (np.abs(numbers) >= EXACT).any() else Numbers(numbers)


def _as_text(cells: Sequence[str]) -> Sequence[str]:
    """Without NUL, and with each lone surrogate replaced."""
    joined = "".join(cells)
    if "\0" in joined:
        cells = list(map(str.replace, cells, repeat("\0"), repeat("")))
    try:
        joined.encode()
    except UnicodeEncodeError:
        return [
            cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for cell in cells
        ]
    return cells
