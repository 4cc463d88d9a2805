"""The fields of a mail's header lines: what they say, and how their program laid them out."""

import re
import string
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from nbcli.arrays import NEWLINE, Array, offsets, owners, ranges, where, widths
from nbcli.features.folding import fold
from nbcli.features.matrix import Occurrences
from nbcli.features.text import adjacent, every
from nbcli.features.tokens import Spans, byte_table, padded, token_bounds, word_bytes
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
# A list's own headers are the same on its spam; the subject has a field to itself.
_NAME_ONLY = re.compile(r"list-|x-mailman|(?:subject|x-beenthere|errors-to|precedence)$")
_SHAPED = {"message-id", "date", "from", "to", "content-type", "reply-to", "return-path"}
_NAME, _WORDS, _SHAPE, _ENDS_IN_DATE = 1, 2, 4, 8  # flags: what of a header is read

_VISIBLE = string.digits + string.ascii_letters + string.punctuation
_WRITTEN = byte_table(_VISIBLE, other="_")  # a space would part a feature's name in two
_LOWER = byte_table(_VISIBLE, string.ascii_uppercase, string.ascii_lowercase, other="_")
_SHAPES = np.frombuffer(
    byte_table(
        string.punctuation,
        string.digits + string.ascii_letters,
        "9" * 10 + "a" * 26 + "A" * 26,
        other="_",
    )[:128].ljust(256, b"a"),
    np.uint8,
)


def header_fields(heads: Sequence[str]) -> list[list[Occurrences]]:
    """The occurrences in the `header` and `layout` fields."""
    data = padded(fold(heads, punctuation=False), b"\0")
    written = np.frombuffer(data.translate(_WRITTEN), np.uint8)
    lower = np.frombuffer(data.translate(_LOWER), np.uint8)
    starts, values, ends, documents = _find_headers(np.frombuffer(data, np.uint8))
    names = Spans.cut(lower, starts, values - starts, documents)
    roles = _roles(names)

    kept = where(roles & _NAME)
    as_written = Spans.cut(written, starts[kept], names.lengths[kept], documents[kept])
    followed = where(as_written.documents[:-1] == as_written.documents[1:])

    shaped = where(roles & _SHAPE)
    shapes = _shapes(written, values[shaped], ends[shaped], documents[shaped])

    # A date says when a mail came and not what it is, and would tie the model to its season.
    dated = where(roles & _ENDS_IN_DATE)
    ends[dated] = np.minimum(ends[dated], _next(lower, ";", values[dated]))
    read = where(roles & _WORDS)
    words, counts = _words(lower, values[read], ends[read], documents[read])
    return [
        [[(names, read.repeat(counts)), every(words)]],
        [[every(as_written)], adjacent(as_written, followed), [(names, shaped), every(shapes)]],
    ]


def _find_headers(raw: Array) -> tuple[Array, Array, Array, Array]:
    """Where each header, its value and its end are, and the document that has it."""
    breaks = where((raw == NEWLINE) | (raw == 0))
    following = raw.take(breaks + 1)
    unfolded = (following != ord(" ")) & (following != ord("\t"))
    unfolded |= raw.take(breaks) == 0
    bounds = breaks[unfolded]
    starts, ends = bounds[:-1] + 1, bounds[1:]
    values = _next(raw, ":", starts) + 1
    real = where(values <= ends)
    documents = where(raw == 0).searchsorted(starts[real]) - 1
    return starts[real], values[real], ends[real], documents


def _next(buffer: Array, char: str, starts: Array) -> Array:
    """Where a character first comes from each start on, or the end of the buffer."""
    places = np.concatenate([where(buffer == ord(char)), [len(buffer)]])
    return places.take(places.searchsorted(starts))


def _roles(names: Spans) -> Array:
    _, examples, inverse = np.unique(names.hashes, return_index=True, return_inverse=True)
    text = names.buffer.data
    starts, lengths = names.starts[examples], np.minimum(names.lengths[examples], 80)
    roles = [
        _role(bytes(text[s : s + n]))
        for s, n in zip(starts.tolist(), lengths.tolist(), strict=True)
    ]
    return np.array(roles, np.intp)[inverse]


@lru_cache(maxsize=4096)
def _role(written: bytes) -> int:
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


def _words(lower: Array, values: Array, ends: Array, documents: Array) -> tuple[Spans, Array]:
    """The words that start each value, hosts kept whole, and how many each value has."""
    word = word_bytes(lower, ".-")
    starts, lengths = token_bounds(word, np.zeros_like(word))
    firsts = starts.searchsorted(values)
    counts = starts.searchsorted(np.minimum(ends, values + VALUE_BYTES)) - firsts
    picked = ranges(firsts, counts)
    return Spans.cut(lower, starts[picked], lengths[picked], documents.repeat(counts)), counts


def _shapes(written: Array, values: Array, ends: Array, documents: Array) -> Spans:
    """Each value with its runs of letters and digits collapsed: "<9.A@a.a>"."""
    lengths = np.minimum(ends - values, SHAPE_BYTES)
    classes, value = _SHAPES.take(written.take(ranges(values, lengths))), owners(lengths)
    fresh = np.ones(len(classes), bool)
    fresh[1:] = classes[1:] != classes[:-1]
    fresh[1:] |= value[1:] != value[:-1]
    kept = where(fresh)
    is_last = np.concatenate([value.take(kept[1:]) != value.take(kept[:-1]), [True]])[: len(kept)]
    kept = kept[~is_last | (classes.take(kept) != ord("_"))]  # trailing space is no part of it
    bounds = kept.searchsorted(offsets(lengths))
    buffer = np.concatenate([classes.take(kept), np.zeros(LOAD, np.uint8)])
    return Spans.cut(buffer, bounds[:-1], widths(bounds), documents)
