"""A file or a pipe is read as blocks of bytes, and blocks are cut into whole lines."""

import importlib
import io
import re
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import cast

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, where
from nbcli.errors import InputError

STDIN = "-"
BLOCK_BYTES = 1 << 19
PAUSE = b""  # a live pipe has nothing more for now
_PATIENCE = 0.005  # seconds; a fast writer refills a pipe well within this

_COMPRESSION = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bz2>BZh[1-9]1AY)|(?P<lzma>\xfd7zXZ\0)|(?P<zstd>\(\xb5/\xfd)"
)
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"


def read_blocks(path: str, live: bool) -> Iterator[bytes]:
    """Give the decompressed content. If `live`, a pipe gives what it has, then a `PAUSE`."""
    if path == STDIN and sys.stdin is None:
        raise InputError("stdin is closed; name a file")
    target = sys.stdin.fileno() if path == STDIN else path
    with open(target, "rb", buffering=1 << 15, closefd=path != STDIN) as opened:
        stream = cast(io.BufferedReader, opened)
        if compression := _COMPRESSION.match(stream.peek()):
            yield from _decompressed(stream, str(compression.lastgroup))
        elif not stream.seekable():
            yield from _as_it_comes(stream, live)
        else:
            while len(block := stream.read(BLOCK_BYTES)) == BLOCK_BYTES:
                yield block
            if block:
                yield block


def _decompressed(stream: io.BufferedReader, method: str) -> Iterator[bytes]:
    import lzma
    import zlib

    module = importlib.import_module(_ZSTD if method == "zstd" else method)
    try:
        with module.open(stream) as plain:
            yield from iter(lambda: plain.read(BLOCK_BYTES), b"")
    except (EOFError, OSError, zlib.error, getattr(module, "ZstdError", lzma.LZMAError)) as error:
        raise InputError(f"the compressed data is damaged ({error}); get a new copy") from None


def _as_it_comes(pipe: io.BufferedReader, live: bool) -> Iterator[bytes]:
    block, patience = bytearray(), _PATIENCE
    while piece := pipe.read1(BLOCK_BYTES):
        block += piece
        # A writer that sends a line at a time wants each answer; one that sends pages is in bulk.
        wait = _PATIENCE if len(piece) >= select.PIPE_BUF else patience
        quiet = live and not select.select([pipe], [], [], wait)[0]
        patience = 0 if quiet else patience
        if quiet or len(block) >= BLOCK_BYTES:
            yield bytes(block)
            block.clear()
        if quiet:
            yield PAUSE
    if block:
        yield bytes(block)


def read_whole(blocks: Iterable[bytes], limit: int = limits.DOCUMENT_BYTES) -> bytes:
    """Return everything, or just enough to show that it is past the limit."""
    pieces, size = [], 0
    for block in blocks:
        pieces.append(block)
        size += len(block)
        if size > limit:
            break
    return b"".join(pieces)


# Given text, the start of a record and the end of a line, a `Boundary` finds the first end of
# a record at or after that line, or None if the text stops short of it.
Boundary = Callable[[bytes, int, int], int | None]


def whole_records(
    blocks: Iterable[bytes], most: int, boundary: Boundary | None = None, first_line: int = 1
) -> Iterator[tuple[bytes, int]]:
    """Give runs of at most `most` lines or rows, each with the number of its first line."""
    pending = b""
    for block in blocks:
        if block == PAUSE:
            yield PAUSE, first_line
            continue
        pending += block
        line_ends = where(np.frombuffer(pending, np.uint8) == NEWLINE) + 1
        start = done = 0
        while done < len(line_ends):
            pieces_left = -(-(len(line_ends) - done) // most)
            last = int(line_ends[done + (len(line_ends) - done) // pieces_left - 1])
            end = boundary(pending, start, last) if boundary else last
            if end is None or end == start:
                break
            yield pending[start:end], first_line + done
            start, done = end, int(line_ends.searchsorted(end, "right"))
        pending, first_line = pending[start:], first_line + done
        if len(pending) > limits.TEXT_BYTES:
            raise InputError(
                f"line {first_line} starts a line or row of over {limits.TEXT_BYTES // limits.MB}"
                " MB; shorten it, or close its quote"
            )
    if pending:
        yield pending, first_line


def has_mac_line_ends(start: bytes) -> bool:
    """Tell whether lines end in a lone carriage return, as Excel for the Mac once saved them."""
    end = start.find(b"\n")
    first = (start if end < 0 else start[:end]).rstrip(b"\r")
    return b"\r" in first and start.count(b"\r") > start.count(b"\n")
