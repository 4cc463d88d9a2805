"""Reads CSS lengths and colours. Each is None where a browser would reject it."""

import re
from functools import lru_cache

SCREEN_WIDTH, SCREEN_HEIGHT = 800, 600

Color = tuple[float, float, float, float]  # red, green, blue and alpha, from 0 to 1
BLACK: Color = (0, 0, 0, 1)
WHITE: Color = (1, 1, 1, 1)

_DIMENSION = re.compile(r"([+-]?(?:\d*\.)?\d+(?:e[+-]?\d+)?)([a-z]*|%)", re.ASCII)
_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16}
_PIXELS |= {"vw": SCREEN_WIDTH / 100, "vh": SCREEN_HEIGHT / 100}
_PIXELS |= {"vmax": SCREEN_WIDTH / 100, "vmin": SCREEN_HEIGHT / 100}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5, "lh": 1.2}
_FUNCTION = re.compile(r"(calc|min|max|clamp|)\((.*)\)")
_WORD = re.compile(r"(?:[^\s,()]++|\((?:[^()]++|\((?:[^()]++|\([^)]*+\)?)*+\)?)*+\)?)++")
_HEX = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_LONGEST = 200
_SYSTEM_COLORS = {
    "#fff": "canvas field window background menu infobackground appworkspace scrollbar"
    " activecaption inactivecaption highlighttext selecteditemtext accentcolortext",
    "#efefef": "buttonface buttonhighlight buttonshadow threedface",
    "#000": "canvastext fieldtext windowtext buttontext menutext infotext captiontext marktext",
    "#06d": "linktext visitedtext activetext highlight selecteditem accentcolor",
    "#808080": "graytext",
    "#ff0": "mark",
}


def words(value: str) -> list[str]:
    """Split a value into words. A function is one word, with its arguments."""
    return _WORD.findall(value)


def length(value: str, em: float, whole: float, unitless: bool = False) -> float | None:
    """Return a length in pixels. `whole` is what 100% means."""
    if len(value) > _LONGEST:
        return None
    if function := _FUNCTION.fullmatch(value):
        return _calculated(function[1], function[2], em, whole)
    if not (found := _DIMENSION.fullmatch(value)):
        return None
    number, unit = max(min(float(found[1]), 1e9), -1e9), found[2]
    if not unit:
        return number if unitless or not number else None
    scale = whole / 100 if unit == "%" else em * _EMS[unit] if unit in _EMS else _PIXELS.get(unit)
    return None if scale is None else number * scale


@lru_cache(1024)
def color(value: str) -> Color | None:
    if not _HEX.fullmatch(value):
        return _named_color(value) if value[:1].isalpha() and len(value) < _LONGEST else None
    digits = value[1:] if len(value) > 5 else "".join([digit * 2 for digit in value[1:]])
    red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
    return red / 255, green / 255, blue / 255, alpha / 255


def legacy_color(attribute: str) -> str:
    """Return the colour that the HTML standard finds in any value of bgcolor and the like."""
    value = attribute.strip().lower()[:128]
    if not value or ((value.isalpha() or (value[0] == "#" and len(value) == 4)) and color(value)):
        return "" if value == "transparent" else value
    if len(value) == 7 and _HEX.fullmatch(value):
        return value
    digits = re.sub("[^0-9a-f]", "0", value.removeprefix("#"))
    size = max(-(-len(digits) // 3), 1)
    thirds = [digits.ljust(3 * size, "0")[n * size : (n + 1) * size][-8:] for n in range(3)]
    while len(thirds[0]) > 2 and all(third[0] == "0" for third in thirds):
        thirds = [third[1:] for third in thirds]
    return "#" + "".join([third[:2].zfill(2) for third in thirds])


def _calculated(function: str, arguments: str, em: float, whole: float) -> float | None:
    if function in ("min", "max", "clamp"):
        found = [_calculated("", argument, em, whole) for argument in arguments.split(",")]
        sizes = sorted([size for size in found if size is not None])
        place = {"min": 0, "max": -1, "clamp": len(sizes) // 2}[function]
        return sizes[place] if len(sizes) == len(found) else None
    total, term, sign = 0.0, 0.0, "+"
    for word in words(re.sub(r"[*/]", r" \g<0> ", arguments)):
        if word in ("+", "-", "*", "/"):
            sign = word
        elif (size := length(word, em, whole, unitless=True)) is None:
            return None
        elif sign in "+-":
            total, term = total + term, size if sign == "+" else -size
        else:
            term = term * size if sign == "*" else term / (size or 1e-9)
    return total + term


def _named_color(value: str) -> Color | None:
    if value.startswith("light-dark(") and len(both := words(value[11:-1])) == 2:
        return color(both[0])
    for digits, names in _SYSTEM_COLORS.items():
        if value in names.split():
            return color(digits)
    from tinycss2.color4 import parse_color  # type: ignore[import-untyped]

    try:
        found = parse_color(value)
        if found is None or isinstance(found, str):
            return None
        if found.space in ("lab", "lch", "oklab", "oklch"):  # taken for the grey of that lightness
            channels = [found.to("lab").coordinates[0] / 100] * 3
        else:
            channels = found.to("srgb").coordinates if found.space in ("hsl", "hwb") else found[:3]
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return None
    red, green, blue = (max(min(channel or 0, 1), 0) for channel in channels)
    return red, green, blue, found.alpha
