"""The one tokenizer. It cuts a whole batch of texts with a few passes over their bytes."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, owners, ranges, where, widths
from nbcli.features.folding import fold
from nbcli.hashing import LOAD, hash_spans

EDGE = "|"  # the token before and after each text; a bar inside one is read as a slash
_SPACE = ord(" ")


class Spans(NamedTuple):
    """Slices of a buffer. Every other array has one element for each slice."""

    buffer: Array
    starts: Array
    lengths: Array
    hashes: Array
    documents: Array

    @classmethod
    def cut(cls, buffer: Array, starts: Array, lengths: Array, documents: Array) -> "Spans":
        return cls(buffer, starts, lengths, hash_spans(buffer, starts, lengths), documents)

    def take(self, picked: Array) -> "Spans":
        return Spans(self.buffer, *(array.take(picked) for array in self[1:]))


class Tokens(NamedTuple):
    spans: Spans
    edges: Array  # (documents + 1,): which spans are `EDGE`
    counts: Array  # (documents,): how many tokens each has
    written: bytes  # the spans' buffer, with its ASCII capitals and digits as they were

    def first(self, most: int | None = None) -> tuple[Spans, Array]:
        """Which spans are each document's first tokens, or all of them."""
        counts = self.counts if most is None else np.minimum(self.counts, most)
        return self.spans, ranges(self.edges[:-1] + 1, counts)


def byte_table(kept: str, old: str = "", new: str = "", other: str = " ") -> bytes:
    """A `bytes.translate` table: `old` to `new`, `kept` as it is, the rest of ASCII to `other`."""
    mapping = dict(zip(kept + old, kept + new, strict=True))
    return "".join(mapping.get(chr(b), other) for b in range(128)).encode() + bytes(range(128, 256))


_LETTERS, _CAPITALS = string.ascii_lowercase, string.ascii_uppercase
_TEXTBOOK = byte_table(_LETTERS + string.digits, _CAPITALS + "\0", _LETTERS + EDGE)
_TUNED = byte_table(
    _LETTERS + string.punctuation,
    _CAPITALS + string.digits + EDGE + "\0",
    _LETTERS + "9" * 10 + "/" + EDGE,
)


def tokenize(texts: Sequence[str], *, textbook: bool) -> Tokens:
    """Cut texts into case-folded words.

    Unless `textbook`, each digit is read as 9, a word may hold apostrophes, and a
    punctuation mark is a token (two of them stand for a longer run).
    """
    data = padded(fold(texts, punctuation=not textbook), b"\0")
    buffer = np.frombuffer(data.translate(_TEXTBOOK if textbook else _TUNED), np.uint8)
    is_edge = buffer == ord(EDGE)
    if textbook:
        starts, lengths = token_bounds(word_bytes(buffer, ""), is_edge)
    else:
        word = word_bytes(buffer, "'")
        alone = (buffer != _SPACE) & ~word
        repeats = buffer[1:] == buffer[:-1]
        alone[2:] &= ~(repeats[1:] & repeats[:-1])
        starts, lengths = token_bounds(word, alone | is_edge)
    edges = starts.searchsorted(where(is_edge))
    documents = np.concatenate([owners(widths(edges)), [0]])  # the last edge starts no text
    return Tokens(Spans.cut(buffer, starts, lengths, documents), edges, widths(edges) - 1, data)


def as_feature(text: str, *, textbook: bool) -> str:
    """How a word or a pair of words is spelled in a model."""
    spans = tokenize([text], textbook=textbook).spans
    bounds = zip(spans.starts[1:-1], (spans.starts + spans.lengths)[1:-1], strict=True)
    return " ".join(spans.buffer[start:end].tobytes().decode() for start, end in bounds)


def padded(data: bytes, edge: bytes) -> bytes:
    return b"".join([b" ", edge, data, edge, b" " * LOAD])


def word_bytes(buffer: Array, joiners: str) -> Array:
    """Which bytes of lower-case text are in a word. A joiner is, between two that are."""
    word: Array = buffer - np.uint8(ord("a")) < 26
    word |= buffer - np.uint8(ord("0")) < 10
    word |= buffer > 127
    if joiners:
        between = word[:-2] & word[2:]
        for joiner in joiners.encode():
            word[1:-1] |= between & (buffer[1:-1] == joiner)
    return word


def token_bounds(word: Array, alone: Array) -> tuple[Array, Array]:
    """The starts and lengths of each run of `word` bytes and of each byte that is `alone`."""
    starts = where((word[1:] > word[:-1]) | alone[1:])
    lasts = where((word[:-1] > word[1:]) | alone[:-1])
    lasts -= starts  # `starts` is one short here, which makes these lengths
    starts += 1
    return starts, lasts
