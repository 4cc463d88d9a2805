"""Opening a model file."""

import os
import stat

from nbcli.errors import ModelError
from nbcli.model.model import Model
from nbcli.store import cache


def load(path: str | os.PathLike[str], *, mapped: bool = False) -> Model:
    """Open a saved model. If `mapped`, its cache is shared with other processes, not copied."""
    return _open(path, mapped, for_scoring=False)


def load_for_scoring(path: str) -> Model:
    """Open a model the quickest way. The result gives verdicts, but cannot explain or learn."""
    return _open(path, mapped=True, for_scoring=True)


def _open(path: str | os.PathLike[str], mapped: bool, for_scoring: bool) -> Model:
    path = os.path.expanduser(path)
    try:
        with open(path, "rb") as file:
            status = os.fstat(file.fileno())
            is_regular = stat.S_ISREG(status.st_mode)
            if is_regular and (
                cached := cache.read(path, status, mapped=mapped, for_scoring=for_scoring)
            ):
                return cached
            from nbcli.store.from_json import parse

            # What is no JSON object is refused unread, however large it is.
            start = file.peek()
            model = parse(file.read() if b"{" in start else start, path)
    except FileNotFoundError:
        raise ModelError(
            f"no model at {path}", "make one with 'nbcli train CORPUS', or name one with -m"
        ) from None
    except OSError as error:
        raise ModelError(
            f"cannot read the model {path}: {error.strerror}", "check -m and its owner"
        ) from None
    if is_regular:
        cache.write(model, path, status)
    return model.for_scoring() if for_scoring else model
