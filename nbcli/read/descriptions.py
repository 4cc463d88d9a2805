"""What is told of a batch's documents besides their features."""

import re

from nbcli.batch import Batch

_EXCERPT = 100  # characters
# A sender can put any date in Date, but the topmost Received is the receiver's own.
_DATES = (r"(?im)^received:(?:.*\n[ \t])*.*;((?:.*\n[ \t])?.*)", r"(?im)^date:(.*)")


def excerpts(batch: Batch) -> list[str]:
    """The start of each document's text, on one line."""
    if batch.table:
        return list(map(batch.table.excerpt, range(len(batch.sources))))
    return [" ".join(text[: 10 * _EXCERPT].split())[:_EXCERPT] for text in batch.texts]


def arrivals(batch: Batch) -> list[float | None]:
    """When each mail came, in seconds since 1970. There are none if no document is a mail."""
    return list(map(_arrival, batch.heads))


def _arrival(head: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    for pattern in _DATES:
        if (found := re.search(pattern, head)) and (date := parsedate_tz(found[1])):
            try:
                return mktime_tz((*date[:9], date[9] or 0))
            except (ValueError, OverflowError):
                continue
    return None
