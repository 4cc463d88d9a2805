"""The fields of a text."""

import numpy as np

from nbcli.arrays import ONE, Array, constant, offsets, ranges, where
from nbcli.features.occurrences import Occurrences, every, listed, pairs
from nbcli.features.tokens import BYTES, EDGE, Spans, tokenize
from nbcli.features.view import View

# Pairs come from both ends, so that padding at one end cannot push them all out.
PAIRS_AT_EACH_END = 100
STEM_LETTERS = 5
END_LETTERS = 3
SKIPPING_TOKENS = 60
STARTING_TOKENS, STARTING_PAIRS = 5, 3

_LETTER_BYTES = np.array([1] * 0xC0 + [2] * 0x20 + [3] * 0x20)  # in UTF-8, by the first byte
_CONTINUATIONS = constant(-0x40, np.int8)  # as signed bytes, those inside a letter are below this

_FRAME_SIZES = np.array([*range(1, 8), *(8 << doublings for doublings in range(9))])
_FRAME_NAMES = listed(
    [f"{low}" if low < 8 else f"{low}-{2 * low - 1}" for low in _FRAME_SIZES[:-1]] + ["2048+"],
    np.arange(len(_FRAME_SIZES)),
    np.arange(len(_FRAME_SIZES)),
)[0][0]


def terms(view: View) -> list[Occurrences]:
    [tokens] = tokenize(view.texts, textbook=True)
    return [[tokens.first()]]


def terms_and_bigrams(view: View) -> list[Occurrences]:
    [tokens] = tokenize(view.texts, textbook=True)
    firsts = ranges(tokens.edges[:-1] + 1, np.maximum(tokens.counts - 1, 0))
    return [[tokens.first()], pairs(tokens.spans, firsts)]


def words(view: View) -> list[Occurrences]:
    return [[view.tokens.first()]]


def word_pairs(view: View) -> list[Occurrences]:
    spans, edges, counts, _ = view.tokens
    available = counts + np.sign(counts)  # the first and the last hold an edge
    leading = np.minimum(available, PAIRS_AT_EACH_END)
    trailing = np.minimum(available - leading, PAIRS_AT_EACH_END)
    starts = np.concatenate([edges[:-1], edges[1:] - trailing])
    return [pairs(spans, ranges(starts, np.concatenate([leading, trailing])))]


def opening(view: View) -> list[Occurrences]:
    spans, edges, counts, _ = view.tokens
    firsts = ranges(edges[:-1], np.minimum(counts + np.sign(counts), STARTING_PAIRS))
    return [[view.tokens.first(STARTING_TOKENS)], pairs(spans, firsts)]


def skips(view: View) -> list[Occurrences]:
    """Find the pairs that have one or two tokens between them."""
    spans, edges, counts, _ = view.tokens
    near = np.where(counts <= SKIPPING_TOKENS, counts, SKIPPING_TOKENS - 1)  # edges count too
    far = near - np.sign(near)
    return [pairs(spans, ranges(edges[:-1], near), 2), pairs(spans, ranges(edges[:-1], far), 3)]


def frame(view: View) -> list[Occurrences]:
    """Find how many tokens a text has, by itself and with its first one and two: "4 what is"."""
    spans, edges, counts, _ = view.tokens
    filled = where(counts)
    sizes = _FRAME_SIZES[1:].searchsorted(counts.take(filled), "right")
    size = every(_FRAME_NAMES.take(sizes)._replace(documents=filled))
    first = edges.take(filled) + ONE
    return [[size], [size, (spans, first)], [size, *pairs(spans, first)]]


def exact(view: View) -> list[Occurrences]:
    """Find the words with a capital or a digit, as they are written: "IT", "404"."""
    tokens, written = view.opening, view.tokens.written
    # Folding also turns line ends into spaces and a bar into a slash, which are in no word.
    changes = offsets((written != tokens.buffer) & (tokens.buffer > BYTES[ord("/")]))
    changed = where(changes.take(tokens.starts) < changes.take(tokens.starts + tokens.lengths))
    return [[every(tokens.take(changed)._replace(buffer=written))]]


def stems(view: View) -> list[Occurrences]:
    """Find the first letters of the longer words, which "refund" and "refunded" share."""
    return [[every(_beginnings(*_long_words(view.opening, STEM_LETTERS)))]]


def ends(view: View) -> list[Occurrences]:
    """Find a word's first and last letters, which tell grammar and language: "| ref", "ded |"."""
    long, lengths = _long_words(view.opening, END_LETTERS)
    edge = (view.tokens.spans, view.tokens.edges.take(long.documents))
    return [[edge, every(_beginnings(long, lengths))], [every(_endings(long, lengths)), edge]]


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


def _beginnings(words: Spans, lengths: Array) -> Spans:
    while np.count_nonzero(cut := _are_inside_letters(words.buffer, words.starts + lengths)):
        lengths = lengths + cut
    return Spans(words.buffer, words.starts, lengths, words.documents)


def _endings(words: Spans, lengths: Array) -> Spans:
    stops = words.starts + words.lengths
    while np.count_nonzero(cut := _are_inside_letters(words.buffer, stops - lengths)):
        lengths = lengths + cut
    return Spans(words.buffer, stops - lengths, lengths, words.documents)


def _are_inside_letters(buffer: Array, places: Array) -> Array:
    return buffer.view(np.int8).take(places) < _CONTINUATIONS


def _long_words(tokens: Spans, letters: int) -> tuple[Spans, Array]:
    """Return the tokens that have so many letters, and how many bytes those take.

    A word's letters are taken to be as wide in UTF-8 as its first.
    """
    lengths = _LETTER_BYTES.take(tokens.buffer.take(tokens.starts)) * letters
    long_enough = where(lengths <= tokens.lengths)
    return tokens.take(long_enough), lengths.take(long_enough)
