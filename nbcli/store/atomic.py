"""Replacing a file so that a crash leaves the old one or the new."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

PRIVATE = 0o600


def beside(path: str, suffix: str) -> str:
    """Return the name of a hidden file that belongs to a model."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.{suffix}")


@contextmanager
def replacing(
    target: str,
    model: str,
    like: os.stat_result | None,
    *,
    keep_mode: bool = False,
    durable: bool = True,
) -> Iterator[BinaryIO]:
    """Yield a file that becomes `target`, and has the owner of `like`.

    Without `keep_mode` it is private, so that it stays safe when the model's mode is changed.
    Unless it is `durable`, it is not flushed to disk, and a power cut may leave it damaged.
    Of two that write one target at once, the later wins and the other gets an OSError.
    """
    kind = f"{zlib.crc32(os.fsencode(os.path.basename(target))):08x}"
    remove_drafts(model, kind)
    draft = beside(model, f"draft-{kind}{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, PRIVATE)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if like:
                hand_over(file.fileno(), like, stat.S_IMODE(like.st_mode) if keep_mode else PRIVATE)
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)
    if durable:
        _sync_folder(os.path.dirname(draft))


def _sync_folder(path: str) -> None:
    with suppress(OSError):  # some file systems cannot
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_drafts(model: str, kind: str = "") -> None:
    """Clear away what killed processes left."""
    folder, prefix = os.path.split(beside(model, f"draft-{kind}"))
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(prefix):
                with suppress(OSError):
                    os.unlink(os.path.join(folder, name))


def hand_over(descriptor: int, like: os.stat_result, mode: int) -> None:
    """Give a file the owner and group of `like`, as far as we may. No other group gets rights."""
    for owner in (like.st_uid, -1):  # only root may give a file away
        with suppress(OSError):
            os.fchown(descriptor, owner, like.st_gid)
            break
    same_group = os.fstat(descriptor).st_gid == like.st_gid
    os.fchmod(descriptor, mode & ~(0 if same_group else stat.S_IRWXG))
