"""These functions describe a batch's documents to a person."""

import re

from nbcli.batch import Batch
from nbcli.read.mailboxes import parse_date
from nbcli.roles import is_junk

_PREVIEW = 100  # characters
# A sender can put any date in Date, but the topmost Received is the receiver's own.
_DATES = (r"(?im)^received:(?:.*\n[ \t])*.*;((?:.*\n[ \t])?.*)", r"(?im)^date:(.*)")
_FROM = r"(?im)^from[ \t]*:(.*(?:\n[ \t].*)*)"
_OUR_VERDICT = r"\n[Xx]-(?i:nbcli-label:[ \t]*(.*)|bogosity:[ \t]*(spam)\b)"


def previews(batch: Batch) -> list[str]:
    """Give the start of each document's text, on one line."""
    if batch.table:
        return list(map(batch.table.preview, range(len(batch.sources))))
    return list(map(_start, batch.texts))


def senders_and_subjects(batch: Batch) -> list[tuple[str, str] | None]:
    """Give each mail's From and Subject, each on one line, and None for any other document."""
    if not batch.heads:
        return [None] * len(batch.sources)
    senders = (re.search(_FROM, head) for head in batch.heads)
    return [
        (_start(sender[1]) if sender else "", _start(subject)) if head else None
        for head, sender, subject in zip(batch.heads, senders, batch.subjects, strict=True)
    ]


def arrival(head: str) -> float | None:
    """Say when a mail came, by its headers, in seconds since 1970."""
    dates = (parse_date(found[1]) for pattern in _DATES if (found := re.search(pattern, head)))
    return next((date for date in dates if date is not None), None)


def was_flagged(head: str) -> bool:
    """Say whether a mail's headers hold our own verdict that it is spam."""
    found = re.search(_OUR_VERDICT, "\n" + head)
    return bool(found and is_junk((found[1] or found[2] or "").strip()))


def _start(text: str) -> str:
    return " ".join(text[: 10 * _PREVIEW].split())[:_PREVIEW]
