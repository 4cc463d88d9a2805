"""Which elements the rules of a page's style sheets apply to."""

import re
from collections import defaultdict
from collections.abc import Callable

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
_SEARCHES = re.compile(r":nth|-of-type|:has|(?<![\s~,(>+])[\s~]++(?![,)>+])", re.IGNORECASE)
_CONTENT = re.compile(r"""attr\(\s*+([\w-]++)|"((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?""")
_MOST_STEPS = 1_000_000  # each about the work of looking at one element in Python
_NATIVE_SPEED = 16

Nodes = list[LexborNode]


def apply_sheets(
    page: LexborHTMLParser, tags: int, sharing: int, quirks: bool
) -> dict[int, tuple[str, ...]]:
    """The declarations that each element gets, weakest first. Generated text joins the page."""
    sheets = [node.text() for node in page.tags("style") if _is_used(node.attributes)]
    if not sheets:
        return {}
    matcher = _Matcher(page, tags, _MOST_STEPS // sharing, quirks)
    matches = []
    for rule in (rule for sheet in sheets for rule in css.rules(sheet)):
        if matcher.steps_left > 0 and may_matter(rule.declarations):
            for selector, side, nodes in matcher.select_all(rule.selectors):
                matcher.steps_left -= len(nodes) * (1 + len(rule.declarations) // 8)
                if matcher.steps_left > 0:
                    rank = (not rule.is_layered, *_specificity(selector))
                    matches.append((rank, side, nodes, rule.declarations))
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
    return {place: tuple(blocks) for place, blocks in applied.items()}


class _Matcher:
    """The parser matches each step of a selector. Over a whole one it can take exponential time."""

    def __init__(self, page: LexborHTMLParser, tags: int, steps: int, quirks: bool) -> None:
        self.steps_left = steps
        self._page, self._tags = page, tags
        self._fold: Callable[[str], str] = str.lower if quirks else str
        self._found: dict[str, Nodes] = {}
        self._by_class: dict[str, Nodes] = defaultdict(list)
        for node in page.css("[class]"):
            for name in set(self._fold(node.attrs.get("class") or "").split()):
                self._by_class[name].append(node)

    def select_all(self, selectors: str) -> list[tuple[str, str, Nodes]]:
        """Each selector that matches, "before" or "after" if it generates text, and its nodes."""
        found = []
        try:
            for written in _SELECTOR.findall(selectors):
                selector, side, *_ = (*_GENERATED.split(written.strip()), "")
                if nodes := self._select(selector or "*"):
                    found.append((selector, side.lower(), nodes))
        except SelectolaxError:  # a browser drops the whole of a rule that it cannot parse
            return []
        return found

    def _select(self, selector: str) -> Nodes:
        nodes: Nodes | None = None
        for combinator, compound in _STEP.findall(selector):
            self.steps_left -= 4 + len(compound) ** 2 // 1024
            own = self._matching(compound) if self.steps_left > 0 else []
            nodes = own if nodes is None else nodes and self._related(own, combinator, nodes)
        return nodes or []

    def _matching(self, compound: str) -> Nodes:
        simple = _SIMPLE.fullmatch(compound)
        if simple and simple[2]:
            return self._by_class.get(self._fold(simple[2]), [])
        if compound not in self._found and not _NEVER.search(compound):
            searches = min(len(_SEARCHES.findall(re.sub(r"\[[^\]]*+\]?", "a", compound))), 8)
            steps = self._tags ** (1 + searches) * (1 + len(compound) // 16) // _NATIVE_SPEED
            if steps < self.steps_left:
                self.steps_left -= steps
                self._found[compound] = (
                    self._page.tags(compound.lower()) if simple else self._page.css(compound)
                )
        return self._found.get(compound, [])

    def _related(self, nodes: Nodes, combinator: str, earlier: Nodes) -> Nodes:
        """Those of `nodes` that stand to one of `earlier` as the combinator asks."""
        leads_there = dict.fromkeys([node.mem_id for node in earlier], True)
        step = _previous if combinator in ("+", "~") else _parent
        related = []
        for node in nodes:
            passed, other = [], step(node)
            while combinator in ("", "~") and other and other.mem_id not in leads_there:
                passed.append(other.mem_id)
                other = step(other)
            is_related = bool(other and leads_there.get(other.mem_id))
            leads_there.update(dict.fromkeys(passed, is_related))
            if is_related:
                related.append(node)
        self.steps_left -= 2 * len(nodes) + (self._tags if step is _previous else len(leads_there))
        return related


def _parent(node: LexborNode) -> LexborNode | None:
    return node.parent


def _previous(node: LexborNode) -> LexborNode | None:
    other = node.prev
    while other and not other.is_element_node:
        other = other.prev
    return other


def _is_used(attributes: dict[str, str | None]) -> bool:
    is_css = (attributes.get("type") or "text/css").lower() == "text/css"
    return is_css and css.applies_on_screen(attributes.get("media") or "")


def _specificity(selector: str) -> list[int]:
    pieces = _WEIGHED.findall(selector)
    return [sum([bool(piece[kind]) for piece in pieces]) for kind in range(3)]


def _generate(page: LexborHTMLParser, node: LexborNode, side: str, declarations: str) -> None:
    contents = [value for name, value, _ in css.declarations(declarations) if name == "content"]
    text = "".join(
        (node.attrs.get(attribute) or "")[:1024] if attribute else css.unescaped(double or single)
        for attribute, double, single in _CONTENT.findall("".join(contents[-1:]))[:8]
    )
    if text:
        span = page.create_node("span")
        span.attrs["style"] = declarations
        span.insert_child(text)
        if side == "before" and node.first_child:
            node.first_child.insert_before(span)
        else:
            node.insert_child(span)
