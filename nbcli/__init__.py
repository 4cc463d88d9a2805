"""A Naive Bayes spam and text classifier. docs/api.md is the guide to these names."""

from importlib import import_module
from typing import TYPE_CHECKING

from nbcli.errors import InputError, ModelError, NbcliError, OptionError
from nbcli.version import __version__

if TYPE_CHECKING:
    from nbcli.api.classifying import classify, classify_files, classify_many
    from nbcli.api.evaluating import cross_validate, evaluate
    from nbcli.api.explaining import explain
    from nbcli.api.learning import forget, learn
    from nbcli.api.models import merge, prune, train, train_texts
    from nbcli.mail.review import review
    from nbcli.mail.sweep import sweep
    from nbcli.model.inspect import inspect
    from nbcli.model.model import Model
    from nbcli.model.predict import Prediction
    from nbcli.notices import Listener
    from nbcli.store.loading import load
    from nbcli.store.saving import save

__all__ = [
    "InputError", "Listener", "Model", "ModelError", "NbcliError", "OptionError", "Prediction",
    "__version__", "classify", "classify_files", "classify_many", "cross_validate", "evaluate",
    "explain", "forget", "inspect", "learn", "load", "merge", "prune", "review", "save", "sweep",
    "train", "train_texts",
]  # fmt: skip

_HOMES = (
    "notices",
    "store.loading",
    "api.classifying",
    "api.explaining",
    "model.inspect",
    "api.models",
    "api.learning",
    "store.saving",
    "api.evaluating",
    "mail.review",
    "mail.sweep",
)


def __getattr__(name: str) -> object:
    """Names load on first use, so that the command line can set numpy up before it loads."""
    for home in _HOMES if name in __all__ else ():
        if found := getattr(import_module(f"nbcli.{home}"), name, None):
            globals()[name] = found
            return found
    raise AttributeError(f"module 'nbcli' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
