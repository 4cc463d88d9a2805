"""Documents without labels are read here, and the user is told what became of them."""

import os
from typing import Any

from nbcli.model.corpus import Corpus
from nbcli.model.examples import NO_LABEL
from nbcli.model.model import Model
from nbcli.model.pool import LEAST_POOL
from nbcli.read.input import Input, Sources
from nbcli.read.objects import is_frame

# The other options name labels, columns or sheets of the labelled sources.
_SHARED_OPTIONS = ("read_as", "encoding", "jobs", "executor", "listener")


def listed(sources: Sources | None) -> list[Any]:
    if isinstance(sources, str | os.PathLike) or is_frame(sources):
        return [sources]
    return [] if sources is None else list(sources)  # type: ignore[arg-type]


def read_pool(corpus: Corpus, sources: list[Any], options: Any) -> None:
    """Add some sources to a corpus's pool. A text file that is named by itself is read by line."""
    shared: Any = {name: options[name] for name in _SHARED_OPTIONS if name in options}
    for source in sources:
        given = Input(shared, source)
        if not given.reading.read_as and not is_frame(source) and os.path.isfile(source):
            first = next(given.peek(corpus.settings), None)
            is_text = first and not (first.file or any(first.heads))
            given = Input(shared | {"read_as": "lines"} if is_text else shared, source)
        given.notices = corpus.given.notices
        corpus.read_unlabelled(given)


def tell_of_pool(model: Model, given: Input, *, was_asked: bool = False) -> None:
    """Say what became of the documents without a label, in place of saying they were skipped."""
    met = given.notices.times(NO_LABEL)
    if not (met and (model.pool.size or was_asked)):
        return
    del given.notices.by_reason[NO_LABEL]
    if model.pool_weights:
        size = model.pool.size
        given.listener.note(f"Learned from {size:,} documents without labels too")
    elif model.pool.size:
        given.listener.note(f"The {met:,} documents without labels add nothing to these labels")
    else:
        given.listener.note(
            f"skipped {met:,} documents without labels: they help only a default model of text "
            f"that is no spam filter, when they are {LEAST_POOL} or more and outnumber the labels"
        )
