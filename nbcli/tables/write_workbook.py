"""This is the part of writing a table back that needs openpyxl."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Sequence
from copy import copy
from typing import IO, Any
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell, WriteOnlyCell
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from nbcli.errors import InputError
from nbcli.tables.dialect import Dialect
from nbcli.tables.write import Edit, Values

_MOST_ROWS, _MOST_COLUMNS = 1 << 20, 1 << 14  # in a sheet of Excel's
# A formula as openpyxl writes it, with no value.
_FORMULA = re.compile(r'<c r="([A-Z]+\d+)"([^>]*)>(<f[^>]*/>|<f[^>]*>[^<]*</f>)<v(?: ?/|></v)>')


def save_new(file: IO[bytes], header: Sequence[str], parts: Sequence[Sequence[Values]]) -> None:
    """Write a workbook of one sheet, from the columns of each run of rows."""
    if sum(len(columns[0]) for columns in parts) >= _MOST_ROWS or len(header) > _MOST_COLUMNS:
        raise InputError("a sheet cannot hold so many rows or columns; write a .csv file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append([_set(WriteOnlyCell(sheet), name) for name in header])
    for columns in parts:
        for row in zip(*map(_listed, columns), strict=True):
            sheet.append([_set(WriteOnlyCell(sheet), value) for value in row])
    book.save(file)


def save_edited(
    file: IO[bytes], dialect: Dialect, edits: Sequence[tuple[Sequence[int], Edit]]
) -> None:
    """Write a copy of the source workbook, with an edit for each run of its lines."""
    if not dialect.header_line:
        raise InputError(f"{dialect.xlsx_path} has no header to put our names in; add one")
    book = _load(dialect.xlsx_path, rich_text=True)
    sheet, left = book[dialect.sheet], dialect.first_column + 1
    _write_header(sheet, dialect, edits[0][1])
    merged = {place for span in sheet.merged_cells.ranges for place in span.cells}
    for lines, edit in edits:
        columns = {index: _listed(values) for index, values in edit.columns.items()}
        for row, line in enumerate(lines):
            ours = {index: values[row] for index, values in columns.items()}
            ours |= dict.fromkeys(edit.stale, "")
            if row in edit.labels:
                ours[edit.label] = edit.labels[row]
            cells = [sheet.cell(line, left + index) for index in ours]
            # A label that a formula or a merged cell gives is the user's, even where it is blank.
            if not any((line, cell.column) in merged or cell.data_type == "f" for cell in cells):
                for cell, value in zip(cells, ours.values(), strict=True):
                    _set(cell, value)
    saved = io.BytesIO()
    book.save(saved)
    records = {line for lines, edit in edits for line in lines} | {dialect.header_line}
    _copy_with_values(saved, file, sheet.path.lstrip("/"), dialect, records)


def _load(path: str, **options: bool) -> Any:
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            return openpyxl.load_workbook(io.BytesIO(file.read()), **options)
        except Exception as error:  # openpyxl has no class of its own for these
            raise InputError(f"{path} cannot be copied ({error}); write a .csv file") from None


def _listed(values: Values) -> Sequence[Any]:
    return values.tolist() if isinstance(values, np.ndarray) else values


def _set(cell: Any, value: str | float) -> Any:
    """Text stays text, even where it starts with "=" or looks like "#N/A"."""
    if isinstance(value, str):
        cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", value) or None
        cell.data_type = "s"
    else:
        cell.value = value if math.isfinite(value) else None
    return cell


def _write_header(sheet: Any, dialect: Dialect, edit: Edit) -> None:
    line, left = dialect.header_line, dialect.first_column + 1
    for index, name in (dict.fromkeys(edit.stale, "") | edit.names).items():
        cell, before = sheet.cell(line, left + index), sheet.cell(line, left + max(index - 1, 0))
        if isinstance(cell, MergedCell):
            raise InputError(f"{dialect.xlsx_path}: {cell.coordinate} is merged; unmerge it")
        _set(cell, name)
        for style in ("font", "fill", "border", "alignment"):
            setattr(cell, style, copy(getattr(before, style)))

    # A filter or a table sorts only its own columns, which would part a label from its guess.
    right = left + max(edit.columns)
    tables = [table for table in sheet.tables.values() if CellRange(table.ref).min_row == line]
    tables = sorted(tables, key=lambda table: CellRange(table.ref).max_col)[-1:]
    for part in [sheet.auto_filter, *tables, *(table.autoFilter for table in tables)]:
        if part and part.ref and (span := CellRange(part.ref)).min_row == line:
            span.expand(right=max(right - span.max_col, 0))
            part.ref = span.coord
    for table in tables:
        span, columns = CellRange(table.ref), table.tableColumns
        for place, column in enumerate(range(span.min_col, span.max_col + 1)):
            cell = sheet.cell(line, column)
            if place == len(columns):
                columns.append(TableColumn(max(other.id for other in columns) + 1, name=""))
            if column - left in (*edit.names, *edit.stale) or not columns[place].name:
                columns[place].name = cell.value = str(cell.value or f"Column{place + 1}")


def _copy_with_values(
    saved: IO[bytes], file: IO[bytes], part: str, dialect: Dialect, lines: set[int]
) -> None:
    """Give the formulas on these lines back the values that openpyxl drops.

    Without them nbcli would read other rows from the copy than from the source.
    """
    with zipfile.ZipFile(saved) as book, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copied:
        for name in book.namelist():
            content = book.read(name)
            if name == part and b"<f" in content:
                content = _with_values(content.decode(), dialect, lines).encode()
            copied.writestr(name, content)


def _with_values(xml: str, dialect: Dialect, lines: set[int]) -> str:
    source = _load(dialect.xlsx_path, data_only=True)
    sheet = source[dialect.sheet]

    def with_value(formula: re.Match[str]) -> str:
        cell = sheet[formula[1]]
        if cell.value is None or cell.row not in lines:
            return formula[0]
        kind = {"s": "str", "d": "n"}.get(cell.data_type, cell.data_type)
        value = to_excel(cell.value, source.epoch) if cell.data_type == "d" else cell.value
        text = escape(str(int(value) if kind == "b" else value))
        return f'<c r="{formula[1]}"{formula[2]} t="{kind}">{formula[3]}<v>{text}</v>'

    return _FORMULA.sub(with_value, xml)
