"""Unicode to one spelling for each word, so that the tokenizer need only know ASCII."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from nbcli.arrays import Array, offsets, where

SEPARATOR = "\0"

# Scripts written without spaces: each character is a token, and pairs stand in for words.
_UNSPACED = (
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "IDEOGRAPHIC"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_ASCII_PUNCTUATION = str.maketrans("‘’ʼ“”„‐‑–—−", "'''\"\"\"-----")
_LOOK_ALIKES = str.maketrans("авекмнорстухѕіјһԁԛԝαβεζηικνορτυχ", "abekmhopctyxsijhdqwabezhikvoptux")
_FIRST_EMOJI = "\u2600"
_LETTERS = re.compile(r"[^\W\d_]+")
_MOST_MARKS = 30  # Unicode's stream-safe limit; normalising longer runs takes quadratic time

_CODE_POINTS = 0x110000
_PADDING = b"\xff"  # never in UTF-8
_SEEN, _LATIN, _LOOK_ALIKE, _MARK, _INVISIBLE = 1, 2, 4, 8, 16


def fold(texts: Sequence[str], punctuation: bool) -> bytes:
    """The texts in UTF-8 with `SEPARATOR` between them.

    Characters beyond ASCII come out case-folded, and either part of a word or set off by
    spaces. Punctuation among them is dropped unless asked for.
    """
    joined = SEPARATOR.join(texts)
    if joined.count(SEPARATOR) >= len(texts) > 0:
        return fold([text.replace(SEPARATOR, " ") for text in texts], punctuation)
    if "\x1b" in joined:  # colours, from a log or from grep
        return fold([re.sub(r"\x1b(?:\[[0-9;]*[mK])?", "", text) for text in texts], punctuation)
    if joined.isascii():
        return joined.encode()
    wide = [text for text in texts if not text.isascii()]
    folded = iter(_fold_wide(wide, punctuation).split(SEPARATOR.encode()))
    return SEPARATOR.encode().join(
        [text.encode() if text.isascii() else next(folded) for text in texts]
    )


def is_word(token: str) -> bool:
    """Whether a token is more than a punctuation mark. An emoji is."""
    category = unicodedata.category(token[0])
    return category[0] in "LMN" or (category == "So" and token[0] >= _FIRST_EMOJI)


def _fold_wide(texts: list[str], punctuation: bool) -> bytes:
    points = _code_points(texts)
    traits = _traits_of(points)
    # Few characters depend on their neighbours, so few texts take the slow road.
    hinge = (traits[:-1] | traits[1:]) & (_LATIN | _INVISIBLE)
    either = (traits[:-1] | traits[1:]) & _LOOK_ALIKE
    suspects = np.append(where(traits & _MARK != 0), where((hinge != 0) & (either != 0)))
    if len(suspects):
        starts = offsets(np.array([len(text) + 1 for text in texts]))
        for number in np.unique(starts.searchsorted(suspects, "right") - 1).tolist():
            texts[number] = _in_context(texts[number])
        points = _code_points(texts)
        _traits_of(points)
    spellings: Array = _tables()[1][int(punctuation)]
    return spellings.take(points).tobytes().translate(None, _PADDING)


def _code_points(texts: list[str]) -> Array:
    encoded = SEPARATOR.join(texts).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(encoded, "<u4").astype(np.intp)


@cache
def _tables() -> tuple[Array, Array]:
    """Each code point's traits, and its padded UTF-8 without and with punctuation."""
    return np.zeros(_CODE_POINTS, np.uint8), np.zeros((2, _CODE_POINTS), "<u8")


def _traits_of(points: Array) -> Array:
    """Look code points up, filling in the tables for any that are new."""
    known, spellings = _tables()
    traits = known.take(points)
    if traits.all():
        return traits
    for point in set(points[traits == 0].tolist()):
        for punctuation in (False, True):
            spelling = _spelling(chr(point), punctuation).encode()
            spelling = spelling if len(spelling) <= 8 else f" {chr(point)} ".encode()
            spellings[int(punctuation), point] = int.from_bytes(
                spelling.ljust(8, _PADDING), "little"
            )
        known[point] = _traits(chr(point))
    return known.take(points)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def _is_ideograph(char: str) -> bool:
    """There are thousands of these, all alike, so they are spared the Unicode database."""
    return "\u4e00" <= char <= "\u9fff"


def _is_invisible(char: str) -> bool:
    return (
        unicodedata.category(char) == "Cf"
        or char in _BLANK_LETTERS
        or "VARIATION SELECTOR" in unicodedata.name(char, "")
    )


def _traits(char: str) -> int:
    if _is_ideograph(char):
        return _SEEN
    if _is_invisible(char):
        return _SEEN | _INVISIBLE
    first = _plain(char)[0]
    if unicodedata.combining(first) or "\u1161" <= first <= "\u11c2" or _is_vowel_half(first):
        return _SEEN | _MARK
    if ord(first) in _LOOK_ALIKES:
        return _SEEN | _LOOK_ALIKE
    return _SEEN | _LATIN if first.isascii() and first.isalpha() else _SEEN


def _is_vowel_half(char: str) -> bool:
    """Indic two-part vowels compose although their halves have no combining class."""
    return unicodedata.category(char) == "Mc"


def _spelling(char: str, punctuation: bool) -> str:
    if char.isascii():
        return char
    if _is_ideograph(char):
        return f" {char} "
    if _is_invisible(char):
        return ""
    spelling = ""
    for piece in _plain(char).translate(_ASCII_PUNCTUATION):
        if piece.isascii():
            spelling += piece
        elif unicodedata.category(piece)[0] in "ZC":
            spelling += " "
        elif not is_word(piece):
            spelling += f" {piece} " if punctuation else " "
        elif unicodedata.category(piece) == "So" or unicodedata.name(piece, "").startswith(
            _UNSPACED
        ):
            spelling += f" {piece} "
        else:
            spelling += piece
    return spelling


def _in_context(text: str) -> str:
    """Compose accents, and read look-alike letters inside a Latin word as Latin."""
    points = _code_points([text])
    traits = _traits_of(points)
    points, traits = points[traits & _INVISIBLE == 0], traits[traits & _INVISIBLE == 0]
    positions = np.arange(len(points))
    last_base = np.maximum.accumulate(np.where(traits & _MARK, 0, positions))
    kept = points[positions - last_base <= _MOST_MARKS].astype("<u4")
    form: Literal["NFKC", "NFC"] = "NFKC" if len(text) < 1 << 18 else "NFC"  # NFKC can swell it
    text = unicodedata.normalize(form, kept.tobytes().decode("utf-32-le", "surrogatepass"))
    return _LETTERS.sub(_unmasked, text) if (traits & _LOOK_ALIKE).any() else text


def _unmasked(letters: re.Match[str]) -> str:
    word = letters[0].casefold()
    latin = word.translate(_LOOK_ALIKES)
    has_latin = min(word) <= "z"
    return latin if has_latin and max(latin) < "\u0250" and latin != word else letters[0]
