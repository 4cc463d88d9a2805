"""Working out a table's layout from its first rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from nbcli.errors import InputError
from nbcli.sources import columns as judge
from nbcli.sources.chunks import Layout
from nbcli.sources.numbers import decimal_mark, parse_numbers
from nbcli.sources.options import Needs, Reading
from nbcli.sources.rows import read_objects, read_rows, split_rows
from nbcli.sources.streams import PAUSE

_SAMPLE_BYTES = 1 << 19
_SAMPLE_ROWS = 1000
_DIALECT_BYTES = 1 << 16
_MOST_TITLE_ROWS = 30


def open_table(
    blocks: Iterator[bytes], form: str, reading: Reading, needs: Needs
) -> tuple[Layout, Iterator[bytes], int]:
    """The layout, the text below the header, and the number of its first line."""
    start, rest = _read_start(blocks, form)
    sample = start.decode(errors="replace")
    if form == "jsonl":
        keys = (key for row in read_objects("", sample, 1)[0] for key in row)
        header = tuple(dict.fromkeys(keys))
        # An object may leave out a key that has no value.
        absent = [name for name in needs.columns if judge.find_column(header, name) is None]
        header += tuple(absent) if len(absent) < len(needs.columns) or not header else ()
        layout, skipped_lines = Layout(None, False, False, header), 0
    else:
        layout = _dialect(sample[:_DIALECT_BYTES], form)
        layout = layout._replace(quoted=layout.delimiter != "\t" or _uses_quotes(sample, layout))
        wanted = [*needs.columns, *reading.text_columns, reading.label_column, needs.label_column]
        header, skipped_lines = _find_header(sample, layout, [name for name in wanted if name])
        layout = layout._replace(header=header)
    if not layout.header:
        example = "one JSON object on each line" if form == "jsonl" else "a header and rows"
        raise InputError(f"no table found; it needs {example}")
    body = b"".join(start.split(b"\n", skipped_lines)[skipped_lines:])
    rows = read_rows("", body[:_SAMPLE_BYTES].decode(errors="replace"), 1, layout)[0][:_SAMPLE_ROWS]
    cells = list(zip(*rows, strict=True)) or [()] * len(layout.header)
    layout = _with_columns(layout, cells, reading, needs)
    return layout, chain([body] if body else [], rest), skipped_lines + 1


def _read_start(blocks: Iterator[bytes], form: str) -> tuple[bytes, Iterator[bytes]]:
    """A sample of whole lines, or what a live pipe has sent once it holds a row."""
    start = b""
    for block in blocks:
        start += block
        paused = block == PAUSE and start.count(b"\n") >= (1 if form == "jsonl" else 2)
        if (
            paused
            or (len(start) >= _SAMPLE_BYTES and b"\n" in start)
            or len(start) > 64 * _SAMPLE_BYTES
        ):
            end = start.rfind(b"\n") + 1
            return start[:end], chain(filter(None, [start[end:]]), [PAUSE] * paused, blocks)
    return start, blocks


def _dialect(sample: str, form: str) -> Layout:
    """The delimiter that gives the most rows of one width. The header's vote counts double."""

    def evenness(layout: Layout) -> float:
        rows, _, broken = split_rows("", sample, 1, layout)
        widths = [len(row) for row in rows if row]
        width, count = (
            Counter(w for w in widths if w > 1).most_common(1)[0]
            if max(widths, default=0) > 1
            else (0, 0)
        )
        share = count / max(len(widths) + len(broken), 1)
        return share + (widths[:1] == [width]) if share > 0.5 or widths[:1] == [width] else 0

    delimiters = "\t,;|" if form == "tsv" else ",;\t|"
    candidates = [Layout(d, d != "\t", False, ()) for d in delimiters if d in sample]
    candidates += [
        Layout(d, True, True, ()) for d in delimiters if f'{d} "' in sample and d != "\t"
    ]
    candidates += [Layout("\t", True, False, ())] if '\t"' in sample else []
    best = max(candidates, key=evenness, default=None)
    return best if best and evenness(best) else Layout(delimiters[0], True, False, ())


