"""Changing a model by some documents: `learn` and `forget`.

Each first surveys all that it is given, then decides what the model should hold, and only then
counts the difference.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from nbcli.batch import Batch
from nbcli.model import counts as totals
from nbcli.model import train as fit
from nbcli.model.edit import Edit
from nbcli.model.examples import Examples, Sighting
from nbcli.model.model import Model
from nbcli.model.predict import Prediction, Verdicts
from nbcli.model.row_updates import forget_rows, learn_rows
from nbcli.model.spool import spooled
from nbcli.settings import label_key

_NO_FOLDER = ""
_MOST_CHECKED = 100  # corrections, to see whether they took


class Change(NamedTuple):
    """What `learn` or `forget` did, in documents."""

    model: Model
    modified: bool  # if not, `model` is the very one that was given
    added: int = 0
    moved: int = 0
    unchanged: int = 0
    removed: int = 0
    unread: int = 0  # mails that wait until they have been read
    kept_corrections: int = 0  # of the unchanged, those that lie in another label's folder
    conflicts: tuple[str, ...] = ()  # sources that were given under two labels
    unknown: tuple[str, ...] = ()  # sources that `forget` was given but the model never learned
    retuned: bool = False
    new_labels: tuple[str, ...] = ()
    still_wrong: tuple[Prediction, ...] = ()  # corrections that the model goes on getting wrong
    sightings: tuple[Sighting, ...] = ()  # every mail and whole file that was met


def learn(
    model: Model, batches: Iterable[Examples], jobs: int, known: Iterable[Sighting] = ()
) -> Change:
    """`known` are documents that were not opened, as they wait or are held under their labels."""
    edit, sightings = Edit(model), list[Sighting]()
    outcomes: Counter[str] = Counter()

    def surveyed() -> Iterator[Examples]:
        for examples in batches:
            if not examples.file:
                edit.recognise(examples)
                met, held = examples.sightings(), edit.seen.documents
                met = [
                    own._replace(waits=own.digest not in held)
                    if own.source in examples.unread
                    else own
                    for own in met
                ]
                sightings.extend(met)
                settled = [
                    own.waits or (own.filed and own.label in held.get(own.digest, ()))
                    for own in met
                ]
                examples = examples.select(~np.array(settled, bool))
            yield examples

    with spooled(surveyed()) as replay:
        sightings += known
        conflicts = _decide_all(edit, [own for own in sightings if not own.waits], outcomes)
        outcomes.update(learn_rows(edit, replay))
        edit.count_documents(replay())
        learned = edit.finish(jobs)
        named = {own.source for own in sightings if not own.filed} - set(conflicts)
        still_wrong = _wrongly_scored(learned, replay(), named) if named else ()
    return Change(
        learned,
        learned is not model,
        added=outcomes["added"],
        moved=outcomes["moved"],
        unchanged=outcomes["unchanged"] + outcomes["kept"],
        kept_corrections=outcomes["kept"],
        conflicts=conflicts,
        retuned=learned.tuning.documents > 0 and learned.tuning != model.tuning,
        new_labels=tuple(label for label in learned.labels if label not in model.labels),
        still_wrong=still_wrong,
        sightings=tuple(sightings),
    )


def forget(model: Model, batches: Iterable[Examples], jobs: int) -> Change:
    edit, unknown = Edit(model), []
    with spooled(batches) as replay:
        met: list[Sighting] = []
        for examples in replay():
            if not examples.file:
                edit.recognise(examples)
                met += examples.sightings()
        unknown = [own.source for own in met if own.digest not in edit.seen.documents]
        for own in met:
            edit.hold(own.digest, {})
            edit.seen.learned.pop(own.digest, None)
        unknown += forget_rows(edit, replay)
        edit.count_documents(replay())
    rest = edit.finish(jobs)
    removed = int(model.totals.documents.sum() - rest.totals.documents.sum())
    return Change(rest, rest is not model, removed=removed, unknown=tuple(unknown))


def observe(model: Model, batches: Iterable[Examples], jobs: int) -> Change:
    """Count every document, whether or not the model has seen it."""
    counted, seen = fit.count(model.settings, lambda work, _: map(work, batches))
    seen.absorb(model.remembered())
    whole = totals.add([model.totals, counted])
    return Change(fit.finished(model.settings, whole, seen, jobs, before=model), True)


def _decide_all(edit: Edit, sightings: list[Sighting], outcomes: Counter[str]) -> tuple[str, ...]:
    """Returns the sources of what was given under two labels, which is left alone."""
    by_digest: dict[str, list[Sighting]] = {}
    for sighting in sightings:
        by_digest.setdefault(sighting.digest, []).append(sighting)
    conflicts: list[str] = []
    for digest, (first, *others) in by_digest.items():
        label = edit.spelling(first.label)
        if others and any(edit.spelling(own.label) != label for own in others):
            conflicts += sorted({own.source for own in (first, *others)})
        else:
            filed = first.filed and all(own.filed for own in others)
            outcomes[_decide(edit, label, digest, filed)] += 1
            outcomes["unchanged"] += len(others)
    return tuple(sorted(conflicts))


def _decide(edit: Edit, label: str, digest: str, filed: bool) -> str:
    """A document named by itself is a correction. Its old folder does not undo that."""
    copies, learned = edit.seen.documents.get(digest, {}), edit.seen.learned
    folder = learned.get(digest)
    if label in copies and (filed or len(copies) == 1):
        if filed and folder is not None:
            learned[digest] = None  # its folder agrees with it again
        return "unchanged"
    if filed and folder is not None and label_key(folder) in (_NO_FOLDER, label_key(label)):
        learned[digest] = label
        return "kept"
    edit.hold(digest, {label: max(sum(copies.values()), 1)})
    old_folder = folder if folder is not None else next(iter(copies), _NO_FOLDER)
    learned[digest] = None if filed else old_folder
    return "moved" if copies else "added"


def _wrongly_scored(
    model: Model, batches: Iterable[Examples], named: set[str]
) -> tuple[Prediction, ...]:
    def wrong(examples: Examples) -> list[Prediction]:
        met = examples.sightings()
        batch = Batch([own.source for own in met], (), [])
        verdicts = Verdicts(batch, model.labels, model.score(examples.features), 0.0)
        return [
            verdict
            for own, verdict in zip(met, verdicts, strict=True)
            if own.source in named and label_key(verdict.label) != label_key(own.label)
        ]

    whole = (own for own in batches if not own.file and len(own.labels) and len(model.labels) > 1)
    return tuple(islice(chain.from_iterable(map(wrong, whole)), _MOST_CHECKED))
