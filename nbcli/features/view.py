"""What fields are cut from. Each part is made once, when a field first asks for it."""

import string
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from nbcli import limits
from nbcli.arrays import NEWLINE, ONE, Array, where
from nbcli.batch import Batch, Cells
from nbcli.bayes.rounding import USUAL_DIGITS
from nbcli.features.folding import fold, without_accents
from nbcli.features.tokens import BYTES, Spans, Tokens, byte_table, padded, tokenize

OPENING_TOKENS = 100  # only these are also read by their parts and as written

_VISIBLE = string.digits + string.ascii_letters + string.punctuation
_WRITTEN = byte_table(_VISIBLE, other="_")  # a space would part a feature's name in two
_LOWER = byte_table(_VISIBLE, string.ascii_uppercase, string.ascii_lowercase, other="_")
_LONGEST_NAME, _LONGEST_VALUE = 80, 4000


class View:
    """A batch's documents, or one of its columns."""

    def __init__(
        self, batch: Batch, cells: Cells, ignores_accents: bool, digits: int = USUAL_DIGITS
    ) -> None:
        self.batch, self.digits = batch, digits
        self._cells, self._ignores_accents = cells, ignores_accents

    @property
    def numbers(self) -> Array:
        return np.asarray(self._cells.values, float)

    @cached_property
    def texts(self) -> Sequence[str]:
        texts = () if isinstance(self._cells.values, np.ndarray) else self._cells.values
        return list(map(without_accents, texts)) if self._ignores_accents else texts

    @property
    def rows(self) -> Array:
        """These are the documents that have a cell in the column, be it an empty one."""
        unknown = self._cells.unknown
        return np.arange(len(self.batch.sources)) if unknown is None else where(~unknown)

    @property
    def tokens(self) -> Tokens:
        return self._tokenized[0]

    @property
    def subject_tokens(self) -> Tokens:
        return self._tokenized[1]

    @property
    def alt_tokens(self) -> Tokens:
        return self._tokenized[2]

    @cached_property
    def opening(self) -> Spans:
        spans, picked = self.tokens.first(OPENING_TOKENS)
        return spans.take(picked)

    @cached_property
    def headers(self) -> "Headers":
        return Headers.of(self.batch.heads)

    @cached_property
    def _tokenized(self) -> list[Tokens]:
        texts, end, batch = self.texts, limits.TEXT_END_CHARACTERS, self.batch
        if max(map(len, texts)) > 2 * end:
            texts = [t if len(t) <= 2 * end else f"{t[:end]} {t[-end:]}" for t in texts]
        subjects, alts = (batch.subjects, batch.alts) if batch.heads else ((), ())
        return tokenize(texts, subjects, alts if any(alts) else (), textbook=False)


class Headers(NamedTuple):
    """A batch's header lines, as places in one buffer."""

    written: Array  # the text of them all
    names: Spans  # in the same text in lower case, each with its colon
    values: Array  # (headers,): where each value starts
    ends: Array  # (headers,)
    distinct: dict[bytes, int]  # the names that there are, numbered
    which: Array  # (headers,): the number of each one's name

    @classmethod
    def of(cls, heads: Sequence[str]) -> "Headers":
        data = padded(fold(heads, punctuation=False))
        starts, values, ends, documents = _find_headers(np.frombuffer(data, np.uint8))
        lower = data.translate(_LOWER)
        names = Spans(np.frombuffer(lower, np.uint8), starts, values - starts, documents)
        distinct: dict[bytes, int] = defaultdict(count().__next__)
        bounds = starts.tolist(), np.minimum(values, starts + _LONGEST_NAME).tolist()
        which = np.array([distinct[lower[a:b]] for a, b in zip(*bounds, strict=True)], np.intp)
        written = np.frombuffer(data.translate(_WRITTEN), np.uint8)
        return cls(written, names, values, ends, dict(distinct), which)

    def named(self, name: bytes) -> Array:
        """Return the numbers of the headers that have a name."""
        return where(self.which == self.distinct.get(name, -1))

    def values_of(self, name: bytes) -> list[tuple[int, str]]:
        """Return the document and the value, in lower case, of each header with a name."""
        if name not in self.distinct:
            return []
        picked, text = self.named(name), self.names.buffer.data
        columns = (self.names.documents[picked], self.values[picked], self.ends[picked])
        return [
            (document, str(text[start : min(end, start + _LONGEST_VALUE)], "utf-8", "ignore"))
            for document, start, end in zip(*(column.tolist() for column in columns), strict=True)
        ]


def next_place(buffer: Array, char: str, starts: Array) -> Array:
    """Return where a character first comes from each start on, or else the buffer's last place."""
    is_wanted = buffer == BYTES[ord(char)]
    is_wanted[-1] = True
    places = where(is_wanted)
    return places.take(places.searchsorted(starts))


def _find_headers(raw: Array) -> tuple[Array, Array, Array, Array]:
    """Return where each header, its value and its end are, and the document that has it."""
    is_separator = raw == BYTES[0]
    breaks = where((raw == BYTES[NEWLINE]) | is_separator)
    following, parts_mails = raw[1:].take(breaks), is_separator.take(breaks)
    is_unfolded = (following != BYTES[ord(" ")]) & (following != BYTES[ord("\t")])
    bounds = breaks[is_unfolded | parts_mails]
    starts, ends = bounds[:-1] + ONE, bounds[1:]
    values = next_place(raw, ":", starts) + ONE
    real = where(values <= ends)
    starts = starts[real]
    return starts, values[real], ends[real], breaks[parts_mails][1:].searchsorted(starts)
