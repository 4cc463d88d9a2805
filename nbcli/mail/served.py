"""The models that the server holds, whose files may change under it."""

import hashlib
import os
import threading
from collections.abc import Callable
from urllib.parse import quote

from nbcli import limits
from nbcli.api.models import forget, learn
from nbcli.errors import in_words
from nbcli.mail.judging import own_label, require_junk
from nbcli.mail.spamd import Refusal
from nbcli.model.model import Model
from nbcli.store.cache import await_writer, identity
from nbcli.store.loading import load
from nbcli.store.saving import save

Log = Callable[[str], None]

_LONGEST_NAME = 200  # with what is added for the files beside it, within the usual 255


class ServedModels:
    """The shared model and, given a folder, one for each user who has corrected it."""

    def __init__(self, path: str, folder: str | None, log: Log) -> None:
        self._shared, self._folder, self._log = _Watched(path), folder, log
        self._shared.refresh()
        self._recent: dict[str, _Watched] = {}  # by path; the last was used last
        self._listing = threading.Lock()
        if folder:
            os.makedirs(folder, 0o700, exist_ok=True)

    def of(self, user: bytes) -> Model:
        model = self._current(self._own(user)) or self._current(self._shared)
        assert model  # the shared one was loaded at the start
        return model

    def correct(self, user: bytes, message: bytes, label: str | None) -> bool:
        """Learn a mail as spam or ham, or with no label forget it. Says whether that was news."""
        if self._folder and not user:
            raise Refusal("EX_NOPERM", "with --user-models, TELL needs a User")
        path, model = self._path(user) or self._shared.path, self.of(user)
        exists = _size(path) > 0
        if not exists and not self._folder:
            raise Refusal("EX_TEMPFAIL", "the model file is missing")
        # A user's model starts from the shared one, as one mail alone could judge nothing.
        start = path if exists else model
        if label:
            label = own_label(model.documents, label == "spam")
            change = learn(start, documents=[message], label=label, read_as="mail")
        else:
            change = forget(start, documents=[message], read_as="mail")
        changed = bool(change.added or change.moved or change.removed)
        if changed and not exists:
            save(change.model, path)
        return changed

    def _current(self, watched: "_Watched | None") -> Model | None:
        if not watched:
            return None
        try:
            watched.refresh()
        except Exception as error:
            instead = "keeping the last good model" if watched.model else "using the shared model"
            self._log(f"{instead}: {in_words(error)}")
        return watched.model

    def _own(self, user: bytes) -> "_Watched | None":
        if not (path := self._path(user)) or not (size := _size(path)):
            return None
        with self._listing:
            recent = self._recent
            own = recent[path] = recent.pop(path) if path in recent else _Watched(path)
            own.size = size
            while len(recent) > limits.USER_MODELS or (
                len(recent) > 1 and sum(m.size for m in recent.values()) > limits.USER_MODEL_BYTES
            ):
                del recent[next(iter(recent))]
        return own

    def _path(self, user: bytes) -> str | None:
        """No name leaves the folder, is hidden like a cache, or is that of the shared model."""
        if not self._folder or not user:
            return None
        name = quote(user, safe="@+")
        if name.startswith(".") or len(name) > _LONGEST_NAME or self._is_shared(f"{name}.json"):
            name = f"={hashlib.sha256(user).hexdigest()}"
        return os.path.join(self._folder, f"{name}.json")

    def _is_shared(self, name: str) -> bool:
        try:
            return os.path.samefile(f"{self._folder}/{name}", self._shared.path)
        except OSError:
            return False


class _Watched:
    def __init__(self, path: str) -> None:
        self.path, self.size = path, 0
        self.model: Model | None = None
        self._seen: tuple[int, ...] | None = ()
        self._loading = threading.Lock()

    def refresh(self) -> None:
        """Take up a changed file. One that is unusable is an error, once."""
        with self._loading:
            try:
                now = identity(os.stat(self.path))
            except OSError:
                now = None
            if now == self._seen:
                return
            self._seen = now
            if self.model:
                await_writer(self.path)
            model = load(self.path)
            require_junk(model, self.path)
            self.model = model


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
