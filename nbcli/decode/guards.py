"""Keeping from the parsers what would take them too long, or too much memory."""

import re
from collections import Counter

from nbcli import limits
from nbcli.errors import LimitError

_HARMLESS_BYTES = 1 << 15  # no shape of so little does harm

_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
# These are compiled on first use, which most runs never come to.
_COPIED_TAG = rf"(?ai)(</?)(?=(?:{_FORMATTING}|html|body)[\s/>])"
_TAG = r"(?ai)<(/?)([a-z][^\s/<>]*)"
_VALUE = r"""=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_ATTRIBUTES = rf"(?a)<[a-zA-Z][^\s/>]*+((?:[^>=]++|{_VALUE})*+)"
_SELDOM_CLOSED = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"),
    *("dd", "dt", "li", "option", "p", "td", "th", "tr", *_FORMATTING.split("|")),
}


def check_mime(message: bytes) -> None:
    if len(message) < _HARMLESS_BYTES:
        return
    if len(message) > limits.MIME_PARTS and message.count(b"\n--") > limits.MIME_PARTS:
        raise _refusal(f"it has over {limits.MIME_PARTS:,} MIME parts")
    if len(message) > limits.MAIL_LINES and message.count(b"\n") > limits.MAIL_LINES:
        raise _refusal(f"it has over {limits.MAIL_LINES:,} lines")
    # The parser copies an attached message at each level of nesting.
    if len(message) > 4 * limits.MB and message.lower().count(b"/rfc822") * len(message) > 1 << 30:
        raise _refusal("its attached messages are too many for its size")
    # It also reads a header line again for each encoded word in it.
    if b"?" in message and message.count(b"=?") * len(message) > 1 << 26:
        lines = re.finditer(rb"(?m)^.{4096,}", message)
        if any(line[0].count(b"=?") * len(line[0]) > 1 << 26 for line in lines):
            raise _refusal("one line has thousands of encoded words")


def tamed_html(html: str, tags: int) -> str:
    """HTML that the parser can take. Its time grows with the square of nesting and attributes."""
    if tags > limits.HTML_TAGS:
        raise _refusal(f"its HTML has over {limits.HTML_TAGS:,} tags")
    if tags > limits.HTML_DEPTH and _depth(html) > limits.HTML_DEPTH:
        raise _refusal(f"its HTML is nested over {limits.HTML_DEPTH:,} deep")
    if len(html) > 4 * _HARMLESS_BYTES and _attribute_names(html) > limits.HTML_ATTRIBUTES:
        raise _refusal(f"its HTML has over {limits.HTML_ATTRIBUTES:,} attribute names")
    # An unclosed <b> is copied into every later paragraph, and <html> gathers the attributes of
    # all its namesakes. Under other names they are plain elements.
    return re.sub(_COPIED_TAG, r"\1x-", html) if tags > 1000 or tags * len(html) > 1 << 26 else html


def _depth(html: str) -> int:
    unclosed: Counter[str] = Counter()
    depth = deepest = 0
    for closes, written in re.findall(_TAG, html):
        name = written.lower()
        if name not in _SELDOM_CLOSED and (unclosed[name] or not closes):
            unclosed[name] += -1 if closes else 1
            depth += -1 if closes else 1
            deepest = max(deepest, depth)
    return deepest


def _attribute_names(html: str) -> int:
    names = " ".join([re.sub(_VALUE, " ", own) for own in set(re.findall(_ATTRIBUTES, html))])
    return len(set(names.replace("/", " ").split()))


def _refusal(reason: str) -> LimitError:
    return LimitError(f"{reason}; leave it out")
