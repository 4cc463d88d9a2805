"""Which documents a model has met, so that none is counted twice or taken away unlearned.

The memory is one table, for mail, texts and rows alike. It has a row for each copy of a document,
which holds the document's digest and an entry.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, Self

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from nbcli.arrays import Array, owners, ranges, where
from nbcli.decode.document import Decoded
from nbcli.hashing import follow
from nbcli.settings import label_key

DIGEST_MASK = ~np.uint64(1)  # format 2 had another use for a digest's lowest bit

# Whose word the label is: the corpus's that `train` was given, that of a folder or sheet that
# `learn` read, the user's by a correction, a move or a mark, or only our own verdict.
Standing = Literal["trained", "folder", "user", "verdict"]
State = Literal[
    "counted",
    "uncounted",  # learned, but a spam filter was sure of it already
    "waiting",  # unread, and too new to go by
    "doubted",  # the user did nothing with it, and the model did not agree with its folder
    "whole table",  # format 1 knew a table by one digest
]
Content = Decoded | dict[str, str]  # a text, or a row's cells


class Place(Struct, frozen=True, omit_defaults=True):
    """A mail was last seen here."""

    label: str  # the folder's
    folder: str = ""  # its name, if it is known to be part of an account
    mark: str = ""  # the label that a keyword gave the mail


class Entry(Struct, frozen=True, omit_defaults=True):
    label: str
    standing: Standing = "trained"
    state: State = "counted"
    place: Place | None = None  # needed only where the label does not tell it
    flagged: bool = False  # whether we ever took it for spam
    moving_from: str | None = None  # its source's key, while `sweep` is moving it
    table: str = ""  # a digest of its whole table, where rows cannot be told apart

    @property
    def is_learned(self) -> bool:
        return self.state in ("counted", "uncounted")


class Kept(Struct, omit_defaults=True):
    """A tiny model keeps its documents, so that it can be trained again as it grows."""

    documents: dict[int, Content] = {}  # by digest
    # The options that its table was read with.
    text_columns: tuple[str, ...] = ()
    ignore_columns: tuple[str, ...] = ()
    column_kinds: dict[str, str] = {}


class _Group(Struct):
    entry: Entry
    digests: bytes


class _Saved(Struct, omit_defaults=True):
    documents: list[_Group] = []
    kept: Kept | None = None
    is_migrated: bool = False
    successor: msgspec.Raw = msgspec.Raw()


class Memory(Struct, frozen=True, eq=False):
    digests: Array  # (copies,), sorted
    which: Array  # (copies,): indices of `entries`
    entries: Sequence[Entry]
    kept: Kept | None = None
    is_migrated: bool = False  # some of its mail was decoded by an earlier release
    successor: bytes = b""  # the default model that format 2 saved inside a tiny one

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.uint64), np.zeros(0, np.intp), [])

    @classmethod
    def of(cls, digests: Sequence[int], entries: Sequence[Entry]) -> "Memory":
        """Make a memory from a digest and an entry for each copy."""
        return combined([cls(np.array(digests, np.uint64), np.arange(len(entries)), entries)])

    @classmethod
    def decode(cls, encoded: bytes | msgspec.Raw) -> "Memory":
        saved = msgspec.json.decode(encoded, type=_Saved)
        groups = [np.frombuffer(group.digests, "<u8") for group in saved.documents]
        digests = np.concatenate([np.zeros(0, np.uint64), *groups])
        which = owners(np.array(list(map(len, groups)), np.intp))
        order = digests.argsort(kind="stable")
        entries = [group.entry for group in saved.documents]
        rest = saved.kept, saved.is_migrated, bytes(saved.successor)
        return cls(digests[order], which[order], entries, *rest)

    def encode(self) -> bytes:
        """Give the same bytes for the same memory. Copies with equal entries go together."""
        whole = combined([self])
        by_entry = whole.digests[whole.which.argsort(kind="stable")].astype("<u8")
        parts = np.split(by_entry, np.bincount(whole.which).cumsum())
        groups = [_Group(e, part.tobytes()) for e, part in zip(whole.entries, parts, strict=False)]
        saved = _Saved(groups, self.kept, self.is_migrated)
        if self.successor:
            saved.successor = msgspec.Raw(self.successor)
        return msgspec.json.encode(saved)

    def check(self, counted: dict[str, int]) -> None:
        """Raise ValueError unless this could be the memory of a model that counted so many."""
        remembered = Counter(self.sizes("counted"))
        if not remembered.keys() <= counted.keys():
            raise ValueError("it remembers documents of a class that it lacks")
        if remembered - Counter(counted) and not self.is_migrated:
            raise ValueError("it remembers more documents than it counted")
        if self.kept and (remembered != counted or self.learned() - self.kept.documents.keys()):
            raise ValueError("it has lost a document that it kept")

    def learned(self) -> set[int]:
        """Give the digests of the documents that were learned."""
        return set(self.digests[self.having(lambda entry: entry.is_learned)].tolist())

    def match(self, digests: Array, labels: Array, names: Sequence[str]) -> Array:
        """For each of some documents, find the copy that it is, or -1. None is found twice.

        `labels` are indices of `names`. A copy under the document's own label is found first.
        """
        candidates = self.copies_of(np.unique(digests))
        held = self.select(candidates)
        held_labels = held.labels_as(names).view(np.uint64)
        found = _pair_up(follow(held.digests, held_labels), follow(digests, labels.view(np.uint64)))
        free, left = np.delete(np.arange(len(candidates)), found[found >= 0]), where(found < 0)
        others = _pair_up(held.digests[free], digests[left])
        found[left[others >= 0]] = free[others[others >= 0]]
        copies: Array = np.append(candidates, -1)[found]
        return copies

    def copies_of(self, digests: Array) -> Array:
        """Find every copy of some distinct documents, whatever its label."""
        firsts = self.digests.searchsorted(digests)
        return ranges(firsts, self.digests.searchsorted(digests, "right") - firsts)

    def by_digest(self) -> dict[int, list[Entry]]:
        """Give the entry of each copy of each document."""
        found: dict[int, list[Entry]] = {}
        for digest, index in zip(self.digests.tolist(), self.which.tolist(), strict=True):
            found.setdefault(digest, []).append(self.entries[index])
        return found

    def labels_as(self, names: Sequence[str]) -> Array:
        """Give each copy's label as an index of `names`, or -1 if it is not among them."""
        numbers = {label_key(name): number for number, name in reversed([*enumerate(names)])}
        by_entry = [numbers.get(label_key(entry.label), -1) for entry in self.entries]
        return np.array(by_entry, np.int64).take(self.which)

    def having(self, test: Callable[[Entry], bool]) -> Array:
        """Say of each copy whether its entry passes a test."""
        return np.array(list(map(test, self.entries)), bool).take(self.which)

    def select(self, wanted: Array) -> "Memory":
        return replace(self, digests=self.digests[wanted], which=self.which[wanted])

    def without(self, copies: Array) -> "Memory":
        return self.select(np.delete(np.arange(len(self.digests)), copies))

    def changed(self, change: Callable[[Entry], Entry]) -> "Memory":
        return replace(self, entries=list(map(change, self.entries)))

    def sizes(self, state: State) -> dict[str, int]:
        """Say how many documents of each class are in a state."""
        sizes = np.bincount(self.which, minlength=len(self.entries)).tolist()
        found: Counter[str] = Counter()
        for entry, size in zip(self.entries, sizes, strict=True):
            found[entry.label] += size * (entry.state == state)
        return dict(sorted((+found).items()))

    def shared_with(self, other: "Memory") -> Array:
        """Say of each copy whether the other memory has learned it under the same label."""
        other = other.select(other.having(lambda entry: entry.is_learned))
        names = [entry.label for entry in self.entries]
        labels = self.labels_as(names)
        found = other.match(self.digests, labels, names)
        is_shared: Array = np.append(other.labels_as(names), -1)[found] == labels
        return is_shared


