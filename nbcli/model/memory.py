"""Which documents a model holds, so that none is counted twice or taken away unlearned."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import msgspec
import numpy as np

from nbcli.arrays import Array
from nbcli.model.seen_rows import LEARNED, Held, Sheet, is_beyond_chance, is_within
from nbcli.settings import label_key

# Shards of one corpus share its duplicates: up to this share of what they hold beyond a few.
_DUPLICATES, _FEW = 0.05, 200


class Memory(msgspec.Struct, omit_defaults=True):
    # For the digest, in hexadecimal, of each mail and whole file: its copies under each label.
    documents: dict[str, dict[str, int]] = {}
    # Those that `learn` added or moved, which a fresh `train` might throw away. For a
    # correction the value is the label of the folder it was last seen in, or "" if none yet.
    learned: dict[str, str | None] = {}
    sheets: list[Sheet] = []
    # Format 1 knew a file of rows by one digest: for a digest of its labels, how many copies.
    files: dict[str, dict[str, int]] = {}

    def encode(self) -> bytes:
        self.sheets.sort(key=lambda sheet: sorted(sheet.rows.items()))
        return msgspec.json.encode(self, order="deterministic")

    @classmethod
    def decode(cls, encoded: bytes | msgspec.Raw) -> "Memory":
        return msgspec.json.decode(encoded, type=cls)

    @property
    def labels(self) -> set[str]:
        return set[str]().union(*self.documents.values(), *(own.rows for own in self.sheets))

    def uncounted(self) -> dict[str, int]:
        return {}

    def check(self, labels: Iterable[str]) -> None:
        """Raise ValueError unless this could be the memory of a model with these labels."""
        if not self.labels <= set(labels):
            raise ValueError("it remembers documents of a class that it lacks")
        sheets = [sheet.rows.values() for sheet in self.sheets]
        if not all(rows and all(part and len(part) % 8 == 0 for part in rows) for rows in sheets):
            raise ValueError("it remembers part of a row")
        if not all(re.fullmatch("[0-9a-f]{16}", key) for key in (*self.documents, *self.files)):
            raise ValueError("a digest is no digest")

    def absorb(self, other: "Memory") -> None:
        for ours, theirs in ((self.documents, other.documents), (self.files, other.files)):
            for digest, copies in theirs.items():
                for label, times in copies.items():
                    note(ours, digest, label, times)
        self.learned = other.learned | self.learned
        self.sheets += other.sheets

    def overlaps(self, other: "Memory") -> bool:
        """Whether two models were given some of the same documents."""
        ours, theirs = self._told_apart(), other._told_apart()
        allowance = _DUPLICATES * max(min(len(ours), len(theirs)) - _FEW, 0)
        same = self.documents and self.documents.keys() == other.documents.keys()
        return bool(
            same
            or self.files.keys() & other.files.keys()
            or is_beyond_chance(ours, theirs, allowance)
            or any(_are_versions(one, own) for one in other.sheets for own in self.sheets)
        )

    def respell(self, labels: Iterable[str]) -> None:
        spellings = {label_key(label): label for label in labels}
        if self.labels <= set(spellings.values()):
            return
        documents, self.documents = self.documents, {}
        for digest, copies in documents.items():
            for label, times in copies.items():
                if label_key(label) in spellings:  # format 1's digests may outlive their class
                    note(self.documents, digest, spellings[label_key(label)], times)
        numbers = {label: list(spellings).index(label_key(label)) for label in self.labels}
        self.sheets = [
            sheet.holding(*Held.of([sheet], numbers)[:2], list(spellings.values()))
            for sheet in self.sheets
        ]

    def lost_in(self, other: "Memory") -> int:
        """How many things learned here `other` lacks, or labels differently."""
        lost = sum(self._labels(digest) != other._labels(digest) for digest in self.learned)
        keys: defaultdict[str, int] = defaultdict(count().__next__)
        labels = {label for own in (*self.sheets, *other.sheets) for label in own.rows}
        numbers = {label: keys[label_key(label)] for label in labels}
        ours = Held.of(self.sheets, numbers)
        if not (learned := ours.digests & LEARNED != 0).any():
            return lost
        theirs = Held.of(other.sheets, numbers)
        found = theirs.match(ours.digests[learned] & ~LEARNED, ours.labels[learned])
        return lost + int((np.append(theirs.labels, -1)[found] != ours.labels[learned]).sum())

    def _labels(self, digest: str) -> set[str]:
        return set(map(label_key, self.documents.get(digest) or self.files.get(digest) or {}))

    def _told_apart(self) -> Array:
        """The digests of every copy of a whole document, and of every varied row."""
        copies = [sum(own.values()) for own in self.documents.values()]
        whole = np.frombuffer(bytes.fromhex("".join(self.documents)), np.uint64).repeat(copies)
        return np.concatenate([whole, *(own.digests for own in self.sheets if own.is_varied)])


def note(copies: dict[str, dict[str, int]], digest: str, label: str, times: int = 1) -> None:
    own = copies.setdefault(digest, {})
    own[label] = own.get(label, 0) + times


def as_hex(digest: int) -> str:
    return f"{digest % (1 << 64):016x}"


def _are_versions(one: Sheet, other: Sheet) -> bool:
    """A sheet does not keep its rows' order, so it takes its name or nearly its size to know it."""
    smaller, larger = sorted((one.digests, other.digests), key=len)
    is_alike = len(larger) <= 1.1 * len(smaller) or "" != one.name == other.name
    return is_alike and is_within(smaller, larger)
