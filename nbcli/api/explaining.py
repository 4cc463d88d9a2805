"""A verdict is explained here."""

from functools import partial
from typing import Unpack

from nbcli.model.explain import Explanation, explain_batch
from nbcli.model.model import Model
from nbcli.model.priors import Priors, with_priors
from nbcli.read.input import Input, Options
from nbcli.read.objects import Document


def explain(
    model: Model,
    document: Document,
    *,
    top: int = 10,
    min_confidence: float = 0.0,
    priors: Priors = None,
    **options: Unpack[Options],
) -> Explanation:
    """Return a document's verdict, with the `top` features that decided it."""
    given = Input({**options, "executor": None}, documents=[document])  # one is not worth sending
    work = partial(
        explain_batch, with_priors(model, priors), top=top, min_confidence=min_confidence
    )
    return next(next(given.map(work, model.settings)))
