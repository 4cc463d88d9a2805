"""Some rows of a table, column by column."""

from collections.abc import Sequence
from typing import NamedTuple

from nbcli.settings import Column
from nbcli.sources.chunks import Layout


class Table(NamedTuple):
    source: str
    layout: Layout
    columns: list[Sequence[str]]

    @property
    def label_column(self) -> str | None:
        return None if self.layout.label is None else self.layout.header[self.layout.label].strip()

    def unused_columns(self, columns: Sequence[Column]) -> tuple[str, ...]:
        """The names of those that are neither the labels nor among a model's `columns`."""
        used = {"", self.label_column, *(column.name for column in columns)}
        return tuple(name for name in map(str.strip, self.layout.header) if name not in used)
