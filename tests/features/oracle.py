"""The tokenizer in plain Python, a character at a time."""

import re
import unicodedata
from itertools import pairwise

UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "THAI")
TYPOGRAPHY = {"’": "'", "“": '"', "”": '"', "–": "-"}


def tokens(text, *, textbook):
    text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    found, word = [], ""
    chars = [TYPOGRAPHY.get(char, char) for char in text]
    for place, char in enumerate(chars):
        joins = not textbook and char == "'" and word and _in_word("".join(chars[place + 1 :][:1]))
        if _in_word(char) or joins:
            word += char
            continue
        found += [word] * bool(word)
        word, category = "", unicodedata.category(char)
        if category[0] in "LMN" or (category == "So" and char >= "\u2600"):
            found.append(char)
        elif not textbook and category[0] in "PS":
            is_third = char.isascii() and _barless(
                chars[max(place - 2, 0) : place + 1]
            ) == _barless([char] * 3)
            found += [] if is_third else _barless([char])
    found += [word] * bool(word)
    return found if textbook else [re.sub("[0-9]", "9", token) for token in found]


def weighted_fields(text):
    """Of ASCII text."""
    found = tokens(text, textbook=False)
    edged = ["|", *found, "|"]
    pairs = [f"{a} {b}" for a, b in pairwise(edged)] if found else []
    near = edged if len(found) <= 60 else edged[:61]
    words = [token for token in found[:100] if _in_word(token[0])]
    written = re.findall(r"(?i)[a-z0-9]+(?:'[a-z0-9]+)*", text)[: len(words)]
    low = 1 << len(found).bit_length() >> 1
    size = str(len(found)) if len(found) < 8 else "2048+" if low >= 2048 else f"{low}-{2 * low - 1}"
    return {
        "words": set(found),
        "pairs": set(pairs[:100] + pairs[-100:]),
        "skips": {f"{a} {b}" for gap in (2, 3) for a, b in zip(near, near[gap:], strict=False)},
        "stems": {token[:5] for token in found[:100] if len(token) >= 5},
        "ends": {end for t in found[:100] if len(t) >= 3 for end in (f"| {t[:3]}", f"{t[-3:]} |")},
        "exact": {a for a, b in zip(written, words, strict=True) if a != b},
        "frame": {" ".join([size, *edged[1 : 1 + n]]) for n in range(3) if found},
    }


def _in_word(char):
    is_letter = bool(char) and unicodedata.category(char)[0] in "LMN"
    return is_letter and not unicodedata.name(char).startswith(UNSPACED)


def _barless(chars):
    return [char.replace("|", "/") for char in chars]
