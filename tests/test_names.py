"""A name means one thing, so that a newcomer can search for it."""

import re
from collections import Counter

from tests.support import ROOT

MODULES = [path for path in ROOT.glob("nbcli/**/*.py") if not path.stem.startswith("__")]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_modules_share_a_name():
    assert len(MODULES) > 50
    assert repeated(path.stem for path in MODULES) == []


def test_no_two_types_share_a_name():
    pattern = r"(?m)^(?:class (\w+)|([A-Z][a-z]\w+)(?:: TypeAlias)? = (?!TypeVar))"
    found = [a or b for path in MODULES for a, b in re.findall(pattern, path.read_text())]
    assert len(found) > 50
    assert repeated(found) == []
