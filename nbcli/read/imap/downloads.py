"""What was fetched is kept in private files, so that an interrupted run need not fetch it again."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest


class Downloads:
    """This maps keys to values on disk. A value that is missing or damaged reads as None."""

    def __init__(self, account: bytes) -> None:
        cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        self._folder = os.path.join(cache, "nbcli", f"imap-{xxh3_128_hexdigest(account)}")

    def get(self, key: bytes, kind: Any) -> Any:
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                return msgspec.msgpack.decode(file.read(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def offer(self, key: bytes, value: object) -> None:
        """Keep a value if the disk allows, since it can be fetched again."""
        with suppress(OSError):
            self.put(key, value, durable=False)

    def put(self, key: bytes, value: object, durable: bool = True) -> None:
        if not os.path.isdir(self._folder):
            os.makedirs(self._folder, 0o700, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "wb") as file:
            file.write(msgspec.msgpack.encode(value))
            if durable:
                file.flush()
                os.fsync(descriptor)
        os.replace(draft, self._path(key))

    def remove(self, key: bytes) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(key))

    def keep_only(self, keys: Iterable[bytes]) -> None:
        with suppress(OSError):
            for name in set(os.listdir(self._folder)) - set(map(xxh3_128_hexdigest, keys)):
                os.unlink(os.path.join(self._folder, name))

    def _path(self, key: bytes) -> str:
        return os.path.join(self._folder, xxh3_128_hexdigest(key))
