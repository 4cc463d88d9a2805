"""Frames of pandas, polars and pyarrow, and numpy's arrays of two dimensions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from nbcli.arrays import Array
from nbcli.errors import InputError
from nbcli.tables.grids import EXACT, Grid, cells_of, rows_at_once


def read_frame(frame: Any, most: int, first_line: int = 1) -> Iterator[Grid]:
    if isinstance(frame, np.ndarray):
        header = tuple(str(number + 1) for number in range(frame.shape[1]))
        length, arrays = len(frame), list(np.asarray(frame).T)
    else:
        header, length, arrays = _columns(frame)
    step = rows_at_once(len(header), most)
    for first in range(0, length, step):
        lines = range(first_line + first, first_line + min(first + step, length))
        yield Grid(header, [cells_of(array[first : first + step]) for array in arrays], lines)


def _columns(native: Any) -> tuple[tuple[str, ...], int, list[Array | list[Any]]]:
    import narwhals

    try:
        frame = narwhals.from_native(native)
    except narwhals.exceptions.DuplicateError:
        raise InputError("two columns of the frame have one name; rename one") from None
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    return tuple(map(str, frame.columns)), len(frame), list(map(_values, frame.iter_columns()))


def _values(series: Any) -> Array | list[Any]:
    """Whole numbers with gaps come out of a frame as floats, which would round long ones."""
    if series.dtype.is_float() or series.dtype.is_integer():
        numbers: Array = series.to_numpy()
        if not series.null_count() or (numbers.dtype.kind == "f" and not _are_long(numbers)):
            return numbers
    values: list[Any] = series.to_list()
    return values


def _are_long(numbers: Array) -> bool:
    return bool((np.abs(numbers) >= float(EXACT)).any()) if numbers.itemsize == 8 else False
