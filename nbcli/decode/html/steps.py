"""The step from a parent's style into an element, worked out once: mail repeats its styles."""

from collections.abc import Hashable
from typing import Any

from nbcli.decode.html.boxes import INLINE
from nbcli.decode.html.elements import Element, element
from nbcli.decode.html.style import Style, computed

_MOST_CHARACTERS = 1 << 23
_ENTRY_CHARACTERS = 256

# The element's style (None if it is not displayed), the steps from that style, whether it parts
# words ("fr<b></b>ee" reads "free") and its `particular`. A plain tuple is the quickest to unpack.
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
    may_change = own.declared or parent.ground != parent.block_ground
    style = computed(parent, own.declared, own.display) if may_change else parent
    inner = steps if style is parent else steps_from(style)
    parts_words = own.display not in INLINE and not own.display.startswith("inline")
    step = steps[key] = style, inner, parts_words, own.particular
    return step


def _make_room(characters: int) -> None:
    global _characters
    _characters += characters
    if _characters > _MOST_CHARACTERS:
        _characters = 0
        for steps in list(_steps.values()):  # another thread may be adding one
            steps.clear()
        _steps.clear()
        _elements.clear()
