"""Replacing a file so that a crash leaves the old one or the new."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def beside(path: str, suffix: str) -> str:
    """The name of a hidden file that belongs to a model."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.{suffix}")


@contextmanager
def replacing(target: str, model: str, like: os.stat_result | None) -> Iterator[BinaryIO]:
    """A file that becomes `target`. It has the mode and owner of `like`, or is private."""
    draft = beside(model, f"draft-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            if like:
                copy_permissions(like, file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.unlink(draft)
    with suppress(OSError):  # some file systems cannot sync a folder
        folder = os.open(os.path.dirname(draft), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_drafts(model: str) -> None:
    """Clear away what a killed writer left. The caller holds the model's lock."""
    folder, prefix = os.path.split(beside(model, "draft-"))
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(prefix):
                os.unlink(os.path.join(folder, name))


def copy_permissions(like: os.stat_result, descriptor: int) -> None:
    for owner in (like.st_uid, -1):  # only root may give a file away
        with suppress(OSError):
            os.fchown(descriptor, owner, like.st_gid)
            break
    same_group = os.fstat(descriptor).st_gid == like.st_gid
    os.fchmod(descriptor, stat.S_IMODE(like.st_mode) & ~(0 if same_group else stat.S_IRWXG))
