"""From an element's declarations and its parent's style to whether its text can be read."""

import math
import re
from typing import NamedTuple

from nbcli.decode.html import css
from nbcli.decode.html.boxes import BOX_PROPERTIES, Box
from nbcli.decode.html.values import BLACK, WHITE, Color, color, length, words

Declared = tuple[tuple[str, str], ...]  # properties and their values, weakest first

_LEAST_SIZE = 4  # pixels
_LEAST_CONTRAST = 0.09  # black on white is 1; #eee on white is 0.07, and #ddd 0.13

_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
_SIZES |= {"xx-large": 32, "xxx-large": 48, "initial": 16, "caption": 13, "menu": 13, "icon": 13}
_RELATIVE_SIZES = {"smaller": "83%", "larger": "120%", "inherit": "100%", "unset": "100%"}
_INKS = ("-webkit-text-fill-color", "-webkit-text-stroke", "text-shadow")
_GROUNDS = ("background", "background-color", "background-image")
_PROPERTIES = {"all", "color", "font", "font-size", "visibility", "background-clip"}
_PROPERTIES |= {"-webkit-background-clip", *_INKS, *_GROUNDS, *BOX_PROPERTIES}
_MAY_MATTER = re.compile(
    r"color|font(?!-[fwv]|-st)|display|visib|opac|backg|posit|overf|clip|transf|scale|zoom|filter"
    r"|indent|content|shadow|stroke|all|[:\s]-|\d{3}|:\s*+[0-3]\b|--|\\|transl"
)
_BACKGROUND_WORD = re.compile(
    r"[\d.+/-]|calc|(?:none|(?:no-)?repeat|top|bottom|left|right|center|fixed|scroll|local|cover"
    r"|contain|auto|round|space|text|initial|inherit|unset|\w+-box)\b"
)
_IMAGE = re.compile(r"url\(|gradient\(|image-set\(")
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]++|\([^()]*+\))*+))?\)")
_MOST_VARIABLES = 256
_LONGEST_VALUE = 1024


class Style(NamedTuple):
    """What an element hands down to its content."""

    quirks: bool  # the page has no modern doctype
    shows_text: bool = True
    shows_images: bool = True
    is_tiny: bool = False
    visible: bool = True
    size: float = 16
    color: Color = BLACK
    body_color: Color = BLACK
    inks: tuple[Color | None, ...] = (None,) * len(_INKS)
    ground: Color | None = WHITE  # None if it is an image
    box: Box = Box()
    variables: Declared = ()


def may_matter(declarations: str) -> bool:
    return bool(_MAY_MATTER.search(declarations.lower()))


def cascaded(blocks: tuple[str, ...]) -> Declared:
    """What bears on visibility in blocks of declarations, which come weakest first."""
    found = [
        (is_important, name, css.unescaped(" ".join(value.split())[:_LONGEST_VALUE]).lower())
        for block in blocks
        for name, value, is_important in css.declarations(block)
        if name in _PROPERTIES or name.startswith("--")
    ]
    return tuple([one[1:] for one in sorted(found, key=lambda one: one[0])])


