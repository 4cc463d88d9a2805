"""How the writers of a model take turns.

The lock file exists only while it is held, and is open to whoever may write to its folder. So no
user's run, even one that was killed, shuts another user out.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from nbcli.errors import ModelError
from nbcli.store.atomic import PRIVATE, beside, hand_over

_HANDOVER_SECONDS = 2  # ample time for whoever has just made the file to set its mode


@contextmanager
def holding_lock(model: str) -> Iterator[None]:
    path = beside(model, "lock")
    while True:
        with open(_open(path, model), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_at(path, lock.fileno()):
                continue  # whoever we waited for has removed it
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(path)
            return


def _open(path: str, model: str) -> int:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileExistsError):
            return _create(path)
        for access in (os.O_RDWR, os.O_RDONLY):  # only NFS needs the first
            with suppress(FileNotFoundError, PermissionError):
                return os.open(path, access | os.O_NOFOLLOW)
        time.sleep(0.01)
    raise ModelError(f"cannot write {model}: its lock is another user's", f"delete {path}")


def _create(path: str) -> int:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, PRIVATE)
    with suppress(OSError):  # some file systems have no modes
        folder = os.stat(os.path.dirname(path))
        may_write = folder.st_mode & 0o222
        hand_over(descriptor, folder, PRIVATE | may_write | may_write << 1)
    return descriptor


def _is_at(path: str, descriptor: int) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    except FileNotFoundError:
        return False
