"""Unicode to one spelling for each word, so that the tokenizer need only know ASCII."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np

from nbcli.arrays import Array, offsets, ranges, run_bounds, where, widths

SEPARATOR = "\0"

# Scripts written without spaces: each character is a token, and pairs stand in for words.
_UNSPACED = (
    *("CJK", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "IDEOGRAPHIC"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0"
_ASCII_PUNCTUATION = str.maketrans("‘’ʼ“”„‐‑–—−", "'''\"\"\"-----")
_LOOK_ALIKES = str.maketrans(
    "авекмнорстухѕіјһԁԛԝғαβεζηικνορτυχ", "abekmhopctyxsijhdqwfabezhikvoptux"
)
_FIRST_EMOJI = "\u2600"
# Letters for ornament that NFKC leaves as they are.
_ORNAMENTAL = r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER) ([A-Z])"
_LAST_LATIN = "\u024f"
_MOST_MARKS = 30  # Unicode's stream-safe limit; normalising longer runs takes quadratic time
_LATIN_OR_GREEK = "\u00c0-\u024f\u0386-\u03ce\u1e00-\u1ffc"
_ACCENTS = rf"[{_LATIN_OR_GREEK}]|(?<=[A-Za-z{_LATIN_OR_GREEK}])[\u0300-\u036f]+"
# These letters have no accent to take off, yet are spelled in ASCII where accents are not kept.
_RESPELLED = str.maketrans(
    dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True))
    | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "þ": "th", "Þ": "TH"}
)

_CODE_POINTS = 0x110000
_PADDING = b"\xff"  # never in UTF-8
_SEEN, _LATIN, _LOOK_ALIKE, _MARK, _INVISIBLE, _ACCENTED, _FOREIGN = (1 << bit for bit in range(7))
_IN_WORD = _LATIN | _LOOK_ALIKE | _INVISIBLE | _ACCENTED | _FOREIGN


def fold(texts: Sequence[str], punctuation: bool) -> bytes:
    """Return the texts in UTF-8 with `SEPARATOR` between them.

    Characters beyond ASCII come out case-folded, and either part of a word or set off by
    spaces. Punctuation among them is dropped unless asked for.
    """
    together = "".join(texts)
    if SEPARATOR in together:
        return fold([text.replace(SEPARATOR, " ") for text in texts], punctuation)
    if "\x1b" in together:  # colours, from a log or from grep
        return fold([re.sub(r"\x1b(?:\[[0-9;]*[mK])?", "", text) for text in texts], punctuation)
    if together.isascii():
        return SEPARATOR.join(texts).encode()
    wide = [text for text in texts if not text.isascii()]
    folded = iter(_fold_wide(wide, punctuation).split(SEPARATOR.encode()))
    return SEPARATOR.encode().join(
        [text.encode() if text.isascii() else next(folded) for text in texts]
    )


def without_accents(text: str) -> str:
    """Take the accents off Latin and Greek letters. In other scripts, marks tell words apart."""
    return text if text.isascii() else re.sub(_ACCENTS, lambda found: _bare(found[0][0]), text)


@cache
def _bare(char: str) -> str:
    base = unicodedata.normalize("NFD", char)[0]
    return "" if unicodedata.category(base) == "Mn" else base.translate(_RESPELLED)


def is_word(token: str) -> bool:
    """Return whether a token is more than a punctuation mark. An emoji is."""
    category = unicodedata.category(token[0])
    return category[0] in "LMN" or (category == "So" and token[0] >= _FIRST_EMOJI)


def _fold_wide(texts: list[str], punctuation: bool) -> bytes:
    points = _code_points(texts)
    traits = _traits_of(points)
    if len(marks := where(traits & _MARK != 0)):
        starts = offsets(np.array([len(text) + 1 for text in texts]))
        for number in np.unique(starts.searchsorted(marks, "right") - 1).tolist():
            texts[number] = _composed(texts[number])
        points = _code_points(texts)
        traits = _traits_of(points)
    _unmask(points, traits)
    spellings: Array = _tables()[1][int(punctuation)]
    return spellings.take(points).tobytes().translate(None, _PADDING)


def _code_points(texts: list[str]) -> Array:
    encoded = SEPARATOR.join(texts).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(encoded, "<u4").astype(np.intp)


@cache
def _tables() -> tuple[Array, Array]:
    """Return each code point's traits, and its padded UTF-8 without and with punctuation."""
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


def _plain(char: str) -> str:
    if ornament := re.fullmatch(_ORNAMENTAL, unicodedata.name(char, "")):
        return ornament[1].lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", char).casefold())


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
        return _SEEN | _FOREIGN
    if _is_invisible(char):
        return _SEEN | _INVISIBLE
    first = _plain(char)[0]
    if unicodedata.combining(first) or "\u1161" <= first <= "\u11c2" or _is_vowel_half(first):
        return _SEEN | _MARK
    if ord(first) in _LOOK_ALIKES:
        return _SEEN | _LOOK_ALIKE
    if not first.isalpha():
        return _SEEN
    return _SEEN | (_LATIN if first.isascii() else _ACCENTED if first <= _LAST_LATIN else _FOREIGN)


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


def _composed(text: str) -> str:
    """Join accents to their letters."""
    points = _code_points([text])
    traits = _traits_of(points)
    points, traits = points[traits & _INVISIBLE == 0], traits[traits & _INVISIBLE == 0]
    positions = np.arange(len(points))
    last_base = np.maximum.accumulate(np.where(traits & _MARK, 0, positions))
    kept = points[positions - last_base <= _MOST_MARKS].astype("<u4")
    form: Literal["NFKC", "NFC"] = "NFKC" if len(text) < 1 << 18 else "NFC"  # NFKC can swell it
    return unicodedata.normalize(form, kept.tobytes().decode("utf-32-le", "surrogatepass"))


def _unmask(points: Array, traits: Array) -> None:
    """Make Latin, in place, the look-alike letters of words that are otherwise Latin."""
    neighbours = traits[:-1] | traits[1:]
    if not ((neighbours & _LOOK_ALIKE != 0) & (neighbours & (_LATIN | _INVISIBLE) != 0)).any():
        return
    starts = run_bounds(traits & _IN_WORD != 0)
    words = np.bitwise_or.reduceat(traits, starts[:-1])
    masked = where(words & (_LATIN | _LOOK_ALIKE | _FOREIGN) == _LATIN | _LOOK_ALIKE)
    letters = ranges(starts.take(masked), widths(starts).take(masked))
    letters = letters[traits.take(letters) & _LOOK_ALIKE != 0]
    disguises, which = np.unique(points.take(letters), return_inverse=True)
    latin = [ord(_plain(chr(point))[0].translate(_LOOK_ALIKES)) for point in disguises.tolist()]
    points[letters] = np.array(latin, np.intp).take(which)
    _traits_of(points[letters])
