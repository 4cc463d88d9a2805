"""What a column of labels may hold besides one label to a row."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from nbcli.settings import label_key
from nbcli.tables.grids import Grid, spelled
from nbcli.tables.records import Layout

_TOTALS = {"total", "totals", "total:", "grand total"}


def label_notes(labels: Iterable[str]) -> tuple[str, ...]:
    """About labels that may not mean what they are taken to."""
    names, notes = sorted({name.strip() for cell in labels for name in _listed(cell)}), []
    spellings: dict[str, str] = {}
    for name in names:
        first = spellings.setdefault(label_key(name), name)
        if first != name and first.casefold() == name.casefold():
            notes.append(f"labels such as {first!r} and {name!r} are one class; if not, rename one")
            break
    parts = {
        name: {label_key(p.strip(" []\"'")) for p in re.split("[;,|]", name)} for name in names
    }
    uses = Counter(part for own in parts.values() for part in own)
    for name, own in parts.items():
        if len(own) > 1 and all(uses[part] > 1 for part in own):
            notes.append(f"a label such as {name!r} is one class; for several, repeat the row")
            break
    return tuple(notes)


def once_for_each_label(grid: Grid, label: int, most: int) -> Iterator[Grid]:
    """A row whose label is a list comes once for each, in grids of at `most` so many rows."""
    lists = {cell: _listed(cell) for cell in set(grid.columns[label])}
    if all(names == [cell] for cell, names in lists.items()):
        yield grid
        return
    pairs = [(row, name) for row, cell in enumerate(grid.columns[label]) for name in lists[cell]]
    for first in range(0, len(pairs), most):
        rows, names = zip(*pairs[first : first + most], strict=True)
        part = grid.take(np.array(rows))
        part.columns[label] = names
        yield part


def ends_in_totals(grid: Grid, layout: Layout) -> bool:
    """A spreadsheet's last row may add up the others. Such a row has no ordinary label."""
    if not len(grid.lines):
        return False
    if layout.label is not None and grid.columns[layout.label][-1] in layout.common_labels:
        return False
    return any(
        label_key(cells[-1]) in _TOTALS
        and (layout.label is not None or cells.count(cells[-1]) == 1)
        for cells, kind in zip(grid.columns, layout.kinds, strict=False)
        if kind != "text"
    )


def _listed(cell: str) -> list[str]:
    """The labels in a JSON list, or else the cell itself."""
    try:
        names = json.loads(cell) if cell.startswith("[") else [cell]
    except (ValueError, RecursionError):
        return [cell]
    return list({label_key(name): name for name in map(spelled, names)}.values()) or [""]
