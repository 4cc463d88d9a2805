"""This program pickles a workbook's rows to stdout, given PATH SHEET MOST_BYTES MOST_CELLS.

calamine lays a sheet out whole, so a small file can make it ask for gigabytes, and it aborts
when refused. A process of its own can be given a limit, and can die alone.

The first thing pickled is what is wrong, as a string; or the top rows of each sheet, as a
dictionary, where there are several to choose from; or the sheet's name and first column.
"""

import pickle
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import python_calamine as calamine

_CELLS_AT_ONCE = 1 << 16
_TOP_ROWS = 50


def main(path: str, name: str, most_bytes: str, most_cells: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # there may be a lower one already
        resource.setrlimit(resource.RLIMIT_AS, (int(most_bytes), int(most_bytes)))
    try:
        with open(path, "rb") as file:  # by its content, whatever its name
            sheets = _sheets(calamine.CalamineWorkbook.from_filelike(file), name)
    except calamine.PasswordError:
        return _send("the workbook has a password; save a copy without one")
    except calamine.CalamineError as error:
        return _send(f"the workbook is damaged or too large ({error}); save the table as CSV")
    except LookupError as error:
        return _send(error.args[0])
    if len(sheets) > 1:
        return _send({sheet.name: list(islice(_rows(sheet), _TOP_ROWS)) for sheet in sheets})
    [sheet] = sheets
    if (sheet.total_height + 1) * (sheet.total_width + 1) > int(most_cells):
        return _send(f"its sheet spans over {int(most_cells):,} cells; save the table as CSV")
    _send((sheet.name, sheet.start[1] if sheet.start else 0))
    rows = _rows(sheet)
    while some := list(islice(rows, _CELLS_AT_ONCE // (sheet.total_width + 1) + 1)):
        _send(some)
    return None


def _sheets(book: calamine.CalamineWorkbook, name: str) -> list[calamine.CalamineSheet]:
    """Return the sheet of that name or, without one, all that show rows."""
    sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    if name:
        for sheet in sorted(sheets, key=lambda sheet: sheet.name != name):
            if sheet.name.strip().casefold() == name.strip().casefold():
                return [book.get_sheet_by_name(sheet.name)]
        names = ", ".join(sheet.name for sheet in sheets)
        raise LookupError(f"no sheet {name!r} for --sheet; the sheets are {names}")
    shown = (s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible)
    if with_rows := [found for found in map(book.get_sheet_by_name, shown) if found.height > 1]:
        return with_rows
    raise LookupError("no sheet has rows under a header; fill one in")


def _rows(sheet: calamine.CalamineSheet) -> Iterator[list[Any]]:
    """A cell that is merged down its column shows in each of its rows."""
    merged: dict[int, list[int]] = {}
    with suppress(calamine.CalamineError):  # OpenDocument's are not told
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            for number in range(top + 1, min(bottom, sheet.total_height) + 1):
                if left == right and sheet.start and left >= sheet.start[1]:
                    merged.setdefault(number, []).append(left - sheet.start[1])
    above: list[Any] = []
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True)):
        row = [cell.value if isinstance(cell, calamine.CellError) else cell for cell in cells]
        for column in merged.get(number, ()):
            row[column : column + 1] = above[column : column + 1]
        yield (above := row)


def _send(value: Any) -> None:
    pickle.dump(value, sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
