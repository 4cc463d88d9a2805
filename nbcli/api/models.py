"""Making models and changing them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, Unpack

from nbcli.errors import InputError, ModelError, OptionError
from nbcli.model import growth, update
from nbcli.model import train as fit
from nbcli.model.choice import Recipe
from nbcli.model.corpus import NO_LABEL, Corpus, nothing_to_learn
from nbcli.model.model import Model
from nbcli.model.update import Change
from nbcli.notices import Notice
from nbcli.read.input import Input, Options, Path, Sources
from nbcli.read.objects import Document
from nbcli.read.tasks import DELETED, NOTHING_ATTACHED
from nbcli.settings import FeatureMode, Settings, Variant
from nbcli.store import saving
from nbcli.store.loading import load

UNREAD = "unread mail, which is learned once it has been read"


class TrainOptions(Options, total=False):
    """The reading options, and `train`'s own."""

    variant: Variant | Literal["auto"]
    alpha: float | Literal["auto"] | None
    features: FeatureMode | None
    ngrams: int | None


def train(sources: Sources = (), **options: Unpack[TrainOptions]) -> Model:
    """A model from labelled folders, mailboxes or tables, named as on the command line."""
    recipe = Recipe.take_from(options)
    return _train(recipe, Input(options, sources, job="train"))


def train_texts(
    documents: Iterable[Document], labels: Iterable[str], **options: Unpack[TrainOptions]
) -> Model:
    """A model from texts, mails or rows in memory, and a label for each."""
    recipe = Recipe.take_from(options)
    return _train(recipe, Input(options, documents=documents, labels=labels, job="train"))


def learn(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    attached: bool = False,
    **options: Unpack[Options],
) -> Change:
    """Add or relabel documents. Given a path, the file is updated, or started if missing."""
    given = Input(options, sources, documents, job="learn", attached=attached)
    with _opened(model) as (old, keep):
        start = old or growth.made(Recipe(), given, growth.empty_model, growing=True)
        change = growth.changed(start, given, update.learn)
        for own in change.sightings:
            if own.waits:
                given.notices.meet(Notice(own.source, UNREAD, "stray"))
        read = change.added + change.moved + change.unchanged + len(change.conflicts)
        if not read and _was_a_mistake(given, starts_model=old is None):
            raise nothing_to_learn(given.notices)
        given.notices.tell()
        keep(change)
        return change._replace(unread=given.notices.times(UNREAD))


def forget(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    **options: Unpack[Options],
) -> Change:
    """Take learned documents out again. Given a path, the file is updated."""
    given = Input(options, sources, documents, job="forget")
    with _opened(model) as (old, keep):
        change = growth.changed(_required(old, model), given, update.forget)
        given.notices.tell()
        return keep(change)


def observe(
    model: Model | None,
    documents: Iterable[Document],
    labels: Iterable[str],
    **options: Unpack[TrainOptions],
) -> Model:
    """Count some documents as `train` would, every copy of them, in a model or a new one."""
    recipe = Recipe.take_from(options)
    given = Input(options, documents=documents, labels=labels, job="train")
    start = model or growth.made(recipe, given, growth.empty_model)
    fit.require_updatable(start, "this model")
    return growth.changed(start, given, update.observe).model


def prune(model: Model | Path, min_count: int = 2) -> Model:
    """Drop the features that fewer documents have. Given a path, the file is updated."""
    if min_count < 1:
        raise OptionError(f"--min-count cannot be {min_count}; give a number from 1 up")
    with _opened(model) as (old, keep):
        old = _required(old, model)
        pruned = fit.prune(old, min_count)
        is_smaller = pruned.vocabulary < old.vocabulary
        return keep(Change(pruned if is_smaller else old, is_smaller)).model


def merge(models: Iterable[Model | Path], *, jobs: int = 1) -> Model:
    """The sum of models that were trained alike on different documents."""
    given = list(models)
    if not given:
        raise ModelError("no models to merge", "name at least one")
    shards = [own if isinstance(own, Model) else load(own) for own in given]
    names = [
        f"model {n}" if isinstance(own, Model) else os.fspath(own) for n, own in enumerate(given, 1)
    ]
    return growth.merged(shards, names, jobs)


def _was_a_mistake(given: Input, starts_model: bool) -> bool:
    """Whether to find nothing to learn is an error. An hourly run often has nothing to do."""
    skipped = given.notices.times
    if skipped(NOTHING_ATTACHED):
        raise InputError(str(given.notices.by_reason[NOTHING_ATTACHED]))
    routine = (
        given.reading.accounts or given.reading.files_from or skipped(UNREAD) or skipped(DELETED)
    )
    return bool(skipped(NO_LABEL)) or (starts_model and not routine)


def _train(recipe: Recipe, given: Input) -> Model:
    def fitted(settings: Settings) -> Model:
        return fit.fit(settings, Corpus(given, settings).map, given.notices, given.jobs)

    model = growth.made(recipe, given, fitted)
    given.notices.tell()
    return model


def _required(model: Model | None, path: object) -> Model:
    if model is None:
        raise ModelError(f"no model at {path}", "name one with -m")
    return model


@contextmanager
def _opened(model: Model | Path) -> Iterator[tuple[Model | None, Callable[[Change], Change]]]:
    """The model to change, if there is one yet, and what keeps the change. A file is locked."""
    if isinstance(model, Model):
        fit.require_updatable(model, "this model")
        yield model, lambda change: change
        return
    path = os.path.expanduser(model)

    def keep(change: Change) -> Change:
        if change.modified:
            saving.write(change.model, path)
        return change

    with saving.locked(path):
        old = load(path) if saving.holds_anything(path) else None
        if old:
            fit.require_updatable(old, path)
        yield old, keep
