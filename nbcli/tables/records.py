"""Records are whole rows as a worker is given them. A reservoir draws a sample of them."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from typing import IO, Any, NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, Array, where
from nbcli.batch import Batch, Numbered
from nbcli.errors import InputError, SourceError
from nbcli.hashing import mix
from nbcli.notices import Notice
from nbcli.settings import Settings
from nbcli.tables.columns import with_model_columns
from nbcli.tables.dialect import Dialect, read_rows
from nbcli.tables.formats import read_json_lines
from nbcli.tables.labels import is_placeholder, totals_rows, users_labels
from nbcli.tables.table import Faults, Schema, Table, rows_at_once

_HELD_BYTES = 32 * limits.MB  # any more wait in a temporary file
_SAMPLE_CELLS = 100_000
_LEAST_ROWS, _MOST_ROWS = 1000, 10_000


class Records(NamedTuple):
    """These are whole rows of one file: as `text` in UTF-8, or already in a `table`."""

    schema: Schema
    dialect: Dialect
    text: bytes
    first_line: int
    table: Table | None = None
    starts_file: bool = False
    label: str | None = None  # one for all the rows
    labelled: bool = False  # whether the job reads labels

    @property
    def source(self) -> str:
        return self.schema.source

    @property
    def size(self) -> int:
        return self.table.size if self.table else len(self.text)

    def parse(self) -> tuple[Table, Faults]:
        header = self.schema.header
        # Old exports leave a NUL after a cell, or an end-of-file mark after the last.
        text = self.text.decode(errors="replace").replace("\0", "").removesuffix("\x1a")
        if self.table:
            return self.table.under(header), []
        if self.dialect.delimiter:
            return read_rows(text, self.first_line, header, self.dialect)
        table, faults = read_json_lines(text, self.first_line)
        return table.under(header), faults

    def batch(self, settings: Settings | None) -> Batch:
        """Parse the rows. Given a model's settings, the batch has the columns that it reads."""
        source, schema = self.source, self.schema
        try:
            table, faults = self.parse()
        except InputError as error:
            raise SourceError(source, str(error)) from None
        table = replace(table, schema=schema)
        notices = [Notice(f"{source}:{line}", reason, "failed") for line, reason in faults]
        notices += [Notice(source, note, "note") for note in schema.notes if self.starts_file]
        labels: Sequence[str | None] = [self.label] * len(table.lines)
        if self.labelled and (totals := totals_rows(table, _oddly_labelled(table))):
            place = f"{source}:{table.lines[totals[0]]}"
            notices.append(Notice(place, "a row of totals", times=len(totals)))
            table, labels = table.without(totals), labels[len(totals) :]
        if schema.label is not None and not self.label:
            labels = users_labels(table)
            if self.labelled and not all(labels):
                notices += _notes_on_no_labels(table, table.columns[schema.label], labels)
        sources = Numbered(source, table.lines)
        batch = Batch(
            sources,
            labels,
            notices,
            table=table,
            records=self,
            file=source,
            starts_file=self.starts_file,
        )
        return with_model_columns(batch, table, settings) if settings and len(sources) else batch


def _oddly_labelled(table: Table) -> Sequence[int]:
    """Return the rows that could be totals with a figure or a word under the labels."""
    if table.schema.label is None:
        return range(len(table.lines))
    cells = table.columns[table.schema.label]
    odd = {cell for cell in set(cells) - table.schema.common_labels if cell.strip()}
    return [row for row, cell in enumerate(cells) if cell in odd] if odd else []


def _notes_on_no_labels(
    table: Table, cells: Sequence[str], labels: Sequence[str | None]
) -> Iterator[Notice]:
    """Tell of the rows that have something in their label's cell, but no label."""
    lines: dict[str, list[int]] = {}
    for line, cell, label in zip(table.lines, cells, labels, strict=True):
        if not label and cell.strip():
            what = repr(cell.strip()) if is_placeholder(cell, table.schema) else "nbcli's own guess"
            lines.setdefault(what, []).append(line)
    for what, found in lines.items():
        place = f"{table.schema.source}:{found[0]}"
        yield Notice(place, f"{what} is taken for a blank label", "note", len(found))


def draw_sample(
    runs: Iterator[Records | None], header: tuple[str, ...], width: int, reach: int
) -> tuple[Table, int, Iterator[Records | None]]:
    """Draw rows from all over the first `reach` bytes, or from what a live pipe has sent.

    Return them, about how many they were drawn from, and all the runs again. Each row has a
    priority that depends only on its number, and the reservoir keeps those with the lowest.
    """
    most = _MOST_ROWS if reach > limits.MB else _LEAST_ROWS
    wanted = rows_at_once(width, min(max(_SAMPLE_CELLS // max(width, 1), _LEAST_ROWS), most))
    reservoir, priorities = np.zeros(0, object), np.zeros(0, np.uint64)
    backlog, last, count = _Backlog(), None, 0
    for run in runs:
        backlog.add(run)
        if run is None:
            if count:
                break
            continue
        ends = np.arange(len(run.table.lines)) if run.table else _row_ends(run)
        drawn = mix(np.arange(count + 1, count + 1 + len(ends), dtype=np.uint64))
        picked = where(drawn < priorities.max()) if count > wanted else np.arange(len(drawn))
        rows: Iterator[Any]
        if run.table:
            table = (run.table.take(picked) if count > wanted else run.table).under(header)
            header = table.header
            rows = zip(table.lines, *table.columns, strict=True)
        else:
            spans = zip(np.append(0, ends)[picked].tolist(), ends[picked].tolist(), strict=True)
            rows = (run.text[start:end] for start, end in spans)
        reservoir = np.append(reservoir, np.fromiter(rows, object, len(picked)))
        priorities = np.append(priorities, drawn[picked])
        if len(priorities) > wanted:
            kept = priorities <= np.partition(priorities, wanted - 1)[wanted - 1]
            reservoir, priorities = reservoir[kept], priorities[kept]
        last, count = run, count + len(ends)
        if backlog.size > reach:
            break
    if last and not last.table:
        sample, _ = last._replace(text=b"".join(reservoir)).parse()
        lines = last.first_line + last.text.count(b"\n")
    else:
        _, *columns = list(zip_longest(*reservoir, fillvalue="")) or [()] * (len(header) + 1)
        sample = Table(header, list(columns), range(len(reservoir)))
        lines = last.first_line + len(ends) if last else 0
    return sample, lines if count > wanted else len(sample.lines), chain(backlog, runs)


def _row_ends(records: Records) -> Array:
    """A line ends a row if the quotes before it pair up. That is enough for a sample."""
    text = np.frombuffer(records.text, np.uint8)
    ends = where(text[:-1] == NEWLINE) + 1
    if records.dialect.quoted and b'"' in records.text:
        ends = ends[where(text == ord('"')).searchsorted(ends) % 2 == 0]
    return np.append(ends, len(text))


class _Backlog:
    """The runs that were looked at wait here, the later ones in a temporary file."""

    def __init__(self) -> None:
        self.size = 0
        self._held: list[Records | None] = []
        self._file: IO[bytes] | None = None

    def add(self, run: Records | None) -> None:
        if self.size < _HELD_BYTES:
            self._held.append(run)
        else:
            import tempfile

            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            pickle.dump(run, self._file)
        self.size += run.size if run else 0

    def __iter__(self) -> Iterator[Records | None]:
        self._held.reverse()
        while self._held:
            yield self._held.pop()
        if self._file:
            with self._file, suppress(EOFError):
                self._file.seek(0)
                while True:
                    yield pickle.load(self._file)
