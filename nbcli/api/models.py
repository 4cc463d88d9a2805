"""Making models, changing them and testing them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, Unpack

from nbcli import limits
from nbcli.errors import InputError, ModelError, OptionError
from nbcli.model.totals import Totals
from nbcli.model.trained import Model
from nbcli.settings import FeatureMode, Variant
from nbcli.sources.flags import DELETED, UNREAD
from nbcli.sources.input import Input, Options, Path, Sources
from nbcli.sources.objects import Document
from nbcli.sources.parcels import NOTHING_ATTACHED
from nbcli.sources.tables.selection import column_notes
from nbcli.store import saving
from nbcli.store.loading import load
from nbcli.training import fit, update
from nbcli.training.choice import Recipe, choose
from nbcli.training.examples import NO_LABEL, Corpus, nothing_to_learn
from nbcli.training.tuning import untuned
from nbcli.training.update import Change

if TYPE_CHECKING:
    from nbcli.training.evaluation import Evaluation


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
    with _opened(model) as (old, keep), _corpus(given, old or Recipe(), growing=True) as corpus:
        settings = corpus.settings
        start = old or Model.estimate(settings, Totals.empty(), untuned(settings))
        change = update.learn(start, corpus, given.jobs)
        read = change.added + change.moved + change.unchanged + len(change.conflicts)
        if not read and _was_a_mistake(given, starts_model=old is None):
            raise nothing_to_learn(given.skips)
        modified = change.modified and bool(read)
        return keep(change._replace(modified=modified, unread=given.skips.times(UNREAD)))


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
        if old is None:
            raise ModelError(f"no model at {model}; name one with -m")
        with _corpus(given, old, any_label="?") as corpus:
            return keep(update.forget(old, corpus))


def merge(models: Iterable[Model | Path]) -> Model:
    """The sum of models that were trained alike on different documents."""
    return fit.merge(
        (model, f"model {number}") if isinstance(model, Model) else (load(model), os.fspath(model))
        for number, model in enumerate(models, 1)
    )


def evaluate(model: Model, sources: Sources = (), **options: Unpack[Options]) -> "Evaluation":
    """Test a model on labelled documents."""
    from nbcli.training.evaluation import assess

    with _corpus(Input(options, sources, job="train"), model, named=False) as corpus:
        return assess(model, corpus)


def cross_validate(
    sources: Sources = (), folds: int = 5, **options: Unpack[TrainOptions]
) -> "Evaluation":
    """Test a way of training by stratified folds."""
    from nbcli.training import evaluation

    if folds < 2:
        raise OptionError(f"--folds cannot be {folds}; give a number from 2 up")
    recipe = Recipe.take_from(options)
    with _corpus(Input(options, sources, job="train"), recipe) as corpus:
        return evaluation.cross_validate(corpus, folds)


def _was_a_mistake(given: Input, starts_model: bool) -> bool:
    """Whether to find nothing to learn is an error. An hourly run often has nothing to do."""
    skipped = given.skips.times
    if skipped(NOTHING_ATTACHED):
        raise InputError(str(given.skips.by_reason[NOTHING_ATTACHED]))
    routine = (
        given.reading.account or given.reading.files_from or skipped(UNREAD) or skipped(DELETED)
    )
    return bool(skipped(NO_LABEL)) or (starts_model and not routine)


def _train(recipe: Recipe, given: Input) -> Model:
    with _corpus(given, recipe) as corpus:
        return fit.fit(corpus.settings, corpus.map, corpus.skipped, given.jobs)


@contextmanager
def _corpus(
    given: Input,
    basis: Model | Recipe,
    *,
    growing: bool = False,
    any_label: str | None = None,
    named: bool = True,
) -> Iterator[Corpus]:
    """Examples under a model's settings, or under those that a recipe chooses for them."""
    notes: Sequence[str] = ()
    most = limits.BATCH_DOCUMENTS
    if isinstance(basis, Model):
        settings, most = basis.settings, basis.batch_documents
    else:
        settings, table = choose(basis, given.peek(), growing=growing)
        notes = column_notes(settings.columns, table) if table else ()
    corpus = Corpus(given, settings, most, any_label=any_label, named=named)
    yield corpus
    for note in [*notes, *corpus.skipped.notes()]:
        given.listener.note(note)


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
