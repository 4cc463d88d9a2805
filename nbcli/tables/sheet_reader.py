"""A program that pickles a workbook's rows to stdout: PATH SHEET MOST_BYTES MOST_CELLS.

calamine lays a sheet out whole, so a small file can make it ask for gigabytes, and it aborts
when refused. A process of its own can be given a limit, and can die alone. The first thing
pickled is what is wrong, or None.
"""

import pickle
import resource
import sys
from contextlib import suppress
from itertools import islice
from typing import Any

import python_calamine as calamine

_CELLS_AT_ONCE = 1 << 16


def main(path: str, name: str, most_bytes: str, most_cells: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError, OSError):  # there may be a lower one already
        resource.setrlimit(resource.RLIMIT_AS, (int(most_bytes), int(most_bytes)))
    try:
        with open(path, "rb") as file:  # by its content, whatever its name
            sheet = _sheet(calamine.CalamineWorkbook.from_filelike(file), name)
    except calamine.PasswordError:
        return _send("the workbook has a password; save a copy without one")
    except calamine.CalamineError as error:
        return _send(f"the workbook is damaged or too large ({error}); save the table as CSV")
    except LookupError as error:
        return _send(error.args[0])
    if (sheet.total_height + 1) * (sheet.total_width + 1) > int(most_cells):
        return _send(f"its sheet spans over {int(most_cells):,} cells; save the table as CSV")
    _send(None)
    rows = sheet.iter_rows(preserve_errors=True, empty_as_none=True)
    while some := list(islice(rows, _CELLS_AT_ONCE // (sheet.total_width + 1) + 1)):
        _send([[c.value if isinstance(c, calamine.CellError) else c for c in row] for row in some])
    return None


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    sheets = [one for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet]
    if name:
        for one in sorted(sheets, key=lambda one: one.name != name):
            if one.name.strip().casefold() == name.strip().casefold():
                return book.get_sheet_by_name(one.name)
        names = ", ".join(one.name for one in sheets)
        raise LookupError(f"no sheet {name!r} for --sheet; the sheets are {names}")
    shown = (one.name for one in sheets if one.visible == calamine.SheetVisibleEnum.Visible)
    with_rows = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height > 1]
    if len(with_rows) > 1:
        names = ", ".join(sheet.name for sheet in with_rows)
        raise LookupError(f"several sheets hold data; name one with --sheet: {names}")
    if not with_rows:
        raise LookupError("no sheet has rows under a header; fill one in")
    return with_rows[0]


def _send(value: Any) -> None:
    pickle.dump(value, sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])
