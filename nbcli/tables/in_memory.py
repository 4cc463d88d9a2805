"""A frame, or rows one by one, with the labels that a program gives beside them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import column_key, label_key
from nbcli.tables.frames import read_frame
from nbcli.tables.grids import Grid, Numbers, cells_of, grid_of_objects
from nbcli.tables.json_rows import OBJECTS_AT_ONCE
from nbcli.tables.kinds import find_column
from nbcli.tables.opening import read_grids
from nbcli.tables.records import Records


def read_rows_in_memory(
    rows: Any, as_frame: bool, labels: Iterable[object] | None, reading: Reading
) -> Iterator[Records | None]:
    most = reading.batch_documents
    grids = read_frame(rows, most) if as_frame else _gathered(rows, min(most, OBJECTS_AT_ONCE))
    if labels is not None:
        name = getattr(labels, "name", None)  # of a Series
        grids = _labelled(
            grids, labels, name if isinstance(name, str) and name else "label", reading
        )
        if first := next(grids, None):
            reading = reading._replace(label_column=first.header[-1])
            grids = chain([first], grids)
    return read_grids("row", grids, reading)


def _gathered(rows: Iterator[Any], most: int) -> Iterator[Grid]:
    line = 1
    while objects := list(map(_as_mapping, islice(rows, most))):
        yield grid_of_objects(objects, range(line, line + len(objects)))
        line += len(objects)


def _as_mapping(row: Any) -> Mapping[Any, object]:
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):  # pandas puts the frame's index first
        return {key: value for key, value in row._asdict().items() if key != "Index"}
    if hasattr(type(row), "columns"):
        grids = list(islice(read_frame(row, 2), 1))
        if len(grids) != 1 or len(grids[0].lines) != 1:
            raise TypeError("one document is one row of a frame; for more, use classify_many")
        return {
            name: cells.values[0] if isinstance(cells, Numbers) else cells[0]
            for name, cells in zip(*grids[0][:2], strict=True)
        }
    if hasattr(row, "items"):  # a Series of pandas
        return dict(row.items())
    if getattr(row, "ndim", None) == 1:
        return {str(number): value for number, value in enumerate(row.tolist(), 1)}
    raise TypeError(
        f"documents are all texts or all rows, such as mappings; {type(row).__name__} will not do"
    )


def _labelled(
    grids: Iterator[Grid], labels: Iterable[object], name: str, reading: Reading
) -> Iterator[Grid]:
    """The labels become the last column. They replace one of their name only if it holds them."""
    known = reading.label_column or (reading.settings and reading.settings.label_column)
    left = iter(labels.tolist() if hasattr(labels, "tolist") else labels)
    for grid in grids:
        given = cells_of(list(islice(left, len(grid.lines))))
        if len(given) < len(grid.lines):
            raise InputError("there are more documents than labels; give one label for each")
        if not known:
            index = find_column(grid.header, name)
            own = given if index is None else grid.columns[index]
            is_free = all(
                label_key(a) == label_key(b) for a, b in set(zip(own, given, strict=True))
            )
            known = name if is_free else f"given {name}"
        kept = [i for i, other in enumerate(grid.header) if column_key(other) != column_key(known)]
        yield Grid(
            (*(grid.header[i] for i in kept), known),
            [*(grid.columns[i] for i in kept), given],
            grid.lines,
            {place: grid.absent[i] for place, i in enumerate(kept) if i in grid.absent},
        )
    if list(islice(left, 1)):
        raise InputError("there are more labels than documents; give one label for each")