def _uses_quotes(sample: str, layout: Layout) -> bool:
    """Spreadsheets quote tab-separated cells. Most other programs leave a quote as it is."""
    if '\t"' not in sample and '\n"' not in "\n" + sample:
        return False
    rows, lines, broken = split_rows("", sample, 1, layout._replace(quoted=True))
    if any(int(skip.source[1:]) < max(lines, default=0) for skip in broken):
        return False
    tabs = [line.count("\t") for line in sample.split("\n") if line.strip()]
    return len(set(tabs)) > 1 or len(tabs) == sum(map(any, rows))


def _find_header(sample: str, layout: Layout, wanted: list[str]) -> tuple[tuple[str, ...], int]:
    """The column names, and how many lines end with them. Unnamed columns are numbered."""
    rows, lines, _ = split_rows("", sample, 1, layout)
    rows, lines = rows[: _SAMPLE_ROWS + 1], [*lines, sample.count("\n") + 2]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return (), 0
    usual = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1])[0]
    known = judge.LABEL_NAMES | judge.TEXT_NAMES | {judge.column_key(name) for name in wanted}
    full = [i for i, count in enumerate(filled) if count > usual / 2][:_MOST_TITLE_ROWS]
    for i in range(min(full[-1] + 1, _MOST_TITLE_ROWS)):
        names = {judge.column_key(cell) for cell in rows[i] if not cell.strip().isdigit()}
        if names & known and len(rows[i]) >= usual and not _is_data(rows[i], rows[i + 1 :]):
            return tuple(rows[i]), lines[i + 1] - 1
    first = next((i for i in full if len(rows[i]) >= usual), full[0])
    if _is_data(rows[first], rows[first + 1 :]):
        return tuple(str(n + 1) for n in range(len(rows[first]))), lines[first] - 1
    return tuple(rows[first]), lines[first + 1] - 1


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    """A header's cells do not come again in their columns, and are not measurements."""
    if row == [str(n) for n in range(len(row))] or (
        row[:2] == ["0", "1"] and len(set(row)) == len(row) > 3
    ):
        return False  # as pandas names columns
    others = [other for other in below if other != row and len(other) == len(row)]
    for index, cell in enumerate(row):
        if cell.strip() and any(other[index] == cell for other in others):
            return True
    return bool(
        (parse_numbers(row, ".") % 1 > 0).any() and np.isfinite(parse_numbers(row[:1], ".")).all()
    )


def _with_columns(
    layout: Layout, cells: Sequence[Sequence[str]], reading: Reading, needs: Needs
) -> Layout:
    header = layout.header
    keys = Counter(judge.column_key(name) for name in header if name.strip())
    if twice := [key for key, count in keys.items() if count > 1]:
        raise InputError(f"two columns are named {twice[0]!r}; rename one")
    kinds = [judge.kind_of(name, column) for name, column in zip(header, cells, strict=True)]
    for name in reading.ignore_columns:
        kinds[judge.require_column(header, name, "--ignore-column")] = "ignored"
    texts = [judge.require_column(header, name, "--text-column") for name in reading.text_columns]
    kinds = ["text" if i in texts else kind for i, kind in enumerate(kinds)]
    label = _label_column(header, kinds, cells, reading, needs)
    if texts:
        kinds = ["text" if i in texts else "ignored" for i in range(len(header))]
    if label is not None:
        kinds[label] = "label"
    numeric = [column for column, kind in zip(cells, kinds, strict=True) if kind == "number"]
    decimal = decimal_mark(chain.from_iterable(numeric), layout.delimiter)
    return layout._replace(kinds=tuple(kinds), decimal=decimal, label=label)


def _label_column(
    header: Sequence[str],
    kinds: list[str],
    cells: Sequence[Sequence[str]],
    reading: Reading,
    needs: Needs,
) -> int | None:
    if reading.label_column:
        return judge.require_column(header, reading.label_column, "--label-column")
    if needs.label_column and (found := judge.find_column(header, needs.label_column)) is not None:
        return found
    if not needs.labels or reading.label:
        named = judge.named_labels(header)
        return named[0] if len(named) == 1 and not needs.columns else None
    return judge.guess_label(header, kinds, cells)
