"""Which of a table's columns a new model takes, and as what."""

from collections.abc import Sequence

from nbcli.errors import InputError
from nbcli.settings import Column, ColumnKind
from nbcli.sources.tables.table import Table

# What each kind of column becomes under a variant. Any other is left out.
_BECOMES: dict[str, dict[str, ColumnKind]] = {
    "gaussian": {"number": "number", "code": "number"},
    "categorical": dict.fromkeys(("number", "code", "category", "text"), "category"),
    "mixed": {"number": "number", "code": "category", "category": "category", "text": "text"},
    "tabular": {"number": "number", "code": "number", "category": "category", "text": "text"},
}


def model_columns(variant: str, table: Table) -> tuple[Column, ...]:
    kinds = table.layout.kinds
    becomes = _BECOMES.get("mixed" if variant == "auto" else variant)
    if becomes is None:
        becomes = {"text": "text"} if "text" in kinds else {"category": "text"}
    columns = tuple(
        Column(name.strip(), becomes[kind])
        for name, kind in zip(table.layout.header, kinds, strict=True)
        if kind in becomes
    )
    if not columns:
        advice = "name one with --text-column" if variant == "auto" else "drop --variant"
        raise InputError(f"{table.source}: no column suits the {variant} variant; {advice}")
    return columns


def column_notes(columns: Sequence[Column], table: Table) -> list[str]:
    """What was decided about a table's columns."""
    read = {column.name: column.kind for column in columns}
    roles: dict[str, list[str]] = {}
    for written, kind in zip(table.layout.header, table.layout.kinds, strict=True):
        if name := written.strip():
            role = "labels" if kind == "label" else read.get(name)
            roles.setdefault(role or "left out", []).append(name if role else f"{name} ({kind})")
    return [f"{role}: {', '.join(names)}" for role, names in roles.items()]
