"""Raw input in pieces that a worker can take, and the documents that a piece holds."""

from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

from nbcli.decode.document import Kind
from nbcli.notices import Notice
from nbcli.read.lines import Lines
from nbcli.streams import STDIN
from nbcli.tables.records import Records


class File(NamedTuple):
    """One that has not been opened yet."""

    path: str
    label: str | None
    in_folder: bool = False
    in_maildir: bool = False
    top_level: bool = False  # directly inside the folder that was named
    # The rest is known only of a regular file.
    size: int = 0
    inode: int | None = None
    modified: int = 0
    changed: int = 0  # as by a rename, too
    unread: bool = False  # as in `Raw`

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else self.path

    @property
    def is_regular(self) -> bool:
        return self.inode is not None


class Messages(NamedTuple):
    """A run of an mbox."""

    source: str
    label: str | None
    text: bytes
    places: list[tuple[int, int, int]]  # each message's number, start and end

    @property
    def size(self) -> int:
        return sum([end - start for _, start, end in self.places])

    def each(self) -> Iterator[tuple[str, bytes]]:
        return ((f"{self.source}:{n}", self.text[start:end]) for n, start, end in self.places)

    def select(self, wanted: list[bool]) -> "Messages":
        return self._replace(places=list(compress(self.places, wanted)))


class Raw(NamedTuple):
    """One whole file or mail."""

    source: str
    content: bytes | str
    label: str | None = None
    kind: Kind = "auto"
    filed: bool = False  # it lies in a folder or mailbox, rather than being named by itself
    unread: bool = False  # so `learn` may move it, but not add it

    @property
    def size(self) -> int:
        return len(self.content)


class Parcel(NamedTuple):
    """Whole documents, read or not, as a worker is given them."""

    items: list[File | Messages | Raw | Notice]
    size: int
    away: bool = False  # from the process that found the files

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.items, self.size, True)


class Files(NamedTuple):
    """Whole documents, ready to decode."""

    items: list[Raw]
    notices: list[Notice]
    encoding: str | None = None


# None is a pause: a pipe has gone quiet, and what it sent so far should be answered.
Piece = File | Messages | Raw | Notice | Records | Lines | None
Chunk = Parcel | Records | Lines | None
