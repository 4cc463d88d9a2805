"""Models are trained, pruned and merged here."""

import os
from collections.abc import Iterable
from typing import Any, Literal, Unpack

from nbcli.api.pooling import listed, read_pool, tell_of_pool
from nbcli.api.target import Target, able_to_grow
from nbcli.errors import ModelError, OptionError
from nbcli.model import tiny
from nbcli.model import train as training
from nbcli.model.choice import TEXTBOOK_BELOW, Recipe, choose
from nbcli.model.corpus import Corpus, Spool
from nbcli.model.model import Model
from nbcli.read.input import Input, Options, Path, Sources
from nbcli.read.objects import Document
from nbcli.settings import FeatureMode, Variant
from nbcli.store.loading import load


class TrainOptions(Options, total=False):
    """These are the reading options, and `train`'s own."""

    variant: Variant | Literal["auto"]
    alpha: float | Literal["auto"] | None
    features: FeatureMode | None
    ngrams: int | None
    unlabelled: Sources | None


def train(sources: Sources = (), **options: Unpack[TrainOptions]) -> Model:
    """Make a model from labelled folders, mailboxes or tables, named as on the command line."""
    return _train(options, sources=sources)


def train_texts(
    documents: Iterable[Document], labels: Iterable[str | None], **options: Unpack[TrainOptions]
) -> Model:
    """Make a model from texts, mails or rows in memory, and a label or None for each."""
    return _train(options, documents=documents, labels=labels)


def prune(model: Model | Path, min_count: int = 2) -> Model:
    """Drop the features that fewer documents have. Given a path, the file is updated."""
    if min_count < 1:
        raise OptionError(f"--min-count cannot be {min_count}; give a number from 1 up")
    target = Target(model)
    with target.lock():
        pruned = training.prune(old := target.required(), min_count)
        if pruned.vocabulary == old.vocabulary:
            return old
        target.save(pruned)
    return pruned


def merge(models: Iterable[Model | Path], *, jobs: int = 1) -> Model:
    """Add up models that were trained alike on different documents."""
    given = list(models)
    if not given:
        raise ModelError("no models to merge", "name at least one")
    shards = [able_to_grow(it if isinstance(it, Model) else load(it)) for it in given]
    names = [
        f"model {n}" if isinstance(it, Model) else os.fspath(it) for n, it in enumerate(given, 1)
    ]
    kept = [shard.remembered().kept for shard in shards]
    if not any(kept):
        return training.merge(shards, names, jobs)
    # Tiny shards are trained again, to be like the others or like what they make together.
    if not (first := kept[0]) or not all(kept):
        settings = shards[kept.index(None)].settings
    else:
        others = [content for part in kept[1:] if part for content in part.documents.values()]
        sizes = tiny.settings_for(shards[0], first, others)
        documents = sum(sum(shard.documents.values()) for shard in shards)
        settings = sizes.tiny if documents < TEXTBOOK_BELOW else sizes.grown
    shards = [
        tiny.trained_again(shard, settings) if part and tiny.can_become(shard, settings) else shard
        for shard, part in zip(shards, kept, strict=True)
    ]
    whole = training.merge(shards, names, jobs)
    if not (first and all(kept) and tiny.is_tiny(whole)):
        return whole
    return tiny.keeping(whole, first, tiny.contents_of(shards))


def train_sparing(path: str, sources: Sources, options: TrainOptions) -> Model:
    """Train a model that is to replace a file, which must then be none of the sources."""
    return _train(options, path, sources=sources)


def _train(options: TrainOptions, replaced: str = "", **labelled: Any) -> Model:
    recipe, unlabelled = Recipe.take_from(options), listed(options.pop("unlabelled", None))
    with Input(options, **labelled, job="train") as given, Spool() as spool:
        if replaced:
            given.protect(replaced)
        choice = choose(recipe, given.peek(), has_pool=bool(unlabelled))
        corpus = Corpus(given, choice.settings, spool, keeps=bool(choice.grown))
        read_pool(corpus, unlabelled, options)
        model = training.train(corpus)
    if choice.grown:
        model = tiny.keeping(model, tiny.options_of(given.reading), corpus.contents)
    for note in choice.notes:
        given.listener.note(note)
    tell_of_pool(model, given, was_asked=bool(unlabelled))
    given.notices.tell()
    return model
