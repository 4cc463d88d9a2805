"""Raw input in pieces that a worker can take, and the documents that a piece holds."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from nbcli.arrays import Array
from nbcli.decode.document import Kind

if TYPE_CHECKING:
    from nbcli.sources.tables.grids import Grid
    from nbcli.sources.tables.table import Table

STDIN = "-"


class Skip(NamedTuple):
    """Something that gave no document."""

    source: str
    reason: str
    # "stray": found in a folder and not a document, which is nobody's mistake.
    # "refused": a document that cannot be used. "failed": it might be one, but cannot be read.
    # "note": the document is used, but the user should know how.
    severity: str = "refused"
    times: int = 1  # `source` is the first of so many

    @property
    def size(self) -> int:
        return 0

    def __str__(self) -> str:
        others = f" and {self.times - 1:,} more" if self.times > 1 else ""
        return f"{self.source}{others}: {self.reason}"

    @property
    def notice(self) -> str:
        return str(self) if self.severity == "note" else f"skipped {self}"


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

    items: list[File | Messages | Raw | Skip]
    size: int
    away: bool = False  # from the process that found the files

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.items, self.size, True)


class Files(NamedTuple):
    """Whole documents, ready to decode."""

    items: list[Raw]
    skipped: list[Skip]
    encoding: str | None = None


class Layout(NamedTuple):
    """How to read one table, worked out from a sample of its rows."""

    delimiter: str | None  # None for any format but CSV and TSV
    quoted: bool
    spaced: bool  # a space follows each delimiter
    header: tuple[str, ...]
    kinds: tuple[str, ...] = ()  # as in `kinds.kind_of`, or "label", "ignored" or "output"
    units: tuple[str, ...] = ()  # of each column's numbers, such as "kg"
    decimal: str = ""  # the mark, if anything tells
    label: int | None = None  # which column holds the labels
    common_labels: frozenset[str] = frozenset()
    is_varied: bool = False
    notes: tuple[str, ...] = ()
    # These serve to write it again.
    title: str = ""  # the lines above the header
    newline: str = "\n"
    encoding: str = "utf-8"


class Records(NamedTuple):
    """Whole lines or rows of one file: as `text` in UTF-8, or already in a `grid`."""

    source: str
    text: bytes
    first_line: int
    starts_file: bool
    label: str | None
    layout: Layout | None  # None for plain lines
    grid: "Grid | None" = None
    ends_file: bool = False  # told only of a table whose labels are wanted

    @property
    def size(self) -> int:
        return self.grid.size if self.grid else len(self.text)


# None is a pause: a pipe has gone quiet, and what it sent so far should be answered.
Piece = File | Messages | Raw | Skip | Records | None
Chunk = Parcel | Records | None


class Cells(NamedTuple):
    """One of a model's columns, for each document of a batch."""

    values: Array | Sequence[str]  # floats, with NaN for an empty cell, or cells as written
    # The rows that say nothing about the column, as an empty cell does: the key is absent, or
    # the cell cannot be read as a number. Their values are NaN or "".
    unknown: Array | None = None


class Batch(NamedTuple):
    """Decoded documents. Each sequence that is not empty has one element for each."""

    sources: Sequence[str]
    labels: Sequence[str | None]
    skipped: list[Skip]
    texts: Sequence[str] = ()
    subjects: Sequence[str] = ()
    heads: Sequence[str] = ()
    filed: Sequence[bool] = ()
    table: "Table | None" = None
    links: Sequence[str] = ()
    alts: Sequence[str] = ()
    attachments: Sequence[str] = ()
    file: str | None = None  # the one whose lines or rows these are
    starts_file: bool = False
    columns: Mapping[str, Cells] = {}  # by the model's names; one that a table lacks is not here
    unread: frozenset[str] = frozenset()  # some of the sources
