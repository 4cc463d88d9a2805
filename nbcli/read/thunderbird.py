"""Thunderbird's copy of an IMAP folder marks every mail as read. Its .msf index has the truth."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from nbcli.read.sources import Flags

_READ, _REPLIED, _MARKED, _EXPUNGED, _DELETED_ON_SERVER = 0x1, 0x2, 0x4, 0x8, 0x200000
_MESSAGES = b"ns:msg:db:row:scope:msgs:all"
# The index is in the Mork format: cells in brackets, and the marks that group them.
_TOKEN = re.compile(
    rb"\((?P<cell>(?:[^)\\]|\\.)*+)\)|(?P<close>[]>}])|(?P<open><)"
    rb"|//[^\n]*|@\$\$[^@]*@|\{\s*\([^}]*\}|!\s*\w+"  # comments, commits, kinds and positions
    rb"|(?P<cut>-\s*)?(?P<group>[{\[])?\s*(?P<anew>-)?(?P<id>[0-9A-F]+)(?::(?P<scope>\^?\w+))?",
    re.DOTALL,
)
_CELL = re.compile(rb"\s*(\^?[^\s=^]+)\s*([=^])(.*)", re.DOTALL)
_ESCAPE = re.compile(rb"\\\r?\n|\\(.)|\$([0-9A-F]{2})")


def thunderbird_flags(bits: int) -> Flags:
    deleted = bits & (_EXPUNGED | _DELETED_ON_SERVER)
    return Flags(not bits & _READ, bool(bits & (_REPLIED | _MARKED)), bool(deleted))


def offline_flags(mailbox: str) -> Callable[[bytes | None], Flags] | None:
    """Return a function from a Message-ID to its flags, if a mailbox is a copy of an IMAP folder.

    Mail that was moved or deleted stays in the copy, but leaves the index.
    """
    if "ImapMail" not in mailbox.split(os.sep):
        return None
    try:
        listed = _read_index(f"{mailbox}.msf", os.stat(f"{mailbox}.msf").st_mtime_ns)
    except (OSError, ValueError):
        listed = None

    def flags_of(message_id: bytes | None) -> Flags:
        if listed is None or message_id is None:
            return Flags(unread=True)  # nothing shows that the user has seen it
        return thunderbird_flags(listed.get(message_id.strip(b"<>"), _EXPUNGED))

    return flags_of


@lru_cache(maxsize=1)
def _read_index(path: str, modified: int) -> dict[bytes, int] | None:
    """Return the flags of each Message-ID. Later parts of the file amend earlier ones."""
    with open(path, "rb") as file:
        text = file.read()
    names: dict[bytes, bytes] = {}  # of columns and scopes
    values: dict[bytes, bytes] = {}
    rows: dict[bytes, dict[bytes, bytes]] = {}
    listed: set[bytes] = set()  # the rows in the table of all messages
    cells: dict[bytes, bytes] = {}  # where the next cell goes
    depth, table_scope, in_messages = 0, b"", False
    for token in _TOKEN.finditer(text):
        if token["cell"] is not None and (cell := _CELL.fullmatch(token["cell"])):
            key, sign, value = cell.groups()
            value = _ESCAPE.sub(_unescaped, value) if sign == b"=" else values.get(value, b"")
            if (depth, key, value) == (2, b"a", b"c"):
                cells = names
            else:
                cells[names.get(key[1:], key) if key.startswith(b"^") else key] = value
        elif token["open"]:
            depth, cells = depth + 1, values
        elif token["close"] == b">":
            depth -= 1
        elif token["close"]:
            cells, in_messages = {}, in_messages and token["close"] == b"]"
        elif token["id"]:
            scope = names.get(token["scope"][1:], b"") if token["scope"] else table_scope
            if token["group"] == b"{":
                table_scope, cells = scope, {}
                in_messages = scope == _MESSAGES and token["id"] == b"1"
                if in_messages and token["anew"]:
                    listed.clear()
            elif scope == _MESSAGES:
                cells = rows.setdefault(token["id"], {})
                if in_messages:
                    (listed.discard if token["cut"] else listed.add)(token["id"])
    if _MESSAGES not in names.values():
        return None
    return {
        rows[row].get(b"message-id", b""): int(rows[row].get(b"flags") or b"0", 16)
        for row in listed
    }


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[2].decode()) if escape[2] else escape[1] or b""
