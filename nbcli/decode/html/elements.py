"""Works out what an element declares, and the step from its parent's style to its own.

Each is worked out once, because mail repeats its styles.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

from nbcli.decode.html.boxes import BOX_PROPERTIES, INLINE, display_of, may_conceal
from nbcli.decode.html.guards import RENAMED
from nbcli.decode.html.style import Declared, Style, cascaded, computed
from nbcli.decode.html.values import legacy_color

# A browser's own style sheet, as the HTML standard suggests it.
_BLOCKS = """address article aside blockquote br center dd details dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main marquee menu
    nav ol optgroup option p plaintext pre search section summary ul xmp"""
_UNSEEN = """annotation base datalist defs desc head link meta metadata noembed noframes param rp
    script style symbol title"""
_CONTROL = "display:block;font-size:small;color:#000;background:#eee"
_DEFAULTS = {
    **dict.fromkeys(_BLOCKS.split(), "display:block"),
    **dict.fromkeys(_UNSEEN.split(), "display:none"),
    **dict.fromkeys(("audio", "iframe", "meter", "progress", "video"), "display:none!important"),
    **dict.fromkeys(("button", "input", "select", "textarea"), _CONTROL),
    **dict.fromkeys(("caption", "td", "th", "tr"), "display:table-cell"),
    "table": "display:table;font-size:-quirk;color:-quirk",
    "body": "display:block;-body:",
    "html": "display:block;-root:",
    "dialog": "display:block",
    "mark": "color:#000;background:#ff0",
    "img": "display:inline-block",
    "svg": "font-size:0",
    **dict.fromkeys(("text", "foreignobject"), "display:block;font-size:medium"),
}
_REVERTS = ("revert", "revert-layer")
_PAINTED = ("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee")
_SPECIAL = ("a", "area", "details", "dialog", "form", "img", "input", "select", "source", "svg")
_MOST_CHARACTERS, _ENTRY_CHARACTERS = 1 << 23, 256

Attributes = dict[str, str | None]
HINTS = frozenset(("color", "size", "bgcolor", "background", "hidden", "popover"))


class _Element(NamedTuple):
    display: str
    declared: Declared  # empty if it can change nothing
    special: str  # its tag or "background", if that asks for more than a style


# A step holds the element's style (None if it is not displayed), the steps from that style,
# whether it parts words ("fr<b></b>ee" reads "free") and its `special`. A tuple unpacks fastest.
Step = tuple[Style | None, "Steps", bool, str]
Steps = dict[Hashable, Step]

_steps: dict[Style | None, Steps] = {}
_elements: dict[tuple[Any, ...], _Element] = {}
_characters = 0  # about how many those two hold


def steps_from(style: Style | None) -> Steps:
    return _steps.setdefault(style, {})


def new_step(
    parent: Style, tag: str | None, rules: tuple[str, ...], attributes: Attributes
) -> Step:
    """Return the step into an element, for the caller to keep among `steps_from(parent)`."""
    written = (tag, rules, attributes.get("style"), "href" in attributes, *hints(attributes))
    _make_room(sum(map(len, filter(None, (tag, *rules, *attributes.values())))))
    if (element := _elements.get(written)) is None:
        element = _elements[written] = _element(*written)
    display, declared, special = element
    may_change = declared or parent.ground != parent.block_ground
    style = computed(parent, declared, display) if may_change else parent
    parts_words = display not in INLINE and not display.startswith("inline")
    return style, steps_from(style), parts_words, special


def _make_room(characters: int) -> None:
    global _characters
    _characters += _ENTRY_CHARACTERS + characters
    if _characters > _MOST_CHARACTERS:
        _characters = 0
        for steps in list(_steps.values()):  # another thread may be adding one
            steps.clear()
        _steps.clear()
        _elements.clear()


def hints(attributes: Attributes) -> tuple[str | None, str | None, str | None, bool, bool]:
    """Return the attributes that style an element without CSS."""
    get = attributes.get
    is_hidden = "hidden" in attributes or "popover" in attributes
    return get("color"), get("size"), get("bgcolor"), bool(get("background")), is_hidden


def _element(
    tag: str | None,
    rules: tuple[str, ...],
    style: str | None,
    has_address: bool,
    color: str | None,
    size: str | None,
    bgcolor: str | None,
    background: bool,
    is_hidden: bool,
) -> _Element:
    """The arguments from `color` on are those that `hints` gives."""
    tag = (tag or "").lower().removeprefix(RENAMED)
    presented = [_DEFAULTS.get(tag, ""), "display:none" * is_hidden]
    if tag == "a" and has_address:
        presented.append("color:var(--link-color,#00e)")
    if tag == "font" and color:
        presented.append(f"color:{legacy_color(color)}")
    if tag == "font" and size and size.strip().lstrip("+-")[:1].isdigit():
        presented.append("font-size:medium")  # all seven sizes can be read
    if tag in _PAINTED and bgcolor:
        presented.append(f"background-color:{legacy_color(bgcolor)}")
    if tag in _PAINTED and background:
        presented.append("background-image:url(_)")
    declared = cascaded((";".join(presented), *rules, style or ""))
    if any(value in _REVERTS for _, value in declared):
        default = dict(cascaded((presented[0],)))
        declared = tuple(
            (name, default.get(name, "unset") if value in _REVERTS else value)
            for name, value in declared
        )
    display = display_of(declared)
    if tag in ("html", "body"):  # their overflow is the window's
        declared = tuple([pair for pair in declared if not pair[0].startswith("overflow")])
    if tag != "img" and not may_conceal(declared):
        declared = tuple([pair for pair in declared if pair[0] not in BOX_PROPERTIES])
    if tag in _PAINTED and background:
        return _Element(display, declared, "background")
    return _Element(display, declared, tag if tag in _SPECIAL else "")


def page_colors(body: Attributes) -> str:
    """Return, as declarations, the attributes of <body> that colour its text and links."""
    text, link = (legacy_color(body.get(name) or "") for name in ("text", "link"))
    return f"color:{text};--link-color:{link or '#00e'}"
