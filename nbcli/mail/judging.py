"""Turns a prediction into the verdict that mail systems want. Importing this loads no numpy."""

from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, NamedTuple

from nbcli import limits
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
    def of(cls, prediction: "Prediction", min_confidence: float) -> "Judgement":
        """Judge by a prediction that was made without a `min_confidence`."""
        confidence = prediction.confidence or 0.0
        if prediction.label == UNSURE:
            return cls(confidence=confidence)
        posteriors = prediction.posteriors.items()
        junk = sum([posterior or 0 for label, posterior in posteriors if is_junk(label)])
        rest = sum([posterior or 0 for label, posterior in posteriors if not is_junk(label)])
        label = prediction.label if confidence >= min_confidence else UNSURE
        is_spam = is_junk(prediction.label) and junk >= min_confidence
        return cls(label, confidence, prediction.label, is_spam, junk, rest)


def read_start(file: IO[bytes]) -> bytes:
    """Read as much of a mail as is ever judged."""
    return file.read(limits.DOCUMENT_BYTES)


def judge_mail(model: "Model", message: bytes, min_confidence: float) -> Judgement:
    from nbcli.api.classifying import classify

    return Judgement.of(classify(model, message, read_as="mail"), min_confidence)


def knows_spam(model: "Model") -> bool:
    """Return whether a model reads text and has a label for junk."""
    return bool(model.settings.text) and any(map(is_junk, model.labels))


def label_for(documents: Mapping[str, int], is_spam: bool) -> str:
    """Return what a model with these classes calls spam or ham, so a correction adds no class."""
    alike = [label for label in documents if is_junk(label) == is_spam]
    if is_spam:
        return max(alike, key=documents.__getitem__, default=SPAM)
    return alike[0] if len(alike) == 1 else "ham"
