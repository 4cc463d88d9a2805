"""Making models, changing them and testing them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, Unpack

from nbcli.api.options import Input, Options, Path, Sources
from nbcli.errors import ModelError, OptionError
from nbcli.model import Model
from nbcli.settings import FeatureMode, Variant
from nbcli.sources.objects import Document
from nbcli.statistics import Statistics
from nbcli.store import saving
from nbcli.store.loading import load
from nbcli.training import fitting, learning
from nbcli.training.choice import Recipe, choose, column_notes
from nbcli.training.examples import NO_LABEL, Lessons, nothing_to_learn
from nbcli.training.learning import Change
from nbcli.training.tuning import untuned

if TYPE_CHECKING:
    from nbcli.evaluation import Evaluation


class TrainOptions(Options, total=False):
    """The reading options, and `train`'s own."""

    variant: Variant | Literal["auto"]
    alpha: float | Literal["auto"] | None
    features: FeatureMode | None
    ngrams: int | None


def train(sources: Sources, **options: Unpack[TrainOptions]) -> Model:
    """A model from labelled folders, mailboxes or tables, named as on the command line."""
    recipe = Recipe.take_from(options)
    return _train(recipe, Input(options, sources))


def train_texts(
    documents: Iterable[Document], labels: Iterable[str], **options: Unpack[TrainOptions]
) -> Model:
    """A model from texts, mails or rows in memory, and a label for each."""
    recipe = Recipe.take_from(options)
    return _train(recipe, Input(options, documents=documents, labels=labels))


def learn(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    **options: Unpack[Options],
) -> Change:
    """Add or relabel documents. Given a path, the file is updated, or started if missing."""
    given = Input(options, sources, documents)
    with _opened(model) as (old, keep), _lessons(given, old or Recipe(), growing=True) as lessons:
        settings = lessons.settings
        start = old or Model.estimate(settings, Statistics.empty(), untuned(settings))
        change = learning.learn(start, lessons, given.jobs)
        read = change.added + change.moved + change.unchanged + len(change.conflicts)
        if not read and (old is None or NO_LABEL in lessons.skipped.by_reason):
            raise nothing_to_learn(lessons.skipped)
        return keep(change)


def forget(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    **options: Unpack[Options],
) -> Change:
    """Take learned documents out again. Given a path, the file is updated."""
    given = Input(options, sources, documents)
    with _opened(model) as (old, keep):
        if old is None:
            raise ModelError(f"no model at {model}; name one with -m")
        with _lessons(given, old, any_label="?") as lessons:
            return keep(learning.forget(old, lessons))


def merge(models: Iterable[Model | Path]) -> Model:
    """The sum of models that were trained alike on different documents."""
    return fitting.merge(
        (model, f"model {number}") if isinstance(model, Model) else (load(model), os.fspath(model))
        for number, model in enumerate(models, 1)
    )


def evaluate(model: Model, sources: Sources, **options: Unpack[Options]) -> "Evaluation":
    """Test a model on labelled documents."""
    from nbcli.evaluation import assess

    with _lessons(Input(options, sources), model, named=False) as lessons:
        return assess(model, lessons)


def cross_validate(
    sources: Sources, folds: int = 5, **options: Unpack[TrainOptions]
) -> "Evaluation":
    """Test a way of training by stratified folds."""
    from nbcli import evaluation

    if folds < 2:
        raise OptionError(f"--folds cannot be {folds}; give a number from 2 up")
    recipe = Recipe.take_from(options)
    with _lessons(Input(options, sources), recipe) as lessons:
        return evaluation.cross_validate(lessons, folds)


def _train(recipe: Recipe, given: Input) -> Model:
    with _lessons(given, recipe) as lessons:
        return fitting.fit(lessons.settings, lessons.map, lessons.skipped, given.jobs)


@contextmanager
def _lessons(
    given: Input,
    basis: Model | Recipe,
    *,
    growing: bool = False,
    any_label: str | None = None,
    named: bool = True,
) -> Iterator[Lessons]:
    """Examples under a model's settings, or under those that a recipe chooses for them."""
    notes: Sequence[str] = ()
    if isinstance(basis, Model):
        settings, chunks = basis.settings, given.chunks(labelled=True, model=basis)
    else:
        settings, layout, chunks = choose(basis, given.chunks(labelled=True), growing=growing)
        notes = column_notes(settings, layout) if layout else ()
    lessons = Lessons(chunks, settings, given.jobs, any_label=any_label, named=named)
    yield lessons
    for note in [*notes, *lessons.skipped.notes()]:
        given.listener.note(note)


@contextmanager
def _opened(model: Model | Path) -> Iterator[tuple[Model | None, Callable[[Change], Change]]]:
    """The model to change, if there is one yet, and what keeps the change. A file is locked."""
    if isinstance(model, Model):
        fitting.require_updatable(model, "this model")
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
            fitting.require_updatable(old, path)
        yield old, keep
