"""The fields of a mail's header lines: what they say, and how their program laid them out."""

import string
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from nbcli.arrays import Array, offsets, ranges, run_bounds, where, widths
from nbcli.features.occurrences import Occurrences, every, pairs
from nbcli.features.tokens import Spans, byte_table, word_bytes
from nbcli.features.view import Headers, View, next_place
from nbcli.hashing import PADDING

VALUE_BYTES = 100
SHAPE_BYTES = 80

# These give the label away, or change after delivery.
_IGNORED = {
    "status",
    "newsgroups",
    "xref",
    "followup-to",
    "content-length",
    "lines",
    "x-scl",
    "x-tuid",
}
_IGNORED_WORDS = ("spam", "junk", "mailscanner", "phish")
_IGNORED_EXTENSIONS = (
    "nbcli", "bogo", "rspam", "dspam", "crm114", "mozilla", "gmail", "gm-", "google-", "evolution",
    "kmail", "imap", "keywords", "uid", "status", "label", "folder", "sieve", "ms-exchange",
    "microsoft", "forefront", "barracuda", "proofpoint", "amavis", "virus", "icl-", "apple-", "ui-",
    "gmx-", "ymail", "me-", "quarantine",
)  # fmt: skip
# Every filter has X- headers of its own for its verdict, so only those of senders are read.
_SENDERS_EXTENSIONS = (
    "mailer", "user-agent", "newsreader", "mimeole", "priority", "msmail-priority", "originating-",
    "originalarrival", "sender", "originator", "original-to", "original-date", "original-sender",
    "envelope-", "apparently-", "authentication-warning", "accept-language", "php-", "campaign",
    "mailing-list", "beenthere", "mailman", "loop", "ms-has-attach", "github-",
)  # fmt: skip
_FILTER_STARTS, _FILTER_WORDS = ("ui-", "arc-", "ironport"), ("filter", "virus", "verdict", "score")
# A list's own headers are the same on its spam; the subject has a field to itself.
_LIST_STARTS = ("list-", "x-mailman")
_NAME_ONLY = {"subject", "x-beenthere", "errors-to", "precedence"}
_SHAPED = {"message-id", "date", "from", "to", "content-type", "reply-to", "return-path"}
_NAME, _WORDS, _SHAPE, _ENDS_IN_DATE = 1, 2, 4, 8  # flags: what of a header is read

_SHAPES = np.frombuffer(
    byte_table(
        string.punctuation,
        string.digits + string.ascii_letters,
        "9" * 10 + "a" * 26 + "A" * 26,
        other="_",
    )[:128].ljust(256, b"a"),
    np.uint8,
)


@lru_cache(maxsize=4096)
def first_role(written: bytes) -> int:
    """Return what format 1's fields read of a header."""
    name = written.decode("latin-1").rstrip("_:")
    if name in _IGNORED or any(word in name for word in _IGNORED_WORDS):
        return 0
    if name.startswith("x-") and name.startswith(_IGNORED_EXTENSIONS, 2):
        return 0
    has_words = not (name in _NAME_ONLY or name.startswith(_LIST_STARTS) or name.endswith("date"))
    return (
        _NAME
        | _WORDS * has_words
        | _SHAPE * (name in _SHAPED)
        | _ENDS_IN_DATE * (name == "received")
    )


@lru_cache(maxsize=4096)
def usual_role(written: bytes) -> int:
    """Return what is read of a header."""
    name = written.decode("latin-1")
    if name.startswith(_FILTER_STARTS) or any(word in name for word in _FILTER_WORDS):
        return 0
    if name.startswith("x-") and not name.startswith(_SENDERS_EXTENSIONS, 2):
        return 0
    return first_role(written)


def subject(view: View) -> list[Occurrences]:
    return [[view.subject_tokens.first()]]


def header_words(view: View, role: Callable[[bytes], int] = usual_role) -> list[Occurrences]:
    """Pair each name with the words that start its value. A host's name is one word."""
    headers = view.headers
    names, roles = headers.names, _roles(headers, role)
    ends = np.minimum(headers.ends, headers.values + VALUE_BYTES)
    # A date says when a mail came and not what it is, and would tie the model to its season.
    dated = where(roles & _ENDS_IN_DATE)
    ends[dated] = np.minimum(ends[dated], next_place(names.buffer, ";", headers.values[dated]))

    runs = run_bounds(word_bytes(names.buffer, ".-"))  # the first and the last are no word
    starts, stops = runs[1:-1:2], runs[2::2]
    read = where(roles & _WORDS)
    firsts = starts.searchsorted(headers.values[read])
    counts = starts.searchsorted(ends[read]) - firsts
    picked, owner = ranges(firsts, counts), read.repeat(counts)
    starts = starts[picked]
    words = Spans(names.buffer, starts, stops[picked] - starts, names.documents[owner])
    return [[(names, owner), every(words)]]


def layout(view: View, role: Callable[[bytes], int] = usual_role) -> list[Occurrences]:
    """Find the names as they are written, adjacent names, and the shapes of some values."""
    headers = view.headers
    names, roles = headers.names, _roles(headers, role)
    kept, shaped = where(roles & _NAME), where(roles & _SHAPE)
    written = names.take(kept)._replace(buffer=headers.written)
    followed = where(written.documents[:-1] == written.documents[1:])
    shapes = _shapes(headers, shaped)
    return [[every(written)], pairs(written, followed), [(names, shaped), every(shapes)]]


def _roles(headers: Headers, role: Callable[[bytes], int]) -> Array:
    return np.array(list(map(role, headers.distinct)), np.intp).take(headers.which)


def _shapes(headers: Headers, picked: Array) -> Spans:
    """Return values with their runs of letters and of digits collapsed: "<9.A@a.a>"."""
    starts = headers.values[picked]
    lengths = np.minimum(headers.ends[picked] - starts, SHAPE_BYTES)
    classes = _SHAPES.take(headers.written.take(ranges(starts, lengths)))  # values end to end
    bounds = offsets(lengths)
    runs = run_bounds(classes, bounds)[:-1]
    buffer = np.concatenate([classes.take(runs), PADDING])
    bounds = runs.searchsorted(bounds)
    ends_in_space = (lengths > 0) & (buffer.take(bounds[1:] - 1) == ord("_"))
    lengths = widths(bounds) - ends_in_space
    return Spans(buffer, bounds[:-1], lengths, headers.names.documents[picked])
