"""What an element's tag, attributes and rules declare, before its parent is known."""

from typing import NamedTuple

from nbcli.decode.html.boxes import INLINE, display_of
from nbcli.decode.html.guards import RENAMED
from nbcli.decode.html.style import Declared, cascaded
from nbcli.decode.html.values import legacy_color

# A browser's own style sheet, as the HTML standard suggests it.
_BLOCKS = """address article aside blockquote br center dd details dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li listing main marquee menu
    nav ol optgroup option p plaintext pre search section summary ul xmp"""
_UNSEEN = """base datalist defs desc head link meta metadata noembed noframes param rp script
    style symbol title"""
_CONTROL = "display:block;font-size:small;color:#000;background:#eee"
_DEFAULTS = {
    **dict.fromkeys(_BLOCKS.split(), "display:block"),
    **dict.fromkeys(_UNSEEN.split(), "display:none"),
    **dict.fromkeys(("audio", "iframe", "meter", "progress", "video"), "display:none!important"),
    **dict.fromkeys(("button", "select", "textarea"), _CONTROL),
    **dict.fromkeys(("caption", "td", "th", "tr"), "display:table-cell"),
    "table": "display:table;font-size:-quirk;color:-quirk",
    "body": "display:block;--body:",
    "dialog": "display:block",
    "a": "color:var(--link-color)",
    "mark": "color:#000;background:#ff0",
    "img": "display:inline-block",
    "svg": "font-size:0",
    "text": "display:block;font-size:medium",
}
_PAINTED = ("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee")
_PARTICULAR = ("a", "area", "details", "dialog", "form", "img", "select")

STYLING = frozenset(("style", "color", "size", "bgcolor", "background", "hidden", "popover"))


class Element(NamedTuple):
    parts_words: bool  # an inline element does not: "fr<b></b>ee" reads "free"
    declared: Declared  # empty if it can change nothing
    particular: str  # its tag, if that asks for more than a style


def element(
    tag: str | None,
    rules: tuple[str, ...] = (),
    style: str | None = None,
    color: str | None = None,
    size: str | None = None,
    bgcolor: str | None = None,
    background: str | None = None,
    is_hidden: bool = False,
) -> Element:
    tag = (tag or "").removeprefix(RENAMED)
    hints = [_DEFAULTS.get(tag, ""), "display:none" * is_hidden]
    if tag == "font" and color:
        hints.append(f"color:{legacy_color(color)}")
    if tag == "font" and size and size.strip().lstrip("+-")[:1].isdigit():
        hints.append("font-size:medium")  # all seven sizes can be read
    if tag in _PAINTED and bgcolor:
        hints.append(f"background-color:{legacy_color(bgcolor)}")
    if tag in _PAINTED and background:
        hints.append("background-image:url()")
    declared = cascaded((";".join(hints), *rules, style or ""))
    display = display_of(declared)
    parts_words = display not in INLINE and not display.startswith("inline")
    matters = display == "none" or any(name != "display" or "var(" in v for name, v in declared)
    return Element(parts_words, declared if matters else (), tag if tag in _PARTICULAR else "")


def page_colors(body: dict[str, str | None]) -> str:
    """The attributes of <body> that colour its text and its links, as declarations."""
    text, link = (legacy_color(body.get(name) or "") for name in ("text", "link"))
    return f"color:{text};--link-color:{link or '#00e'}"
