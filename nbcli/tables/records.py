"""Rows of a table as a worker is given them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from nbcli.batch import Batch, Numbered
from nbcli.settings import Settings

if TYPE_CHECKING:
    from nbcli.tables.grids import Grid


class Layout(NamedTuple):
    """How to read one table, worked out from a sample of its rows."""

    delimiter: str | None  # None for any format but CSV and TSV
    quoted: bool
    spaced: bool  # a space follows each delimiter
    header: tuple[str, ...]
    kinds: tuple[str, ...] = ()  # as in `kinds.kind_of`, or "label", "ignored" or "output"
    units: tuple[str, ...] = ()  # of each column's numbers, such as "kg"
    decimal: str = ""  # the mark, if anything tells
    label: int | None = None  # which column holds the labels
    common_labels: frozenset[str] = frozenset()
    is_varied: bool = False
    notes: tuple[str, ...] = ()
    # These serve to write it again.
    title: str = ""  # the lines above the header
    newline: str = "\n"
    encoding: str = "utf-8"


class Records(NamedTuple):
    """Whole rows of one file: as `text` in UTF-8, or already in a `grid`."""

    source: str
    text: bytes
    first_line: int
    starts_file: bool
    label: str | None
    layout: Layout | None
    grid: "Grid | None" = None
    ends_file: bool = False  # told only of a table whose labels are wanted

    @property
    def size(self) -> int:
        return self.grid.size if self.grid else len(self.text)

    def batch(self, settings: Settings | None) -> Batch:
        """Parse the rows. Given a model's settings, the batch has the columns that it reads."""
        from nbcli.tables.matching import matched
        from nbcli.tables.table import read_table

        assert self.layout
        table, skipped = read_table(self, self.layout)
        labels: Sequence[str | None] = [self.label] * len(table.lines)
        if self.layout.label is not None and not self.label:
            labels = list(table.columns[self.layout.label])
        sources = Numbered(self.source, table.lines)
        batch = Batch(
            sources, labels, skipped, table=table, file=self.source, starts_file=self.starts_file
        )
        return matched(batch, settings) if settings and len(sources) else batch
