"""A walk through a page that gathers the text, links and images which can be seen."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from nbcli.decode.html.elements import STYLING, element, page_colors
from nbcli.decode.html.guards import tamed_html
from nbcli.decode.html.style import Style, computed

_STANDARD_DOCTYPE = re.compile(
    r"\s*+(?:<[!?](?!doctype)[^>]*+>\s*+)*+<!doctype\s++html(?![^>]{0,99}?(?:html [23]|ietf"
    r"""|html 4\.0 [tf]|html 4\.01 [tf][^>"']*+["']\s*+>))[\s>]""",
    re.IGNORECASE,
)
_TINY = frozenset(("0", "1", "2", "0px", "1px", "2px"))
_LONGEST_LINE = 300
_MEMO_CHARACTERS = 1 << 21


class Page(NamedTuple):
    text: str
    links: list[str]
    alts: list[str]


class _Memo(dict[Any, Any]):
    """A function's results. Mail repeats its styles, within a page and from one to the next."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function, self._size = function, 0

    def __missing__(self, key: Any) -> Any:
        self._size += 500 + len(repr(key[1:]))
        if self._size > _MEMO_CHARACTERS:
            self._size = 0
            self.clear()
        result = self[key] = self._function(*key)
        return result


_ELEMENTS, _STYLES = _Memo(element), _Memo(computed)


def read_page(html: str, sharing: int = 1) -> Page:
    """`sharing` pages have the limits between them."""
    tags = html.count("<")
    page = LexborHTMLParser(
        tamed_html(html, tags, sharing), options=LexborDocumentOptions.WO_EVENTS
    )
    rules = {}
    if page.tags("style"):
        from nbcli.decode.html.sheets import apply_sheets

        rules = apply_sheets(page, tags, sharing)
    if body := page.body:
        rules[body.mem_id] = (page_colors(body.attributes), *rules.get(body.mem_id, ()))
    return _walk(page.root, Style(quirks=not _STANDARD_DOCTYPE.match(html)), rules)


def _walk(node: LexborNode | None, style: Style, rules: dict[int, tuple[str, ...]]) -> Page:
    """This loop is most of the cost of HTML, so what is rare is left to other functions."""
    pieces: list[str] = []
    page = Page("", [], [])
    above: list[tuple[LexborNode, Style, bool, str]] = []
    link = ""  # counts once something inside it is seen
    while node is not None or above:
        if node is None:
            node, style, parts_words, outer_link = above.pop()
            link = link and outer_link
            if parts_words:
                pieces.append("\n")
        elif (text := node.text_content) is not None:
            if style.shows_text:
                pieces.append(text)
                if link and not text.isspace():
                    page.links.append(link)
                    link = ""
            elif text.isspace():
                pieces.append(" ")
        else:
            attributes, own = node.attributes, rules.get(node.mem_id, ())
            if attributes and not STYLING.isdisjoint(attributes):
                get = attributes.get
                is_hidden = "hidden" in attributes or "popover" in attributes
                hints = get("color"), get("size"), get("bgcolor"), get("background"), is_hidden
                parts_words, declared, tag = _ELEMENTS[node.tag, own, get("style"), *hints]
            else:
                parts_words, declared, tag = _ELEMENTS[node.tag, own]
            inner = _STYLES[style, declared] if declared else style
            if inner is not None:
                outer_link = link
                if tag:
                    link = _particular(node, tag, attributes, inner, link, page)
                if parts_words:
                    pieces.append("\n")
                if (child := node.first_child) is not None:
                    above.append((node, style, parts_words, outer_link))
                    node, style = child, inner
                    continue
                link = link and outer_link
        node = node.next
    return page._replace(text="".join(pieces).replace("\xa0", " "))


def _particular(
    node: LexborNode,
    tag: str,
    attributes: dict[str, str | None],
    style: Style,
    link: str,
    page: Page,
) -> str:
    """Notes an address or folds an element away. Returns the link that is still to be seen."""
    if tag == "a":
        return _line(attributes.get("href")) or link
    if tag in ("details", "dialog") and "open" not in attributes:
        summaries = [child for child in node.iter() if child.tag == "summary"]
        _keep_only(node, summaries if tag == "details" else [])
    elif tag == "select" and "size" not in attributes and "multiple" not in attributes:
        options = [child for child in node.iter() if child.tag in ("option", "optgroup")]
        _keep_only(node, [option for option in options if "selected" in option.attrs] or options)
    elif tag in ("img", "area", "form") and style.shows_images:
        address = attributes.get("src") or attributes.get("href") or attributes.get("action")
        if address := _line(address):
            page.links.append(address)
        sizes = (attributes.get("width"), attributes.get("height"))
        if tag == "img" and not style.is_tiny and _TINY.isdisjoint(sizes):
            if alt := _line(attributes.get("alt")):
                page.alts.append(alt)
            if link:
                page.links.append(link)
            return ""
    return link


def _keep_only(parent: LexborNode, candidates: list[LexborNode]) -> None:
    """The first of the candidates stays, if there is one."""
    for child in list(parent.iter(include_text=True)):
        if not candidates or child.mem_id != candidates[0].mem_id:
            child.decompose(recursive=False)


def _line(value: str | None) -> str:
    return " ".join(value[:_LONGEST_LINE].split()) if value else ""
