"""The visible text of an HTML page."""

import re
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from nbcli.decode.guards import tamed_html

# Tags that part words, where no space does. Any other does not: "fr<b></b>ee" reads "free".
_BLOCK_TAG = re.compile(
    r"<(?<![ \n\t]<)(?=/?(?:t(?:[dhr]|able|extarea)|[bh]r|p|pre|div|h[1-6]|li|[oud]l|d[dt]|center"
    r"|option|form|blockquote|a(?:ddress|rticle|side)|section|header|footer|nav|main|button|legend"
    r"|summary|(?:fig)?caption)[\s/>])",
    re.IGNORECASE | re.ASCII,
)
_UNSEEN_TAGS = frozenset({"head", "title", "script", "style", "iframe", "noembed", "noframes"})
_SUSPECTS = "[style],[hidden],[size='0'],title,script,style,iframe,noembed,noframes"

_ZERO = r"(?:0+(?:\.0*)?|\.0+)(?:[a-z]+|%)?\s*(?:[;!]|$)"
_HIDES = re.compile(
    rf"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*{_ZERO})"
)
_FLATTENS = re.compile(rf"(?<![\w-])(?:max-)?(?:height|width)\s*:\s*{_ZERO}")
_CLIPS = re.compile(r"overflow\s*:\s*hidden")
_SHRINKS = re.compile(rf"(?<![\w-])font(?:-size)?\s*:\s*(?:{_ZERO}|0(?:px)?[/ ]|1p[xt])")
_SETS_SIZE = re.compile(r"font(?:-size)?\s*:[^;]{0,40}?(?:px|pt|rem|small|medium|large)")
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.DOTALL)
_SIMPLE_SELECTOR = re.compile(r"[\w.#-]+(?:[ >]+[\w.#-]+)?")
_MOST_SELECTORS = 64  # each one walks the whole tree
_MOST_DESCENDANTS = 2048  # tags; "a b" also walks up from each


def visible_text(html: str) -> str:
    tags = html.count("<")
    spaced = _BLOCK_TAG.sub(" <", tamed_html(html, tags))
    page = LexborHTMLParser(spaced, options=LexborDocumentOptions.WO_EVENTS)
    sheets = []
    hidden, shrunk = [], []
    for node in page.css(_SUSPECTS):
        tag, attributes = node.tag, node.attributes
        style = _style(attributes)
        if tag == "style":
            sheets.append(node.text(deep=False))
        if tag in _UNSEEN_TAGS or "hidden" in attributes or _hides(style):
            hidden.append(node)
        elif _SHRINKS.search(style) or attributes.get("size") == "0":
            shrunk.append(node)
    for selector, style in _concealing_rules("\n".join(sheets)):
        if " " in selector and tags > _MOST_DESCENDANTS:
            continue
        with suppress(SelectolaxError):  # a browser drops a rule that it cannot parse
            (hidden if _hides(style) else shrunk).extend(page.css(selector))
    for node in hidden + _unreadable_text(shrunk):
        if node.tag != "html":
            node.decompose(recursive=False)
    return page.body.text().replace("\xa0", " ") if page.body else ""


def _style(attributes: dict[str, str | None]) -> str:
    return (attributes.get("style") or "").lower()


def _hides(style: str) -> bool:
    return bool(_HIDES.search(style) or (_CLIPS.search(style) and _FLATTENS.search(style)))


def _concealing_rules(sheet: str) -> list[tuple[str, str]]:
    rules = [
        (selector.strip(), style)
        for selectors, style in _top_level_rules(sheet)
        if _hides(style) or _SHRINKS.search(style)
        for selector in selectors.split(",")
        if _SIMPLE_SELECTOR.fullmatch(selector.strip())
    ]
    return rules[:_MOST_SELECTORS]


def _top_level_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Rules inside @media are left alone: they hide things on some screens only."""
    depth = 0
    for piece in _CSS_COMMENT.sub("", sheet).split("}"):
        *selectors, style = piece.split("{")
        if depth == 0 and len(selectors) == 1:
            yield selectors[0], style.lower().strip()
        depth = max(depth + len(selectors) - 1, 0)


def _unreadable_text(shrunk: list[LexborNode]) -> list[LexborNode]:
    """Text that inherits a size of 0. Newsletters set it on a wrapper and undo it inside."""
    found = []
    seen = set()
    while shrunk:
        parent = shrunk.pop()
        if parent.mem_id in seen:
            continue
        seen.add(parent.mem_id)
        for node in parent.iter(include_text=True):
            if node.is_text_node and node.text().strip():
                found.append(node)
            elif node.is_element_node and not _SETS_SIZE.search(_style(node.attributes)):
                shrunk.append(node)
    return found
