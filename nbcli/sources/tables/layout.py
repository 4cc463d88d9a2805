"""Working out a table's layout from its first rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from nbcli import limits
from nbcli.errors import InputError
from nbcli.settings import column_key
from nbcli.sources.chunks import Layout
from nbcli.sources.reading import Reading
from nbcli.sources.streams import PAUSE
from nbcli.sources.tables import kinds as judge
from nbcli.sources.tables.dialects import find_dialect, find_header
from nbcli.sources.tables.numbers import decimal_mark, unit_of
from nbcli.sources.tables.rows import read_objects, read_rows

_HEADER_BYTES = 1 << 19
_TRAINING_BYTES = 4 << 20  # a table may be sorted, so its first rows alone can mislead
_RUNS, _RUN_ROWS = 20, 50


def open_table(
    blocks: Iterator[bytes], form: str, reading: Reading
) -> tuple[Layout, Iterator[bytes], int]:
    """The layout, the text below the header, and the number of its first line."""
    size = _TRAINING_BYTES if reading.labelled and not reading.columns else _HEADER_BYTES
    start, rest = _read_start(blocks, form, size)
    sample = _whole_lines(start, size if form == "jsonl" else _HEADER_BYTES)
    if form == "jsonl":
        keys = (key for row in read_objects("", sample, 1)[0] for key in row)
        header = tuple(dict.fromkeys(keys))
        # An object may leave out a key that has no value.
        absent = [name for name in reading.columns if judge.find_column(header, name) is None]
        header += tuple(absent) if len(absent) < len(reading.columns) or not header else ()
        layout, skipped_lines = Layout(None, False, False, header), 0
    else:
        learned = reading.settings.label_column if reading.settings else None
        named = (*reading.columns, *reading.text_columns, reading.label_column, learned)
        wanted = {column_key(name) for name in named if name}
        layout = find_dialect(sample, form, wanted)
        header, skipped_lines = find_header(sample, layout, wanted)
        layout = layout._replace(header=header)
    if not layout.header:
        rows = "one JSON object on each line, as from jq -c"
        raise InputError(f"no table found; it needs {rows if form == 'jsonl' else 'a header'}")
    if len(layout.header) > limits.COLUMNS:
        raise InputError(f"it has over {limits.COLUMNS:,} columns; keep the ones that matter")
    body = b"".join(start.split(b"\n", skipped_lines)[skipped_lines:])
    cells = _sample_columns(_whole_lines(body, size), layout)
    layout = _with_columns(layout, cells, reading)
    return layout, chain([body] if body else [], rest), skipped_lines + 1


def _read_start(blocks: Iterator[bytes], form: str, size: int) -> tuple[bytes, Iterator[bytes]]:
    """A sample of whole lines, or what a live pipe has sent once it holds a row."""
    start = b""
    for block in blocks:
        start += block
        paused = block == PAUSE and start.count(b"\n") >= (1 if form == "jsonl" else 2)
        if len(start) > limits.TEXT_BYTES and b"\n" not in start:
            raise InputError(
                f"its first line is over {limits.TEXT_BYTES // limits.MB} MB; shorten it"
            )
        if paused or (len(start) >= size and b"\n" in start):
            end = start.rfind(b"\n") + 1
            return start[:end], chain(filter(None, [start[end:]]), [PAUSE] * paused, blocks)
    return start, blocks


def _sample_columns(text: str, layout: Layout) -> Sequence[Sequence[str]]:
    """Runs of rows from all over the text. Single rows at a stride could fall in with a cycle."""
    if text.count("\n") > (most := limits.BATCH_CELLS // len(layout.header)):
        text = "\n".join(text.split("\n")[:most])  # short rows are padded to the header's width
    rows = read_rows("", text, 1, layout)[0]
    stride = max(len(rows) // _RUNS, _RUN_ROWS)
    rows = [row for first in range(0, len(rows), stride) for row in rows[first : first + _RUN_ROWS]]
    return list(zip(*rows, strict=True)) or [()] * len(layout.header)


def _whole_lines(text: bytes, size: int) -> str:
    return text[: text.find(b"\n", size) + 1 or None].decode(errors="replace")


def _with_columns(layout: Layout, cells: Sequence[Sequence[str]], reading: Reading) -> Layout:
    header = layout.header
    keys = Counter(column_key(name) for name in header if name.strip())
    if twice := [key for key, count in keys.items() if count > 1]:
        raise InputError(f"two columns are named {twice[0]!r}; rename one")
    kinds = [judge.kind_of(name, column) for name, column in zip(header, cells, strict=True)]
    for name in reading.ignore_columns:
        kinds[judge.require_column(header, name, "--ignore-column")] = "ignored"
    texts = [judge.require_column(header, name, "--text-column") for name in reading.text_columns]
    kinds = ["text" if i in texts else kind for i, kind in enumerate(kinds)]
    label = _label_column(header, kinds, cells, reading)
    if texts:
        kinds = ["text" if i in texts else "ignored" for i in range(len(header))]
    if label is not None:
        kinds[label] = "label"
    units = tuple(map(unit_of, cells))
    numbers = (
        cell.rstrip().removesuffix(unit)
        for column, kind, unit in zip(cells, kinds, units, strict=True)
        if kind == "number"
        for cell in column
    )
    decimal = decimal_mark(numbers, layout.delimiter)
    return layout._replace(kinds=tuple(kinds), units=units, decimal=decimal, label=label)


def _label_column(
    header: tuple[str, ...],
    kinds: list[str],
    cells: Sequence[Sequence[str]],
    reading: Reading,
) -> int | None:
    if reading.label_column:
        return judge.require_column(header, reading.label_column, "--label-column")
    learned = reading.settings and reading.settings.label_column
    if learned and (found := judge.find_column(header, learned)) is not None:
        return found
    if not reading.labelled or reading.label:
        named = judge.named_labels(header)
        return named[0] if len(named) == 1 and not reading.columns else None
    return judge.guess_label(header, kinds, cells)
