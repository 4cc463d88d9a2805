"""The fields of a text."""

import numpy as np

from nbcli.arrays import ranges, where
from nbcli.features.occurrences import Occurrences, every, pairs
from nbcli.features.tokens import Spans, tokenize
from nbcli.features.view import View

# Pairs come from both ends, so that padding at one end cannot push them all out.
PAIRS_AT_EACH_END = 100
STEMMED_TOKENS = 100
STEM_LETTERS = 5
OPENING_TOKENS = 5
OPENING_PAIRS = 3


def terms(view: View) -> list[Occurrences]:
    return [[tokenize(view.texts, textbook=True).first()]]


def terms_and_bigrams(view: View) -> list[Occurrences]:
    tokens = tokenize(view.texts, textbook=True)
    firsts = ranges(tokens.edges[:-1] + 1, np.maximum(tokens.counts - 1, 0))
    return [[tokens.first()], pairs(tokens.spans, firsts)]


def words(view: View) -> list[Occurrences]:
    return [[view.tokens.first()]]


def word_pairs(view: View) -> list[Occurrences]:
    spans, edges, counts = view.tokens
    available = counts + (counts > 0)  # the first and the last hold an edge
    leading = np.minimum(available, PAIRS_AT_EACH_END)
    trailing = np.minimum(available - leading, PAIRS_AT_EACH_END)
    starts = np.concatenate([edges[:-1], edges[1:] - trailing])
    return [pairs(spans, ranges(starts, np.concatenate([leading, trailing])))]


def opening(view: View) -> list[Occurrences]:
    spans, edges, counts = view.tokens
    firsts = ranges(edges[:-1], np.minimum(counts + (counts > 0), OPENING_PAIRS))
    return [[view.tokens.first(OPENING_TOKENS)], pairs(spans, firsts)]


def stems(view: View) -> list[Occurrences]:
    """The first letters of the longer words, which "refund" and "refunded" share."""
    spans, picked = view.tokens.first(STEMMED_TOKENS)
    picked = picked.take(where(spans.lengths.take(picked) >= STEM_LETTERS))
    starts = spans.starts.take(picked)
    # A word's letters are taken to be as wide in UTF-8 as its first.
    lead = spans.buffer.take(starts)
    lengths = STEM_LETTERS * (1 + (lead >= 0xC0) + (lead >= 0xE0))
    long_enough = where(lengths <= spans.lengths.take(picked))
    picked, starts, lengths = picked[long_enough], starts[long_enough], lengths[long_enough]
    while (inside_letter := spans.buffer.take(starts + lengths) >> 6 == 0b10).any():
        lengths += inside_letter
    return [[every(Spans.cut(spans.buffer, starts, lengths, spans.documents.take(picked)))]]
