"""A verdict as mail systems want it. Importing this loads no numpy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from nbcli.errors import ModelError
from nbcli.roles import is_junk
from nbcli.settings import SPAM, UNSURE

if TYPE_CHECKING:
    from nbcli.model.model import Model
    from nbcli.model.predict import Prediction

# Losing a good mail costs more than seeing a spam. docs/benchmarks.md has what this one costs.
MIN_CONFIDENCE = 0.99


class Judgement(NamedTuple):
    label: str = UNSURE
    confidence: float = 0.0
    leaning: str | None = None  # the likeliest label, if the model can tell one
    is_spam: bool = False
    # The posteriors of junk and of all else. Near 1, neither can be worked out from the other.
    junk: float = 0.5
    rest: float = 0.5

    @classmethod
    def of(cls, likeliest: "Prediction", min_confidence: float) -> "Judgement":
        """`likeliest` was made without a `min_confidence`."""
        confidence = likeliest.confidence or 0.0
        if likeliest.label == UNSURE:
            return cls(confidence=confidence)
        shares = {True: 0.0, False: 0.0}
        for label, share in likeliest.posteriors.items():
            shares[is_junk(label)] += share or 0
        return cls(
            likeliest.label if confidence >= min_confidence else UNSURE,
            confidence,
            likeliest.label,
            is_junk(likeliest.label) and shares[True] >= min_confidence,
            junk=shares[True],
            rest=shares[False],
        )


def judge_mail(model: "Model", message: bytes, min_confidence: float) -> Judgement:
    from nbcli.api.classifying import classify

    return Judgement.of(classify(model, message, read_as="mail"), min_confidence)


def require_junk(model: "Model", path: str) -> None:
    if not model.settings.text or not any(map(is_junk, model.labels)):
        raise ModelError(
            f"{path} has no label {SPAM!r} or 'junk' for mail",
            "train a model on spam=FOLDER and ham=FOLDER",
        )


def own_label(documents: Mapping[str, int], is_spam: bool) -> str:
    """What a model with these classes calls spam or ham, so that a correction adds no class."""
    alike = [label for label in documents if is_junk(label) == is_spam]
    if is_spam:
        return max(alike, key=documents.__getitem__, default=SPAM)
    return alike[0] if len(alike) == 1 else "ham"
