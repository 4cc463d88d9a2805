"""The columns that `classify` adds to a table, which are no evidence when it is read again."""

import re
from collections.abc import Sequence

VERDICT = ("label", "confidence", "source")

_PREFIX = "nbcli_"
_PLAINLY_OURS = re.compile(rf"{_PREFIX}.*|(?:log_score|posterior):.*", re.DOTALL)


def apart(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Our column names, each prefixed for as long as the table has one like it."""
    taken = {name.strip().casefold() for name in theirs}
    names = []
    for name in ours:
        while name.casefold() in taken:
            name = _PREFIX + name
        names.append(name)
    return names


def find_own_columns(names: Sequence[str]) -> set[int]:
    """A name such as "source" is ours only where it stands as we put it, before one that is."""
    found = set()
    expected: Sequence[str] = ()  # what may stand to the left of the column last seen
    for index in reversed(range(len(names))):
        name = names[index]
        is_ranked = name.startswith("posterior_") and names[index - 1] == name.replace(
            "posterior", "label"
        )
        if is_ranked or name in expected or _PLAINLY_OURS.fullmatch(name):
            found.add(index)
            bare = name.replace(_PREFIX, "")
            expected = VERDICT[: VERDICT.index(bare)] if bare in VERDICT else VERDICT
            expected = [names[index - 1]] if is_ranked else expected
        else:
            expected = ()
    return found
