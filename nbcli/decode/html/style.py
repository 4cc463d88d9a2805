"""Works out whether an element's text can be read, from its declarations and its parent."""

import math
import re
from typing import NamedTuple

from nbcli.decode.html import css
from nbcli.decode.html.boxes import BOX_PROPERTIES, INLINE, Box, is_flattened
from nbcli.decode.html.values import BLACK, WHITE, Color, color, length, words

Declared = tuple[tuple[str, str], ...]  # properties and their values, weakest first

_LEAST_SIZE = 4  # pixels
_LEAST_CONTRAST = 0.09  # black on white is 1; #eee on white is 0.07, and #ddd 0.13

_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24}
_SIZES |= {"xx-large": 32, "xxx-large": 48, "initial": 16, "caption": 13, "menu": 13, "icon": 13}
_RELATIVE_SIZES = {"smaller": "83%", "larger": "120%", "inherit": "100%", "unset": "100%"}
_INKS = ("-webkit-text-fill-color", "-webkit-text-stroke", "text-shadow")
_PAINTS = {*_INKS, "background", "background-color", "background-image", "background-clip"}
_PAINTS |= {"-webkit-background-clip", "box-shadow", "filter", "backdrop-filter", "mix-blend-mode"}
_PHYSICAL = {  # in writing that runs from left to right
    f"{box}{flow}-{end}": f"{box.removeprefix('inset-')}{side}"
    for box in ("inset-", "margin-", "padding-")
    for flow, sides in (("inline", ("left", "right")), ("block", ("top", "bottom")))
    for end, side in zip(("start", "end"), sides, strict=True)
}
_PHYSICAL |= {f"{bound}inline-size": f"{bound}width" for bound in ("", "min-", "max-")}
_PHYSICAL |= {f"{bound}block-size": f"{bound}height" for bound in ("", "min-", "max-")}
_PROPERTIES = {"-body", "-root", "all", "color", "font", "font-size", "line-height", "visibility"}
_PROPERTIES |= {*_PHYSICAL, *_PAINTS, *BOX_PROPERTIES}
_INHERITS = ("inherit", "unset")
_VISIBLE = {"visible": True, "initial": True, "hidden": False, "collapse": False}
_GREY: Color = (0.5, 0.5, 0.5, 1)
_MAY_MATTER = (
    r"color|font(?!-[fwv]|-st)|display|visib|opac|backg|posit|overf|clip|transf|scale|zoom|filter"
    r"|indent|content|shadow|stroke|all|[:\s]-|\d{3}|:\s*+[0-3]\b|--|\\|transl|anim|contain|line-h|blend|revert"
)
_BACKGROUND_WORD = (
    r"[\d.+/-]|calc|(?:none|(?:no-)?repeat|top|bottom|left|right|center|fixed|scroll|local|cover"
    r"|contain|auto|round|space|text|initial|inherit|unset|\w+-box)\b"
)
_NO_IMAGE = r"""url\(\s*+(?:""|'')?\s*+\)"""
_GRADIENT = r"[\w-]*gradient\((.*)\)"
_RECOLORING = r"inset|invert|brightness|contrast\(|drop-shadow|difference|exclusion"
_REMS = r"(?a)(?<![\d.])(\d*+\.?\d*+)(?<=\d)rem\b"
_VARIABLE = r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]++|\([^()]*+\))*+))?\)"
_MOST_VARIABLES = 128
_LONGEST_VALUE = 1024


class Style(NamedTuple):
    """This is what an element hands down to its content."""

    quirks: bool  # the page has no modern doctype
    shows_text: bool = True
    shows_images: bool = True
    visible: bool = True
    size: float = 16
    root_size: float = 16
    color: Color = BLACK
    body_color: Color = BLACK
    inks: tuple[Color | None, ...] = (None,) * len(_INKS)
    ground: Color | None = WHITE  # None if it is an image
    block_ground: Color | None = WHITE  # an inline background is not behind the blocks inside it
    box: Box = Box()
    variables: Declared = ()


def may_matter(declarations: str) -> bool:
    return bool(re.search(_MAY_MATTER, declarations.lower()))


def cascaded(blocks: tuple[str, ...]) -> Declared:
    """Return what bears on visibility in blocks of declarations, which come weakest first."""
    normal: list[tuple[str, str]] = []
    important: list[tuple[str, str]] = []
    for block in filter(None, blocks):
        for name, value, is_important in css.declarations(block):
            if name in _PROPERTIES or name.startswith("--"):
                tidied = css.unescaped(" ".join(value.split())[:_LONGEST_VALUE]).lower()
                (important if is_important else normal).append((_PHYSICAL.get(name, name), tidied))
    return (*normal, *important)