def combined(memories: Sequence[Memory]) -> Memory:
    """Put several tables together, in an order that depends on nothing but what they hold."""
    used = [np.bincount(part.which, minlength=len(part.entries)).tolist() for part in memories]
    # msgspec omits a default only if it is the very same object, as no unpickled string is.
    entries = {
        replace(entry, standing=sys.intern(entry.standing), state=sys.intern(entry.state))
        for part, sizes in zip(memories, used, strict=True)
        for entry, size in zip(part.entries, sizes, strict=True)
        if size
    }
    numbers = {entry: n for n, entry in enumerate(sorted(entries, key=msgspec.json.encode))}
    which = np.concatenate(
        [
            np.array([numbers.get(entry, 0) for entry in part.entries], np.intp).take(part.which)
            for part in memories
        ]
    )
    digests = np.concatenate([part.digests for part in memories])
    order = digests.argsort(kind="stable")
    is_migrated = any(part.is_migrated for part in memories)
    return Memory(digests[order], which[order], list(numbers), is_migrated=is_migrated)


def _pair_up(held: Array, wanted: Array) -> Array:
    """For each wanted value, find the place of an equal one in `held`, or -1. None comes twice."""
    found = np.full(len(wanted), -1)
    if len(held) and len(wanted):
        places, order = held.argsort(kind="stable"), wanted.argsort(kind="stable")
        held, wanted = held[places], wanted[order]
        repeat = np.arange(len(wanted)) - wanted.searchsorted(wanted)
        at = held.searchsorted(wanted) + repeat
        hits = where(at < held.searchsorted(wanted, "right"))
        found[order[hits]] = places[at[hits]]
    return found
