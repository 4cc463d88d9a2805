"""A table of any format is read as runs of records, each of which a worker makes a batch of."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby, islice
from typing import Any

from nbcli import limits
from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import column_key, label_key
from nbcli.streams import PAUSE, STDIN, has_mac_line_ends, whole_records
from nbcli.tables import formats
from nbcli.tables.dialect import Dialect, row_boundary, split_rows
from nbcli.tables.header import ROWS_JUDGED, find_dialect, find_header, names_wanted
from nbcli.tables.labels import once_for_each_label
from nbcli.tables.records import Records, draw_sample
from nbcli.tables.schema import infer_schema
from nbcli.tables.table import Schema, Table, find_column, rows_at_once
from nbcli.tables.write import SWAP_LINE_ENDS

_START_BYTES = 1 << 19
_COLUMNS_IN_A_BLOCK, _MOST_BLOCKS = 128, 32
_WHOLE_JSON = re.compile(rb"\s*(?:\[|\{[ \t\r]*\n)")
_LIST = re.compile(rb'\[(?:(?<=":\[)|(?<=": \[)|(?<="\[)"")')  # in JSON, or quoted in CSV


def read_text_table(
    source: str, blocks: Iterator[bytes], form: str, reading: Reading, codecs: Sequence[str]
) -> Iterator[Records | None]:
    """Read CSV, TSV or JSON from blocks of UTF-8. `codecs` comes to hold the file's encoding.

    None says that a pipe has gone quiet.
    """
    start = next(filter(None, blocks), b"")
    blocks = chain([start], blocks)
    header: tuple[str, ...] = ()
    if form in ("csv", "tsv"):
        if is_mac := has_mac_line_ends(start):
            blocks = (block.translate(SWAP_LINE_ENDS) for block in blocks)
        dialect, header, blocks = _open_delimited(blocks, form, reading)
        dialect, width = dialect._replace(newline="\r") if is_mac else dialect, len(header)
    elif _WHOLE_JSON.match(start):
        tables = formats.read_json_array(blocks, reading.batch_documents)
        yield from _read_tables(source, tables, Dialect(), reading)
        return
    else:
        dialect, width = Dialect(), formats.count_keys(start.decode(errors="replace"))
    most = rows_at_once(width, reading.batch_documents)
    blocks = _joined(blocks, width // _COLUMNS_IN_A_BLOCK)
    first_line = 1 + (dialect.title + dialect.header).count(b"\n")
    schema = Schema(source, header)
    runs = (
        Records(schema, dialect, text, line) if text != PAUSE else None
        for text, line in whole_records(blocks, most, row_boundary(dialect), first_line)
    )
    for records in _with_schema(runs, schema, dialect, width, reading):
        if records and codecs:
            records = records._replace(dialect=dialect._replace(encoding=codecs[0]))
        yield records


def _joined(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """A batch pays for each column, so a wide table is read several blocks at a time."""
    for has_text, run in groupby(blocks, bool):
        if not has_text:
            yield from run
        while joined := b"".join(islice(run, min(count + 1, _MOST_BLOCKS))):
            yield joined


def read_binary_table(
    source: str, path: str, blocks: Iterator[bytes], form: str, reading: Reading
) -> Iterator[Records | None]:
    """Read a workbook or a Parquet file, whose content is `blocks`."""
    from nbcli.tables.workbook import read_workbook

    with _as_file(path, blocks) as file:
        if form == "parquet":
            dialect, tables = Dialect(), formats.read_parquet(file, reading.batch_documents)
        else:
            dialect, tables = read_workbook(file, reading)
        if file != path:
            dialect = dialect._replace(xlsx_path="")
        yield from _read_tables(source, tables, dialect, reading)


def read_rows_in_memory(
    rows: Any, as_frame: bool, labels: Iterable[object] | None, reading: Reading
) -> Iterator[Records | None]:
    """Read a frame, or rows one by one, with the labels that a program gives beside them."""
    read = formats.read_frame if as_frame else formats.read_objects
    tables = read(rows, reading.batch_documents)
    if labels is not None:
        tables = _with_labels(tables, labels, reading)
        if first := next(tables, None):
            reading = reading._replace(label_column=first.header[-1])
            tables = chain([first], tables)
    return _read_tables("row", tables, Dialect(), reading, exact_labels=labels is not None)


def _with_labels(
    tables: Iterator[Table], labels: Iterable[object], reading: Reading
) -> Iterator[Table]:
    """The labels become the last column. They replace one of their name only if it holds them."""
    name = reading.label_column or (reading.settings and reading.settings.label_column)
    series_name = getattr(labels, "name", None)
    wished = series_name if isinstance(series_name, str) and series_name else "label"
    left = iter(labels.tolist() if hasattr(labels, "tolist") else labels)
    for table in tables:
        given = formats.cells_of(list(islice(left, len(table.lines))))
        if len(given) < len(table.lines):
            raise InputError("there are more documents than labels; give one label for each")
        if not name:
            index = find_column(table.header, wished)
            pairs = set() if index is None else set(zip(table.columns[index], given, strict=True))
            is_free = all(label_key(cell) == label_key(label) for cell, label in pairs)
            name = wished if is_free else f"given {wished}"
        kept = [i for i, other in enumerate(table.header) if column_key(other) != column_key(name)]
        yield Table(
            (*(table.header[i] for i in kept), name),
            [*(table.columns[i] for i in kept), given],
            table.lines,
            {place: table.absent[i] for place, i in enumerate(kept) if i in table.absent},
        )
    if list(islice(left, 1)):
        raise InputError("there are more labels than documents; give one label for each")


def _read_tables(
    source: str,
    tables: Iterator[Table],
    dialect: Dialect,
    reading: Reading,
    exact_labels: bool = False,
) -> Iterator[Records | None]:
    if (first := next(tables, None)) is None:
        return
    schema = Schema(source, first.header)
    runs = (
        Records(schema, dialect, b"", part.lines[0], part)
        for table in chain([first], tables)
        for part in table.parts(2 * limits.MB)
    )
    yield from _with_schema(runs, schema, dialect, len(first.header), reading, exact_labels)


def _with_schema(
    runs: Iterator[Records | None],
    schema: Schema,
    dialect: Dialect,
    width: int,
    reading: Reading,
    exact_labels: bool = False,
) -> Iterator[Records | None]:
    """A new model is made by the kinds of the columns, so then the whole table is looked at."""
    is_new = reading.labelled and not reading.settings
    reach = limits.JUDGED_BYTES if is_new else _START_BYTES
    sample, rows, runs = draw_sample(runs, schema.header, width, reach)
    if sample.header or not reading.labelled:
        schema = infer_schema(schema.source, sample, rows, dialect.delimiter, reading, exact_labels)
    starts_file = True
    for run in runs:
        if run is None:
            yield None
            continue
        run = run._replace(schema=schema, label=reading.label, labelled=reading.labelled)
        for records in _one_label_each(run, reading.batch_documents):
            yield records._replace(starts_file=starts_file)
            starts_file = False


def _one_label_each(records: Records, most: int) -> Iterable[Records]:
    label = records.schema.label
    reads_labels = records.labelled and not records.label
    if reads_labels and label is not None and (records.table or _LIST.search(records.text)):
        table, faults = records.parse()
        if not faults:
            parts = once_for_each_label(table, label, most)
            return (records._replace(text=b"", table=part) for part in parts)
    return [records]


def _open_delimited(
    blocks: Iterator[bytes], form: str, reading: Reading
) -> tuple[Dialect, tuple[str, ...], Iterator[bytes]]:
    """Return the dialect, the header, and the text below the header."""
    start, rest = _read_start(blocks)
    sample = start[: start.find(b"\n", _START_BYTES) + 1 or None].decode(errors="replace")
    sample, wanted = sample.replace("\0", ""), names_wanted(reading)
    dialect = find_dialect(sample, form, wanted)
    rows, lines, _ = split_rows(sample, 1, dialect, width=1)
    header, above, has_header = find_header(rows[:ROWS_JUDGED], wanted)
    passed = lines[above - 1] + "".join(rows[above - 1]).count("\n") if above else 0
    top = [line + b"\n" for line in start.split(b"\n", passed)[:passed]]
    titles = lines[above - 1] - 1 if has_header else passed
    dialect = dialect._replace(
        newline="\r\n" if sample.partition("\n")[0].endswith("\r") else "\n",
        title=b"".join(top[:titles]),
        header=b"".join(top[titles:]),
        has_row_names=has_header and len(header) > len(rows[above - 1]),
    )
    if dialect.delimiter != ",":  # a program that took the file for one column may have left these
        header = tuple(name.rstrip(",") for name in header)
    body = start[sum(map(len, top)) :]
    return dialect, header, chain([body] if body else [], rest)


def _read_start(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return a sample of whole lines, or what a live pipe has sent once it holds a row."""
    start = b""
    for block in blocks:
        start += block
        paused = block == PAUSE and start.count(b"\n") >= 2
        if len(start) > limits.TEXT_BYTES and b"\n" not in start:
            raise InputError(
                f"its first line is over {limits.TEXT_BYTES // limits.MB} MB; shorten it"
            )
        if paused or (len(start) >= _START_BYTES and b"\n" in start):
            end = start.rfind(b"\n") + 1
            return start[:end], chain(filter(None, [start[end:]]), [PAUSE] * paused, blocks)
    return start, blocks


@contextmanager
def _as_file(path: str, blocks: Iterator[bytes]) -> Iterator[str]:
    """These formats are read from their end, so a pipe or a compressed file is copied first."""
    import tempfile

    start = next(blocks)
    if path != STDIN and os.path.isfile(path):
        with open(path, "rb") as file:
            is_plain = file.read(4) == start[:4]
        if is_plain:
            yield path
            return
    with tempfile.NamedTemporaryFile() as copy:
        for block in chain([start], blocks):
            if copy.tell() + copy.write(block) > limits.WORKBOOK_BYTES:
                raise InputError("it is too large to read from a pipe or archive; unpack it first")
        copy.flush()
        yield copy.name
