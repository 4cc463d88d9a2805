"""Some rows of a table, and what is known of its columns."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array
from nbcli.errors import InputError, SourceError
from nbcli.notices import Notice
from nbcli.settings import Column, Settings, column_key
from nbcli.tables.digests import row_digests
from nbcli.tables.grids import Grid
from nbcli.tables.json_rows import read_json_lines
from nbcli.tables.kinds import distinct_names
from nbcli.tables.labels import ends_in_totals
from nbcli.tables.numbers import parse_numbers
from nbcli.tables.records import Layout, Records
from nbcli.tables.rows import Faults, read_rows

_EXCERPT = 200  # characters


class Table:
    """Objects may have keys that the layout's sample lacked. Those columns come last."""

    def __init__(self, source: str, layout: Layout, grid: Grid) -> None:
        self.source, self.layout = source, layout
        self.header, self.columns, self.lines, self.absent = grid
        late = len(grid.header) - len(layout.header)
        self.names = distinct_names(grid.header)
        self.kinds, self.units = layout.kinds + ("empty",) * late, layout.units + ("",) * late
        self._numbers: dict[tuple[int, str], Array] = {}

    @property
    def label_column(self) -> str | None:
        return None if self.layout.label is None else self.names[self.layout.label]

    @property
    def is_varied(self) -> bool:
        """Whether two observations are unlikely to be equal in every cell."""
        return self.layout.is_varied

    def unused_columns(self, columns: Sequence[Column]) -> tuple[str, ...]:
        """The names of those that are neither the labels nor among a model's `columns`."""
        used = {"", self.label_column, *(column.name for column in columns)}
        return tuple(name for name in self.names[: len(self.layout.header)] if name not in used)

    def of_kind(self, *kinds: str) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind in kinds]

    def numbers(self, index: int, unit: str = "") -> Array:
        if (index, unit) not in self._numbers:
            self._numbers[index, unit] = parse_numbers(
                self.columns[index], self.layout.decimal, unit
            )
        return self._numbers[index, unit]

    def digests(self, settings: Settings | None = None) -> Array:
        """For each row, 64 bits for all its cells but the label, and any added since training."""
        own = self._own()
        if settings and settings.columns:
            read = (column.name for column in settings.columns)
            keys = set(map(column_key, [*read, *settings.identity_columns]))
            own = [index for index in own if column_key(self.names[index]) in keys]
        columns = [(self.names[i], self.columns[i], self.numbers(i)) for i in own]
        return row_digests(len(self.lines), columns)

    def excerpt(self, row: int) -> str:
        """The start of a row's text on one line or, if it has none, of its other cells."""
        cells = [self.columns[i][row][:_EXCERPT] for i in self.of_kind("text") or self._own()]
        return ", ".join(" ".join(cell.split()) for cell in cells if cell.strip())[:_EXCERPT]

    def _own(self) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind not in ("label", "output")]


def met_columns(settings: Settings) -> set[str]:
    """The keys of the columns that a model met in training, and of an unnamed one."""
    names = [*settings.unused_columns, *(column.name for column in settings.columns)]
    return {"", *map(column_key, names)}


def read_table(records: Records, layout: Layout) -> tuple[Table, list[Notice]]:
    source = records.source
    try:
        grid, faults = read_grid(records, layout)
    except InputError as error:
        raise SourceError(source, str(error)) from None
    skipped = [Notice(f"{source}:{line}", reason, "failed") for line, reason in faults]
    skipped += [Notice(source, note, "note") for note in layout.notes if records.starts_file]
    if records.ends_file and ends_in_totals(grid, layout):
        skipped.append(Notice(f"{source}:{grid.lines[-1]}", "a row of totals"))
        grid = grid.take(np.arange(len(grid.lines) - 1))
    return Table(source, layout, grid), skipped


def read_grid(records: Records, layout: Layout) -> tuple[Grid, Faults]:
    if records.grid:
        return records.grid.under(layout.header), []
    # Old exports leave a NUL after a cell, or an end-of-file mark after the last.
    text = records.text.decode(errors="replace").replace("\0", "").removesuffix("\x1a")
    if layout.delimiter:
        return read_rows(text, records.first_line, layout)
    grid, faults = read_json_lines(text, records.first_line)
    return grid.under(layout.header), faults
