"""New models are made here, from examples or from other models."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from nbcli.bayes import counts as tables
from nbcli.bayes import tfidf
from nbcli.bayes.count_table import CountTable
from nbcli.bayes.matrix import Matrices
from nbcli.bayes.variants import traits
from nbcli.errors import InputError, ModelError
from nbcli.features.registry import EXTRACTORS, FORMAT_1_HEADERS
from nbcli.model.corpus import Corpus, Found, Spool, as_they_are, nothing_to_learn
from nbcli.model.counts import Totals
from nbcli.model.edit import Edit, empty_model
from nbcli.model.examples import Examples
from nbcli.model.lessons import in_training
from nbcli.model.memory import Memory, combined
from nbcli.model.model import Model
from nbcli.model.sample import Sample
from nbcli.model.tune import untuned
from nbcli.notices import Notice, Notices
from nbcli.settings import Settings

DOUBTED = "unread, flagged by nbcli and not plainly spam"


def train(corpus: Corpus) -> Model:
    """The default model's mail is set aside, since a spam filter must take it in order."""
    settings = corpus.settings
    if settings.features == "tfidf":
        return _train_tfidf(settings, corpus.map(as_they_are), corpus.given.notices)
    edit, mails = Edit(empty_model(settings)), list[Found]()
    edit.count_all(corpus, None if traits(settings.scorer).is_textbook else mails)
    return _finished(edit, corpus, mails)


def train_on(corpus: Corpus, documents: Sequence[Found], rows: Iterable[Examples]) -> Model:
    """Train as `train` does, on part of what a survey found."""
    if corpus.settings.features == "tfidf":
        whole = corpus.map_again([(found, found.label) for found in documents], as_they_are)
        return _train_tfidf(corpus.settings, [*whole, *rows], corpus.given.notices)
    edit = Edit(empty_model(corpus.settings))
    for examples in rows:
        edit.count(examples)
    return _finished(edit, corpus, documents)


def merge(models: Sequence[Model], names: Sequence[str], jobs: int) -> Model:
    """Counts add. Labels are spelled as in the largest model."""
    largest = max(models, key=lambda model: sum(model.documents.values()))
    edit, met = Edit(largest), Memory.empty()
    for model, name in zip(models, names, strict=True):
        require_updatable(model, name)
        if model.settings.summary != (first := models[0].settings.summary):
            raise ModelError(
                f"{name} is {model.settings.summary} but {names[0]} is {first}",
                "train every shard with the same release, --variant and options, "
                "and give --column for any kind that was guessed differently",
            )
        if _overlap(met, memory := model.remembered()):
            raise ModelError(
                f"{name} shares documents with a model before it, and they would count twice",
                "merge models of different documents, or add to one with 'nbcli learn'",
            )
        met = combined([met, memory])
        if model is not largest:
            edit.remember(memory)
            edit.add(model.totals)
            edit.pools.append(model.pool)
    return edit.finish(jobs)


def prune(model: Model, least: int) -> Model:
    """Drop the rare features of a model's text.

    The sample has them too, so it goes as well, unless a pool needs it to be weighed again.
    """
    counts = dict(model.totals.counts)
    for field in model.settings.fields:
        reads = field.extractor in EXTRACTORS and EXTRACTORS[field.extractor].reads
        is_text = reads in ("text", "mail") or field.extractor == "whole"
        # A format-1 model needs its rare header words to know its mail again.
        if is_text and field.name != FORMAT_1_HEADERS:
            counts[field.name] = tables.at_least(counts[field.name], least)
    sample = model.totals.sample if model.pool.size else Sample.empty(len(model.labels))
    totals = model.totals._replace(counts=CountTable.of(counts), sample=sample)
    pruned = Model.estimate(model.settings, totals, model.tuning)
    pruned = pruned.with_pool(model.pool, model.pool_weights)
    return replace(pruned, memory=model.memory, uncounted=model.uncounted)


