"""A model file is written by one writer at a time, and without losing what it held."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from nbcli.errors import DamagedModelError, ModelError
from nbcli.model import tiny
from nbcli.model.memory import Entry
from nbcli.model.model import Model
from nbcli.roles import is_junk
from nbcli.store import cache
from nbcli.store.atomic import PRIVATE, beside, hand_over, remove_drafts, replacing
from nbcli.store.loading import load
from nbcli.store.to_json import dump

_HANDOVER_SECONDS = 2  # ample time for whoever has just made the lock file to set its mode


def save(model: Model, path: str | os.PathLike[str], *, force: bool = False) -> str | None:
    """Save a model, unless that would lose another kind of file or learned corrections.

    With `force` it is saved anyway. The backup's path is returned whenever one was needed.
    """
    path = os.path.expanduser(path)
    with locked(path):
        return replace(model, path, force)


def replace(model: Model, path: str, force: bool) -> str | None:
    """Do what `save` does, for a caller that holds the lock."""
    backup = _back_up(path) if needs_backup(path, model, force) else None
    write(model, path)
    return backup


def needs_backup(path: str, new_model: Model | None, force: bool) -> bool:
    """Say whether replacing a file loses something. Unless forced, that is an error."""
    check_writable(path)
    if not holds_anything(path):
        return False
    try:
        old = load(path, mapped=True)
    except DamagedModelError:
        return True
    except ModelError as error:
        if force:
            return True
        raise ModelError(
            f"{error.fault}, so it was left alone; "
            "choose another path with -m, or add --force to replace it and keep a backup"
        ) from None
    loss = _loss(old, new_model) if new_model else None
    if loss and not force:
        raise ModelError(f"{path} {loss}, or add --force to replace it and keep a backup")
    return bool(loss)


def _loss(old: Model, new: Model) -> str | None:
    """Say what only the old model knows of the user's word, and how to keep that."""
    if old.remembered().kept and tiny.can_become(old, new.settings):
        old = tiny.trained_again(old, new.settings)  # so that their digests compare
    before, after = old.remembered(), new.remembered()
    taught = before.having(lambda entry: entry.is_learned and entry.standing in ("folder", "user"))
    # `sweep` leaves no header in what it moves, so `train` takes our guess for the folder's word.
    doubted = before.having(_is_unconfirmed_spam)
    believed = after.select(after.having(lambda entry: entry.standing == "trained"))
    if guesses := int(before.select(doubted).shared_with(believed).sum()):
        return (
            f"flagged {guesses:,} mail{'s' * (guesses > 1)} that you have not confirmed, and the "
            "new model takes that guess for spam. Add to the model with 'nbcli learn' instead"
        )
    if lost := int((~before.select(taught).shared_with(after)).sum()):
        # A digest is one of features, so under other settings it proves nothing.
        alike = old.settings.summary == new.settings.summary
        return (
            f"holds {lost:,} correction{'s' * (lost > 1)} or other learned "
            f"document{'s' * (lost > 1)} that the new model "
            f"{'lacks' if alike else 'may lack, as it has other settings'}. "
            "Include those documents, add to the model with 'nbcli learn' instead"
        )
    return None


def _is_unconfirmed_spam(entry: Entry) -> bool:
    return entry.flagged and is_junk(entry.label) and not entry.is_learned


def holds_anything(path: str) -> bool:
    """An empty file, as mktemp makes, is as good as none."""
    return os.path.exists(path) and os.path.getsize(path) > 0


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Writers take turns. Readers need no lock, as a model is replaced in one step."""
    check_writable(path)
    try:
        with _holding_lock(path):
            remove_drafts(path)
            yield
    except OSError as error:
        raise ModelError(
            f"cannot write {path}: {error.strerror}. It is unchanged; "
            "free some space, or choose another path with -m"
        ) from None


def write(model: Model, path: str) -> None:
    """Write a model and its cache. The caller holds the lock."""
    real = os.path.realpath(path)
    old = os.stat(real) if os.path.exists(real) else None
    with replacing(real, path, old, keep_mode=True) as file:
        file.writelines(dump(model))
    cache.write(model, path, os.stat(real))


def check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        fault = "its folder does not exist"
    elif os.path.exists(path) and not os.path.isfile(path):
        fault = "it is not a regular file"
    elif not all(os.access(name, os.W_OK) for name in (folder, path) if os.path.exists(name)):
        fault = "permission denied"
    else:
        return
    raise ModelError(f"cannot write {path}: {fault}; choose another path with -m")


def _back_up(path: str) -> str:
    names = (f"{path}.bak{number if number > 1 else ''}" for number in count(1))
    backup = next(name for name in names if not os.path.lexists(name))
    with open(path, "rb") as old, replacing(backup, path, os.stat(path)) as copy:
        shutil.copyfileobj(old, copy)
    return backup


@contextmanager
def _holding_lock(model: str) -> Iterator[None]:
    """The lock file exists only while it is held, and is open to whoever may write to its folder.

    So no user's run, even one that was killed, shuts another user out.
    """
    path = beside(model, "lock")
    while True:
        with open(_open_lock(path, model), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_at(path, lock.fileno()):
                continue  # whoever we waited for has removed it
            try:
                yield
            finally:
                with suppress(OSError):
                    os.unlink(path)
            return


def _open_lock(path: str, model: str) -> int:
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileExistsError):
            return _create_lock(path)
        for access in (os.O_RDWR, os.O_RDONLY):  # only NFS needs the first
            with suppress(FileNotFoundError, PermissionError):
                return os.open(path, access | os.O_NOFOLLOW)
        time.sleep(0.01)
    raise ModelError(f"cannot write {model}: its lock is another user's", f"delete {path}")


def _create_lock(path: str) -> int:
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
