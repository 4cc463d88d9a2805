"""A model of under 20 documents is a textbook one, yet must grow into the default.

So it keeps an understudy: the default model of the same documents, which changes with it.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from msgspec.structs import replace

from nbcli.model import train as fit
from nbcli.model.choice import TEXTBOOK_BELOW, Recipe, choose
from nbcli.model.corpus import Corpus
from nbcli.model.counts import Totals
from nbcli.model.examples import Examples, as_they_are
from nbcli.model.model import Model
from nbcli.model.tune import untuned
from nbcli.model.update import Change
from nbcli.read.input import Input
from nbcli.settings import Settings

_MOST_READ_TWICE = 1000  # documents


def made(
    recipe: Recipe, given: Input, make: Callable[[Settings], Model], *, growing: bool = False
) -> Model:
    """A model of the settings that suit some input, with an understudy if that is tiny."""
    choice = choose(recipe, given.peek(), growing=growing)
    model = replace(make(choice.settings), understudy=choice.understudy and make(choice.understudy))
    for note in choice.notes:
        given.listener.note(note)
    return model


def empty_model(settings: Settings) -> Model:
    return Model.estimate(settings, Totals.empty(), untuned(settings))


def changed(
    model: Model, given: Input, apply: Callable[[Model, Iterable[Examples], int], Change]
) -> Change:
    """The understudy takes the model's place once it is large enough."""

    def applied(own: Model) -> Change:
        corpus = Corpus(given, own.settings, own.batch_documents)
        return apply(own, corpus.map(as_they_are), given.jobs)

    if not model.understudy:
        return applied(model)
    sizes = accumulate(len(batch.sources) for batch in given.peek(model.settings))
    is_much = any(size > _MOST_READ_TWICE for size in sizes)
    grown = applied(model.understudy)
    if is_much or not _is_tiny(grown.model):
        return grown if grown.modified else grown._replace(model=model)
    change = applied(model)
    if not change.modified and not grown.modified:
        return change
    return change._replace(model=replace(change.model, understudy=grown.model), modified=True)


def merged(shards: Sequence[Model], names: Sequence[str], jobs: int) -> Model:
    grown = [shard.understudy or shard for shard in shards]
    if len({shard.settings.summary for shard in grown}) > 1:
        return fit.merge(shards, names, jobs)
    whole = fit.merge(grown, names, jobs)
    if _is_tiny(whole) and all(shard.understudy for shard in shards):
        return replace(fit.merge(shards, names, jobs), understudy=whole)
    return whole


def _is_tiny(model: Model) -> bool:
    return bool(model.totals.documents.sum() < TEXTBOOK_BELOW)
