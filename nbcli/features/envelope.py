"""The fields of a mail's header lines: what they say, and how their program laid them out."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from nbcli.arrays import Array, offsets, ranges, where, widths
from nbcli.features.headers import Headers, next_place
from nbcli.features.occurrences import Occurrences, every, pairs
from nbcli.features.tokens import Spans, byte_table, token_bounds, tokenize, word_bytes
from nbcli.features.view import View
from nbcli.hashing import LOAD

VALUE_BYTES = 100
SHAPE_BYTES = 80

# These give the label away, or change after delivery.
_IGNORED = re.compile(
    r"x-(?:nbcli|bogo|rspam|dspam|crm114|mozilla|gmail|gm-|google-|evolution|kmail|imap|keywords"
    r"|uid|status|label|folder|sieve|ms-exchange|microsoft|forefront|barracuda|proofpoint|amavis"
    r"|virus|icl-|apple-|ui-|gmx-|ymail|me-|quarantine)"
    r"|.*(?:spam|junk|mailscanner|phish)"
    r"|(?:status|newsgroups|xref|followup-to|content-length|lines|x-scl|x-tuid)$"
)
# Every filter has X- headers of its own for its verdict, so only those of senders are read.
_OTHER_EXTENSION = re.compile(
    r"x-(?!(?:mailer|user-agent|newsreader|mimeole|(?:msmail-)?priority|originating-|originalarrival"
    r"|sender|originator|original-(?:to|date|sender)|envelope-|apparently-|authentication-warning"
    r"|accept-language|php-|campaign|mailing-list|beenthere|mailman|loop|ms-has-attach|github-))"
    r"|ui-|arc-|ironport|.*(?:filter|virus|verdict|score)"
)
# A list's own headers are the same on its spam; the subject has a field to itself.
_NAME_ONLY = re.compile(r"list-|x-mailman|(?:subject|x-beenthere|errors-to|precedence)$")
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
    """What format 1's fields read of a header."""
    name = written.decode("latin-1").rstrip("_:")
    if _IGNORED.match(name):
        return 0
    has_words = not (_NAME_ONLY.match(name) or name.endswith("date"))
    return (
        _NAME
        | _WORDS * has_words
        | _SHAPE * (name in _SHAPED)
        | _ENDS_IN_DATE * (name == "received")
    )


@lru_cache(maxsize=4096)
def usual_role(written: bytes) -> int:
    return 0 if _OTHER_EXTENSION.match(written.decode("latin-1")) else first_role(written)


def subject(view: View) -> list[Occurrences]:
    return [[tokenize(view.batch.subjects, textbook=False).first()]]


def header_words(view: View, role: Callable[[bytes], int] = usual_role) -> list[Occurrences]:
    """Each name with the words that start its value, hosts kept whole."""
    headers = view.headers
    names, roles = headers.names, _roles(headers, role)
    ends = np.minimum(headers.ends, headers.values + VALUE_BYTES)
    # A date says when a mail came and not what it is, and would tie the model to its season.
    dated = where(roles & _ENDS_IN_DATE)
    ends[dated] = np.minimum(ends[dated], next_place(names.buffer, ";", headers.values[dated]))

    word = word_bytes(names.buffer, ".-")
    starts, lengths = token_bounds(word, np.zeros_like(word))
    read = where(roles & _WORDS)
    firsts = starts.searchsorted(headers.values[read])
    counts = starts.searchsorted(ends[read]) - firsts
    picked, owner = ranges(firsts, counts), read.repeat(counts)
    words = Spans.cut(names.buffer, starts[picked], lengths[picked], names.documents[owner])
    return [[(names, owner), every(words)]]


def layout(view: View, role: Callable[[bytes], int] = usual_role) -> list[Occurrences]:
    """Names as they are written, adjacent names, and the shapes of some values."""
    headers = view.headers
    names, roles = headers.names, _roles(headers, role)
    kept, shaped = where(roles & _NAME), where(roles & _SHAPE)
    written = Spans.cut(
        headers.written, names.starts[kept], names.lengths[kept], names.documents[kept]
    )
    followed = where(written.documents[:-1] == written.documents[1:])
    shapes = _shapes(headers, shaped)
    return [[every(written)], pairs(written, followed), [(names, shaped), every(shapes)]]


def _roles(headers: Headers, role: Callable[[bytes], int]) -> Array:
    return np.array(list(map(role, headers.distinct)), np.intp).take(headers.which)


def _shapes(headers: Headers, picked: Array) -> Spans:
    """Values with their runs of letters and of digits collapsed: "<9.A@a.a>"."""
    starts = headers.values[picked]
    lengths = np.minimum(headers.ends[picked] - starts, SHAPE_BYTES)
    classes = _SHAPES.take(headers.written.take(ranges(starts, lengths)))  # values end to end
    bounds = offsets(lengths)
    starts_run = np.ones(len(classes) + 1, bool)
    starts_run[1:-1] = classes[1:] != classes[:-1]
    starts_run[bounds] = True
    runs = where(starts_run[:-1])
    buffer = np.concatenate([classes.take(runs), np.zeros(LOAD, np.uint8)])
    bounds = runs.searchsorted(bounds)
    ends_in_space = (lengths > 0) & (buffer.take(bounds[1:] - 1) == ord("_"))
    lengths = widths(bounds) - ends_in_space
    return Spans.cut(buffer, bounds[:-1], lengths, headers.names.documents[picked])
