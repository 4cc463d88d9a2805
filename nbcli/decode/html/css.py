"""Reads the syntax of CSS: declarations, rules and media queries."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from nbcli.decode.html.values import SCREEN_HEIGHT, SCREEN_WIDTH, color, length

_OPAQUE = re.compile(
    r"""/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
    r"""|\((?<=[uU][rR][lL]\()\s*+[^"')][^)]*+\)?|\\.""",
    re.DOTALL,
)
_STRUCTURE = {ord(mark): f"\\{ord(mark):06x}" for mark in ";{}()[]"}
_BRACKETS = r"\((?:[^()]++|\([^)]*+\)?)*+\)?|\[[^\]]*+\]?"
_DECLARATION = re.compile(rf"(?:[^;(\[{{]++|{_BRACKETS}|\{{[^}}]*+\}}?)++")
_BLOCK_EDGE = r"([{}])"
_ESCAPE = r"(?s)\\(?:([0-9a-fA-F]{1,6})\s?|(.))"
_IMPORTANT = r"(?i)!\s*+important\s*+\Z"
_STATEMENTS = r"(?:\s|<!--|-->|@[^;]*+;)*+"
_SUPPORTS_TEST = r"\(\s*+([\w-]++)\s*+:\s*+([#\w-]++)\s*+\)"
_REVEALING = r"(?i)(?<![\w-])(?:display:(?!\s*+none)|visibility:\s*+v|opacity:\s*+1)[^;]*+"
_DISPLAYS = ("none", "block", "flex", "grid")
_LONGEST_NESTED = 2048
_SPACE = " \t\n\r\f"

_FEATURE = r"\(\s*+(?:-webkit-)?(min-|max-)?(?:device-)?([\w-]++)\s*+([:<>=]*+)([^()]*+)\)"
_SCREEN = {"width": SCREEN_WIDTH, "height": SCREEN_HEIGHT, "pixel-ratio": 1, "color": 8}
_SCREEN_WORDS = {"prefers-color-scheme": "light", "orientation": "landscape", "hover": "hover"}
_COMPARISONS = {"min-:": operator.ge, ">=": operator.ge, ">": operator.gt}
_COMPARISONS |= {"max-:": operator.le, "<=": operator.le, "<": operator.lt}


class Rule(NamedTuple):
    selectors: str
    declarations: str
    is_layered: bool = False
    is_doubtful: bool = False  # it may not apply, so it can reveal but not hide


def declarations(css: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each declaration's property, its value and whether it is important."""
    for declaration in _DECLARATION.findall(_without_comments(css)):
        name, _, value = declaration.partition(":")
        if important := "!" in value and re.search(_IMPORTANT, value):
            value = value[: important.start()]
        yield unescaped(name.strip(_SPACE)).lower(), value.strip(_SPACE), bool(important)


def rules(sheet: str) -> Iterator[Rule]:
    """Yield the rules that apply on a screen. An @import is passed over."""
    enclosing: list[Rule | None] = [Rule("", "")]  # None for a block that does not apply
    pieces = re.split(_BLOCK_EDGE, _without_comments(sheet) + "}")
    for text, edge in zip(pieces[::2], pieces[1::2], strict=False):
        outer, prelude = enclosing[-1], text
        if outer and outer.selectors:
            block, _, prelude = text.rpartition(";") if edge == "{" else (text, "", "")
            block = ";".join(re.findall(_REVEALING, block)) if outer.is_doubtful else block
            yield Rule(outer.selectors, block, outer.is_layered)
        if edge == "{":
            enclosing.append(outer and _inner_rule(outer, prelude))
        elif len(enclosing) > 1:
            enclosing.pop()


def applies_on_screen(media: str) -> bool:
    for query in media.lower().split(","):
        words = re.sub(
            _FEATURE, lambda found: " all " if _holds(found) else " none ", query
        ).split()
        is_negated = words[:1] == ["not"]
        met = [word in ("all", "screen") for word in words if word not in ("not", "only", "and")]
        if (any(met) if "or" in words else all(met)) != is_negated:
            return True
    return False


def unescaped(css: str) -> str:
    return re.sub(_ESCAPE, _escaped_character, css) if "\\" in css else css


def _escaped_character(escape: re.Match[str]) -> str:
    code = int(escape[1], 16) if escape[1] else ord(escape[2])
    return "\ufffd" if code > 0x10FFFF or 0xD800 <= code < 0xE000 else chr(code)


def _without_comments(css: str) -> str:
    """Drop comments, and escape punctuation in strings and addresses so that CSS can be split."""
    return _OPAQUE.sub(_without_structure, css)


def _without_structure(found: re.Match[str]) -> str:
    piece = found[0]
    if piece[0] == "\\":
        return _STRUCTURE.get(ord(piece[1]), piece)
    return {"/": " ", "(": "(_)"}.get(piece[0]) or piece.translate(_STRUCTURE)


def _inner_rule(outer: Rule, prelude: str) -> Rule | None:
    skipped = re.match(_STATEMENTS, prelude)
    prelude = prelude[skipped.end() if skipped else 0 :].strip()
    keyword = prelude[:10].lower()
    if keyword.startswith("@media"):
        return outer if applies_on_screen(prelude[len("@media") :]) else None
    if keyword.startswith("@supports"):
        return outer if _is_supported(prelude) else outer._replace(is_doubtful=True)
    if keyword.startswith("@layer"):
        return outer._replace(is_layered=True)
    is_swollen = len(outer.selectors) * len(prelude) > _LONGEST_NESTED
    if not prelude or prelude.startswith("@") or is_swollen:
        return None
    if outer.selectors:
        parent = f":is({outer.selectors})" if "," in outer.selectors else outer.selectors
        nested = [part if "&" in part else f"& {part}" for part in prelude.split(",")]
        prelude = ",".join(nested).replace("&", parent)
    return Rule(prelude, "", outer.is_layered, outer.is_doubtful)


def _is_supported(prelude: str) -> bool:
    """Return whether an @supports condition is known to hold."""
    condition = prelude[len("@supports") :].lower()
    return set(re.sub(_SUPPORTS_TEST, " ", condition).split()) <= {"and", "or"} and all(
        color(value) if name == "color" else name == "display" and value in _DISPLAYS
        for name, value in re.findall(_SUPPORTS_TEST, condition)
    )


def _holds(feature: re.Match[str]) -> bool:
    bound, name, relation, value = feature.groups("")
    if not relation:
        return name in _SCREEN or name in _SCREEN_WORDS
    if name not in _SCREEN or (size := length(value.strip(), 16, 0, unitless=True)) is None:
        return _SCREEN_WORDS.get(name) == value.strip()
    return bool(_COMPARISONS.get(bound + relation, operator.eq)(_SCREEN[name], size))
