"""A model's arrays as they lie in memory, so that opening it needs no parsing.

The file has two parts and a footer. A part is arrays, then a JSON outline of a model that points
into them. The first holds just what scoring needs, so that one verdict checks little of the file.
The second adds the rest. Nothing is used unchecked, nor after the model's own file has changed.
"""

import mmap
import os
import struct
import time
from contextlib import suppress
from functools import cache
from typing import BinaryIO

import msgspec
import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64

from nbcli.arrays import Array
from nbcli.bayes.count_table import CountTable
from nbcli.model.model import Model
from nbcli.store.atomic import beside, replacing
from nbcli.version import __version__

# For each part: whether it is the first, its outline's bounds, and a checksum of all up to there.
_PART = struct.Struct("=QQQQ")
_ALIGNMENT = 8
_WRITER_SECONDS = 0.5


def read(path: str, origin: os.stat_result, *, mapped: bool, for_scoring: bool) -> Model | None:
    """A `mapped` model is not copied, but needs the file for as long as it lives."""
    try:
        with open(_place(path, origin), "rb", opener=_without_waiting) as file:
            status = os.fstat(file.fileno())
            trusted = status.st_uid in (origin.st_uid, os.geteuid())
            if not trusted or status.st_mtime_ns != origin.st_mtime_ns:
                return None
            entry = status.st_size - _PART.size * (2 if for_scoring else 1)
            first, start, end, checksum = _PART.unpack(os.pread(file.fileno(), _PART.size, entry))
            if first != for_scoring or not start < end <= status.st_size:
                return None
            if mapped:
                data = mmap.mmap(file.fileno(), end, access=mmap.ACCESS_READ)
            else:  # unlike the heap, these pages go back to the system with the model
                data = mmap.mmap(-1, end, mmap.MAP_PRIVATE)
                file.readinto(data)
        digest = _digest(origin)
        digest.update(data)
        if digest.intdigest() != checksum:
            return None

        @cache  # so that an array that was shared is shared again
        def array(dtype: str, stored: str, offset: int, *shape: int) -> Array:
            return np.ndarray(shape, stored, data, offset).astype(dtype, copy=False)

        model = msgspec.json.decode(data[start:], type=Model, dec_hook=lambda _, at: array(*at))
        if model.tables.ranged and not for_scoring:
            return _with_counts(model, model.tables.without_ranges())
        return model
    except (OSError, ValueError, struct.error, msgspec.MsgspecError):
        return None


def write(model: Model, path: str, origin: os.stat_result) -> None:
    if model.tables.ranged:  # then the table that is scored from has a copy of the counts
        model = _with_counts(model, CountTable.of({}))
    with suppress(OSError):
        if (target := _place(path, origin)) != beside(path, "cache"):
            os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
            path = target
        with replacing(target, path, origin, durable=False) as file:  # it has checksums
            writer = _PartWriter(file, origin)
            first, second = writer.add(model.for_scoring()), writer.add(model)
            file.write(_PART.pack(True, *first) + _PART.pack(False, *second))
            file.flush()
            os.utime(file.fileno(), ns=(origin.st_atime_ns, origin.st_mtime_ns))


def _with_counts(model: Model, counts: CountTable) -> Model:
    return replace(model, totals=model.totals._replace(counts=counts))


class _PartWriter:
    def __init__(self, file: BinaryIO, origin: os.stat_result) -> None:
        self._file, self._digest = file, _digest(origin)
        self._written: dict[int, tuple[Array, object]] = {}  # holding an array reserves its id

    def add(self, model: Model) -> tuple[int, int, int]:
        """Write a part, and return its outline's bounds and its checksum."""
        outline = msgspec.json.encode(model, enc_hook=self._place)
        start = self._append(outline)
        return start, self._file.tell(), self._digest.intdigest()

    def _place(self, array: Array) -> object:
        if id(array) not in self._written:
            stored = _narrowed(array)
            self._append(bytes(-self._file.tell() % _ALIGNMENT))
            offset = self._append(stored.ravel().view(np.uint8).data)
            self._written[id(array)] = (
                array,
                (array.dtype.str, stored.dtype.str, offset, *array.shape),
            )
        return self._written[id(array)][1]

    def _append(self, data: bytes | memoryview) -> int:
        start = self._file.tell()
        self._file.write(data)
        self._digest.update(data)
        return start


def _narrowed(array: Array) -> Array:
    """Return counts and indices in the fewest bytes that hold them."""
    if array.dtype != np.int64 or array.min(initial=0) < 0:
        return array
    return array.astype(np.min_scalar_type(array.max(initial=0)))


def await_writer(path: str) -> None:
    """A writer makes the cache just after the model. Waiting for it beats parsing the JSON."""
    deadline = time.monotonic() + _WRITER_SECONDS
    with suppress(OSError):
        while os.stat(beside(path, "cache")).st_mtime_ns != os.stat(path).st_mtime_ns:
            if time.monotonic() > deadline:
                return
            time.sleep(0.005)


def identity(status: os.stat_result) -> tuple[int, ...]:
    """Return what changes whenever a file is replaced or written to."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _place(path: str, origin: os.stat_result) -> str:
    """A cache is private. The owner's lies beside the model, and other readers keep their own."""
    if os.geteuid() in (0, origin.st_uid):
        return beside(path, "cache")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(home, "nbcli", xxh3_64(os.fsencode(os.path.realpath(path))).hexdigest())


def _digest(origin: os.stat_result) -> xxh3_64:
    """Start a checksum that also fails for another model file, or another release."""
    return xxh3_64(f"{__version__} {identity(origin)}".encode())


def _without_waiting(name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NONBLOCK)
