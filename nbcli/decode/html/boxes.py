"""Works out where an element's box is, and whether it is squeezed, clipped or faded away.

There is no layout here: only offsets and sizes that are written down count.
"""

import math
import re
from typing import NamedTuple

from nbcli.decode.html.values import SCREEN_HEIGHT, SCREEN_WIDTH, length, words

INLINE = ("inline", "contents", "initial", "unset")

_OUT_OF_FLOW = {
    ("float", "left"),
    ("float", "right"),
    ("position", "absolute"),
    ("position", "fixed"),
}
_SIDES = ("top", "right", "bottom", "left")
_LENGTHS = {*_SIDES, "margin-top", "margin-left", "padding-top", "padding-left", "text-indent"}
_LENGTHS |= {"padding-bottom", "padding-right"}
_LENGTHS |= {f"{bound}{axis}" for bound in ("", "min-", "max-") for axis in ("width", "height")}
_SHORTHANDS = {"inset": "", "margin": "margin-", "padding": "padding-"}
_KEYWORDS = {
    "display": (
        r"none|contents|initial|unset|inherit|(?:inline|block|flow|flex|grid|table|list-item|ruby"
        r"|-webkit-(?:inline-)?(?:box|flex))(?:[ -](?:block|flex|grid|table|flow|root|cell|row"
        r"|caption|group|header|footer|column))*"
    ),
    "position": "static|relative|absolute|fixed|sticky|initial|unset",
    "float": "left|right|none",
    "contain": "(?:(?:none|strict|content|size|layout|style|paint) ?)+",
    "content-visibility": "visible|hidden|auto",
    **dict.fromkeys(
        ("overflow", "overflow-x", "overflow-y"),
        "(?:(?:visible|hidden|clip|scroll|auto|initial|unset) ?){1,2}",
    ),
}
_EFFECTS = ("opacity", "filter", "zoom", "transform", "scale", "translate", "clip", "clip-path")
_ANIMATIONS = ("animation", "animation-name", "-webkit-animation")
BOX_PROPERTIES = {*_LENGTHS, *_SHORTHANDS, *_KEYWORDS, *_EFFECTS, *_ANIMATIONS}

_FUNCTION = r"(?<![\w-])([\w-]++)\(((?:[^()]++|\([^)]*+\)?)*+)\)?"
_HARMLESS = re.compile(
    r"display:(?:block|inline|inline-block|table|table-cell)|float:.*"
    r"|(?:margin|padding)[\w-]*:(?:(?:auto|\d\d?(?:\.\d+)?(?:px|pt)?|0[a-z]+)(?: |\Z))++"
    r"|[\w-]*(?:width|height):(?:auto|[1-9]\d+(?:px|pt|%)?)"
)
_TOO_THIN = 5  # pixels, in which no letter fits
_LEAST_MOVE = 100  # pixels; a smaller offset is only spacing
_FAR, _DEEP = 3000, 9000  # pixels to the right and below, where nobody scrolls


