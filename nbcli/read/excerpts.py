"""Bytes that go to a worker as their place in a file, for it to read them itself."""

import os
from contextlib import suppress
from typing import Any

from xxhash import xxh3_64_intdigest

from nbcli import limits

_LONGEST = 8 * limits.MB  # more would be held too many times over
_MOST_PASSED_OVER = limits.MB  # before the first excerpt, as a table's header is


class Excerpt(bytes):
    """Unpickling raises `OSError` if the file no longer holds these very bytes."""

    path: str
    offset: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _read, (self.path, self.offset, len(self), xxh3_64_intdigest(self))


class Locator:
    """Finds consecutive pieces of text in their file, unless reading has changed them."""

    def __init__(self, path: str) -> None:
        self._path: str | None = path
        self._offset = 0

    def __call__(self, text: bytes) -> bytes:
        if not self._path:
            return text
        if self._offset and len(text) > _LONGEST:
            self._offset += len(text)
            return text
        with suppress(OSError):
            slack = 0 if self._offset else _MOST_PASSED_OVER
            window = _bytes_at(self._path, self._offset, min(len(text), _LONGEST) + slack)
            if (start := window.find(text) if slack else (window == text) - 1) >= 0:
                excerpt = Excerpt(text)
                excerpt.path, excerpt.offset = self._path, self._offset + start
                self._offset += start + len(text)
                return excerpt
        self._path = None
        return text


def _read(path: str, offset: int, size: int, checksum: int) -> bytes:
    text = _bytes_at(path, offset, size)
    if len(text) != size or xxh3_64_intdigest(text) != checksum:
        raise OSError(f"{path} has changed")
    return text


def _bytes_at(path: str, offset: int, size: int) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, offset)