def computed(parent: Style, declared: Declared, display: str) -> Style | None:
    """Return an element's style, or None if nothing inside it can be seen whatever its style."""
    if not display.startswith("inline") and parent.ground != parent.block_ground:
        parent = parent._replace(ground=parent.block_ground)
    variables = parent.variables
    if defined := [(name, value) for name, value in declared if name.startswith("--")]:
        variables = tuple(dict([*variables, *defined]).items())[-_MOST_VARIABLES:]
    visible, size, text_color = parent.visible, parent.size, parent.color
    painting, boxing = [], []
    for name, written in declared:
        value = _substituted(written, dict(variables)) if "var(" in written else written
        if parent.root_size != 16 and "rem" in value:
            value = re.sub(_REMS, lambda rems: f"{float(rems[1]) * parent.root_size:g}px", value)
        if name in ("color", "all"):
            text_color = _color(value, parent.color, parent) or text_color
        if name in ("font-size", "font", "all"):
            size = _font_size(name, value, parent, size)
        if name in ("visibility", "all"):
            visible = parent.visible if value in _INHERITS else _VISIBLE.get(value, visible)
        elif name in _PAINTS:  # these may name the colour, which is not settled yet
            painting.append((name, value))
        if name in BOX_PROPERTIES:
            boxing.append((name, value))
    box = parent.box.inner(boxing, size, parent.quirks) if boxing else parent.box
    if box is None:
        return None
    inks, ground = (
        _painted(painting, text_color, parent) if painting else (parent.inks, parent.ground)
    )
    contrast = _contrast(inks[0] or text_color, ground)
    for ink in filter(None, inks[1:]):
        contrast = max(contrast, _contrast(ink, ground))
    shows_images = (
        visible and box.is_on_screen and not box.is_clipped and box.opacity >= _LEAST_CONTRAST
    )
    is_legible = contrast * box.opacity >= _LEAST_CONTRAST and size * box.scale >= _LEAST_SIZE
    if boxing and display not in (*INLINE, "table-cell") and is_flattened(declared):
        is_legible = False  # until an element inside it has a style of its own
    body_color = text_color if ("-body", "") in declared else parent.body_color
    return Style(
        parent.quirks,
        shows_images and is_legible and box.has_line,
        shows_images,
        visible,
        size,
        size if ("-root", "") in declared else parent.root_size,
        text_color,
        body_color,
        inks,
        ground,
        parent.block_ground if display in INLINE else ground,
        box,
        variables,
    )


def _substituted(value: str, variables: dict[str, str]) -> str:
    for _ in range(4):  # a variable may name another, or itself
        if "var(" not in value:
            break
        value = re.sub(
            _VARIABLE, lambda use: variables.get(use[1], use[2] or "unset"), value, count=4
        )
        value = value.strip()[:_LONGEST_VALUE]
    return value


def _font_size(name: str, value: str, parent: Style, earlier: float) -> float:
    if value == "-quirk":
        return 16 if parent.quirks else parent.size
    for word in words(value.replace("/", " /")) if name == "font" else [value]:
        if word in _SIZES:
            return _SIZES[word]
        unitless = parent.quirks and name == "font-size"
        size = length(_RELATIVE_SIZES.get(word, word), parent.size, parent.size, unitless)
        lacks_family = name == "font" and value.endswith(word) and not word.isalpha()
        if size is not None and not lacks_family:
            return min(size, 1e4) if size >= 0 else 0 if "(" in word else earlier
    return earlier


def _color(value: str, current: Color, parent: Style) -> Color | None:
    if value == "-quirk":
        return parent.body_color if parent.quirks else current
    if value in (*_INHERITS, "currentcolor", "initial"):
        return BLACK if value == "initial" else current
    if "(" in value and not value.startswith("calc"):
        return color(value) or _GREY  # one that is not understood shows on light and on dark
    return color(value) or (color(f"#{value}") if parent.quirks and len(value) in (3, 6) else None)


def _painted(
    declared: list[tuple[str, str]], current: Color, parent: Style
) -> tuple[tuple[Color | None, ...], Color | None]:
    """Return the colours that the letters have besides `color`, and the one behind them."""
    inks, fill, fills_letters, is_recolored = list(parent.inks), None, False, False
    images: list[str] = []  # and colours that are not understood
    for name, written in declared:
        value = re.sub(_NO_IMAGE, "none", written) if "url(" in written else written
        if name in _INKS:
            colors = [_color(word, current, parent) for word in words(value)]
            inks[_INKS.index(name)] = next(filter(None, colors), None)
        elif name == "background-color":
            is_reset = value in _INHERITS or value == "initial"
            fill = None if is_reset else _color(value, current, parent) or fill
        elif name == "background-image":
            images = [word for word in words(value) if "(" in word]
        elif name == "background":
            rest = [word for word in words(value) if not re.match(_BACKGROUND_WORD, word)]
            colors = [current if word == "currentcolor" else color(word) for word in rest]
            others = [word for found, word in zip(colors, rest, strict=True) if not found]
            if all("(" in word for word in others):
                fill, images = next(filter(None, colors), None), others
        elif name.endswith("background-clip"):
            fills_letters = value == "text"
        elif re.search(_RECOLORING, value):
            is_recolored = True
    if fills_letters:
        return (inks[0], _GREY if images else fill, *inks[2:]), parent.ground
    ground = _blended(fill, parent.ground) if fill else parent.ground
    is_known = not is_recolored and all(_blends_in(image, ground) for image in images)
    return tuple(inks), ground if is_known else None


def _blends_in(image: str, ground: Color | None) -> bool:
    """Return whether an image is a gradient that has only the colour behind it."""
    if not (gradient := re.fullmatch(_GRADIENT, image)):
        return False
    rest = [word for word in words(gradient[1]) if word != "to"]
    stops = [color(word) for word in rest if not re.match(_BACKGROUND_WORD, word)]
    return all(stop and _contrast(stop, ground) < _LEAST_CONTRAST / 2 for stop in stops)


def _blended(over: Color, under: Color | None) -> Color | None:
    if over[3] == 1 or under is None:
        return over if over[3] == 1 else None
    red, green, blue = (over[n] * over[3] + under[n] * (1 - over[3]) for n in range(3))
    return red, green, blue, 1


def _contrast(ink: Color, ground: Color | None) -> float:
    """Return the distance between two colours, with each channel weighted as by the eye."""
    if ground is None:
        return ink[3]
    red, green, blue = ink[0] - ground[0], ink[1] - ground[1], ink[2] - ground[2]
    return ink[3] * math.hypot(0.45 * red, 0.88 * green, 0.16 * blue)
