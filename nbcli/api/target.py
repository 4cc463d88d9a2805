"""A job that changes a model is given either the model itself or the path of its file."""

import math
import os
from contextlib import AbstractContextManager, nullcontext

from nbcli.errors import ModelError
from nbcli.model.memory import Memory
from nbcli.model.model import Model
from nbcli.model.train import require_updatable
from nbcli.read.input import Path
from nbcli.store import cache, saving
from nbcli.store.loading import load


class Target:
    def __init__(self, model: Model | Path) -> None:
        self.path = None if isinstance(model, Model) else os.path.expanduser(model)
        self._model = model if isinstance(model, Model) else None
        self._identity: object = None  # of the file that `_model` came from

    def current(self) -> Model | None:
        """Give the model as it is now, or None if its file has yet to be made."""
        if self.path:
            saving.check_writable(self.path)
            if not saving.holds_anything(self.path):
                return None
            if (identity := cache.identity(os.stat(self.path))) != self._identity:
                self._model, self._identity = load(self.path, mapped=True), identity
        assert self._model
        require_updatable(self._model, self.path or "this model")
        return self._model

    def required(self) -> Model:
        if model := self.current():
            return model
        raise ModelError(f"no model at {self.path}", "name one with -m")

    def saved_at(self) -> float:
        return os.path.getmtime(self.path) if self.path and os.path.exists(self.path) else math.inf

    def lock(self) -> AbstractContextManager[None]:
        return saving.locked(self.path) if self.path else nullcontext()

    def save(self, model: Model) -> None:
        """The caller holds the lock."""
        if self.path:
            saving.write(model, self.path)


def able_to_grow(model: Model) -> Model:
    """A tiny model of format 2 kept no documents, so it gives way to the default model in it."""
    if b'"successor"' not in (memory := model.memory.tobytes()):
        return model
    from nbcli.store.from_json import parse

    successor = Memory.decode(memory).successor
    return parse(successor, "the model") if successor else model
