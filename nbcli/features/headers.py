"""A batch's header lines, as places in one buffer."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import NEWLINE, Array, where
from nbcli.features.folding import fold
from nbcli.features.tokens import Spans, byte_table, padded

_VISIBLE = string.digits + string.ascii_letters + string.punctuation
_WRITTEN = byte_table(_VISIBLE, other="_")  # a space would part a feature's name in two
_LOWER = byte_table(_VISIBLE, string.ascii_uppercase, string.ascii_lowercase, other="_")
_LONGEST_NAME, _LONGEST_VALUE = 80, 4000


class Headers(NamedTuple):
    written: Array  # the text of them all
    names: Spans  # in the same text in lower case, each with its colon
    values: Array  # (headers,): where each value starts
    ends: Array  # (headers,)
    distinct: list[bytes]  # the names that there are
    which: Array  # (headers,): indices of `distinct`

    @classmethod
    def of(cls, heads: Sequence[str]) -> "Headers":
        data = padded(fold(heads, punctuation=False), b"\0")
        starts, values, ends, documents = _find(np.frombuffer(data, np.uint8))
        lower = data.translate(_LOWER)
        names = Spans.cut(np.frombuffer(lower, np.uint8), starts, values - starts, documents)
        _, examples, which = np.unique(names.hashes, return_index=True, return_inverse=True)
        bounds = zip(starts[examples].tolist(), values[examples].tolist(), strict=True)
        distinct = [lower[start:end][:_LONGEST_NAME] for start, end in bounds]
        written = np.frombuffer(data.translate(_WRITTEN), np.uint8)
        return cls(written, names, values, ends, distinct, which)

    def named(self, name: bytes) -> Array:
        """Return the numbers of the headers that have a name."""
        return where(self.which == (self.distinct.index(name) if name in self.distinct else -1))

    def values_of(self, name: bytes) -> list[tuple[int, str]]:
        """Return the document and the value, in lower case, of each header with a name."""
        if name not in self.distinct:
            return []
        picked, text = self.named(name), self.names.buffer.data
        columns = (self.names.documents[picked], self.values[picked], self.ends[picked])
        return [
            (document, str(text[start:end][:_LONGEST_VALUE], "utf-8", "ignore"))
            for document, start, end in zip(*(column.tolist() for column in columns), strict=True)
        ]


def next_place(buffer: Array, char: str, starts: Array) -> Array:
    """Where a character first comes from each start on, or the end of the buffer."""
    places = np.concatenate([where(buffer == ord(char)), [len(buffer)]])
    return places.take(places.searchsorted(starts))


def _find(raw: Array) -> tuple[Array, Array, Array, Array]:
    """Where each header, its value and its end are, and the document that has it."""
    breaks = where((raw == NEWLINE) | (raw == 0))
    following = raw.take(breaks + 1)
    unfolded = (following != ord(" ")) & (following != ord("\t"))
    unfolded |= raw.take(breaks) == 0
    bounds = breaks[unfolded]
    starts, ends = bounds[:-1] + 1, bounds[1:]
    values = next_place(raw, ":", starts) + 1
    real = where(values <= ends)
    documents = where(raw == 0).searchsorted(starts[real]) - 1
    return starts[real], values[real], ends[real], documents
