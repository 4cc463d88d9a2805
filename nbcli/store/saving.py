"""Writing a model file without losing what it held."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from nbcli.errors import DamagedModelError, ModelError
from nbcli.model import tiny
from nbcli.model.model import Model
from nbcli.store import cache
from nbcli.store.atomic import remove_drafts, replacing
from nbcli.store.loading import load
from nbcli.store.lock import holding_lock
from nbcli.store.to_json import dump


def save(model: Model, path: str | os.PathLike[str], *, force: bool = False) -> str | None:
    """Save a model, unless that would lose another kind of file or learned corrections.

    With `force` it is saved anyway. Returns the backup's path whenever one was needed.
    """
    path = os.path.expanduser(path)
    with locked(path):
        return replace(model, path, force)


def replace(model: Model, path: str, force: bool) -> str | None:
    """`save`, for a caller that holds the lock."""
    backup = _back_up(path) if needs_backup(path, model, force) else None
    write(model, path)
    return backup


def needs_backup(path: str, successor: Model | None, force: bool) -> bool:
    """Whether replacing a file loses something. Unless forced, that is an error."""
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
    if not successor:
        return False
    if old.remembered().kept and tiny.can_become(old, successor.settings):
        old = tiny.trained_again(old, successor.settings)  # so that their digests compare
    memory = old.remembered()
    is_taught = memory.having(lambda e: e.is_learned and e.standing in ("folder", "user"))
    lost = int((~memory.select(is_taught).shared_with(successor.remembered())).sum())
    if lost and not force:
        # A digest is one of features, so under other settings it proves nothing.
        alike = old.settings.summary == successor.settings.summary
        raise ModelError(
            f"{path} holds {lost:,} correction{'s' * (lost > 1)} or other learned "
            f"document{'s' * (lost > 1)} that the new model "
            f"{'lacks' if alike else 'may lack, as it has other settings'}. "
            "Include those documents, add to the model with 'nbcli learn' instead, "
            "or add --force to replace it and keep a backup"
        )
    return bool(lost)


def holds_anything(path: str) -> bool:
    """An empty file, as mktemp makes, is as good as none."""
    return os.path.exists(path) and os.path.getsize(path) > 0


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Writers take turns. Readers need no lock, as a model is replaced in one step."""
    check_writable(path)
    try:
        with holding_lock(path):
            remove_drafts(path)
            yield
    except OSError as error:
        raise ModelError(
            f"cannot write {path}: {error.strerror}. It is unchanged; "
            "free some space, or choose another path with -m"
        ) from None


def write(model: Model, path: str) -> None:
    """The caller holds the lock."""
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
    elif not all(os.access(own, os.W_OK) for own in (folder, path) if os.path.exists(own)):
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
