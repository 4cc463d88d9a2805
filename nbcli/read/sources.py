"""A source is one mail or file: where it lies, what its user did with it, and its bytes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from nbcli.batch import Batch
from nbcli.decode.document import Decoded, Kind
from nbcli.notices import Notice
from nbcli.settings import Settings


class Flags(NamedTuple):
    """What a mail's user has done with it, as far as its store records that."""

    unread: bool = False
    starred: bool = False  # flagged or answered
    deleted: bool = False  # marked so, or lying in the trash
    mark: str = ""  # the label that a keyword such as $Junk gives it


class Store(Protocol):
    """A place other than a file from which mail can be had, such as a folder on a server."""

    def fetch(self, sources: Sequence["Source"]) -> Iterator["Source | Notice"]:
        """Give each source in turn with its `content`, or a notice if it is gone."""
        ...


class Source(Struct, gc=False):
    name: str  # the path of a file, or the likes of "inbox.mbox:17"
    label: str | None = None
    content: bytes | str | Decoded | None = None  # None until it is opened or fetched
    kind: Kind = "auto"
    size: int = 0
    # The folder or mailbox that it lies in, as a mail program shows it: "INBOX", "Lists/tea".
    # It is None for a document that the user named by itself.
    folder: str | None = None
    flags: Flags = Flags()
    # Equal keys mean equal content, so that a known mail need not be read again. It is empty
    # where nothing can be promised.
    key: bytes = b""
    delivered: float | None = None  # when it reached its store, in seconds since 1970
    moved: float | None = None  # when its file was last renamed, if it is a file
    store: Store | None = None


class Rows(Protocol):
    """Some lines or rows of one file, which a worker will parse."""

    @property
    def source(self) -> str: ...

    @property
    def size(self) -> int: ...

    def batch(self, settings: Settings | None) -> Batch: ...


Item = Source | Rows | Notice  # what reading finds
