"""Finds the prose in text that is neither plain nor HTML."""

import re
from collections.abc import Callable
from html import unescape

from nbcli.decode.charset import declared_codec

_TAG = re.compile(r"<param>[^<]*+</param>|<!--[^<]*+|<(?!!\[CDATA)[^<>]*+>|<!\[CDATA\[|\]\]>", re.I)
_CARD_PROSE = re.compile(
    r"^(?:\w+\.)?(?:summary|description|location|comment|fn|org|title|note|adr|email|url)"
    r'(?:;(?:[^:"\n]|"[^"\n]*+")*+)?:(.*)',
    re.IGNORECASE | re.MULTILINE,
)
_RTF_TOKEN = re.compile(r"((?:\\'[0-9a-fA-F]{2})++)|\\([a-z]++)(-?\d{1,9})? ?|\\(.)|([^\\{}]++|.)")
_RTF_UNSEEN = ("fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "v", "*")
_RTF_BREAKS = ("par", "line", "tab", "cell", "row", "page")


def _without_tags(text: str) -> str:
    return unescape(re.sub(r"&#\d{8,}", "", _TAG.sub(" ", text)))


def _card_prose(text: str) -> str:
    """Return the prose of an invitation or a visiting card (RFC 5545, RFC 6350)."""
    values = "\n".join(_CARD_PROSE.findall(re.sub(r"\n[ \t]", "", text)))
    return re.sub(r"\\[nN]|\\(?=[,;])", " ", values)


def _rtf_prose(text: str) -> str:
    pieces, unseen, codec = [], [False], "cp1252"
    stand_in = False  # a Unicode character is followed by one for older readers
    for hexadecimal, word, number, symbol, plain in _RTF_TOKEN.findall(text.replace("\n", "")):
        if plain == "{":
            unseen.append(unseen[-1])
        elif plain == "}":
            del unseen[max(len(unseen) - 1, 1) :]
        elif (word or symbol) in _RTF_UNSEEN:
            unseen[-1] = number != "0"
        elif word == "ansicpg":
            codec = declared_codec(f"windows-{number}") or codec
        elif word == "u" and number and not unseen[-1]:
            pieces.append(chr(int(number) % 0x10000))
        elif not unseen[-1]:
            plain += bytes.fromhex(hexadecimal.replace("\\'", "")).decode(codec, "replace")
            pieces.append(" " if word in _RTF_BREAKS or symbol else plain[stand_in:])
        stand_in = word == "u"
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


PROSE_OF: dict[str, Callable[[str], str]] = {
    "tags": _without_tags,
    "card": _card_prose,
    "rtf": _rtf_prose,
}
