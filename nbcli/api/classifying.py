"""Verdicts for documents and files."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar, Unpack

from nbcli import workers
from nbcli.api.arguments import Input, Listener, Options, Sources
from nbcli.errors import InputError, OptionError, SourceError
from nbcli.model.prediction import Prediction, judge
from nbcli.model.trained import Model
from nbcli.sources.batches import decode_chunk
from nbcli.sources.chunks import Batch, Files, Records, Skip
from nbcli.sources.objects import Document

Result = TypeVar("Result")


def classify(
    model: Model, document: Document, *, min_confidence: float = 0.0, **options: Unpack[Options]
) -> Prediction:
    """Classify a text, a mail's bytes, or a row given as a mapping."""
    return next(classify_many(model, [document], min_confidence=min_confidence, **options))


def classify_many(
    model: Model,
    documents: Iterable[Document],
    *,
    min_confidence: float = 0.0,
    **options: Unpack[Options],
) -> Iterator[Prediction]:
    """A prediction for each document, in order. Much faster than `classify` in a loop."""
    return _predictions(model, Input(options, documents=documents), min_confidence)


def classify_files(
    model: Model, sources: Sources, *, min_confidence: float = 0.0, **options: Unpack[Options]
) -> Iterator[Prediction]:
    """A prediction for each document in some files, folders, mailboxes or tables."""
    return _predictions(model, Input(options, sources), min_confidence)


def map_batches(
    model: Model, given: Input, work: Callable[[Batch], Result]
) -> Iterator[tuple[Result, list[Skip]]]:
    """`work` for each batch of documents, with what was skipped. It may run in a worker."""
    chunks = given.chunks(labelled=False, model=model)
    return workers.run(partial(_decoded, work), chunks, given.jobs)


def all_or_error(
    results: Iterable[tuple[Iterable[Result], list[Skip]]], listener: Listener
) -> Iterator[Result]:
    """Only what is no document may be passed over, so that results line up with their inputs."""
    for found, skipped in results:
        for skip in skipped:
            if not skip.is_harmless:
                raise InputError(str(skip))
            listener.note(skip.notice)
        yield from found


def _predictions(model: Model, given: Input, min_confidence: float) -> Iterator[Prediction]:
    if not 0 <= min_confidence <= 1:
        raise OptionError(f"--min-confidence cannot be {min_confidence}; give a number from 0 to 1")
    work = partial(judge, model, min_confidence=min_confidence)
    return all_or_error(map_batches(model, given, work), given.listener)


def _decoded(work: Callable[[Batch], Result], chunk: Files | Records) -> tuple[Result, list[Skip]]:
    batch = decode_chunk(chunk)
    try:
        return work(batch), batch.skipped
    except SourceError as error:
        return work(Batch((), (), [])), [Skip(*error.args)]