class Box(NamedTuple):
    x: float = 0
    y: float = 0
    scale: float = 1
    opacity: float = 1
    indent: float = 0
    has_line: bool = True  # its first line is not indented off the screen
    is_on_screen: bool = True
    is_tiny: bool = False
    is_clipped: bool = False  # by a static box, which an absolute one escapes

    def inner(self, declared: list[tuple[str, str]], em: float, quirks: bool) -> "Box | None":
        """Return the box of an element inside this one, or None if nothing in it can be seen."""
        values, sizes = _valid(declared, em, quirks)
        display, position = values.get("display", "inline"), values.get("position")
        is_absolute = position in ("absolute", "fixed")
        is_box = is_absolute or values.get("float", "none") != "none" or display not in INLINE
        width, height = _extent(sizes, "width", "right"), _extent(sizes, "height", "bottom")
        is_tiny = min(width, height) <= _TOO_THIN
        indent = sizes.get("text-indent", self.indent)
        clips = is_box and not display.startswith("table") and _clips(values)
        is_collapsed = clips and (is_tiny or indent >= min(width, SCREEN_WIDTH))
        is_clipped = is_collapsed or (self.is_clipped and not is_absolute)
        has_room = min(width, height + sizes.get("padding-top", 0)) > _TOO_THIN >= height
        if (
            display in ("none", "table-column", "table-column-group")
            or (is_clipped and (is_absolute or position == "relative") and not has_room)
            or (is_box and values.get("content-visibility") == "hidden")
            or (is_absolute and _is_empty_shape(values.get("clip", "")))
            or _is_empty_shape(values.get("clip-path", ""))
        ):
            return None
        x, y, scale = _transformed(values, em, width) if is_box else (0, 0, 1)
        x += sizes.get("margin-left", 0) + sizes.get("padding-left", 0)
        y += sizes.get("margin-top", 0) + sizes.get("padding-top", 0) if is_box else 0
        if is_absolute or position == "relative":
            x += sizes.get("left", -sizes.get("right", 0))
            y += sizes.get("top", -sizes.get("bottom", 0))
        is_moved = max(abs(x), abs(y)) >= _LEAST_MOVE
        x, y = (self.x + x, self.y + y) if is_moved else (self.x, self.y)
        right, bottom = (SCREEN_WIDTH, SCREEN_HEIGHT) if position == "fixed" else (_FAR, _DEEP)
        left, top = min(width, SCREEN_WIDTH), min(height, 400) if is_absolute else SCREEN_WIDTH
        faded = [
            "".join(arguments)
            for name, arguments in _functions(values, "filter")
            if name == "opacity"
        ]
        fades = [_factor(word) for word in (values.get("opacity", "1"), *faded)]
        return Box(
            x,
            y,
            self.scale * scale * (_factor(values.get("zoom", "1")) or 1),
            self.opacity * math.prod([min(max(fade, 0), 1) for fade in fades]),
            indent if abs(indent) >= _LEAST_MOVE else 0,
            -SCREEN_WIDTH < x + indent < _FAR if is_box else self.has_line,
            -left < x < right and -top < y < bottom if is_moved else self.is_on_screen,
            is_tiny,
            is_clipped,
        )


def may_conceal(declared: tuple[tuple[str, str], ...]) -> bool:
    """Return whether a box is worth working out. Most are only spaced and sized."""
    return not all(
        name not in BOX_PROPERTIES or _HARMLESS.fullmatch(f"{name}:{value}")
        for name, value in declared
    )


def display_of(declared: tuple[tuple[str, str], ...]) -> str:
    valid = [
        value
        for name, value in declared
        if name == "display" and re.fullmatch(_KEYWORDS[name], value)
    ]
    display = valid[-1] if valid else "inline"
    return (
        "inline-block" if display == "inline" and not _OUT_OF_FLOW.isdisjoint(declared) else display
    )


def is_flattened(declared: tuple[tuple[str, str], ...]) -> bool:
    """Return whether the box is only as high as its lines, which have no height, and clips them."""
    values = dict(declared)
    if length(values.get("line-height", ""), 16, 16) != 0 or not _clips(values):
        return False
    return not any(name.startswith(("height", "min-height", "padding")) for name in values)


def _valid(
    declared: list[tuple[str, str]], em: float, quirks: bool
) -> tuple[dict[str, str], dict[str, float]]:
    """Return the last value of each property that a browser would accept: words, then lengths."""
    values: dict[str, str] = {}
    lengths, sizes = [], {}
    for name, value in declared:
        if name in _LENGTHS:
            lengths.append((name, value))
        elif name in _SHORTHANDS and 0 < len(sides := words(value)) <= 4:
            sides = [*sides, sides[1]] if len(sides) == 3 else sides * 4
            lengths += [(_SHORTHANDS[name] + side, sides[n]) for n, side in enumerate(_SIDES)]
        elif name == "opacity":
            values |= {name: value} if value.isalpha() or _factor(value, -1) != -1 else {}
        elif name in _ANIMATIONS:
            values["animation"] = value
        elif name in _EFFECTS or (name in _KEYWORDS and re.fullmatch(_KEYWORDS[name], value)):
            values[name] = value
    if values.get("animation", "none") not in (
        "none",
        "initial",
        "unset",
    ):  # it may undo any effect
        values = {name: value for name, value in values.items() if name not in _EFFECTS}
    is_absolute = values.get("position") in ("absolute", "fixed")
    for name, value in lengths:
        if name in ("height", "max-height") and "%" in value and not is_absolute:
            value = "auto"  # as it is, unless the parent has a height
        whole = SCREEN_HEIGHT if name.endswith(("top", "bottom", "height")) else SCREEN_WIDTH
        if (size := length(value, em, whole, quirks)) is not None:
            sizes[name] = size
        elif value in ("auto", "none", "initial", "unset", "fit-content", "max-content"):
            sizes.pop(name, None)
    return values, sizes


