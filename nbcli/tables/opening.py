"""These have moved to `nbcli.tables.read`."""

from nbcli.tables.read import read_binary_table, read_text_table

__all__ = ["read_binary_table", "read_text_table"]
