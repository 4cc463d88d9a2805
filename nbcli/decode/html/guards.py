"""Keeps from the HTML parser what would take it too long, or too much memory."""

import re
from collections import Counter
from functools import cache, partial
from itertools import islice

from nbcli.decode.shortening import both_ends, shortened

_LONG_RUN = rb"[<>][^<>]{%d,}+"
_REPEATS = rb"((?:<[^<]{0,500}+){1,6}?)\1{32,}+"
_EMPTY = rb"(?i)<([a-z][\w-]*+)[^<>]*+>(\s*+)</\1>|<(?:[bh]r\b|(wbr\b|!--(?=[^<>]*-->)))[^<>]*+>"
_ANY_TAG = (
    rb"(?is)<!--.*?(?:-->|\Z)|<(script|style|title|textarea|xmp)\b.*?(?:</\1|\Z)"
    rb"|<(/?)(?!(?:br|hr|img|input|meta|wbr)\b)([a-z][\w-]*+)[^<>]*+>"
)
_IN_WORDS = (b"a", b"b", b"em", b"font", b"i", b"s", b"span", b"strong", b"u")
_MOST_OPEN = 64
_VALUE = r"""\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+)"""
_NAME = r"(?:[^\s/<>=]|<(?![a-z/]))"
_ATTRIBUTE = rf"(?ai)((?:={_NAME}*+|{_NAME}++))({_VALUE})?"
_TAG = rf"(?ai)(</?[a-z](?:{_NAME}|=)*+)((?:[\s/]++|(?:={_NAME}*+|{_NAME}++)(?:{_VALUE})?+)++)"
_FORMATTING = "(?ai:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\\s/>])"
_FORMATTING_TAG = (
    rf"""(?a)<(?=[abcefinsuABCEFINSU]|[tT][tT]){_FORMATTING}(?:[^<>=]++|{_VALUE})*+(?:<[^>]*+)?"""
)

_ATTRIBUTES_READ = """action alt background bgcolor class color fill height hidden href id link
    media multiple open popover selected size src srcset stroke style text type value width"""
_HARMLESS_LENGTH = 1 << 17
_COPIED_BYTES = 1 << 27
_NODE_BYTES = 150  # an element or an attribute, in the parser's tree
RENAMED = "x-"


def shortened_html(html: bytes, most_bytes: int, most_tags: int) -> bytes:
    """Cut a page to its limits. Filler goes first, then the middle; it remains one page."""
    if _is_within(html, most_bytes, most_tags):
        return html
    if len(html) > most_bytes:
        run = max(most_bytes // 64, 1024)
        html = re.sub(_LONG_RUN % run, lambda found: shortened(found[0], run), html)
    for _ in range(4):  # an empty element may be all that another holds
        if len(html) <= 2 * most_bytes and not _is_within(html, most_bytes, most_tags):
            html = re.sub(_EMPTY, _gap, html)
    if len(html) > most_bytes:
        html = _without_middle(html, most_bytes // 2, len(html) - most_bytes // 2, most_bytes)
    if len(html) > most_tags and html.count(b"<") > most_tags:
        html = re.sub(_REPEATS, rb"\1\1", html)
        if (tags := html.count(b"<")) > most_tags:
            starts = (found.start() for found in re.finditer(b"<", html))
            end = next(islice(starts, most_tags // 2, None))
            start = next(islice(starts, tags - most_tags - 1, None), len(html))
            html = _without_middle(html, end, start, most_bytes)
    return html


def safe_html(html: str, tags: int, sharing: int) -> str:
    """Return a page that is safe to parse.

    The parser's time grows with the square of the names of attributes, and it copies every
    unclosed <b> into each later paragraph. Under another name that is a plain element.
    """
    if len(html) * sharing > _HARMLESS_LENGTH:
        trimmed = cache(partial(_with_attributes, set(_ATTRIBUTES_READ.split())))
        html = re.sub(_TAG, lambda tag: trimmed(*tag.groups()), html)
    most = _COPIED_BYTES // sharing // max(tags, 1)
    if len(html) * _NODE_BYTES // 8 > most and _copied_bytes(html) > most:
        html = re.sub(rf"(?ai)(</?)(?={_FORMATTING})", rf"\1{RENAMED}", html)
    return html


def _is_within(html: bytes, most_bytes: int, most_tags: int) -> bool:
    return len(html) <= most_bytes and (len(html) <= most_tags or html.count(b"<") <= most_tags)


def _gap(empty: re.Match[bytes]) -> bytes:
    return (empty[2] or b"") if empty[3] or (empty[1] or b"").lower() in _IN_WORDS else b" "


def _without_middle(html: bytes, end: int, start: int, most_bytes: int) -> bytes:
    """The page resumes at a tag like the one at which it broke off, so that none is left open."""
    end = max(html.rfind(b"<", 0, end + 1), 0)
    resumed = html.find(html[end : end + 4], start, (start + len(html)) // 2)
    start = max(resumed, start)
    unpaired = both_ends(_unpaired(html, max(end, start - most_bytes), start), _MOST_OPEN)
    kept = b"".join([html[first:last] for first, last in unpaired])
    return html[:end] + kept * (len(kept) <= most_bytes // 8) + html[start:]


def _unpaired(html: bytes, start: int, end: int) -> list[tuple[int, int]]:
    """Return where the tags are that close an earlier element, or open one that stays open."""
    tags: list[tuple[bytes, tuple[int, int]]] = []
    opened: Counter[bytes] = Counter()
    for tag in re.compile(_ANY_TAG).finditer(html, start, end):
        if not (name := (tag[3] or b"").lower()):
            continue
        if tag[2] and (count := opened[name]):
            while opened[name] == count:
                opened[tags.pop()[0]] -= 1
        else:
            tags.append((tag[2] + name, tag.span()))
            opened[tag[2] + name] += 1
    return [span for _, span in tags]


def _with_attributes(names: set[str], start: str, attributes: str) -> str:
    kept = [
        name + value.replace("<", "&lt;")
        for name, value in re.findall(_ATTRIBUTE, attributes)
        if name.lower() in names
    ]
    return " ".join([start, *kept, "/" * attributes.endswith("/")])


def _copied_bytes(html: str) -> int:
    """Return the most that a paragraph can inherit: a link, and three of each other tag."""
    link = others = 0
    for tag, count in Counter(re.findall(_FORMATTING_TAG, html)).items():
        if tag[1] in "aA":
            link = max(link, len(tag))
        else:
            others += min(count, 3) * (len(tag) + _NODE_BYTES * (1 + _attributes_at_most(tag)))
    return link * _NODE_BYTES // 8 + others


def _attributes_at_most(tag: str) -> int:
    return len(tag.split()) + tag.count("/") + tag.count("=") - 1
