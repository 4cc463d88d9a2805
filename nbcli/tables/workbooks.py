"""Excel and OpenDocument workbooks."""

import os
import pickle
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
from nbcli.tables.dialects import ROWS_JUDGED, find_header, names_wanted
from nbcli.tables.grids import Grid, cells_of, rows_at_once, spelled
from nbcli.tables.rows import without_filler

_READER = os.path.join(os.path.dirname(__file__), "sheet_reader.py")


def read_workbook(path: str, reading: Reading) -> Iterator[Grid]:
    """Rows are numbered as the sheet shows them."""
    extras.require("excel")
    _check_unpacked_size(path)
    rows = _rows(path, reading.sheet or "")
    start = list(islice(rows, ROWS_JUDGED))
    header, above = find_header([list(map(spelled, row)) for row in start], names_wanted(reading))
    rows, line = chain(start[above:], rows), above + 1
    while some := list(islice(rows, rows_at_once(len(header), reading.batch_documents))):
        columns = list(map(cells_of, zip(*some, strict=True)))
        yield without_filler(Grid(header, columns, range(line, line + len(some))))
        line += len(some)


def _check_unpacked_size(path: str) -> None:
    # What is no zip file is an old workbook, or is the reader's to refuse.
    with (
        suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
        zipfile.ZipFile(path) as book,
    ):
        if sum(member.file_size for member in book.infolist()) > limits.WORKBOOK_BYTES:
            raise InputError(
                f"the workbook unpacks to over {limits.WORKBOOK_BYTES // limits.MB:,} MB; "
                "save the table as CSV or Parquet"
            )


def _rows(path: str, sheet: str) -> Iterator[list[Any]]:
    bounds = (str(2 * limits.WORKBOOK_BYTES), str(limits.SHEET_CELLS))
    command = [sys.executable, "-P", _READER, path, sheet, *bounds]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        sent = cast(IO[bytes], reader.stdout)
        try:
            if fault := pickle.load(sent):
                raise InputError(fault)
            while True:
                yield from pickle.load(sent)
        except (EOFError, pickle.UnpicklingError):
            reader.wait()
        finally:
            reader.kill()  # forked workers hold its pipe open, so it would not see us leave
    if reader.returncode:
        raise InputError(
            "the workbook is damaged, or a sheet spans too many cells to hold; "
            "delete any cells far outside the table, or save it as CSV"
        )
