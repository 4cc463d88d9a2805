"""A spam filter has fixed scalars, and counts only the mail that it is not yet sure of.

Held-out mail has its own campaigns to go by and later mail has not, so a fit would be too sure.
These were chosen on later mail: see docs/benchmarks.md.
"""

import math
from collections.abc import Iterator

from nbcli.bayes.variants import traits
from nbcli.model.counts import Totals
from nbcli.model.model import Tuning
from nbcli.roles import is_filtered, is_junk
from nbcli.settings import Settings

ALWAYS_COUNTED = 500  # the first mails of each class
_SURE_ODDS = 8.0
_LEAST_ROUND = 25  # mails

_ALPHA = 0.3
_WEIGHTS = {
    "words": 1.5, "pairs": 1.75, "skips": 0.75, "stems": 0.5, "ends": 1.25, "exact": 1.25,
    "frame": 0.5, "subject": 0.25, "headers": 2.5, "shapes": 0.25, "links": 0.75, "alt": 0.5,
    "attachments": 0.5, "sender": 0.75, "authentication": 1, "list": 0.1,
}  # fmt: skip
_LIST_IN_SORTING = 1.25  # a list says little about spam, which it passes on, and much about folders
# Fields repeat each other, so each counts for less where there are more of them.
_WITH_HEADERS, _WITHOUT_HEADERS = 0.9, 1.15
_ENOUGH_GOOD_MAIL, _SMALL_LEAD, _CAUTION = 500, 10, 3


def is_one(settings: Settings, counted: Totals) -> bool:
    if traits(settings.scorer).is_textbook or not counted.is_mostly_mail:
        return False
    return len(counted.labels) <= 2 or any(map(is_filtered, counted.labels))


def needs(odds: float, counted: int, largest: int) -> bool:
    """Say whether a mail is to be counted, given the log odds for its own label.

    Its class has `counted` mails so far, and the largest class has `largest`. A small class goes
    on counting, so that one that is learned after another can catch up with it.
    """
    return counted < max(ALWAYS_COUNTED, largest / 2) or not odds >= _SURE_ODDS


def in_rounds(mails: list[int], learned: int) -> Iterator[list[int]]:
    """Cut some mails into rounds that each add a quarter to those learned before."""
    while mails:
        size = max(learned // 4, _LEAST_ROUND)
        yield mails[:size]
        mails, learned = mails[size:], learned + size


def scalars(settings: Settings, counted: Totals) -> Tuning | None:
    """Give None for fields that the weights were not chosen for."""
    if any(field.name not in _WEIGHTS for field in settings.fields):
        return None
    # Format 2's `sender` holds the From domain, which `headers` has too, and accuses strangers.
    weights = {f.name: _WEIGHTS[f.name] * (f.extractor != "sender") for f in settings.fields}
    if len(counted.labels) > 2 or not any(map(is_filtered, counted.labels)):
        weights["list"] = _LIST_IN_SORTING
    headers = counted.counts.get("headers")
    header_words = headers.rows.values.sum() if headers else 0
    scale = _WITH_HEADERS if header_words >= counted.mails else _WITHOUT_HEADERS
    scaled = {name: round(weight * scale, 6) for name, weight in weights.items()}
    return Tuning(settings.fixed_alpha or _ALPHA, scaled, _biases(counted))


def _biases(counted: Totals) -> dict[str, float]:
    """Among much spam and little good mail, everyday words are known only from spam."""
    documents = dict(zip(counted.labels, counted.documents.tolist(), strict=True))
    junk = list(filter(is_junk, documents))
    spam = sum(documents[label] for label in junk)
    good = sum(documents.values()) - spam
    lead = min(spam, _ENOUGH_GOOD_MAIL) / (good + _SMALL_LEAD)
    return dict.fromkeys(junk, round(-_CAUTION * math.log(lead), 6)) if lead > 1 else {}
