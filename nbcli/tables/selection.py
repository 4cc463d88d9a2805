"""Which of a table's columns a new model takes, and as what."""

from collections.abc import Sequence

from nbcli.errors import InputError
from nbcli.settings import Column, ColumnKind
from nbcli.tables.kinds import as_counts, filled
from nbcli.tables.table import Table

# What each kind of column becomes under a variant. Any other is left out.
_BECOMES: dict[str, dict[str, ColumnKind]] = {
    "gaussian": {"number": "number", "code": "number"},
    "categorical": dict.fromkeys(("number", "code", "category", "text"), "category"),
    "mixed": {"number": "number", "code": "category", "category": "category", "text": "text"},
    "tabular": {"number": "number", "code": "number", "category": "category", "text": "text"},
}
_OF_COUNTS = ("multinomial", "complement", "bernoulli")


def model_columns(variant: str, table: Table) -> tuple[Column, ...]:
    if variant in _OF_COUNTS and (counts := _counts(table)):
        kinds: dict[int, ColumnKind] = dict.fromkeys(counts, "count")
    else:
        becomes = _BECOMES.get("mixed" if variant == "auto" else variant)
        becomes = becomes or {"text" if "text" in table.kinds else "category": "text"}
        kinds = {index: becomes[table.kinds[index]] for index in table.of_kind(*becomes)}
    columns = tuple(
        Column(table.names[index], kind, table.units[index], table.layout.decimal)
        if kind in ("number", "count")
        else Column(table.names[index], kind)
        for index, kind in kinds.items()
    )
    if not columns:
        advice = "name one with --text-column" if variant == "auto" else "drop --variant"
        raise InputError(f"{table.source}: no column suits the {variant} variant; {advice}")
    return columns


def column_notes(columns: Sequence[Column], table: Table) -> list[str]:
    """What was decided about a table's columns."""
    read = {column.name: column.kind for column in columns}
    roles: dict[str, list[str]] = {}
    for name, kind in zip(table.names, table.kinds, strict=True):
        if name:
            role = "labels" if kind == "label" else read.get(name)
            roles.setdefault(role or "left out", []).append(name if role else f"{name} ({kind})")
    return [f"{role}: {', '.join(names)}" for role, names in roles.items()]


def _counts(table: Table) -> list[int]:
    """The columns of a table that is mostly numbers. A word such as "phone" may head one."""
    numbers = [i for i in table.of_kind("number", "code") if not _numbers_the_rows(table, i)]
    categories = table.of_kind("category")
    counts = [i for i in categories if all(map(str.isdigit, as_counts(filled(table.columns[i]))))]
    if table.of_kind("text") or len(numbers + counts) <= len(categories) - len(counts):
        return []
    return sorted(numbers + counts)


def _numbers_the_rows(table: Table, index: int) -> bool:
    """A textbook's table is too short for its "doc" column to be known as a running number."""
    counting = [str(number) for number in range(1, len(table.lines) + 1)]
    is_first = index == 0 and not table.names[0].isdigit() and len(counting) > 3
    return is_first and list(map(str.strip, table.columns[0])) == counting
