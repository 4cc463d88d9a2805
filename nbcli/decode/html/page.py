"""Walks through a page and gathers the text, links and images which can be seen."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from nbcli.decode.html.elements import (
    HINTS,
    Attributes,
    Steps,
    hints,
    new_step,
    page_colors,
    steps_from,
)
from nbcli.decode.html.guards import safe_html
from nbcli.decode.html.style import Style, computed

_STANDARD_DOCTYPE = re.compile(
    r"\s*+(?:<[!?](?!doctype)[^>]*+>\s*+)*+<!doctype\s++html(?![^>]{0,99}?(?:html [23]|ietf"
    r"""|html 4\.0 [tf]|html 4\.01 [tf][^>"']*+["']\s*+>))[\s>]""",
    re.IGNORECASE,
)
_TINY = frozenset(("0", "1", "2", "0px", "1px", "2px"))
_NEXT_LINE = (("display", "block"), ("text-indent", "0"))  # only the first is indented
_WORDLESS_INPUTS = ("checkbox", "hidden", "image", "password", "radio")
_ADDRESSES = {"area": "href", "form": "action", "background": "background"}
_LONGEST_LINE = 300
_STANDARD_TAGS = 4096  # the parser numbers any other tag afresh in each page


class Page(NamedTuple):
    text: str
    links: list[str]
    alts: list[str]


def read_page(html: str, sharing: int = 1) -> Page:
    """Return what is seen of a page. `sharing` pages have the limits between them."""
    tags = html.count("<")
    page = LexborHTMLParser(safe_html(html, tags, sharing), options=LexborDocumentOptions.WO_EVENTS)
    rules, quirks = {}, not _STANDARD_DOCTYPE.match(html)
    if sheets := page.tags("style"):
        from nbcli.decode.html.sheets import apply_sheets

        rules = apply_sheets(page, sheets, tags, sharing, quirks)
    if (body := page.body) and not {"text", "link"}.isdisjoint(body.attributes):
        rules[body.mem_id] = (page_colors(body.attributes), *rules.get(body.mem_id, ()))
    text, links, alts = _walk(page.root, Style(quirks), rules)
    if links or text.strip():
        links += [base.attrs.get("href") or "" for base in page.tags("base")[:1]]
    return Page(text.replace("\xa0", " "), _lines(links), _lines(alts))


def _walk(node: LexborNode | None, style: Style, rules: dict[int, tuple[str, ...]]) -> Page:
    """Gather what is seen. This loop is most of the cost of HTML, so what is rare is elsewhere."""
    pieces: list[str] = []
    page = Page("", [], [])
    above: list[tuple[LexborNode, Style, Steps, bool, bool, str]] = []
    steps, shows_text = steps_from(style), True
    link = ""  # counts once something inside it is seen
    while node is not None or above:
        if node is None:
            node, style, steps, shows_text, parts_words, outer_link = above.pop()
            link = link and outer_link
            if parts_words:
                pieces.append("\n")
        elif (text := node.text_content) is not None:
            if shows_text or text.isspace():
                pieces.append(text)
                if link and not text.isspace():
                    page.links.append(link)
                    link = ""
        else:
            tag_id = node.tag_id
            key: Hashable = tag_id if tag_id < _STANDARD_TAGS else node.tag
            applied = rules.get(node.mem_id, ()) if rules else ()
            if (attributes := node.attributes) or applied:
                hinted = HINTS.isdisjoint(attributes) or hints(attributes)
                key = key, attributes.get("style"), "href" in attributes, hinted, applied
            try:
                inner, inner_steps, parts_words, special = steps[key]
            except KeyError:
                step = steps[key] = new_step(style, node.tag, applied, attributes)
                inner, inner_steps, parts_words, special = step
            if inner is not None:
                outer_link = link
                if special == "a":
                    link = attributes.get("href") or link
                elif special:
                    link = _read_special(node, special, attributes, inner, link, page)
                if parts_words:
                    pieces.append("\n")
                    if not shows_text and not style.box.has_line and node.tag == "br":
                        style = computed(style, _NEXT_LINE, "inline") or style
                        steps, shows_text = steps_from(style), style.shows_text
                if (child := node.first_child) is not None:
                    above.append((node, style, steps, shows_text, parts_words, outer_link))
                    node, style = child, inner
                    steps, shows_text = inner_steps, inner.shows_text
                    continue
                link = link and outer_link
        node = node.next
    return Page("".join(pieces), page.links, page.alts)


def _read_special(
    node: LexborNode, tag: str, attributes: Attributes, style: Style, link: str, page: Page
) -> str:
    """Note an address or fold an element away. Return the link that is still to be seen."""
    get = attributes.get
    if tag in ("img", "source", "area", "form", "background"):
        if style.shows_images:
            page.links.append(get(_ADDRESSES.get(tag, "src")) or "")
            if sources := get("srcset"):
                page.links.extend([source.strip().split(" ")[0] for source in sources.split(",")])
            is_tiny = style.box.is_tiny or get("width") in _TINY or get("height") in _TINY
            if tag == "img" and not is_tiny:
                page.alts.append(get("alt") or "")
                page.links.append(link)
                return ""
    elif tag == "input":
        if (get("type") or "").lower() not in _WORDLESS_INPUTS and (value := get("value")):
            node.insert_child(value[:_LONGEST_LINE])
    elif tag == "select":
        if "size" not in attributes and "multiple" not in attributes:
            options = [child for child in node.iter() if child.tag in ("option", "optgroup")]
            _keep_only(
                node, [option for option in options if "selected" in option.attrs] or options
            )
    elif tag == "svg":
        _draw(node, attributes)
    elif "open" not in attributes:
        summaries = [child for child in node.iter() if child.tag == "summary"]
        _keep_only(node, summaries if tag == "details" else [])
    return link


def _draw(svg: LexborNode, attributes: Attributes) -> None:
    """A text's fill is its colour, but counts only where no shape can lie behind it."""
    is_tiny = attributes.get("width") in _TINY or attributes.get("height") in _TINY
    if is_tiny and "style" not in attributes and "class" not in attributes:
        _keep_only(svg, [])
    elif all(child.tag == "text" for child in svg.iter()):
        for text in svg.iter():
            if text.attributes.keys() <= {"fill", "x", "y"} and not any(text.iter()):
                text.attrs["style"] = f"color:{text.attrs.get('fill')}"


def _keep_only(parent: LexborNode, candidates: list[LexborNode]) -> None:
    """Remove every child but the first of the candidates, if there is one."""
    for child in list(parent.iter(include_text=True)):
        if not candidates or child.mem_id != candidates[0].mem_id:
            child.decompose(recursive=False)


def _lines(values: list[str]) -> list[str]:
    return [" ".join(value[:_LONGEST_LINE].split()) for value in dict.fromkeys(values) if value]
