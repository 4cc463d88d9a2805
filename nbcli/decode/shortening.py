"""Cuts what is too long down to both its ends, so that padding at one hides nothing."""

from typing import TypeVar

_Sliced = TypeVar("_Sliced", str, bytes, list[int], list[tuple[int, int]])
_Text = TypeVar("_Text", str, bytes)

_BLOCK = 256


def both_ends(items: _Sliced, most: int) -> _Sliced:
    if len(items) <= most:
        return items
    return items[: most // 2] + items[len(items) - (most - most // 2) :]


def shortened(text: _Text, most: int) -> _Text:
    """Cut a text to about `most`. Filler that is blank or repeats itself is the first to go."""
    if len(text) <= most:
        return text
    first: dict[int, int] = {}
    for start in range(0, len(text), _BLOCK):
        first.setdefault(hash(text[start : start + _BLOCK]), start)
    starts = both_ends(list(first.values()), max(most // _BLOCK, 2))
    return text[:0].join([text[start : start + _BLOCK] for start in starts])
