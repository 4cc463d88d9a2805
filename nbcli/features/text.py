"""The fields of a text."""

from collections.abc import Sequence

import numpy as np

from nbcli.arrays import Array, ranges, where
from nbcli.features.matrix import Occurrences
from nbcli.features.tokens import Spans, Tokens, tokenize

# Pairs come from both ends, so that padding at one end cannot push them all out.
PAIRS_AT_EACH_END = 100
STEMMED_TOKENS = 100
STEM_LETTERS = 5
OPENING_TOKENS = 5
OPENING_PAIRS = 3


def textbook_field(texts: Sequence[str], ngrams: int) -> list[Occurrences]:
    tokens = tokenize(texts, textbook=True)
    if ngrams == 1:
        return [_singles(tokens, tokens.counts)]
    pairs = ranges(tokens.edges[:-1] + 1, np.maximum(tokens.counts - 1, 0))
    return [_singles(tokens, tokens.counts), adjacent(tokens.spans, pairs)]


def weighted_fields(texts: Sequence[str]) -> list[list[Occurrences]]:
    """The occurrences in each of `settings.TEXT_FIELDS`."""
    tokens = tokenize(texts, textbook=False)
    counts, edges = tokens.counts, tokens.edges
    pairs = counts + (counts > 0)  # the first and the last hold an edge
    leading = np.minimum(pairs, PAIRS_AT_EACH_END)
    trailing = np.minimum(pairs - leading, PAIRS_AT_EACH_END)
    at_ends = ranges(
        np.concatenate([edges[:-1], edges[1:] - trailing]), np.concatenate([leading, trailing])
    )
    opening = ranges(edges[:-1], np.minimum(pairs, OPENING_PAIRS))
    return [
        [_singles(tokens, counts)],
        [adjacent(tokens.spans, at_ends)],
        [_stems(tokens)],
        [_singles(tokens, np.minimum(counts, OPENING_TOKENS)), adjacent(tokens.spans, opening)],
    ]


def subject_field(subjects: Sequence[str]) -> list[Occurrences]:
    tokens = tokenize(subjects, textbook=False)
    return [_singles(tokens, tokens.counts)]


def as_feature(text: str, *, textbook: bool) -> str:
    """How a word or a pair of words is spelled in a model."""
    spans = tokenize([text], textbook=textbook).spans
    bounds = zip(spans.starts[1:-1], (spans.starts + spans.lengths)[1:-1], strict=True)
    return " ".join(spans.buffer[start:end].tobytes().decode() for start, end in bounds)


def adjacent(spans: Spans, firsts: Array) -> Occurrences:
    return [(spans, firsts), (spans, firsts + 1)]


def every(spans: Spans) -> tuple[Spans, Array]:
    return spans, np.arange(len(spans.starts))


def _singles(tokens: Tokens, counts: Array) -> Occurrences:
    """The first `counts` tokens of each document."""
    return [(tokens.spans, ranges(tokens.edges[:-1] + 1, counts))]


def _stems(tokens: Tokens) -> Occurrences:
    """The first letters of the longer words, which "refund" and "refunded" share."""
    [(spans, picked)] = _singles(tokens, np.minimum(tokens.counts, STEMMED_TOKENS))
    picked = picked.take(where(spans.lengths.take(picked) >= STEM_LETTERS))
    starts = spans.starts.take(picked)
    # A word's letters are taken to be as wide in UTF-8 as its first.
    lead = spans.buffer.take(starts)
    lengths = STEM_LETTERS * (1 + (lead >= 0xC0) + (lead >= 0xE0))
    long_enough = where(lengths <= spans.lengths.take(picked))
    picked, starts, lengths = picked[long_enough], starts[long_enough], lengths[long_enough]
    while (inside_letter := spans.buffer.take(starts + lengths) >> 6 == 0b10).any():
        lengths += inside_letter
    return [every(Spans.cut(spans.buffer, starts, lengths, spans.documents.take(picked)))]
