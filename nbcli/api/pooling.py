"""Documents without labels are read here, and the user is told what became of them."""

import os
from typing import Any

from nbcli.model.corpus import Corpus
from nbcli.model.examples import NO_LABEL
from nbcli.model.model import Model
from nbcli.model.pool import LEAST_POOL
from nbcli.notices import Listener
from nbcli.read.input import Input, Sources, each_source
from nbcli.read.objects import is_frame
from nbcli.settings import Settings
from nbcli.streams import STDIN

# The other options name labels, columns or sheets of the labelled sources.
_SHARED_OPTIONS = ("read_as", "encoding", "jobs", "executor", "listener")


def listed(sources: Sources | None) -> list[Any]:
    return [] if sources is None else list(each_source(sources))


def read_pool(corpus: Corpus, sources: list[Any], options: Any) -> None:
    """Add the documents of some sources to a corpus's pool."""
    shared: Any = {name: options[name] for name in _SHARED_OPTIONS if name in options}
    for source in sources:
        is_lines = not shared.get("read_as") and _is_plain_text(source, shared, corpus.settings)
        given = Input(shared | {"read_as": "lines"} if is_lines else shared, source)
        given.notices = corpus.given.notices
        if corpus.given.reading.output:
            given.protect(corpus.given.reading.output)
        corpus.read_unlabelled(given)


def tell_of_pool(model: Model, given: Input, *, was_asked: bool = False) -> None:
    """Say what became of the documents without a label, in place of saying they were skipped."""
    met, size = given.notices.times(NO_LABEL), model.pool.size
    if not (was_asked or (met and size)):
        return
    given.notices.by_reason.pop(NO_LABEL, None)
    if model.pool_weights:
        some = f"{size:,} of the {met:,}" if size < met else f"{size:,}"
        given.listener.note(f"Learned from {some} documents without labels too")
    elif size:
        given.listener.note("The documents without labels add nothing to these labels")
    else:
        given.listener.note(
            f"skipped the documents without labels ({met:,}): they help only a default model of "
            f"text that is no spam filter, and only if there are {LEAST_POOL} or more of them, "
            "and no fewer than have labels"
        )


def _is_plain_text(source: Any, options: Any, settings: Settings) -> bool:
    """Say whether a source is a file of text that is no table or mail, or else is a pipe."""
    if is_frame(source):
        return False
    if not os.path.isfile(path := os.path.expanduser(source)):
        return path == STDIN or (os.path.exists(path) and not os.path.isdir(path))
    with Input(options | {"listener": Listener()}, source) as given:
        first = next(given.peek(settings), None)
    return bool(first and not (first.file or any(first.heads)))
