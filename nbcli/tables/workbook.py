"""Excel and OpenDocument workbooks are read a sheet at a time, in a process of their own."""

import os
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, cast

from nbcli import extras, limits
from nbcli.errors import InputError
from nbcli.reading import Reading
from nbcli.settings import column_key
from nbcli.tables.dialect import Dialect
from nbcli.tables.formats import cells_of, spelled
from nbcli.tables.header import ROWS_JUDGED, find_header, names_wanted
from nbcli.tables.table import Table, rows_at_once

_READER = os.path.join(os.path.dirname(__file__), "sheet_reader.py")


def read_workbook(path: str, reading: Reading) -> tuple[Dialect, Iterator[Table]]:
    """Return where the table stands, and its rows, which are numbered as the sheet shows them."""
    extras.require("excel", "python_calamine")
    is_xlsx = "xl/workbook.xml" in _zip_members(path)
    sent = _sent_by_reader(path, reading.sheet or "")
    if isinstance(place := next(sent), dict):
        sent = _sent_by_reader(path, _choose_sheet(place, reading))
        place = next(sent)
    rows = chain.from_iterable(sent)
    start = list(islice(rows, ROWS_JUDGED))
    top = [list(map(spelled, row)) for row in start]
    header, above, has_header = find_header(top, names_wanted(reading))
    read = set(map(column_key, reading.columns))
    for index, name in enumerate(header if is_xlsx and top[above:] else ()):
        is_empty = column_key(name) in read and not any(row[index] for row in top[above:])
        if is_empty and _lacks_a_value(path, place[1] + index, above + 1):
            raise InputError(
                f"the formulas in its column {name!r} have no values yet; "
                "open it in a spreadsheet, and save it"
            )
    dialect = Dialect(sheet=place[0], header_line=above * has_header, first_column=place[1])
    most = rows_at_once(len(header), reading.batch_documents)
    tables = _tables(header, chain(start[above:], rows), above + 1, most)
    return dialect._replace(xlsx_path=path if is_xlsx else ""), tables


def _tables(header: tuple[str, ...], rows: Iterator[Any], line: int, most: int) -> Iterator[Table]:
    while some := list(islice(rows, most)):
        columns = list(map(cells_of, zip(*some, strict=True)))
        yield Table(header, columns, range(line, line + len(some))).without_filler()
        line += len(some)


def _choose_sheet(tops: dict[str, list[list[Any]]], reading: Reading) -> str:
    """Return the one sheet that has the most of the model's columns, or of those named.

    Failing that, a sheet of one column is taken for notes.
    """
    wanted = set(map(column_key, reading.columns)) or names_wanted(reading)
    found = {
        name: (
            max(len(wanted & {column_key(spelled(cell)) for cell in row}) for row in rows),
            len(rows[0]) > 1,
        )
        for name, rows in tops.items()
    }
    best = [name for name, score in found.items() if score == max(found.values())]
    if len(best) > 1:
        raise InputError(f"several sheets hold data; name one with --sheet: {', '.join(best)}")
    return best[0]


def _lacks_a_value(path: str, column: int, line: int) -> bool:
    """Say whether a sheet has a formula here that a library saved, and nothing has worked out."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    formula = rf'<c r="{letters}{line}"(?: s="\d+")?><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
    with zipfile.ZipFile(path) as book:
        sheets = [name for name in book.namelist() if name.startswith("xl/worksheets/")]
        return any(re.search(formula.encode(), book.open(name).read(limits.MB)) for name in sheets)


def _zip_members(path: str) -> list[str]:
    """List a workbook's parts, if it is small enough. An old one, or a damaged one, has none."""
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(path) as book,
    ):
        if sum(member.file_size for member in book.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"the workbook unpacks to over {limits.WORKBOOK_BYTES // limits.MB:,} MB; "
                "save the table as CSV or Parquet"
            )
        return book.namelist()
    return []


def _sent_by_reader(path: str, sheet: str) -> Iterator[Any]:
    bounds = (str(2 * limits.WORKBOOK_BYTES), str(limits.SHEET_CELLS))
    command = [sys.executable, "-P", _READER, path, sheet, *bounds]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        try:
            while not isinstance(sent := pickle.load(cast(IO[bytes], reader.stdout)), str):
                yield sent
            raise InputError(sent)
        except (EOFError, pickle.UnpicklingError):
            reader.wait()
        finally:
            reader.kill()  # forked workers hold its pipe open, so it would not see us leave
    if reader.returncode:
        raise InputError(
            "the workbook is damaged, or a sheet spans too many cells to hold; "
            "delete any cells far outside the table, or save it as CSV"
        )
