"""A new model from examples, or from other models."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from nbcli.bayes import tfidf
from nbcli.errors import InputError, ModelError
from nbcli.model.seen import Seen, note
from nbcli.model.totals import Ledger, Totals
from nbcli.model.trained import Model
from nbcli.settings import Settings
from nbcli.sources.skips import Skips
from nbcli.training.examples import (
    Examples,
    FileDigest,
    as_they_are,
    by_file,
    nothing_to_learn,
)
from nbcli.training.sample import Sample, Shortlist
from nbcli.training.tuning import is_tunable, tune, untuned

# Applies a function to each batch of examples, perhaps in other processes.
MapExamples = Callable[[Callable[[Examples], Examples]], Iterable[Examples]]


def fit(settings: Settings, each: MapExamples, skipped: Skips, jobs: int) -> Model:
    if settings.features == "tfidf":
        return _fit_tfidf(settings, each(as_they_are), skipped)
    shortlist, sample = Shortlist() if is_tunable(settings) else None, Sample()
    counted, memory = _count(each(partial(_tally, shortlist)), skipped, sample)
    tuning = tune(settings, counted, sample, jobs) or untuned(settings)
    return Model.estimate(settings, counted, tuning, memory.encode())


def merge(named_models: Iterable[tuple[Model, str]]) -> Model:
    """Counts add. The labels' spelling and the tuned scalars come from the largest model."""
    ledger, memory = Ledger(), Seen()
    first = largest = None
    for model, name in named_models:
        require_updatable(model, name)
        first = first or (model.settings.summary, name)
        if model.settings.summary != first[0]:
            raise ModelError(
                f"{name} is {model.settings.summary} but {first[1]} is {first[0]}; "
                "train every shard with the same --variant and options"
            )
        largest = max(largest or model, model, key=lambda one: sum(one.documents.values()))
        ledger.add(model.totals)
        memory.absorb(model.remembered())
    if largest is None:
        raise ModelError("no models to merge; name at least one")
    counted = ledger.total(largest.labels)
    memory.respell(counted.labels)
    return Model.estimate(largest.settings, counted, largest.tuning, memory.encode())


def require_updatable(model: Model, name: str) -> None:
    if model.settings.features == "tfidf":
        raise ModelError(
            f"{name} uses tf-idf, where every count depends on the whole corpus, "
            "so it cannot be updated exactly; train it again on all the documents"
        )


def _tally(shortlist: Shortlist | None, examples: Examples) -> Examples:
    return examples.tallied(shortlist.of(examples) if shortlist else None)


def _count(batches: Iterable[Examples], skipped: Skips, sample: Sample) -> tuple[Totals, Seen]:
    ledger, memory = Ledger(), Seen()
    spellings: Counter[str] = Counter()
    for file, group in by_file(batches):
        digest = FileDigest()
        for examples in group:
            counted = examples.counted or examples.statistics()
            ledger.add(counted)
            spellings.update(dict(zip(counted.labels, counted.documents.tolist(), strict=True)))
            if examples.candidates:
                sample.offer(examples.candidates)
            if file:
                digest.update(examples)
            else:
                for _, label, own, _ in examples.each():
                    note(memory.documents, own, label)
        if file:
            note(memory.files, *digest.hex)
    commonest_first = sorted(spellings, key=lambda name: (spellings[name], name), reverse=True)
    counted = ledger.total(commonest_first).settled()
    if not counted.labels:
        raise nothing_to_learn(skipped)
    if len(counted.labels) == 1:
        raise InputError(
            f"found only one class, {counted.labels[0]!r}{skipped.as_clauses()}. "
            "Add a folder of documents, or a LABEL=PATH, for another class"
        )
    memory.respell(counted.labels)
    return counted, memory


def _fit_tfidf(settings: Settings, batches: Iterable[Examples], skipped: Skips) -> Model:
    """The weights depend on document frequencies, so the examples are gone through twice."""
    from nbcli.training.spool import spooled

    with spooled(batches) as replay:
        counted, memory = _count(map(_presence_only, replay()), skipped, Sample())
        table = counted.counts["words"]
        frequencies = np.add.reduceat(table.rows.values, table.rows.bounds[:-1])
        idf = tfidf.inverse_frequencies(frequencies, counted.documents.sum())
        cells, mass = table.cells(), np.zeros(len(table.rows.values))
        for examples in replay():
            if matrix := examples.features.matrices.get("words"):
                own_idf = idf[table.keys.searchsorted(matrix.keys)]
                values = tfidf.unit_values(matrix, own_idf, examples.features.size)
                labels = examples.numbered_as(counted.labels)[matrix.documents].astype(np.uint64)
                # One at a time, so that the sums do not depend on how the batches fell.
                np.add.at(
                    mass, cells.searchsorted(matrix.keys.repeat(matrix.uses) | labels), values
                )
    table = table._replace(rows=table.rows._replace(values=mass), frequencies=frequencies)
    counted = counted._replace(counts={"words": table})
    return Model.estimate(settings, counted, untuned(settings), memory.encode())


def _presence_only(examples: Examples) -> Examples:
    matrices = {name: m._replace(values=None) for name, m in examples.features.matrices.items()}
    return examples._replace(features=examples.features._replace(matrices=matrices))
