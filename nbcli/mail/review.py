"""`review` lists the recent mail that the filter flagged or is unsure of."""

import os
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Unpack

from nbcli.batch import Batch
from nbcli.errors import ModelError, OptionError
from nbcli.mail.judging import MIN_CONFIDENCE, Judgement
from nbcli.model.examples import Examples
from nbcli.model.memory import Entry
from nbcli.model.model import Model
from nbcli.model.predict import Verdicts
from nbcli.read.descriptions import arrival, senders_and_subjects, was_flagged
from nbcli.read.input import Input, Options, Path
from nbcli.read.sources import Source
from nbcli.reading import Job
from nbcli.roles import is_filtered, is_junk
from nbcli.settings import UNSURE
from nbcli.store.loading import load

DAY = 24 * 3600


class Mail(NamedTuple):
    """This is one line of what `review` or `sweep` reports."""

    date: datetime  # when it was delivered
    verdict: str  # "flagged" or "unsure"
    leaning: str  # the label that the model now finds likeliest
    confidence: float  # in that label
    corrected: bool  # whether the user has overruled the flag
    folder: str
    sender: str
    subject: str
    source: str


class Review(NamedTuple):
    """The counts are over the model's whole life."""

    mails: list[Mail]  # the least sure comes first
    flagged: int
    brought_back: int  # of the flagged
    missed: int  # spams that the user had to move or mark


class Scored(NamedTuple):
    source: Source
    digest: int
    judgement: Judgement
    sender: str
    subject: str
    arrival: float | None  # by its headers
    is_stamped: bool  # its headers hold our verdict that it is spam

    def as_mail(self, verdict: str, corrected: bool = False) -> Mail:
        source, judgement = self.source, self.judgement
        date = datetime.fromtimestamp(int(source.delivered or self.arrival or 0), UTC)
        leaning = judgement.leaning or UNSURE
        about = source.folder or "", self.sender, self.subject, source.name
        return Mail(date, verdict, leaning, judgement.confidence, corrected, *about)


def review(model: Model | Path, *, days: float = 7, **options: Unpack[Options]) -> Review:
    """List an account's mail of the last days that was flagged, or that the model is unsure of."""
    if not days > 0:
        raise OptionError(f"--days cannot be {days}; give a number above 0")
    given = account_input(options, "answer")
    model = model if isinstance(model, Model) else load(os.path.expanduser(model), mapped=True)
    refuse_other_model(model)
    since = time.time() - days * DAY
    given.is_wanted = lambda mail: not mail.flags.deleted and (mail.delivered or since) >= since
    held = model.remembered().by_digest()
    mails = []
    for scored in scores(model, given, MIN_CONFIDENCE):
        entries = held.get(scored.digest, [])
        if (scored.source.delivered or scored.arrival or 0) < since:
            continue
        if scored.is_stamped or any(map(_was_flagged, entries)):
            mails.append(scored.as_mail("flagged", _is_overruled(scored.source, entries)))
        elif scored.judgement.label == UNSURE:
            mails.append(scored.as_mail(UNSURE))
    mails.sort(key=lambda mail: (mail.confidence, mail.date, mail.source))

    every = [entries[0] for entries in held.values()]
    corrections = [entry for entry in every if entry.standing == "user"]
    return Review(
        mails,
        flagged=sum(map(_was_flagged, every)),
        brought_back=sum(entry.flagged and not is_junk(entry.label) for entry in corrections),
        missed=sum(not entry.flagged and is_junk(entry.label) for entry in corrections),
    )


def account_input(options: Options, job: Job) -> Input:
    given = Input(options, job=job)
    if not given.reading.accounts:
        raise OptionError("name a mail account, with --account DIR or --account imaps://USER@HOST")
    return given


def refuse_other_model(model: Model) -> None:
    """Raise unless a model is a spam filter, or the start of one."""
    if not model.settings.text or (model.labels and not any(map(is_filtered, model.labels))):
        raise ModelError("this model is no spam filter", "name your mail's own model with -m")


def scores(
    model: Model, given: Input, min_confidence: float, sources: Sequence[Source] | None = None
) -> list[Scored]:
    """Judge the input's mail, or only some sources that were met in it before."""
    work = partial(_scored, model.for_scoring(), min_confidence)
    batches = given.map(work, model.settings, model.batch_documents, sources=sources)
    return [scored for batch in batches for scored in batch]


def _scored(model: Model, min_confidence: float, batch: Batch) -> list[Scored]:
    examples = Examples.of(batch, model.settings, named=False)
    positions, described = examples.positions.tolist(), senders_and_subjects(batch)
    names = Batch([batch.sources[position] for position in positions], (), [])
    verdicts = Verdicts(names, model.labels, model.score(examples.features), 0.0)
    scored = []
    for at, digest, prediction in zip(positions, examples.digests.tolist(), verdicts, strict=True):
        head = batch.heads[at] if batch.heads else ""
        judgement = Judgement.of(prediction, min_confidence)
        sender, subject = described[at] or ("", "")
        about = sender, subject, arrival(head), was_flagged(head)
        scored.append(Scored(batch.whole[at], digest, judgement, *about))
    return scored


def _was_flagged(entry: Entry) -> bool:
    return entry.flagged and entry.moving_from is None


def _is_overruled(source: Source, entries: Sequence[Entry]) -> bool:
    """Tell whether the user has called a flagged mail good, even if no run has learned that yet."""
    if any(entry.standing == "user" for entry in entries):
        return not any(is_junk(entry.label) for entry in entries)
    was_in_junk = any(entry.place and is_junk(entry.place.label) for entry in entries)
    return was_in_junk and not is_junk(source.flags.mark or source.label or "")
