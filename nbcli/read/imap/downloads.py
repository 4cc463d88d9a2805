"""What was fetched is kept in private files, so that an interrupted run need not fetch it again."""

import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

MOVES_KEY = b"moves"  # under this key, a sweep notes what it has begun
_STALE_SECONDS = 30 * 24 * 3600


def remove_stale() -> None:
    """Remove old downloads of any account, since its runs may have stopped or may always fail."""
    moves, since = xxh3_128_hexdigest(MOVES_KEY), time.time() - _STALE_SECONDS
    with suppress(OSError):
        for file in _cache().glob("imap-*/*"):
            if file.name != moves and file.stat().st_mtime < since:
                file.unlink()


def _cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "nbcli")


class Downloads:
    """This maps keys to values on disk. A value that is missing or damaged reads as None."""

    def __init__(self, account: bytes) -> None:
        self._folder = _cache() / f"imap-{xxh3_128_hexdigest(account)}"

    def get(self, key: bytes, kind: Any) -> Any:
        try:
            return msgspec.msgpack.decode(self._path(key).read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def offer(self, key: bytes, value: object) -> None:
        """Keep a value if the disk allows, since it can be fetched again."""
        with suppress(OSError):
            self.put(key, value, durable=False)

    def put(self, key: bytes, value: object, durable: bool = True) -> None:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "wb") as file:
            file.write(msgspec.msgpack.encode(value))
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(draft, self._path(key))

    def remove(self, key: bytes) -> None:
        self._path(key).unlink(missing_ok=True)

    def keep_only(self, keys: Iterable[bytes]) -> None:
        with suppress(OSError):
            for name in set(os.listdir(self._folder)) - set(map(xxh3_128_hexdigest, keys)):
                (self._folder / name).unlink()

    def _path(self, key: bytes) -> Path:
        return self._folder / xxh3_128_hexdigest(key)
