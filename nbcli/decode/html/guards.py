"""Keeping from the HTML parser what would take it too long, or too much memory."""

import re
from collections import Counter
from functools import cache
from itertools import islice

from nbcli.decode.excerpt import excerpt
from nbcli.patterns import regex

_LONG_RUN = rb"[<>][^<>]{%d,}+"
_REPEATS = regex(rb"((?:<[^<]{0,500}+){1,6}?)\1{32,}+")
_VALUE = r"""\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_NAME = r"(?:[^\s/<>=]|<(?![a-z/]))"
_ATTRIBUTE = regex(rf"(?ai)((?:={_NAME}*+|{_NAME}++))({_VALUE})?")
_TAG = regex(
    rf"(?ai)(</?[a-z](?:{_NAME}|=)*+)((?:[\s/]++|(?:={_NAME}*+|{_NAME}++)(?:{_VALUE})?+)++)"
)
_FORMATTING = "(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\\s/>])"
_FORMATTING_TAG = regex(
    rf"""(?ai)<(?=[abcefinstu])(?!t[adr]){_FORMATTING}(?:[^<>=]++|{_VALUE})*+(?:<[^>]*+)?"""
)

_ATTRIBUTES_READ = {
    *(
        "action",
        "alt",
        "background",
        "bgcolor",
        "class",
        "color",
        "height",
        "hidden",
        "href",
        "id",
        "link",
    ),
    *(
        "media",
        "multiple",
        "open",
        "popover",
        "selected",
        "size",
        "src",
        "style",
        "text",
        "type",
        "value",
    ),
    "width",
}
_HARMLESS_LENGTH = 1 << 17
_COPIED_BYTES = 1 << 27
_NODE_BYTES = 150  # an element or an attribute, in the parser's tree
RENAMED = "x-"


def html_excerpt(html: bytes, most_bytes: int, most_tags: int) -> bytes:
    """Filler goes first, then the middle. What is left is still one page, with its styles."""
    if len(html) > most_bytes:
        run = max(most_bytes // 64, 1024)
        html = re.sub(_LONG_RUN % run, lambda found: excerpt(found[0], run), html)
    if len(html) > most_bytes:
        html = _without_middle(html, most_bytes // 2, len(html) - most_bytes // 2)
    if len(html) > most_tags and html.count(b"<") > most_tags:
        html = _REPEATS.sub(rb"\1\1", html)
        if (tags := html.count(b"<")) > most_tags:
            starts = (found.start() for found in re.finditer(b"<", html))
            end = next(islice(starts, most_tags // 2, None))
            start = next(islice(starts, tags - most_tags - 1, None), len(html))
            html = _without_middle(html, end, start)
    return html


def tamed_html(html: str, tags: int, sharing: int) -> str:
    """The parser's time grows with the square of the names of attributes, and it copies every
    unclosed <b> into each later paragraph. Under another name that is a plain element."""
    if len(html) * sharing > _HARMLESS_LENGTH:
        trimmed = cache(_with_attributes_read)
        html = _TAG.sub(lambda tag: trimmed(*tag.groups()), html)
    most = _COPIED_BYTES // sharing // max(tags, 1)
    if len(html) * _NODE_BYTES // 8 > most and _copied_bytes(html) > most:
        html = re.sub(rf"(?ai)(</?)(?={_FORMATTING})", rf"\1{RENAMED}", html)
    return html


def _without_middle(html: bytes, end: int, start: int) -> bytes:
    """The page resumes at a tag like the one at which it broke off, so that none is left open."""
    end = max(html.rfind(b"<", 0, end + 1), 0)
    resumed = html.find(html[end : end + 4], start, (start + len(html)) // 2)
    return html[:end] + html[max(resumed, start) :]


def _with_attributes_read(start: str, attributes: str) -> str:
    kept = [
        name + value.replace("<", "&lt;")
        for name, value in _ATTRIBUTE.findall(attributes)
        if name.lower() in _ATTRIBUTES_READ
    ]
    return " ".join([start, *kept, "/" * attributes.endswith("/")])


def _copied_bytes(html: str) -> int:
    """The most that one paragraph can take over: a link, and three of each other start tag."""
    link = others = 0
    for tag, count in Counter(_FORMATTING_TAG.findall(html)).items():
        if tag[1] in "aA":
            link = max(link, len(tag))
        else:
            others += min(count, 3) * (len(tag) + _NODE_BYTES * (1 + _attributes_at_most(tag)))
    return link * _NODE_BYTES // 8 + others


def _attributes_at_most(tag: str) -> int:
    return len(tag.split()) + tag.count("/") + tag.count("=") - 1
