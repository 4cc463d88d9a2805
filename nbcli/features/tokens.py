"""The one tokenizer. It cuts a whole batch of texts with a few passes over their bytes."""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbcli.arrays import ONE, Array, constant, ranges, where, widths
from nbcli.features.folding import fold
from nbcli.hashing import LOAD

EDGE = "|"  # the token before and after each text; a bar inside one is read as a slash

BYTES = [constant(code, np.uint8) for code in range(128)]  # to compare buffers with


class Spans(NamedTuple):
    """Slices of a buffer. Every other array has one element for each slice."""

    buffer: Array
    starts: Array
    lengths: Array
    documents: Array
    hashes: Array | None = None  # if None, each slice is a token, and all are hashed together

    def take(self, picked: Array) -> "Spans":
        return Spans(
            self.buffer,
            self.starts.take(picked),
            self.lengths.take(picked),
            self.documents.take(picked),
            None if self.hashes is None else self.hashes.take(picked),
        )


class Tokens(NamedTuple):
    spans: Spans
    edges: Array  # (documents + 1,): which spans are `EDGE`
    counts: Array  # (documents,): how many tokens each has
    written: Array  # the spans' buffer, with its ASCII capitals and digits as they were

    def first(self, most: int | None = None) -> tuple[Spans, Array]:
        """Return which spans are each document's first tokens, or all of them."""
        counts = self.counts if most is None else np.minimum(self.counts, most)
        return self.spans, ranges(self.edges[:-1] + ONE, counts)


def byte_table(kept: str, old: str = "", new: str = "", other: str = " ") -> bytes:
    """Return a table that translates `old` to `new`, and all ASCII but `kept` to `other`."""
    mapping = dict(zip(kept + old, kept + new, strict=True))
    return "".join(mapping.get(chr(b), other) for b in range(128)).encode() + bytes(range(128, 256))


_LETTERS, _CAPITALS = string.ascii_lowercase, string.ascii_uppercase
_TEXTBOOK = byte_table(_LETTERS + string.digits, _CAPITALS + "\0", _LETTERS + EDGE)
_TUNED = byte_table(
    _LETTERS + string.punctuation,
    _CAPITALS + string.digits + EDGE + "\0",
    _LETTERS + "9" * 10 + "/" + EDGE,
)


def tokenize(*parts: Sequence[str], textbook: bool) -> list[Tokens]:
    """Cut texts into case-folded words. Each part has one text for each document, or is empty.

    Unless `textbook`, each digit is read as 9, a word may hold apostrophes, and a
    punctuation mark is a token (two of them stand for a longer run).
    """
    data = padded(fold([text for part in parts for text in part], punctuation=not textbook))
    buffer = np.frombuffer(data.translate(_TEXTBOOK if textbook else _TUNED), np.uint8)
    is_edge = buffer == BYTES[ord(EDGE)]
    if textbook:
        starts, lengths = _token_bounds(word_bytes(buffer, ""), is_edge)
    else:
        word = word_bytes(buffer, "'")
        alone = (buffer != BYTES[ord(" ")]) > word
        repeats = buffer[1:] == buffer[:-1]
        alone[2:] &= ~(repeats[1:] & repeats[:-1])
        starts, lengths = _token_bounds(word, alone | is_edge)
    edges = starts.searchsorted(where(is_edge))
    sizes = widths(edges)
    numbers = np.concatenate([np.arange(len(part)) for part in parts])
    documents = np.concatenate([numbers.repeat(sizes), [0]])  # the last edge starts no text
    spans, written = Spans(buffer, starts, lengths, documents), np.frombuffer(data, np.uint8)
    counts, tokens, first = sizes - ONE, [], 0
    for part in parts:
        last = first + len(part)
        tokens.append(Tokens(spans, edges[first : last + 1], counts[first:last], written))
        first = last
    return tokens


def as_feature(text: str, *, textbook: bool) -> str:
    """Return a word, or a pair of words, as it is spelled in a model."""
    spans = tokenize([text], textbook=textbook)[0].spans
    bounds = zip(spans.starts[1:-1], (spans.starts + spans.lengths)[1:-1], strict=True)
    return " ".join(spans.buffer[start:end].tobytes().decode() for start, end in bounds)


def padded(data: bytes) -> bytes:
    """Return folded texts with a separator at each end, and room for hashing to read past it."""
    return b"".join([b" \0", data, b"\0", b" " * LOAD])


def word_bytes(buffer: Array, joiners: str) -> Array:
    """Return which bytes of lower-case text are in a word. A joiner is, between two that are."""
    word: Array = buffer - BYTES[ord("a")] < BYTES[26]
    word |= buffer - BYTES[ord("0")] < BYTES[10]
    word |= buffer > BYTES[127]
    if joiners:
        between, inner = word[:-2] & word[2:], word[1:-1]
        for joiner in joiners.encode():
            inner |= between & (buffer[1:-1] == BYTES[joiner])
    return word


def _token_bounds(word: Array, alone: Array) -> tuple[Array, Array]:
    """Return the start and length of each run of `word` bytes, and of each byte `alone`."""
    before, after = word[:-1], word[1:]
    starts, lasts = where((after > before) | alone[1:]), where((before > after) | alone[:-1])
    lasts -= starts  # `starts` is one short here, which makes these lengths
    starts += ONE
    return starts, lasts
