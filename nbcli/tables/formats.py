"""JSON, Parquet, frames and Python's own objects hold typed values, which become cells here."""

import datetime
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any

import msgspec
import numpy as np

from nbcli import extras, limits
from nbcli.arrays import Array
from nbcli.errors import InputError
from nbcli.settings import column_key
from nbcli.streams import read_whole
from nbcli.tables.numbers import EXACT, Numbers, spell_number, unambiguous
from nbcli.tables.table import FENCES, Faults, Table, rows_at_once

_OBJECTS_AT_ONCE = 1000
_PARQUET_BUFFER_BYTES, _PARQUET_BATCH_BYTES = 1 << 20, 1 << 23
_NOTHING = ("nan", "<NA>", "NaT")  # how numpy and pandas print an empty cell


def read_json_lines(text: str, first_line: int) -> tuple[Table, Faults]:
    objects, lines, faults = _json_objects(text, first_line)
    return _table_of_objects(objects, lines), faults


def count_keys(text: str) -> int:
    return len(set(chain.from_iterable(_json_objects(text, 1)[0])))


def _json_objects(text: str, first_line: int) -> tuple[list[dict[str, Any]], list[int], Faults]:
    objects, lines, faults = [], [], []
    for line, written in enumerate(text.split("\n"), first_line):
        if written.strip() and not written.startswith(FENCES):
            try:
                if not isinstance(found := _parsed(written), dict):
                    raise ValueError("it is another value")
                objects.append(found)
                lines.append(line)
            except (ValueError, RecursionError) as error:
                faults.append((line, f"not a JSON object ({error}); write one on each line"))
    return objects, lines, faults


def read_json_array(blocks: Iterator[bytes], most: int) -> Iterator[Table]:
    """The objects are numbered from 1. A lone object is one row."""
    content = read_whole(blocks, limits.JSON_BYTES)
    if len(content) > limits.JSON_BYTES:
        raise InputError(
            f"a JSON array of over {limits.JSON_BYTES // limits.MB} MB; "
            "write one object on each line, as with jq -c '.[]'"
        )
    try:
        found = _parsed(content.decode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"it is not valid JSON ({error}); write one array, or an object on each line"
        ) from None
    objects = found if isinstance(found, list) else [found]
    for number, element in enumerate(objects, 1):
        if not isinstance(element, dict):
            raise InputError(f"element {number} is not an object; a table is an array of them")
    yield from read_objects(iter(objects), most)


def _parsed(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # Python writes NaN and lone surrogates, which JSON forbids
        return json.loads(text)


def read_objects(rows: Iterator[Any], most: int) -> Iterator[Table]:
    line = 1
    while objects := list(map(_as_mapping, islice(rows, min(most, _OBJECTS_AT_ONCE)))):
        yield _table_of_objects(objects, range(line, line + len(objects)))
        line += len(objects)


def _as_mapping(row: Any) -> Mapping[Any, object]:
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):  # pandas puts the frame's index first
        return {key: value for key, value in row._asdict().items() if key != "Index"}
    if hasattr(type(row), "columns"):
        tables = list(islice(read_frame(row, 2), 1))
        if len(tables) != 1 or len(tables[0].lines) != 1:
            raise TypeError("one document is one row of a frame; for more, use classify_many")
        return {
            name: cells.values[0] if isinstance(cells, Numbers) else cells[0]
            for name, cells in zip(tables[0].header, tables[0].columns, strict=True)
        }
    if hasattr(row, "items"):  # a Series of pandas
        return dict(row.items())
    if getattr(row, "ndim", None) == 1:
        return {str(number): value for number, value in enumerate(row.tolist(), 1)}
    raise TypeError(
        f"documents are all texts or all rows, such as mappings; {type(row).__name__} will not do"
    )


def _table_of_objects(objects: Sequence[Mapping[Any, object]], lines: Sequence[int]) -> Table:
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
        return Table(header, columns, lines)
    absent = {i: np.array([name not in row for row in objects]) for i, name in enumerate(header)}
    return Table(header, columns, lines, absent)


def read_parquet(path: str, most: int) -> Iterator[Table]:
    extras.require("parquet", "pyarrow")
    import pyarrow.parquet

    try:
        # An open file, since pyarrow would take some names for addresses.
        with open(path, "rb") as file:
            parquet = pyarrow.parquet.ParquetFile(
                file, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False
            )
            # pandas stores a frame's index under such a name.
            fields = [f for f in parquet.schema_arrow if not f.name.startswith("__index_")]
            schema = pyarrow.schema(list(map(_in_microseconds, fields)))
            groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
            row_bytes = max([g.total_byte_size // (g.num_rows + 1) for g in groups], default=0)
            step = rows_at_once(len(fields), min(most, _PARQUET_BATCH_BYTES // (row_bytes + 1) + 1))
            line = 1
            for batch in parquet.iter_batches(step, columns=schema.names, use_threads=False):
                frame = pyarrow.Table.from_batches([batch]).cast(schema, safe=False)
                yield from read_frame(frame, most, line)
                line += len(batch)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"the Parquet file is damaged ({error}); get a new copy") from None


def _in_microseconds(field: Any) -> Any:
    """Python's times have no nanoseconds, so pyarrow gives those only where pandas is installed."""
    import pyarrow

    kind, types = field.type, pyarrow.types
    if types.is_struct(kind):
        kind = pyarrow.struct(list(map(_in_microseconds, kind)))
    elif types.is_map(kind):
        kind = pyarrow.map_(_in_microseconds(kind.key_field), _in_microseconds(kind.item_field))
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        kind = pyarrow.large_list(_in_microseconds(kind.value_field))
    elif types.is_timestamp(kind) and kind.unit == "ns":
        kind = pyarrow.timestamp("us", kind.tz)
    elif getattr(kind, "unit", None) == "ns":
        kind = pyarrow.duration("us") if types.is_duration(kind) else pyarrow.time64("us")
    return field.with_type(kind)


def read_frame(frame: Any, most: int, first_line: int = 1) -> Iterator[Table]:
    if isinstance(frame, np.ndarray):
        header = tuple(str(number + 1) for number in range(frame.shape[1]))
        length, arrays = len(frame), list(np.asarray(frame).T)
    else:
        header, length, arrays = _frame_columns(frame)
    step = rows_at_once(len(header), most)
    for first in range(0, length, step):
        lines = range(first_line + first, first_line + min(first + step, length))
        yield Table(header, [cells_of(array[first : first + step]) for array in arrays], lines)


def _frame_columns(native: Any) -> tuple[tuple[str, ...], int, list[Array | list[Any]]]:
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


def cells_of(values: Sequence[Any] | Array) -> Sequence[str]:
    """Return a column of Python's or numpy's values as cells."""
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
    """Return a value as a CSV file would hold it."""
    if isinstance(value, str):
        return _as_text([str(value)])[0]
    if isinstance(value, float):
        return spell_number(float(value))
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


def _spelled_among_text(value: object) -> str:
    if type(value) is str:
        return value
    return spelled(value) if isinstance(value, str) else unambiguous(spelled(value))


def _as_numbers(values: Sequence[Any] | Array) -> Numbers | None:
    """Return None for whole numbers, such as long identifiers, that a float would round."""
    try:
        numbers = np.array(values, float)
    except OverflowError:
        return None
    return None if (np.abs(numbers) >= EXACT).any() else Numbers(numbers)


def _as_text(cells: Sequence[str]) -> Sequence[str]:
    """Drop any NUL, and replace each lone surrogate."""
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
