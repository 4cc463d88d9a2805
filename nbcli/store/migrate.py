"""A model of an earlier format becomes one of today's, when it is loaded."""

import msgspec
import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import replace

from nbcli.features.registry import FORMAT_1, fields_for
from nbcli.model.memory import DIGEST_MASK, Entry, Memory, Place, combined
from nbcli.model.rows import table_digest
from nbcli.store.schema import SavedModel


class _Sheet(Struct):
    rows: dict[str, bytes]  # by label: digests, whose lowest bit says that `learn` added the row


class _OldMemory(Struct):
    """Formats 1 and 2 have digests in hexadecimal."""

    documents: dict[str, dict[str, int]] = {}  # each document's copies under each label
    # What `learn` added or moved. A correction has the label of its last folder, or "" for none.
    learned: dict[str, str | None] = {}
    sheets: list[_Sheet] = []
    files: dict[str, dict[str, int]] = {}  # each table's copies under a digest of its labels


def migrated(saved: SavedModel) -> SavedModel:
    if saved.version >= 3:
        return saved
    # A row was known by all the columns that the model had met.
    settings = replace(saved.settings, identity_columns=("", *saved.settings.unused_columns))
    if saved.version == 1:
        settings = replace(settings, fields=fields_for(settings, FORMAT_1))
    memory = _memory(msgspec.json.decode(saved.memory, type=_OldMemory))
    successor = msgspec.json.encode(saved.understudy) if saved.understudy else b""
    memory = replace(memory, is_migrated=True, successor=successor)
    return replace(saved, settings=settings, memory=Raw(memory.encode()), understudy=None)


def _memory(old: _OldMemory) -> Memory:
    digests, entries = [], []
    for table, is_file in ((old.documents, False), (old.files, True)):
        for digest, copies in table.items():
            for label, times in copies.items():
                if not 0 < times < 1 << 24:
                    raise ValueError("it remembers an impossible number of copies")
                entry = _entry(label, digest, old.learned)
                if is_file:
                    entry = Entry("", entry.standing, "whole table", table=label)
                digests += [int(digest, 16) & int(DIGEST_MASK)] * times
                entries += [entry] * times
    return combined([Memory.of(digests, entries), *map(_rows, old.sheets)])


def _entry(label: str, digest: str, learned: dict[str, str | None]) -> Entry:
    if digest not in learned:
        return Entry(label)
    if (folder := learned[digest]) is None:
        return Entry(label, "folder")
    return Entry(label, "user", place=Place(folder) if folder else None)


def _rows(sheet: _Sheet) -> Memory:
    parts = [np.frombuffer(rows, "<u8") for rows in sheet.rows.values()]
    marked = np.concatenate(parts)
    labels = np.arange(len(parts)).repeat(list(map(len, parts)))
    table = table_digest(marked & DIGEST_MASK, labels, list(sheet.rows))
    entries = [
        entry
        for label in sheet.rows
        for entry in (Entry(label, table=table), Entry(label, "folder", table=table))
    ]
    return Memory(marked & DIGEST_MASK, 2 * labels + (marked & ~DIGEST_MASK != 0), entries)
