"""`sweep` learns from an account, and then moves new spam from its inbox to its junk folder."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, Unpack

from nbcli.api.learning import learning
from nbcli.errors import OptionError
from nbcli.mail.inboxes import Inbox, inboxes_of
from nbcli.mail.judging import MIN_CONFIDENCE, knows_spam, label_for
from nbcli.mail.review import DAY, Mail, Scored, account_input, refuse_other_model, scores
from nbcli.model.corpus import Found
from nbcli.model.memory import Entry, Place
from nbcli.model.model import Model
from nbcli.model.update import Change, note_verdicts
from nbcli.read.input import Input, Options, Path
from nbcli.read.sources import Flags
from nbcli.roles import is_junk
from nbcli.settings import SPAM

_NEW_FOR = 7 * DAY
_UNTOUCHED = Flags(unread=True)
_NO_JUNK = "it has no junk folder, so nothing was moved; make a folder named Junk"
_NO_INBOX = "sweep moves mail only from an inbox that is a Maildir; give it the account by IMAP"


class Sweep(NamedTuple):
    change: Change  # what was learned. Its model also remembers the moves
    moved: list[Mail]  # in a dry run, what would have been


def sweep(
    model: Model | Path,
    *,
    dry_run: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
    **options: Unpack[Options],
) -> Sweep:
    """Learn from an account and move its new spam. Given a path, the model's file is updated."""
    if not 0 <= min_confidence <= 1:
        raise OptionError(f"--min-confidence cannot be {min_confidence}; give a number from 0 to 1")
    given = account_input(options, "learn")
    inboxes: list[Inbox] = []
    faults: list[str] = []

    def find_inboxes(old: Model | None) -> None:
        if old:
            refuse_other_model(old)
        for account in given.accounts:
            found = inboxes_of(account)
            inboxes.extend(inbox for inbox in found if inbox.junk)
            faults.extend(f"{inbox.name}: {_NO_JUNK}" for inbox in found if not inbox.junk)
            faults.extend([] if found else [f"{account}: {_NO_INBOX}"])
        for inbox in () if dry_run else inboxes:
            inbox.finish_moves()

    moved: list[Scored] = []
    with learning(model, given, before_reading=find_inboxes) as (change, documents, keep):
        learned = change.model
        if not dry_run:
            keep(learned)
        for inbox in inboxes if knows_spam(learned) else ():
            spam = _new_spam(learned, given, documents, inbox, min_confidence)
            if spam and not dry_run:
                learned, spam = _move(learned, spam, inbox, keep)
            moved += spam
    for fault in faults:
        given.listener.error(fault)
    change = change._replace(model=learned, modified=change.modified or learned is not change.model)
    return Sweep(change, [scored.as_mail("flagged") for scored in moved])


def _new_spam(
    model: Model, given: Input, documents: Sequence[Found], inbox: Inbox, min_confidence: float
) -> list[Scored]:
    """Find the inbox's spam of the last week that the user has done nothing with."""
    since = time.time() - _NEW_FOR
    new = [
        found
        for found in documents
        if found.source.flags == _UNTOUCHED
        and (found.source.delivered or 0) >= since
        and inbox.holds(found.source)
    ]
    if not new:
        return []
    # A mail that the user brought back is now learned as good, or has left a copy in Junk.
    memory = model.remembered()
    is_good = memory.having(lambda entry: entry.is_learned and not is_junk(entry.label))
    wanted = set(memory.digests[is_good].tolist())
    wanted.update(f.digest for f in documents if is_junk(f.label) and not f.source.flags.deleted)
    sources = [found.source for found in new if found.digest not in wanted]
    return [
        mail for mail in scores(model, given, min_confidence, sources) if mail.judgement.is_spam
    ]


def _move(
    model: Model, spam: list[Scored], inbox: Inbox, keep: Callable[[Model], None]
) -> tuple[Model, list[Scored]]:
    """Move some mail, and save before and after, so that no run takes our move for the user's."""
    assert inbox.junk
    entry = Entry(label_for(model.documents, is_spam=True), place=Place(SPAM, inbox.junk.name))

    def noting(mails: list[Scored], is_moved: bool) -> Model:
        documents = [Found(mail.source, mail.digest) for mail in mails]
        return note_verdicts(model, documents, entry, is_moved) if mails else model

    keep(noting(spam, is_moved=False))
    names = {source.name for source in inbox.move([mail.source for mail in spam])}
    moved = [mail for mail in spam if mail.source.name in names]
    keep(after := noting(moved, is_moved=True))
    return after, moved
