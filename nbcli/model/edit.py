"""A model's counts and its memory change together here, for every job that makes or alters one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nbcli.arrays import Array, where
from nbcli.model import spam_filter
from nbcli.model.corpus import Corpus, Found
from nbcli.model.counts import Ledger, Totals
from nbcli.model.examples import Examples, Shortlist, by_file
from nbcli.model.lessons import ANY_ODDS, Lesson
from nbcli.model.memory import Entry, Memory, State, combined
from nbcli.model.model import Model
from nbcli.model.pool import Pool
from nbcli.model.rows import RowsOfFile, tells_rows_apart
from nbcli.model.sample import Sample
from nbcli.model.tune import is_tunable, tune, untuned
from nbcli.model.unlabelled import pool_weights, usable_pool
from nbcli.roles import is_filtered
from nbcli.settings import Settings, label_key


class Tally(NamedTuple):
    """A worker sends this for each batch that it has counted."""

    examples: Examples  # without their features
    totals: Totals
    states: Sequence[State]  # what became of each example


def empty_model(settings: Settings) -> Model:
    return Model.estimate(settings, Totals.empty(), untuned(settings))


class Edit:
    def __init__(self, model: Model) -> None:
        self.model, self.settings = model, model.settings
        self._memories = [model.remembered()]
        self._has_remembered = False
        self._ledger, self._has_counted = Ledger(model.totals), False
        self._shortlist = Shortlist() if is_tunable(model.settings) else None
        self._spellings: Counter[str] = Counter()  # of labels, as they were met
        # How many documents were counted under each label's key, and how many of them are mail.
        self._counted = Counter({label_key(label): n for label, n in model.counted.items()})
        self._mails = model.totals.mails
        self.tells_rows_apart = tells_rows_apart(model.settings, model.totals)
        self.pools: list[Pool] = [model.pool]  # `finish` makes one of them

    @property
    def memory(self) -> Memory:
        if len(self._memories) > 1:
            self._memories = [combined(self._memories)]
        return self._memories[0]

    @memory.setter
    def memory(self, memory: Memory) -> None:
        """Put the same knowledge another way, which is no reason to save the model."""
        self._memories = [memory]

    def remember(self, memory: Memory) -> None:
        if len(memory.digests):
            self._memories.append(memory)
            self._has_remembered = True

    def forget(self, copies: Array) -> None:
        """Take some rows out of the memory. Their counts are the caller's to take out."""
        if len(copies):
            self.memory, self._has_remembered = self.memory.without(copies), True

    def forget_all(self, digests: Iterable[int]) -> None:
        self.forget(self.memory.copies_of(np.fromiter(digests, np.uint64)))

    def add(self, totals: Totals) -> None:
        self._ledger.add(totals)
        self._has_counted |= bool(totals.documents.any())
        self._mails += totals.mails
        for label, documents in zip(totals.labels, totals.documents.tolist(), strict=True):
            self._counted[label_key(label)] += documents

    def count(self, examples: Examples, copies: Array | int = 1) -> None:
        self.add(examples.totals(self._shortlist, copies))
        self._note_spellings(examples)

    def count_all(self, corpus: Corpus, mails: list[Found] | None = None) -> None:
        """Count and remember every copy of every document, but for any set aside in `mails`."""
        tallies = corpus.map(partial(_tally, self._shortlist, 1), _summed, mails)
        self.remember_all(tally.examples for tally in self._added_up(tallies))

    def remember_all(self, batches: Iterable[Examples]) -> None:
        for file, group in by_file(batches):
            if file:
                self.remember(RowsOfFile.of(group).memory("trained"))
            else:
                for examples in group:
                    entries = list(map(Entry, examples.names))
                    self.remember(Memory(examples.digests, examples.labels, entries))

    def take_out(self, corpus: Corpus, documents: Sequence[tuple[Found, str]]) -> None:
        """Subtract one copy of each document from the counts of a label."""
        for tally in corpus.map_again(documents, partial(_tally, self._shortlist, -1)):
            self.add(tally.totals)

    def teach(self, corpus: Corpus, lessons: Sequence[Lesson]) -> list[Entry | None]:
        """Learn some mails or whole files, and give each one's entry, or None if it is empty.

        Those that count whatever the model thinks go first. Then the model is asked about the
        rest, in order of arrival, and last about those that it must agree with.
        """
        is_filter = self._will_be_filter(lessons)
        certain, believed, doubted = self._by_trust(lessons, is_filter)
        with corpus.given.keeping_workers(sum(lesson.found.source.size for lesson in lessons)):
            count = partial(_tally, self._shortlist, 1)
            outcomes = dict(self._learn(corpus, lessons, certain, count))
            for numbers in (believed, doubted):
                learned = sum(self.model.documents.values()) + len(outcomes)
                rounds = spam_filter.in_rounds(numbers, learned) if is_filter else [numbers]
                for some in filter(None, rounds):
                    model, counted = self._model_so_far(is_filter).for_scoring(), +self._counted
                    bars = [lessons[number].least_odds for number in some]
                    screen = _Screen(model, counted, is_filter, bars, self._shortlist)
                    outcomes.update(self._learn(corpus, lessons, some, screen.tally))

        entries = {n: replace(lessons[n].entry, state=state) for n, (_, state) in outcomes.items()}
        self.remember(Memory.of([digest for digest, _ in outcomes.values()], [*entries.values()]))
        return list(map(entries.get, range(len(lessons))))

    def totals(self) -> Totals:
        """A label keeps the model's spelling. A new one takes its commonest."""
        commonest = sorted(self._spellings, key=lambda s: (self._spellings[s], s), reverse=True)
        return self._ledger.total([*self.model.labels, *commonest]).settled()

    def finish(self, jobs: int) -> Model:
        """Give the model of the counts, or the very model that was given if nothing changed."""
        model = self.model
        totals = self.totals() if self._has_counted else model.totals
        pool = usable_pool(self.pools, self.settings, totals)
        has_changed = self._has_counted or not np.array_equal(pool.digests, model.pool.digests)
        if not (has_changed or self._has_remembered):
            return model
        if has_changed:
            tuning = tune(self.settings, totals, jobs, model if model.labels else None)
            if totals.mails == totals.documents.sum() and any(map(is_filtered, totals.labels)):
                totals = totals._replace(sample=Sample.empty(len(totals.labels)))
            model = Model.estimate(self.settings, totals, tuning)
            model = model.with_pool(pool, pool_weights(model, pool.features))
        return model.remembering(self.tidy_memory(totals))

    def tidy_memory(self, totals: Totals) -> Memory:
        spellings = {label_key(label): label for label in totals.labels}
        tells_apart = tells_rows_apart(self.settings, totals)

        def tidy(entry: Entry) -> Entry:
            if entry.state == "whole table":
                return entry
            label = spellings.get(label_key(entry.label), entry.label)
            return replace(entry, label=label, table="" if tells_apart else entry.table)

        # A copy that an earlier release knew by another digest may outlive its class.
        memory = replace(self.memory.changed(tidy), kept=None)
        return memory.select(
            memory.having(lambda e: e.state != "counted" or e.label in totals.labels)
        )

    def _by_trust(
        self, lessons: Sequence[Lesson], is_filter: bool
    ) -> tuple[list[int], list[int], list[int]]:
        """Give the numbers of the lessons that always count, are believed, and are doubted."""
        room = {key: spam_filter.ALWAYS_COUNTED - n for key, n in self._counted.items()}
        certain, believed, doubted = [], [], []
        for number in _by_arrival(lessons) if is_filter else range(len(lessons)):
            found, entry, least_odds = lessons[number]
            left = room.get(key := label_key(entry.label), spam_filter.ALWAYS_COUNTED)
            if least_odds > ANY_ODDS:
                doubted.append(number)
            elif left > 0 or entry.standing == "user" or not (is_filter and found.is_mail):
                certain.append(number)
                room[key] = left - 1
            else:
                believed.append(number)
        return certain, believed, doubted

    def _learn(
        self,
        corpus: Corpus,
        lessons: Sequence[Lesson],
        numbers: Sequence[int],
        work: Callable[[Examples], Tally],
    ) -> Iterator[tuple[int, tuple[int, State]]]:
        """Have workers tally some of the lessons, and give each one's number, digest and state."""
        documents = [(lessons[number].found, lessons[number].entry.label) for number in numbers]
        for examples, _, states in self._added_up(corpus.map_again(documents, work, _summed)):
            columns = examples.positions.tolist(), examples.digests.tolist()
            for position, digest, state in zip(*columns, states, strict=True):
                yield numbers[position], (digest, state)

    def _added_up(self, tallies: Iterable[Tally]) -> Iterator[Tally]:
        for tally in tallies:
            self.add(tally.totals)
            self._note_spellings(tally.examples)
            yield tally

    def _note_spellings(self, examples: Examples) -> None:
        documents = np.bincount(examples.labels, minlength=len(examples.names)).tolist()
        self._spellings.update(dict(zip(examples.names, documents, strict=True)))

    def _will_be_filter(self, lessons: Sequence[Lesson]) -> bool:
        sizes = +self._counted + Counter(label_key(lesson.entry.label) for lesson in lessons)
        mails = self._mails + sum(lesson.found.is_mail for lesson in lessons)
        outline = Totals.empty(tuple(sizes))
        outline = outline._replace(documents=np.array([*sizes.values()], np.int64), mails=mails)
        return spam_filter.is_one(self.settings, outline)

    def _model_so_far(self, is_filter: bool) -> Model:
        if not self._has_counted:
            return self.model
        totals = self.totals()
        scalars = spam_filter.scalars(self.settings, totals) if is_filter else None
        return Model.estimate(self.settings, totals, scalars or self.model.tuning)


