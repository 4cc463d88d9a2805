"""Priors adapt a model to classes that are more or less common in use than in training."""

import math
import re
from collections.abc import Mapping
from numbers import Real

import msgspec
import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.variants import traits
from nbcli.errors import OptionError
from nbcli.model.model import Model
from nbcli.settings import label_key

Priors = str | Mapping[str, float] | None  # "uniform", "LABEL=P,...", or the same as a mapping

_ROUNDING = 0.011  # 0.33, 0.33 and 0.33 will do


def with_priors(model: Model, priors: Priors) -> Model:
    """Return the model with the given priors in place of those that its scores hold."""
    if priors is None or not model.labels:
        return model
    with np.errstate(divide="ignore"):
        wanted = np.log(_shares(model, priors))
    has_fitted_biases = model.tuning.biases and model.tuning.documents
    if model.pool_weights:
        held = np.log(model.pool_weights.shares)
    elif traits(model.settings.scorer).has_prior or has_fitted_biases:
        held = model.totals.log_priors
    else:
        held = np.full(len(wanted), -math.log(len(wanted)))
    return msgspec.structs.replace(model, bias=model.bias - held + wanted)


def _shares(model: Model, priors: str | Mapping[str, float]) -> Array:
    """Labels that are not named share the rest as they did in training."""
    if isinstance(priors, str) and priors == "uniform":
        return np.full(len(model.labels), 1 / len(model.labels))
    if not isinstance(priors, str | Mapping):
        raise OptionError(f"priors cannot be {priors!r}; give 'uniform', or a share for each label")
    places = {label_key(label): place for place, label in enumerate(model.labels)}
    shares = np.full(len(places), np.nan)
    for label, share in _parsed(priors) if isinstance(priors, str) else priors.items():
        if (place := places.get(label_key(str(label)))) is None:
            raise OptionError(f"--priors names {label!r}; the labels are {', '.join(model.labels)}")
        if not (isinstance(share, Real) and 0 <= share <= 1) or not np.isnan(shares[place]):
            raise OptionError(f"--priors: give {label!r} one number, from 0 to 1")
        shares[place] = share
    rest, sizes = 1 - np.nansum(shares), model.totals.documents * np.isnan(shares)
    if rest < -_ROUNDING or (rest > _ROUNDING and not sizes.any()):
        raise OptionError(f"--priors add up to {1 - rest:g}; make them add up to 1")
    shares = np.nan_to_num(shares) + max(rest, 0) * sizes / max(sizes.sum(), 1)
    scaled: Array = shares / shares.sum()
    return scaled


def _parsed(priors: str) -> list[tuple[str, float]]:
    """A label may hold a comma, so a pair ends only at a comma after a number."""
    *pieces, rest = re.split(r"=\s*([\d./eE-]{1,30}%?)\s*(?:,|$)", priors)
    try:
        if pieces and not rest:
            return list(zip(pieces[::2], map(_share, pieces[1::2]), strict=True))
    except (ValueError, ZeroDivisionError):
        pass
    raise OptionError(f"--priors cannot be {priors!r}; give uniform, or as in spam=0.2,ham=0.8")


def _share(written: str) -> float:
    above, _, below = written.replace("%", "/100").partition("/")
    return float(above) / float(below or 1)
