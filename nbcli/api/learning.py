"""Models are changed here by some documents.

The input is read before the model's lock is taken, so that a slow pipe holds nobody up. An account
is read under the lock, since where its mail lay a while ago must not pass for a move by its user.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from nbcli.api.models import TrainOptions
from nbcli.api.pooling import tell_of_pool
from nbcli.api.target import Target, able_to_grow
from nbcli.errors import InputError, ModelError
from nbcli.model import tiny, update
from nbcli.model.choice import Recipe, choose
from nbcli.model.corpus import Corpus, Found, Spool, Survey, nothing_to_learn
from nbcli.model.edit import Edit, empty_model
from nbcli.model.examples import NO_LABEL
from nbcli.model.lessons import Lesson, Run, decide
from nbcli.model.memory import Entry, Kept
from nbcli.model.model import Model
from nbcli.model.update import Change
from nbcli.read.input import Input, Options, Path, Sources
from nbcli.read.objects import Document
from nbcli.read.sources import Source
from nbcli.read.tasks import DELETED, NOTHING_ATTACHED
from nbcli.settings import Settings
from nbcli.store.register import Register


class Learned(NamedTuple):
    change: Change
    documents: list[Found]  # every mail and whole file that was met; its source can be read again
    keep: Callable[[Model], None]  # saves the model, as it is or changed further


def learn(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    attached: bool = False,
    all_rows: bool = False,
    **options: Unpack[Options],
) -> Change:
    """Add or relabel documents. Given a path, the file is updated, or started if missing."""
    given = Input(options, sources, documents, job="learn", attached=attached)
    with learning(model, given, all_rows=all_rows) as (change, _, keep):
        keep(change.model)
    return change


@contextmanager
def learning(
    model: Model | Path,
    given: Input,
    *,
    all_rows: bool = False,
    before_reading: Callable[[Model | None], None] = lambda _: None,
) -> Iterator[Learned]:
    """Learn, but save nothing until told. The lock and any connections are held in the block."""
    target, locks_first = Target(model), bool(given.reading.accounts)
    with given, Spool() as spool, ExitStack() as lock:
        if locks_first:
            lock.enter_context(target.lock())
        before_reading(old := target.current())
        plan = _Plan.of(old, given, Recipe(), growing=True)
        corpus, known = plan.corpus(given, spool), _Known(target, plan, given)
        survey = known.survey(corpus)
        if not locks_first:
            lock.enter_context(target.lock())
        old = target.current()

        change = update.learn(
            start := plan.start(old), corpus, survey, _run(target, given), all_rows
        )
        met = change.added + change.moved + change.unchanged + len(change.conflicts)
        if not met and _was_a_mistake(given, starts_model=old is None):
            raise nothing_to_learn(given.notices)
        if change.modified and (old or change.model.labels):
            change = change._replace(model=plan.finish(change.model, start, corpus))
        else:
            change = change._replace(model=old or start, modified=False)
        for note in plan.notes:
            given.listener.note(note)
        tell_of_pool(change.model, given)
        given.notices.tell()
        saved = old or start

        def keep(new: Model) -> None:
            nonlocal saved
            if new is not saved:
                target.save(saved := new)
            known.save(survey)

        yield Learned(change, survey.documents, keep)
    given.notices.tell_failures()


def forget(
    model: Model | Path,
    sources: Sources = (),
    *,
    documents: Iterable[Document] = (),
    **options: Unpack[Options],
) -> Change:
    """Take learned documents out again. Given a path, the file is updated."""
    with Input(options, sources, documents, job="forget") as given, Spool() as spool:
        before = (target := Target(model)).required()
        plan = _Plan(able_to_grow(before).settings, before.batch_documents)
        corpus = plan.corpus(given, spool)
        survey = corpus.survey()
        with target.lock():
            start = plan.start(old := target.required())
            change = update.forget(start, corpus, survey)
            if not change.modified:
                change = change._replace(model=old)
            elif kept := start.remembered().kept:
                change = change._replace(model=tiny.keeping(change.model, kept, kept.documents))
            given.notices.tell()
            if change.modified:
                target.save(change.model)
    return change


def observe(
    model: Model | None,
    documents: Iterable[Document],
    labels: Iterable[str],
    **options: Unpack[TrainOptions],
) -> Model:
    """Count every copy of some documents, in a model or a new one, whatever it holds already."""
    recipe = Recipe.take_from(options)
    given = Input(options, documents=documents, labels=labels, job="train")
    with Spool() as spool:
        plan = _Plan.of(model and Target(model).current(), given, recipe, growing=False)
        corpus, edit = plan.corpus(given, spool), Edit(start := plan.start(model))
        edit.count_all(corpus)
        edit.pools.append(corpus.pool())
        return plan.finish(edit.finish(given.jobs), start, corpus)


class _Plan(NamedTuple):
    """The input is read under these settings, which for a tiny model are those it will grow to."""

    settings: Settings
    at_once: int
    tiny_settings: Settings | None = None  # the model's if it stays tiny, and keeps its documents
    kept: Kept = Kept()
    notes: Iterable[str] = ()

    @classmethod
    def of(cls, model: Model | None, given: Input, recipe: Recipe, *, growing: bool) -> "_Plan":
        if model is None:
            choice = choose(recipe, given.peek(), growing=growing)
            settings = choice.grown or choice.settings
            few = choice.settings if choice.grown else None
            at_once = given.reading.batch_documents
            return cls(settings, at_once, few, tiny.options_of(given.reading), choice.notes)
        if tiny.is_tiny(model) and (kept := model.remembered().kept):
            sizes = tiny.settings_for(model, kept, tiny.rows_ahead(given, model.settings))
            return cls(sizes.grown, model.batch_documents, sizes.tiny, kept)
        return cls(able_to_grow(model).settings, model.batch_documents)

    def corpus(self, given: Input, spool: Spool) -> Corpus:
        keeps = bool(self.tiny_settings)
        return Corpus(given, self.settings, spool, at_once=self.at_once, keeps=keeps)

    def start(self, model: Model | None) -> Model:
        """Give the model to work on. Another writer may have changed it since the plan was made."""
        if model is None:
            return empty_model(self.settings)
        if self.tiny_settings and model.remembered().kept:
            return tiny.trained_again(model, self.settings)
        if (model := able_to_grow(model)).settings.summary != self.settings.summary:
            raise ModelError("the model was replaced while this was reading", "run it again")
        return model

    def finish(self, model: Model, start: Model, corpus: Corpus) -> Model:
        if model.pool.size or not (self.tiny_settings and tiny.is_tiny(model)):
            return model
        if start.labels and not start.remembered().kept:  # its earlier documents are not at hand
            return model
        contents = tiny.contents_of([start]) | corpus.contents
        if not contents.keys() >= model.remembered().learned():  # they came amid much unread mail
            return model
        return tiny.trained_again(tiny.keeping(model, self.kept, contents), self.tiny_settings)


class _Known:
    """Filed mail that the register knows, and that has nothing new to teach, is not read."""

    def __init__(self, target: Target, plan: _Plan, given: Input) -> None:
        self._given, self._model, self._run = given, target.current(), _run(target, given)
        self._not_read: list[Found] = []
        self._register = None
        if target.path and not (given.reading.attached or plan.tiny_settings):
            stamp = plan.settings, given.reading.read_as, given.reading.encoding
            self._register = Register(target.path, stamp)

    @cached_property
    def _held(self) -> dict[int, list[Entry]]:
        return self._model.remembered().by_digest() if self._model else {}

    def survey(self, corpus: Corpus) -> Survey:
        self._given.is_wanted = self._is_wanted
        survey = corpus.survey()
        survey.documents.extend(self._not_read)
        return survey

    def save(self, survey: Survey) -> None:
        filed = (found for found in survey.documents if found.source.folder is not None)
        if self._register and (met := {f.source.key: f.digest for f in filed if f.source.key}):
            self._register.save(met)

    def _is_wanted(self, source: Source) -> bool:
        digest = self._register and source.folder and self._register.digests.get(source.key)
        if digest and source.label:
            found = Found(replace(source, content=None), digest)
            held = update.speaking_for(self._held.get(digest, []), found)
            if (held or source.flags.deleted) and not isinstance(
                decide(found, held, self._run), Lesson
            ):
                self._not_read.append(found)
                return False
        return True


def _run(target: Target, given: Input) -> Run:
    labels = model.labels if (model := target.current()) else ()
    return Run(time.time(), target.saved_at(), bool(given.reading.accounts), labels)


def _was_a_mistake(given: Input, starts_model: bool) -> bool:
    """Say whether to find nothing to learn is an error. An hourly run often has nothing to do."""
    times = given.notices.times
    if times(NOTHING_ATTACHED):
        raise InputError(str(given.notices.by_reason[NOTHING_ATTACHED]))
    reading = given.reading
    is_routine = reading.accounts or reading.files_from or times(update.UNREAD) or times(DELETED)
    return bool(times(NO_LABEL)) or (starts_model and not is_routine)
