"""What an element's tag, attributes and rules declare, before its parent is known."""

from typing import NamedTuple

from nbcli.decode.html.boxes import BOX_PROPERTIES, display_of, may_conceal
from nbcli.decode.html.guards import RENAMED
from nbcli.decode.html.style import Declared, cascaded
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
_PARTICULAR = ("a", "area", "details", "dialog", "form", "img", "input", "select", "source", "svg")

Attributes = dict[str, str | None]
HINTS = frozenset(("color", "size", "bgcolor", "background", "hidden", "popover"))


class Element(NamedTuple):
    display: str
    declared: Declared  # empty if it can change nothing
    particular: str  # its tag or "background", if that asks for more than a style


def hints(attributes: Attributes) -> tuple[str | bool | None, ...]:
    get = attributes.get
    is_hidden = "hidden" in attributes or "popover" in attributes
    return get("color"), get("size"), get("bgcolor"), bool(get("background")), is_hidden


def element(
    tag: str | None,
    rules: tuple[str, ...],
    style: str | None,
    has_address: bool,
    color: str | None,
    size: str | None,
    bgcolor: str | None,
    background: bool,
    is_hidden: bool,
) -> Element:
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
            [(n, default.get(n, "unset") if v in _REVERTS else v) for n, v in declared]
        )
    display = display_of(declared)
    if tag in ("html", "body"):  # their overflow is the window's
        declared = tuple([one for one in declared if not one[0].startswith("overflow")])
    if tag != "img" and not may_conceal(declared):
        declared = tuple([one for one in declared if one[0] not in BOX_PROPERTIES])
    if tag in _PAINTED and background:
        return Element(display, declared, "background")
    return Element(display, declared, tag if tag in _PARTICULAR else "")


def page_colors(body: Attributes) -> str:
    """The attributes of <body> that colour its text and its links, as declarations."""
    text, link = (legacy_color(body.get(name) or "") for name in ("text", "link"))
    return f"color:{text};--link-color:{link or '#00e'}"
