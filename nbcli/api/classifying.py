"""These functions give verdicts on documents and files."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Unpack

from nbcli.batch import Batch
from nbcli.errors import OptionError
from nbcli.model.model import Model
from nbcli.model.predict import Prediction, Verdicts, judge
from nbcli.model.priors import Priors, with_priors
from nbcli.read.input import Input, Options, Sources
from nbcli.read.objects import Document


def classify(
    model: Model,
    document: Document,
    *,
    min_confidence: float = 0.0,
    priors: Priors = None,
    **options: Unpack[Options],
) -> Prediction:
    """Classify a text, a mail's bytes, or a row given as a mapping."""
    return next(
        classify_many(model, [document], min_confidence=min_confidence, priors=priors, **options)
    )


def classify_many(
    model: Model,
    documents: Iterable[Document],
    *,
    min_confidence: float = 0.0,
    priors: Priors = None,
    **options: Unpack[Options],
) -> Iterator[Prediction]:
    """Classify each document, in order. This is much faster than `classify` in a loop."""
    return _predictions(
        with_priors(model, priors), Input(options, documents=documents), min_confidence
    )


def classify_files(
    model: Model,
    sources: Sources = (),
    *,
    min_confidence: float = 0.0,
    priors: Priors = None,
    **options: Unpack[Options],
) -> Iterator[Prediction]:
    """Classify each document in some files, folders, mailboxes or tables."""
    return _predictions(with_priors(model, priors), Input(options, sources), min_confidence)


def _predictions(model: Model, given: Input, min_confidence: float) -> Iterator[Prediction]:
    if not 0 <= min_confidence <= 1:
        raise OptionError(f"--min-confidence cannot be {min_confidence}; give a number from 0 to 1")
    work = partial(_verdicts, model.for_scoring(), min_confidence)
    return chain.from_iterable(given.map(work, model.settings, model.batch_documents))


def _verdicts(model: Model, min_confidence: float, batch: Batch) -> Verdicts:
    verdicts = judge(model, batch, min_confidence)
    verdicts.batch = Batch(batch.sources, (), [])  # a worker need not send the documents back
    return verdicts