def require_updatable(model: Model, name: str) -> None:
    if model.settings.features == "tfidf":
        raise ModelError(
            f"{name} uses tf-idf, where every count depends on the whole corpus, "
            "so it cannot be updated exactly",
            "train it again on all the documents",
        )


def _finished(edit: Edit, corpus: Corpus, documents: Sequence[Found]) -> Model:
    has_account = bool(corpus.given.reading.accounts)
    entries = edit.teach(corpus, [in_training(found, has_account) for found in documents])
    for found, entry in zip(documents, entries, strict=True):
        if entry and not entry.is_learned:
            corpus.given.notices.meet(Notice(found.source.name, DOUBTED, "stray"))
    edit.pools.append(corpus.pool())
    model = edit.finish(corpus.given.jobs)
    _require_classes(model.totals, corpus.given.notices)
    return model


def _overlap(ours: Memory, theirs: Memory) -> bool:
    """Shards of one corpus share its duplicates, about as many as each holds by itself."""
    tables = [{entry.table for entry in memory.entries} - {""} for memory in (ours, theirs)]
    ours, theirs = (
        m.select(m.having(lambda e: e.is_learned and not e.table)) for m in (ours, theirs)
    )
    shared = np.count_nonzero(ours.match(theirs.digests, theirs.which * 0, []) >= 0)
    repeats = sum(np.count_nonzero(m.digests[1:] == m.digests[:-1]) for m in (ours, theirs))
    smaller = min(len(ours.digests), len(theirs.digests))
    return bool(tables[0] & tables[1] or shared > min(2 * repeats + smaller // 100, smaller // 2))


def _require_classes(totals: Totals, notices: Notices) -> None:
    if not totals.labels:
        raise nothing_to_learn(notices)
    if len(totals.labels) == 1:
        raise InputError(
            f"found only one class, {totals.labels[0]!r}{notices.as_clauses()}. "
            "Label some rows with another class, or add a folder or a LABEL=PATH for one"
        )


def _train_tfidf(settings: Settings, batches: Iterable[Examples], notices: Notices) -> Model:
    """The weights depend on document frequencies, so the examples are gone through twice."""
    edit, offsets = Edit(empty_model(settings)), []
    with Spool() as spool:

        def counted() -> Iterator[Examples]:
            for examples in batches:
                offsets.append(spool.put(pickle.dumps(examples)))
                edit.count(_presence_only(examples))
                yield examples

        edit.remember_all(counted())
        totals = edit.totals()
        _require_classes(totals, notices)
        table = _tfidf_table(totals, lambda: map(spool.get, offsets))
    model = Model.estimate(
        settings, totals._replace(counts=CountTable.of({"words": table})), untuned(settings)
    )
    return model.remembering(edit.tidy_memory(totals))


def _tfidf_table(totals: Totals, batches: Callable[[], Iterable[Examples]]) -> tables.Counts:
    table = totals.counts["words"]
    frequencies = np.add.reduceat(table.rows.values, table.rows.bounds[:-1])
    idf = tfidf.inverse_frequencies(frequencies, totals.documents.sum())
    cells, mass = table.cells(), np.zeros(len(table.rows.values))
    for examples in batches():
        if matrix := examples.features.matrices.get("words"):
            batch_idf = idf[table.keys.searchsorted(matrix.keys)]
            values = tfidf.unit_values(matrix, batch_idf, examples.features.size)
            labels = examples.numbered_as(totals.labels)[matrix.documents].astype(np.uint64)
            # One at a time, so that the sums do not depend on how the batches fell.
            np.add.at(mass, cells.searchsorted(matrix.keys.repeat(matrix.uses) | labels), values)
    return table._replace(rows=table.rows._replace(values=mass), frequencies=frequencies)


def _presence_only(examples: Examples) -> Examples:
    matrices = Matrices.of(
        {name: m._replace(values=None) for name, m in examples.features.matrices.items()}
    )
    return examples._replace(features=examples.features._replace(matrices=matrices))
