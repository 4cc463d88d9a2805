"""Gathering small things into a worker's task, and opening that again."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from nbcli.notices import Notice
from nbcli.read.chunks import Chunk, File, Files, Messages, Parcel, Piece, Raw
from nbcli.read.files import flagged, read_file
from nbcli.read.lines import Lines
from nbcli.read.mailboxes import attached_messages
from nbcli.reading import Reading
from nbcli.tables.records import Records

_LONG_RUN, _MOST_BUNDLED = 8, 16  # chunks
_BUNDLE_BYTES = 8 << 20
NOTHING_ATTACHED = "no message is attached to it; forward the mail as an attachment"


class Bundle(NamedTuple):
    """What a worker is given at once."""

    chunks: list[Parcel | Records | Lines]

    @property
    def size(self) -> int:
        return sum(chunk.size for chunk in self.chunks)


def in_chunks(pieces: Iterable[Piece], reading: Reading) -> Iterator[Chunk]:
    """Gather whole documents into parcels that are worth a round of numpy calls."""
    items: list[File | Messages | Raw | Notice] = []
    size, enough = 0, reading.batch_bytes * 3 // 4  # a run of messages is just under a block
    for piece in pieces:
        if piece is None or isinstance(piece, Records | Lines):
            yield from [Parcel(items, size), piece] if items else [piece]
        else:
            items.append(piece)
            size += piece.size
            if size < enough and len(items) < reading.batch_documents:
                continue
            yield Parcel(items, size)
        items, size = [], 0
    if items:
        yield Parcel(items, size)


def tapered(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """The last parcels of a long run are cut up, so that workers finish together."""
    yield from islice(chunks, _LONG_RUN)
    held: list[Parcel] = []
    for chunk in chunks:
        if isinstance(chunk, Parcel):
            held.append(chunk)
            if len(held) > 2:
                yield held.pop(0)
        else:
            yield from (*held, chunk)
            held.clear()
    for parcel in held:
        step = -(-len(parcel.items) // 3)
        for items in (parcel.items[i : i + step] for i in range(0, len(parcel.items), step)):
            yield Parcel(items, sum(item.size for item in items))


def bundled(chunks: Iterator[Chunk], grows: bool) -> Iterator[Bundle | None]:
    """One chunk to a bundle or, if it `grows`, more in the middle of a long run."""
    held: list[Parcel | Records | Lines] = []
    sent = 0
    for chunk in chunks:
        if chunk is None or not grows:
            yield from (Bundle([one]) for one in held)
            held.clear()
            yield chunk and Bundle([chunk])
            continue
        held.append(chunk)
        most = min(sent // _LONG_RUN, _MOST_BUNDLED)
        # As many stay behind, to go one by one if they are the last.
        if len(held) > 2 * most or Bundle(held).size > 2 * _BUNDLE_BYTES:
            half = -(-len(held) // 2)
            yield Bundle(held[:half])
            held, sent = held[half:], sent + half
    yield from (Bundle([one]) for one in held)


def opened(parcel: Parcel, reading: Reading, most: int) -> Iterator[Files | Records | Lines]:
    """The content, `most` documents at a time. Small files may hold many, or unpack."""
    files, size = Files([], [], reading.encoding), 0
    most_bytes = 2 * reading.batch_bytes
    pieces = chain.from_iterable(_read(item, reading, parcel.away) for item in parcel.items)
    for piece in chain.from_iterable(map(_attached, pieces)) if reading.attached else pieces:
        if isinstance(piece, Notice):
            files.notices.append(piece)
            continue
        if isinstance(piece, Raw):
            files.items.append(piece)
            size += len(piece.content)
            if size < most_bytes and len(files.items) < most:
                continue
        yield files
        if isinstance(piece, Records | Lines):
            yield piece
        files, size = Files([], [], reading.encoding), 0
    yield files


def _read(
    item: File | Messages | Raw | Notice, reading: Reading, away: bool
) -> Iterator[Raw | Records | Lines | Notice]:
    if isinstance(item, Messages):
        for source, mail in item.each():
            yield flagged(Raw(source, mail, item.label, "mail", True), reading)
    elif isinstance(item, File):
        if away:
            _require_same(item, reading)
        for piece in filter(None, read_file(item, reading)):
            yield from (
                [piece] if isinstance(piece, Records | Lines) else _read(piece, reading, away)
            )
    else:
        yield item


def _require_same(file: File, reading: Reading) -> None:
    """A worker on another machine may lack a file, or have another under its name."""
    status = os.stat(reading.located(file.path))
    if (status.st_size, status.st_mtime_ns) != (file.size, file.modified):
        raise OSError(f"{file.path} has changed")


def _attached(piece: Raw | Records | Lines | Notice) -> list[Raw | Records | Lines | Notice]:
    if isinstance(piece, Notice):
        return [piece]
    content = piece.content if isinstance(piece, Raw) else b""
    mails = attached_messages(content.encode() if isinstance(content, str) else content)
    # To forward a mail is to name it by itself, wherever the forward lies.
    return [
        Raw(f"{piece.source}#{number}", mail, piece.label, "mail")
        for number, mail in enumerate(mails, 1)
    ] or [Notice(piece.source, NOTHING_ATTACHED)]
