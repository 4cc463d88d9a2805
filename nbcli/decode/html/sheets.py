"""Finds which elements the rules of a page's style sheets apply to."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from nbcli.decode.html import css
from nbcli.decode.html.style import may_matter

_STEP = re.compile(
    r"\s*+([>+~]?)\s*+((?:[^\s>+~(\[\\]++|\\.|\[[^\]]*+\]?|\((?:[^()]++|\([^)]*+\)?)*+\)?)++)"
)
_SELECTOR = re.compile(r"(?:[^,(\[]++|\[[^\]]*+\]?|\((?:[^()]++|\([^)]*+\)?)*+\)?)++")
_SIMPLE = re.compile(r"([a-zA-Z]\w{0,32})|\.(-?[a-zA-Z_][\w-]*+)")
_GENERATED = re.compile(r"::?(before|after)\Z", re.IGNORECASE)
_NEVER = re.compile(r"::|:(?:hover|active|visited|focus|target|first-l)[^()]*+\Z", re.IGNORECASE)
_WEIGHED = re.compile(
    r":where\([^)]*+\)|:(?:not|is|has)\b|(#)[\w-]*+|(\[[^\]]*+|[.:][\w-]++)|(\w)[\w-]*+"
)
_SEARCHES = r"(?i):nth|-of-type|:has|(?<![\s~,(>+])[\s~]++(?![,)>+])"
_CONTENT = r"""attr\(\s*+([\w-]++)|"((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?"""
_MOST_STEPS = 1_000_000  # each about the work of looking at one element in Python
_NATIVE_SPEED = 16
_LONGEST_CACHED = 1 << 15  # characters of a sheet

Nodes = list[LexborNode]

_parent: Callable[[LexborNode], LexborNode | None] = attrgetter("parent")


class _Selector(NamedTuple):
    steps: list[tuple[str, str]]  # each is a combinator and a compound selector
    side: str  # "before" or "after" if it generates text
    rank: tuple[int, ...]  # in the cascade


def apply_sheets(
    page: LexborHTMLParser, sheets: Nodes, tags: int, sharing: int, quirks: bool
) -> dict[int, tuple[str, ...]]:
    """Return the declarations of each element, weakest first. Generated text joins the page."""
    texts = [sheet.text() for sheet in sheets if _is_used(sheet.attributes)]
    if not texts:
        return {}
    matcher = _Matcher(page, tags, _MOST_STEPS // sharing, quirks)
    matches = []
    for selectors, declarations in chain.from_iterable(map(_rules, texts)):
        if matcher.steps_left <= 0:
            break
        for selector, nodes in matcher.select_all(selectors):
            matcher.steps_left -= len(nodes) * (1 + len(declarations) // 8)
            if matcher.steps_left > 0:
                matches.append((selector.rank, selector.side, nodes, declarations))
    applied: dict[int, list[str]] = defaultdict(list)
    generated: dict[tuple[int, str], tuple[LexborNode, list[str]]] = {}
    for _, side, nodes, declarations in sorted(matches, key=lambda match: match[0]):
        for node in nodes:
            if side:
                generated.setdefault((node.mem_id, side), (node, []))[1].append(declarations)
            else:
                applied[node.mem_id].append(declarations)
    for (_, side), (node, blocks) in generated.items():
        _generate(page, node, side, ";".join(blocks))
    return dict(zip(applied, map(tuple, applied.values()), strict=True))


def _rules(sheet: str) -> Iterable[tuple[list[_Selector], str]]:
    """Return the rules that may bear on visibility. A sender's mails share their sheets."""
    return _cached_rules(sheet) if len(sheet) <= _LONGEST_CACHED else _parsed_rules(sheet)


@lru_cache(256)
def _cached_rules(sheet: str) -> list[tuple[list[_Selector], str]]:
    return list(_parsed_rules(sheet))


def _parsed_rules(sheet: str) -> Iterator[tuple[list[_Selector], str]]:
    for rule in css.rules(sheet):
        if may_matter(rule.declarations):
            written = _SELECTOR.findall(rule.selectors)
            yield [_selector(text, rule.is_layered) for text in written], rule.declarations


def _selector(written: str, is_layered: bool) -> _Selector:
    selector, side, *_ = (*_GENERATED.split(written.strip()), "")
    pieces = _WEIGHED.findall(selector)
    specificity = [sum([bool(piece[kind]) for piece in pieces]) for kind in range(3)]
    return _Selector(_STEP.findall(selector or "*"), side.lower(), (not is_layered, *specificity))


class _Matcher:
    """The parser matches each step of a selector. Over a whole one it can take exponential time."""

    def __init__(self, page: LexborHTMLParser, tags: int, steps: int, quirks: bool) -> None:
        self.steps_left = steps
        self._page, self._tags = page, tags
        self._fold: Callable[[str], str] = str.lower if quirks else str
        self._found: dict[str, Nodes] = {}
        self._by_class: dict[str, Nodes] = defaultdict(list)
        by_attribute: dict[str | None, Nodes] = defaultdict(list)
        for node in page.css("[class]"):
            by_attribute[node.attrs["class"]].append(node)
        for names, nodes in by_attribute.items():
            for name in set(self._fold(names or "").split()):
                self._by_class[name] += nodes

    def select_all(self, selectors: list[_Selector]) -> list[tuple[_Selector, Nodes]]:
        """Return each selector that matches anything, with its nodes."""
        try:
            return [
                (selector, nodes) for selector in selectors if (nodes := self._select(selector))
            ]
        except SelectolaxError:  # a browser drops the whole of a rule that it cannot parse
            return []

    def _select(self, selector: _Selector) -> Nodes:
        nodes: Nodes | None = None
        for combinator, compound in selector.steps:
            self.steps_left -= 4 + len(compound) ** 2 // 1024
            found = self._matching(compound) if self.steps_left > 0 else []
            nodes = found if nodes is None else nodes and self._related(found, combinator, nodes)
        return nodes or []

    def _matching(self, compound: str) -> Nodes:
        simple = _SIMPLE.fullmatch(compound)
        if simple and simple[2]:
            return self._by_class.get(self._fold(simple[2]), [])
        if compound not in self._found and not _NEVER.search(compound):
            searches = min(len(re.findall(_SEARCHES, re.sub(r"\[[^\]]*+\]?", "a", compound))), 8)
            steps = self._tags ** (1 + searches) * (1 + len(compound) // 16) // _NATIVE_SPEED
            if steps < self.steps_left:
                self.steps_left -= steps
                self._found[compound] = (
                    self._page.tags(compound.lower()) if simple else self._page.css(compound)
                )
        return self._found.get(compound, [])

    def _related(self, nodes: Nodes, combinator: str, earlier: Nodes) -> Nodes:
        """Return those of `nodes` that stand to one of `earlier` as the combinator asks."""
        leads_there = dict.fromkeys([node.mem_id for node in earlier], True)
        step = _previous if combinator in ("+", "~") else _parent
        goes_on, related = combinator in ("", "~"), []
        for node in nodes:
            passed, other, is_related = [], step(node), False
            while other is not None:
                if (place := other.mem_id) in leads_there or not goes_on:
                    is_related = leads_there.get(place, False)
                    break
                passed.append(place)
                other = step(other)
            for place in passed:
                leads_there[place] = is_related
            if is_related:
                related.append(node)
        self.steps_left -= 2 * len(nodes) + (self._tags if step is _previous else len(leads_there))
        return related


def _previous(node: LexborNode) -> LexborNode | None:
    other = node.prev
    while other and not other.is_element_node:
        other = other.prev
    return other


def _is_used(attributes: dict[str, str | None]) -> bool:
    is_css = (attributes.get("type") or "text/css").lower() == "text/css"
    return is_css and css.applies_on_screen(attributes.get("media") or "")


def _generate(page: LexborHTMLParser, node: LexborNode, side: str, declarations: str) -> None:
    contents = [value for name, value, _ in css.declarations(declarations) if name == "content"]
    text = "".join(
        (node.attrs.get(attribute) or "")[:1024] if attribute else css.unescaped(double or single)
        for attribute, double, single in re.findall(_CONTENT, "".join(contents[-1:]))[:8]
    )
    if text:
        span = page.create_node("span")
        span.attrs["style"] = declarations
        span.insert_child(text)
        if side == "before" and node.first_child:
            node.first_child.insert_before(span)
        else:
            node.insert_child(span)
