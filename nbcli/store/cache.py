"""A model's arrays as they lie in memory, so that opening it needs no parsing.

The file is the arrays, then a JSON outline of the model that points into them, then a footer.
It is used only while the model file is the very one that it was made from, and it has not
been written to since. Otherwise it is ignored, and made again.
"""

import mmap
import os
import struct
import time
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from nbcli.arrays import Array
from nbcli.model.trained import Model
from nbcli.store.atomic import beside, replacing
from nbcli.version import __version__

_FOOTER = struct.Struct("=104sQQ")  # stamp, where the outline starts, checksum
_WORD = 8
_WRITER_SECONDS = 0.5
_ALWAYS_SUMMED = 32 << 20  # bytes; a larger sum would show in the time of one message


def read(path: str, origin: os.stat_result, *, mapped: bool) -> Model | None:
    """A `mapped` model opens at once at any size, but needs the file for as long as it lives."""
    try:
        with open(beside(path, "cache"), "rb", opener=_without_waiting) as file:
            own = os.fstat(file.fileno())
            if own.st_mtime_ns != origin.st_mtime_ns or own.st_uid not in (
                origin.st_uid,
                os.geteuid(),
            ):
                return None
            if mapped:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            else:  # unlike the heap, these pages go back to the system with the model
                data = mmap.mmap(-1, own.st_size, mmap.MAP_PRIVATE)
                file.readinto(data)
        end = len(data) - _FOOTER.size
        stamp, outline, checksum = _FOOTER.unpack_from(data, end)
        if stamp != _stamp(origin):
            return None
        if (not mapped or end < _ALWAYS_SUMMED) and checksum != _sum(
            np.frombuffer(data, np.uint8, end)
        ):
            return None

        def array(_: type, place: Any) -> Array:
            dtype, shape, start = place
            return np.ndarray(shape, dtype, data, start)

        return msgspec.json.decode(data[outline:end], type=Model, dec_hook=array)
    except (OSError, ValueError, struct.error, msgspec.MsgspecError):
        return None


def write(model: Model, path: str, origin: os.stat_result) -> None:
    places: dict[int, tuple[str, tuple[int, ...], int]] = {}
    sums: list[int] = []

    def append(data: Array, padding: bytes) -> None:
        whole = len(data) - len(data) % _WORD
        tail = data[whole:].tobytes()
        for piece in (data[:whole], np.frombuffer(tail and tail.ljust(_WORD, padding), np.uint8)):
            file.write(piece.data)
            sums.append(_sum(piece))

    def place(array: Array) -> object:
        if id(array) not in places:
            places[id(array)] = (array.dtype.str, array.shape, file.tell())
            append(array.ravel().view(np.uint8), b"\0")
        return places[id(array)]

    with suppress(OSError), replacing(beside(path, "cache"), path, origin) as file:
        outline = msgspec.json.encode(model, enc_hook=place)
        start = file.tell()
        append(np.frombuffer(outline, np.uint8), b" ")
        file.write(_FOOTER.pack(_stamp(origin), start, sum(sums) % (1 << 64)))
        file.flush()
        os.utime(file.fileno(), ns=(origin.st_atime_ns, origin.st_mtime_ns))


def await_writer(path: str) -> None:
    """A writer makes the cache just after the model. Waiting for it beats parsing the JSON."""
    deadline = time.monotonic() + _WRITER_SECONDS
    with suppress(OSError):
        while os.stat(beside(path, "cache")).st_mtime_ns != os.stat(path).st_mtime_ns:
            if time.monotonic() > deadline:
                return
            time.sleep(0.005)


def identity(status: os.stat_result) -> tuple[int, ...]:
    """What changes whenever a file is replaced or written to."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamp(origin: os.stat_result) -> bytes:
    return f"{__version__} {identity(origin)}".encode().ljust(104)


def _sum(data: Array) -> int:
    return int(data.view(np.uint64).sum())


def _without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK)