def computed(parent: Style, declared: Declared) -> Style | None:
    """None if nothing inside the element can be seen, whatever its own style."""
    variables = dict(parent.variables) | {name: value for name, value in declared if name[1] == "-"}
    visible, size, own_color, inks = parent.visible, parent.size, parent.color, list(parent.inks)
    resolved = [(name, _substituted(value, variables)) for name, value in declared]
    for name, value in resolved:
        if name in ("font-size", "font", "all"):
            size = _first(_font_size(name, value, parent), size)
        if name in ("visibility", "all"):
            known = {"visible": True, "initial": True, "hidden": False, "collapse": False}
            visible = parent.visible if value in ("inherit", "unset") else known.get(value, visible)
        if name in ("color", "all"):
            own_color = _color(value, parent.color, parent) or own_color
    for name, value in resolved:
        if name in _INKS:
            colors = [_color(word, own_color, parent) for word in words(value)]
            inks[_INKS.index(name)] = next(filter(None, colors), None)
    box = parent.box.inner(resolved, size, parent.quirks)
    if box is None:
        return None
    ground, is_ink = _ground(resolved, own_color, parent)
    drawn = [BLACK if is_ink else inks[0] or own_color, *filter(None, inks[1:])]
    contrast = max([_contrast(ink, None if is_ink else ground) for ink in drawn]) * box.opacity
    shown = visible and box.is_on_screen and box.opacity >= _LEAST_CONTRAST
    return Style(
        parent.quirks,
        shown and contrast >= _LEAST_CONTRAST and size * box.scale >= _LEAST_SIZE and box.has_line,
        shown,
        box.is_tiny,
        visible,
        size,
        own_color,
        own_color if ("--body", "") in declared else parent.body_color,
        tuple(inks),
        ground,
        box,
        tuple(variables.items())[-_MOST_VARIABLES:],
    )


def _first(value: float | None, fallback: float) -> float:
    return fallback if value is None else value


def _substituted(value: str, variables: dict[str, str]) -> str:
    for _ in range(4):  # a variable may name another, or itself
        if "var(" not in value:
            break
        value = _VARIABLE.sub(lambda use: variables.get(use[1], use[2] or "unset"), value)
        value = value.strip()[:_LONGEST_VALUE]
    return value


def _font_size(name: str, value: str, parent: Style) -> float | None:
    if value == "-quirk":
        return 16 if parent.quirks else parent.size
    for word in words(value.replace("/", " /")) if name == "font" else [value]:
        unitless = parent.quirks and name == "font-size"
        size = length(_RELATIVE_SIZES.get(word, word), parent.size, parent.size, unitless)
        if size is not None and (name != "font" or not value.endswith(word) or word.isalpha()):
            return min(size, 1e4) if size >= 0 else 0 if "(" in word else None
        if word in _SIZES:
            return _SIZES[word]
    return None


def _color(value: str, current: Color, parent: Style) -> Color | None:
    if value == "-quirk":
        return parent.body_color if parent.quirks else current
    if value in ("inherit", "unset", "currentcolor", "initial"):
        return BLACK if value == "initial" else current
    return color(value) or (color(f"#{value}") if parent.quirks and len(value) in (3, 6) else None)


def _ground(
    declared: list[tuple[str, str]], current: Color, parent: Style
) -> tuple[Color | None, bool]:
    """The colour behind the text, and whether the background is painted on the letters."""
    own, has_image, is_ink = None, False, False
    for name, value in declared:
        if name == "background-color":
            is_reset = value in ("inherit", "initial", "unset")
            own = None if is_reset else _color(value, current, parent) or own
        elif name == "background-image":
            has_image = bool(_IMAGE.search(value))
        elif name == "background":
            rest = [word for word in words(value) if not _BACKGROUND_WORD.match(word)]
            colors = [current if word == "currentcolor" else color(word) for word in rest]
            if all(found or _IMAGE.search(word) for found, word in zip(colors, rest, strict=True)):
                own, has_image = next(filter(None, colors), None), None in colors
        elif name.endswith("background-clip"):
            is_ink = value == "text"
    if has_image or (own and own[3] < 1 and not parent.ground):
        return None, is_ink
    if own is None:
        return parent.ground, False
    under = parent.ground or WHITE
    red, green, blue = (own[n] * own[3] + under[n] * (1 - own[3]) for n in range(3))
    return (red, green, blue, 1), is_ink


def _contrast(ink: Color, ground: Color | None) -> float:
    """The distance between two colours, each channel weighted as the eye weighs it."""
    if ground is None:
        return ink[3]
    red, green, blue = (ink[n] - ground[n] for n in range(3))
    return ink[3] * math.sqrt(0.3 * red**2 + 0.59 * green**2 + 0.11 * blue**2)