class _Screen(NamedTuple):
    """This decides what becomes of each document of a round, by the model before that round."""

    model: Model
    counted: Counter[str]  # by the key of each label
    is_filter: bool
    least_odds: Sequence[float]  # by position
    shortlist: Shortlist | None

    def tally(self, examples: Examples) -> Tally:
        keys = [label_key(examples.names[label]) for label in examples.labels.tolist()]
        least_odds = [self.least_odds[position] for position in examples.positions.tolist()]
        states = list(map(self._state, keys, _own_odds(self.model, examples), least_odds))
        counted = examples.select(np.array([state == "counted" for state in states], bool))
        return Tally(examples.without_features(), counted.totals(self.shortlist), states)

    def _state(self, key: str, odds: float, least_odds: float) -> State:
        if least_odds > ANY_ODDS and not self.counted.keys() - {key}:
            return "waiting" if least_odds <= 0 else "doubted"  # there is nothing to go by
        if odds < least_odds or (np.isnan(odds) and least_odds > 0):
            return "doubted"  # but beside nothing but spam, the first good mail is taken on trust
        largest = max(self.counted.values(), default=0)
        is_needed = not self.is_filter or spam_filter.needs(odds, self.counted[key], largest)
        return "counted" if is_needed else "uncounted"


def _own_odds(model: Model, examples: Examples) -> list[float]:
    """Give each document's log odds for its own label, or NaN if the model cannot tell."""
    labels = examples.numbered_as(model.labels)
    odds = np.full(len(labels), np.nan)
    if len(model.labels) > 1 and len(known := where(labels >= 0)):
        scores = model.score(examples.features).logs[known]
        own_scores = scores[np.arange(len(known)), labels[known]]
        scores[np.arange(len(known)), labels[known]] = -np.inf
        with np.errstate(invalid="ignore"):
            odds[known] = own_scores - np.logaddexp.reduce(scores, axis=1)
    rounded: list[float] = odds.round(6).tolist()  # a batch's size may sway the last digits
    return rounded


def _by_arrival(lessons: Sequence[Lesson]) -> list[int]:
    """Mail without a date comes first, with its classes spread evenly among each other."""
    sizes = Counter(lesson.entry.label for lesson in lessons if lesson.found.arrival is None)
    met: Counter[str] = Counter()
    keys = []
    for found, entry, _ in lessons:
        if found.arrival is None:
            met[entry.label] += 1
            keys.append((0, met[entry.label] / sizes[entry.label], entry.label, 0))
        else:
            keys.append((1, found.arrival, entry.label, found.checksum))
    return sorted(range(len(lessons)), key=keys.__getitem__)


def _tally(shortlist: Shortlist | None, copies: int, examples: Examples) -> Tally:
    states: list[State] = ["counted"] * len(examples.labels)
    return Tally(examples.without_features(), examples.totals(shortlist, copies), states)


def _summed(tallies: Iterator[Tally]) -> list[Tally]:
    """Batches share most of their features, so their sum is far less to send."""
    ledger, rest = Ledger(), []
    for tally in tallies:
        ledger.add(tally.totals)
        rest.append(tally._replace(totals=Totals.empty()))
    return [rest[0]._replace(totals=ledger.total()), *rest[1:]] if rest else []
