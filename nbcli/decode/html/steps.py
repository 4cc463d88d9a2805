"""The step from a parent's style into an element, worked out once: mail repeats its styles."""

from collections.abc import Hashable
from typing import Any

from nbcli.decode.html.elements import Element, element
from nbcli.decode.html.style import Style, computed

_MOST_CHARACTERS = 1 << 23
_ENTRY_CHARACTERS = 256

# The element's style (None if it is not displayed), the steps from that style, and the
# `parts_words` and `particular` of `Element`. A plain tuple is the quickest to unpack.
Step = tuple[Style | None, "Steps", bool, str]
Steps = dict[Hashable, Step]

_steps: dict[Style | None, Steps] = {}
_elements: dict[tuple[Any, ...], Element] = {}
_characters = 0


def steps_from(style: Style | None) -> Steps:
    return _steps.setdefault(style, {})


def new_step(parent: Style, steps: Steps, key: Hashable, written: tuple[Any, ...]) -> Step:
    """`written` is the arguments of `element`. `steps` keeps the answer under `key`."""
    _make_room(_ENTRY_CHARACTERS + len(str(written)))
    if (own := _elements.get(written)) is None:
        own = _elements[written] = element(*written)
    style = computed(parent, own.declared) if own.declared else parent
    inner = steps if style is parent else steps_from(style)
    step = steps[key] = style, inner, own.parts_words, own.particular
    return step


def _make_room(characters: int) -> None:
    global _characters
    _characters += characters
    if _characters > _MOST_CHARACTERS:
        _characters = 0
        while _steps:
            _steps.popitem()[1].clear()
        _elements.clear()
