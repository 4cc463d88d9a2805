"""A new model from examples, or from other models."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, repeat
from typing import Any

import numpy as np
from msgspec.structs import replace

from nbcli.bayes import counts as tables
from nbcli.bayes import tfidf
from nbcli.errors import InputError, ModelError
from nbcli.features.registry import EXTRACTORS, FORMAT_1_HEADERS
from nbcli.model.corpus import nothing_to_learn
from nbcli.model.counts import Ledger, Totals
from nbcli.model.examples import Examples, Shortlist, as_they_are, by_file
from nbcli.model.memory import Memory, note
from nbcli.model.model import Model
from nbcli.model.sample import Sample
from nbcli.model.seen_rows import Sheet
from nbcli.model.tune import is_tunable, tune, untuned
from nbcli.notices import Notices
from nbcli.roles import is_filtered
from nbcli.settings import Settings

# Applies a function to each batch of examples, perhaps in other processes, as `Corpus.map` does.
MapExamples = Callable[..., Iterable[Any]]


def fit(settings: Settings, each: MapExamples, skipped: Notices, jobs: int) -> Model:
    if settings.features == "tfidf":
        return _fit_tfidf(settings, each(as_they_are), skipped)
    counted, seen = count(settings, each)
    _require_classes(counted, skipped)
    return finished(settings, counted, seen, jobs)


def count(settings: Settings, each: MapExamples) -> tuple[Totals, Memory]:
    """Every copy of every document, with each label spelled as it most often is."""
    ledger, seen, spellings = Ledger(), Memory(), Counter[str]()

    def tallied() -> Iterable[Examples]:
        tally = partial(_tally, Shortlist() if is_tunable(settings) else None)
        for examples, part in each(tally, _summed):
            ledger.add(part)
            documents = np.bincount(examples.labels, minlength=len(examples.names)).tolist()
            spellings.update(dict(zip(examples.names, documents, strict=True)))
            yield examples

    for file, group in by_file(tallied()):
        if file:
            seen.sheets += filter(lambda sheet: sheet.rows, [_sheet(list(group))])
        else:
            for examples in group:
                for digest, label in zip(
                    examples.hex_digests(), examples.labels.tolist(), strict=True
                ):
                    note(seen.documents, digest, examples.names[label])
    commonest_first = sorted(spellings, key=lambda name: (spellings[name], name), reverse=True)
    return ledger.total(commonest_first).settled(), seen


def finished(
    settings: Settings, counted: Totals, seen: Memory, jobs: int, before: Model | None = None
) -> Model:
    """However some counts came about, this is the model of them."""
    counted = counted.settled()
    seen.respell(counted.labels)
    tuning = tune(settings, counted, jobs, before)
    if counted.is_mostly_mail and any(map(is_filtered, counted.labels)):
        counted = counted._replace(sample=Sample.empty(len(counted.labels)))
    return Model.estimate(settings, counted, tuning, seen.encode())


def merge(models: Sequence[Model], names: Sequence[str], jobs: int) -> Model:
    """Counts add. Labels are spelled as in the largest model."""
    ledger, seen = Ledger(), Memory()
    for model, name in zip(models, names, strict=True):
        require_updatable(model, name)
        if model.settings.summary != (first := models[0].settings.summary):
            raise ModelError(
                f"{name} is {model.settings.summary} but {names[0]} is {first}",
                "train every shard with the same release, --variant and options, "
                "and give --column for any kind that was guessed differently",
            )
        if seen.overlaps(own := model.remembered()):
            raise ModelError(
                f"{name} shares documents with a model before it, and they would count twice",
                "merge models of different documents, or add to one with 'nbcli learn'",
            )
        ledger.add(model.totals)
        seen.absorb(own)
    largest = max(models, key=lambda model: sum(model.documents.values()))
    return finished(largest.settings, ledger.total(largest.labels), seen, jobs, before=largest)


def prune(model: Model, least: int) -> Model:
    """Without the rare features of its text. The sample has them too, so that goes as well."""
    counts = dict(model.totals.counts)
    for field in model.settings.fields:
        reads = field.extractor in EXTRACTORS and EXTRACTORS[field.extractor].reads
        # A format-1 model needs its rare header words to know its mail again.
        if (
            reads in ("text", "mail") and field.name != FORMAT_1_HEADERS
        ) or field.extractor == "whole":
            counts[field.name] = tables.at_least(counts[field.name], least)
    counted = model.totals._replace(counts=counts, sample=Sample.empty(len(model.labels)))
    pruned = Model.estimate(model.settings, counted, model.tuning, model.memory.tobytes())
    return replace(pruned, understudy=model.understudy)


def require_updatable(model: Model, name: str) -> None:
    if model.settings.features == "tfidf":
        raise ModelError(
            f"{name} uses tf-idf, where every count depends on the whole corpus, "
            "so it cannot be updated exactly",
            "train it again on all the documents",
        )


def _tally(shortlist: Shortlist | None, examples: Examples) -> tuple[Examples, Totals]:
    """The features stay behind, so that a worker has less to send."""
    bare = examples.features._replace(matrices={}, numbers={})
    return examples._replace(features=bare, sources=()), examples.totals(shortlist)


def _summed(tallies: Iterator[tuple[Examples, Totals]]) -> list[tuple[Examples, Totals]]:
    """Batches share most of their features, so their sum is far less to send."""
    ahead = list(islice(tallies, 2))
    if len(ahead) < 2:
        return ahead
    ledger, batches = Ledger(), []
    for examples, part in chain(ahead, tallies):
        ledger.add(part)
        batches.append(examples)
    return list(zip(batches, chain([ledger.total()], repeat(Totals.empty())), strict=False))


def _sheet(batches: list[Examples]) -> Sheet:
    names = list(dict.fromkeys(name for examples in batches for name in examples.names))
    numbers = {name: number for number, name in enumerate(names)}
    labels = [np.array([numbers[n] for n in own.names], np.intp)[own.labels] for own in batches]
    rows = np.concatenate([examples.rows for examples in batches])
    sheet = Sheet.for_file(batches[0].file or "", batches[0].is_varied, rows)
    return sheet.holding(rows, np.concatenate(labels), names)


def _require_classes(counted: Totals, skipped: Notices) -> None:
    if not counted.labels:
        raise nothing_to_learn(skipped)
    if len(counted.labels) == 1:
        raise InputError(
            f"found only one class, {counted.labels[0]!r}{skipped.as_clauses()}. "
            "Add a folder of documents, or a LABEL=PATH, for another class"
        )


def _fit_tfidf(settings: Settings, batches: Iterable[Examples], skipped: Notices) -> Model:
    """The weights depend on document frequencies, so the examples are gone through twice."""
    from nbcli.model.spool import spooled

    with spooled(batches) as replay:
        counted, seen = count(settings, lambda work, _: map(work, map(_presence_only, replay())))
        _require_classes(counted, skipped)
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
    seen.respell(counted.labels)
    counted = counted._replace(counts={"words": table})
    return Model.estimate(settings, counted, untuned(settings), seen.encode())


def _presence_only(examples: Examples) -> Examples:
    matrices = {name: m._replace(values=None) for name, m in examples.features.matrices.items()}
    return examples._replace(features=examples.features._replace(matrices=matrices))