def _extent(sizes: dict[str, float], axis: str, side: str) -> float:
    written = [sizes.get(name, -1) for name in (axis, f"max-{axis}")]
    most = min([size for size in written if size >= 0], default=math.inf)
    return max(most, sizes.get(f"min-{axis}", 0)) + sizes.get(f"padding-{side}", 0)


def _clips(values: dict[str, str]) -> bool:
    overflows = " ".join(
        [values.get(name, "") for name in ("overflow", "overflow-x", "overflow-y")]
    )
    is_contained = any(word in values.get("contain", "") for word in ("paint", "strict", "content"))
    return is_contained or any(word in overflows for word in ("hidden", "clip", "scroll", "auto"))


def _factor(word: str, otherwise: float = 1) -> float:
    factor = None if word[-1:].isalpha() else length(word, 0, 1, unitless=True)
    return otherwise if factor is None else factor


def _functions(values: dict[str, str], name: str) -> list[tuple[str, list[str]]]:
    return [
        (function, words(arguments))
        for function, arguments in re.findall(_FUNCTION, values.get(name, ""))
    ]


def _transformed(values: dict[str, str], em: float, width: float) -> tuple[float, float, float]:
    """Return how far the box is moved across and down, and the least factor that scales it."""
    x, y, scale = 0.0, 0.0, 1.0
    separate = [(name, words(values[name])) for name in ("scale", "translate") if name in values]
    for name, arguments in separate + _functions(values, "transform"):
        if name.startswith("translate") and name != "translatez":
            # Where the box stands is not known, so it takes twice its width to leave the screen.
            wholes = (0 if name == "translatey" else min(width, SCREEN_WIDTH) / 2, 0)
            pairs = zip(arguments, wholes, strict=False)
            moves = [length(word, em, whole) or 0 for word, whole in pairs] + [0, 0]
            x, y = (x, y + moves[0]) if name == "translatey" else (x + moves[0], y + moves[1])
        elif name.startswith("scale") and name != "scalez":
            scale *= min([abs(_factor(word)) for word in arguments[:2]], default=1)
        elif name == "matrix" and len(arguments) == 6:
            a, b, c, d, across, down = map(_factor, arguments)
            x, y, scale = x + across, y + down, scale * min(math.hypot(a, b), math.hypot(c, d))
        elif name in ("rotatex", "rotatey") and arguments in (["90deg"], ["-90deg"], ["270deg"]):
            scale = 0
    return x, y, scale


def _is_empty_shape(value: str) -> bool:
    shape = re.match(_FUNCTION, value)
    if not shape:
        return False
    sizes = [length(word, 16, SCREEN_WIDTH, unitless=True) for word in words(shape[2])]
    known = [size for size in sizes if size is not None]
    if shape[1] == "rect" and len(known) == 4:
        return min(known[1] - known[3], known[2] - known[0]) <= _TOO_THIN
    if shape[1] == "inset" and known:
        top, right, bottom, left = ([*known, known[1]] if len(known) == 3 else known * 4)[:4]
        return max(top + bottom, left + right) >= SCREEN_WIDTH
    if shape[1] == "polygon":
        return len(set(known[::2])) == 1 or len(set(known[1::2])) == 1
    return shape[1] in ("circle", "ellipse") and bool(known) and sizes[0] == 0
