"""The fields of a text."""

import numpy as np

from nbcli.arrays import Array, ranges, where
from nbcli.features.occurrences import Occurrences, every, listed, pairs
from nbcli.features.tokens import EDGE, Spans, tokenize
from nbcli.features.view import View

# Pairs come from both ends, so that padding at one end cannot push them all out.
PAIRS_AT_EACH_END = 100
STEMMED_TOKENS = 100
STEM_LETTERS = 5
OPENING_TOKENS = 5
OPENING_PAIRS = 3
EXACT_TOKENS = 100
SKIPPING_TOKENS = 60
ENDING_TOKENS = 100
END_LETTERS = 3
_CONTINUES = 0b10  # how a byte inside a UTF-8 letter starts

_FRAME_SIZES = np.array([*range(1, 8), *(8 << doublings for doublings in range(9))])
_FRAME_NAMES = listed(
    [f"{low}" if low < 8 else f"{low}-{2 * low - 1}" for low in _FRAME_SIZES[:-1]] + ["2048+"],
    np.arange(len(_FRAME_SIZES)),
    np.arange(len(_FRAME_SIZES)),
)[0][0]


def terms(view: View) -> list[Occurrences]:
    return [[tokenize(view.texts, textbook=True).first()]]


def terms_and_bigrams(view: View) -> list[Occurrences]:
    tokens = tokenize(view.texts, textbook=True)
    firsts = ranges(tokens.edges[:-1] + 1, np.maximum(tokens.counts - 1, 0))
    return [[tokens.first()], pairs(tokens.spans, firsts)]


def words(view: View) -> list[Occurrences]:
    return [[view.tokens.first()]]


def word_pairs(view: View) -> list[Occurrences]:
    spans, edges, counts, _ = view.tokens
    available = counts + (counts > 0)  # the first and the last hold an edge
    leading = np.minimum(available, PAIRS_AT_EACH_END)
    trailing = np.minimum(available - leading, PAIRS_AT_EACH_END)
    starts = np.concatenate([edges[:-1], edges[1:] - trailing])
    return [pairs(spans, ranges(starts, np.concatenate([leading, trailing])))]


def opening(view: View) -> list[Occurrences]:
    spans, edges, counts, _ = view.tokens
    firsts = ranges(edges[:-1], np.minimum(counts + (counts > 0), OPENING_PAIRS))
    return [[view.tokens.first(OPENING_TOKENS)], pairs(spans, firsts)]


def skips(view: View) -> list[Occurrences]:
    """Pairs with one or two tokens between them."""
    spans, edges, counts, _ = view.tokens
    reach = np.where(counts <= SKIPPING_TOKENS, counts + 2, SKIPPING_TOKENS + 1)  # with the edges
    return [pairs(spans, ranges(edges[:-1], (reach - gap).clip(0)), gap) for gap in (2, 3)]


def frame(view: View) -> list[Occurrences]:
    """How many tokens a text has, by itself and with its first one and two: "4 what is"."""
    spans, edges, counts, _ = view.tokens
    filled = where(counts > 0)
    sizes = _FRAME_SIZES.searchsorted(counts.take(filled), "right") - 1
    size = every(_FRAME_NAMES.take(sizes)._replace(documents=filled))
    first = edges.take(filled) + 1
    return [[size], [size, (spans, first)], [size, *pairs(spans, first)]]


def exact(view: View) -> list[Occurrences]:
    """Words with a capital or a digit, as they are written: "IT", "404"."""
    spans, picked = view.tokens.first(EXACT_TOKENS)
    written = np.frombuffer(view.tokens.written, np.uint8)
    own = spans.take(picked)
    as_written = Spans.cut(written, own.starts, own.lengths, own.documents)
    is_word = written.take(own.starts) != ord(EDGE)
    return [[(as_written, where((as_written.hashes != own.hashes) & is_word))]]


def stems(view: View) -> list[Occurrences]:
    """The first letters of the longer words, which "refund" and "refunded" share."""
    return [[every(_starts(*_long_words(view, STEMMED_TOKENS, STEM_LETTERS)))]]


def ends(view: View) -> list[Occurrences]:
    """A word's first and last letters, which tell its grammar and language: "| ref", "ded |"."""
    own, lengths = _long_words(view, ENDING_TOKENS, END_LETTERS)
    edge = (view.tokens.spans, view.tokens.edges.take(own.documents))
    return [[edge, every(_starts(own, lengths))], [every(_endings(own, lengths)), edge]]


def say_pair(token: str) -> str:
    return token.replace(f"{EDGE} ", "a text that starts ").replace(f" {EDGE}", ", at the end")


def say_skip(token: str) -> str:
    return token.replace(" ", " … ").replace(f"{EDGE} ", "(start) ").replace(f" {EDGE}", " (end)")


def say_end(token: str) -> str:
    first, _, second = token.partition(" ")
    return f"a word that starts {second}-" if first == EDGE else f"a word that ends -{first}"


def say_frame(token: str) -> str:
    size, _, start = token.removesuffix(f" {EDGE}").partition(" ")
    return f"a text of {size} tokens" + (start and f" that starts {start}")


def _starts(words: Spans, lengths: Array) -> Spans:
    while (inside_letter := words.buffer.take(words.starts + lengths) >> 6 == _CONTINUES).any():
        lengths = lengths + inside_letter
    return Spans.cut(words.buffer, words.starts, lengths, words.documents)


def _endings(words: Spans, lengths: Array) -> Spans:
    stops = words.starts + words.lengths
    while (inside_letter := words.buffer.take(stops - lengths) >> 6 == _CONTINUES).any():
        lengths = lengths + inside_letter
    return Spans.cut(words.buffer, stops - lengths, lengths, words.documents)


def _long_words(view: View, tokens: int, letters: int) -> tuple[Spans, Array]:
    """Those of the first tokens that have so many letters, and how many bytes those take.

    A word's letters are taken to be as wide in UTF-8 as its first.
    """
    spans, picked = view.tokens.first(tokens)
    picked = picked.take(where(spans.lengths.take(picked) >= letters))
    lead = spans.buffer.take(spans.starts.take(picked))
    lengths = letters * (1 + (lead >= 0xC0) + (lead >= 0xE0))
    long_enough = where(lengths <= spans.lengths.take(picked))
    return spans.take(picked.take(long_enough)), lengths.take(long_enough)
