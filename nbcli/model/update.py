"""`learn` and `forget` compare what a survey found with the memory, and count the difference."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nbcli.batch import Batch
from nbcli.model import older, tiny
from nbcli.model.corpus import Corpus, Found, Survey, as_they_are
from nbcli.model.edit import Edit
from nbcli.model.lessons import Lesson, Run, decide, most_telling
from nbcli.model.memory import Entry, Memory
from nbcli.model.model import Model
from nbcli.model.predict import Prediction, Verdicts
from nbcli.model.update_rows import are_told_apart, count_rows, files_of, forget_rows, learn_rows
from nbcli.notices import Notice
from nbcli.read.tasks import DELETED
from nbcli.settings import label_key

UNREAD = "unread mail, which is learned when it is read, or after a week if the model agrees"

_MOST_CHECKED = 100  # corrections, to see whether they took
_JUDGED = 8  # batches of rows, to see whether they can be told apart


class Change(NamedTuple):
    """This is what `learn` or `forget` did, in documents."""

    model: Model
    modified: bool  # if not, `model` is the very one that was given
    added: int = 0
    moved: int = 0
    unchanged: int = 0
    removed: int = 0
    unread: int = 0  # mails that are not learned until the user does something with them
    kept_corrections: int = 0  # of the unchanged, those that lie in another label's folder
    conflicts: tuple[str, ...] = ()  # sources that were given under two labels
    unknown: tuple[str, ...] = ()  # sources that `forget` was given but the model never learned
    retuned: bool = False
    new_labels: tuple[str, ...] = ()
    still_wrong: tuple[Prediction, ...] = ()  # corrections that the model goes on getting wrong


def learn(model: Model, corpus: Corpus, survey: Survey, run: Run, all_rows: bool) -> Change:
    edit, outcomes = Edit(model), Counter[str]()
    older.recognise_mail(edit, corpus, survey.documents)
    conflicts = _learn_documents(edit, corpus, survey.documents, run, outcomes)
    if tiny.is_tiny(model) and not edit.tells_rows_apart:  # it has too few rows to show that
        edit.tells_rows_apart = are_told_apart(model.settings, islice(survey.rows(), _JUDGED))
    changes = [learn_rows(edit, file, all_rows, outcomes) for file in files_of(survey)]
    count_rows(edit, survey, changes)
    edit.pools.append(corpus.pool())
    learned = edit.finish(corpus.given.jobs)
    named = [f for f in survey.documents if f.source.folder is None and f.digest not in conflicts]
    return Change(
        learned,
        learned is not model,
        added=outcomes["added"],
        moved=outcomes["moved"],
        unchanged=outcomes["unchanged"] + outcomes["kept"],
        removed=outcomes["removed"],
        unread=outcomes["unread"],
        kept_corrections=outcomes["kept"],
        conflicts=tuple(sorted({f.source.name for f in survey.documents if f.digest in conflicts})),
        retuned=learned.tuning.documents > 0 and learned.tuning != model.tuning,
        new_labels=tuple(label for label in learned.labels if label not in model.labels),
        still_wrong=tuple(islice(_wrongly_scored(learned, corpus, named), _MOST_CHECKED)),
    )


def forget(model: Model, corpus: Corpus, survey: Survey) -> Change:
    edit = Edit(model)
    older.recognise_mail(edit, corpus, survey.documents)
    distinct = {found.digest: found for found in survey.documents}
    held = _entries_of(edit.memory, distinct)
    unknown = [
        found.source.name
        for found in survey.documents
        if not any(entry.is_learned for entry in held.get(found.digest, ()))
        and np.uint64(found.digest) not in model.pool.digests
    ]
    _drop(edit, corpus, {digest: distinct[digest] for digest in held}, held)
    pool = model.pool.without(np.append(np.fromiter(distinct, np.uint64), corpus.pool().digests))
    changes = []
    for file in files_of(survey):
        changes.append(forget_rows(edit, file))
        unknown += [] if len(changes[-1].rows) or pool.size < model.pool.size else [file.name]
    count_rows(edit, survey, changes)
    edit.pools = [pool]
    rest = edit.finish(corpus.given.jobs)
    removed = sum(model.documents.values()) - sum(rest.documents.values())
    return Change(rest, rest is not model, removed=removed, unknown=tuple(unknown))


def note_verdicts(model: Model, documents: Iterable[Found], entry: Entry, is_moved: bool) -> Model:
    """Remember that `sweep` flagged some mails, and has moved them or is about to.

    `entry` holds the label and the place that they have in the Junk folder.
    """
    edit, distinct = Edit(model), {found.digest: found for found in documents}
    held = _entries_of(edit.memory, distinct)
    edit.forget_all(distinct)
    digests, entries = [], []
    for digest, found in distinct.items():
        moving_from = None if is_moved else found.source.key.hex()
        for old in held.get(digest, [Entry("", state="waiting")]):
            new = old if old.is_learned else replace(entry, standing="verdict", state="waiting")
            digests.append(digest)
            entries.append(replace(new, place=entry.place, flagged=True, moving_from=moving_from))
    edit.remember(Memory.of(digests, entries))
    noted, kept = edit.finish(jobs=1), model.remembered().kept
    return tiny.keeping(noted, kept, kept.documents) if kept and noted is not model else noted


def _learn_documents(
    edit: Edit, corpus: Corpus, documents: Sequence[Found], run: Run, outcomes: Counter[str]
) -> set[int]:
    """Return the digests of what was given under two labels, which is left alone."""
    by_digest: dict[int, list[Found]] = {}
    for found in documents:
        by_digest.setdefault(found.digest, []).append(found)
    held = _entries_of(edit.memory, by_digest)
    conflicts: set[int] = set()
    lessons: list[Lesson] = []
    renewed: dict[int, list[Entry]] = {}  # the entries of documents whose counts stay
    for digest, copies in by_digest.items():
        live = [found for found in copies if not found.source.flags.deleted]
        if len(live) > 1 and len({label_key(found.label) for found in live}) > 1:
            conflicts.add(digest)
            continue
        entries = held.get(digest, [])
        before = speaking_for(entries, (live or copies)[0])
        found = most_telling(copies, before)
        decision = decide(found, before, run)
        if isinstance(decision, Lesson) and found.offset >= 0:
            learned_copies = sum(entry.is_learned for entry in entries)
            lessons += [decision] * max(learned_copies, 1)
        else:  # a lesson that was not read arose since the survey, and waits for the next run
            after = before if isinstance(decision, Lesson) else decision
            if after and after != before:
                renewed[digest] = [after if e == before else e for e in entries] or [after]
            _report(corpus, found, before, after, outcomes)
        outcomes["unchanged"] += max(len(live) - 1, 0)

    edit.forget_all(renewed)
    pairs = [(digest, entry) for digest, entries in renewed.items() for entry in entries]
    edit.remember(Memory.of([digest for digest, _ in pairs], [entry for _, entry in pairs]))
    taught = {lesson.found.digest: lesson.found for lesson in lessons}
    _drop(edit, corpus, taught, held)
    results = zip(lessons, edit.teach(corpus, lessons), strict=True)
    for digest, after in {lesson.found.digest: entry for lesson, entry in results}.items():
        found = taught[digest]
        _report(corpus, found, speaking_for(held.get(digest, []), found), after, outcomes)
    return conflicts


def speaking_for(entries: Sequence[Entry], found: Found) -> Entry | None:
    """Choose one entry for a document. `train` may have been given it under several labels.

    In its folder it is then as it was. Named by itself, it has copies that must be moved.
    """
    if len(entries) < 2:
        return entries[0] if entries else None
    is_named, key = found.source.folder is None, label_key(found.label)
    return min(entries, key=lambda e: (not e.is_learned, (label_key(e.label) == key) == is_named))


def _report(
    corpus: Corpus, found: Found, before: Entry | None, after: Entry | None, outcomes: Counter[str]
) -> None:
    was_learned = bool(before and before.is_learned)
    if found.source.flags.deleted:
        corpus.given.notices.meet(Notice(found.source.name, DELETED, "stray"))
        outcomes["removed"] += was_learned and not (after and after.is_learned)
    elif not (after and after.is_learned):
        corpus.given.notices.meet(Notice(found.source.name, UNREAD, "stray"))
        outcomes["unread"] += 1
    elif not (before and was_learned):
        outcomes["added"] += 1
    elif label_key(before.label) != label_key(after.label):
        outcomes["moved"] += 1
    else:
        outcomes["unchanged" if label_key(after.label) == label_key(found.label) else "kept"] += 1


def _entries_of(memory: Memory, digests: Iterable[int]) -> dict[int, list[Entry]]:
    return memory.select(memory.copies_of(np.fromiter(digests, np.uint64))).by_digest()


def _drop(
    edit: Edit, corpus: Corpus, documents: dict[int, Found], held: dict[int, list[Entry]]
) -> None:
    """Take every copy of some documents out of the memory and the counts."""
    edit.forget_all(documents)
    counted = [
        (found, entry.label)
        for digest, found in documents.items()
        for entry in held.get(digest, ())
        if entry.state == "counted"
    ]
    edit.take_out(corpus, counted)


def _wrongly_scored(model: Model, corpus: Corpus, named: Sequence[Found]) -> Iterator[Prediction]:
    documents = [(found, found.label) for found in named] if len(model.labels) > 1 else []
    for examples in corpus.map_again(documents, as_they_are, named=False):
        found = [named[position] for position in examples.positions.tolist()]
        batch = Batch([document.source.name for document in found], (), [])
        verdicts = Verdicts(batch, model.labels, model.score(examples.features), 0.0)
        for document, verdict in zip(found, verdicts, strict=True):
            if label_key(verdict.label) != label_key(document.label):
                yield verdict
