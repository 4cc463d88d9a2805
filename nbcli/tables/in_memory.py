"""This has moved to `nbcli.tables.read`."""

from nbcli.tables.read import read_rows_in_memory

__all__ = ["read_rows_in_memory"]
