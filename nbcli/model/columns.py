"""The weights that a table's columns start with, and how much each matters in the end.

From a few rows, a column of noise looks as telling as any other. So a column's weight starts in
proportion to its trust: the chance that it tells the label, given how it predicts held-out rows.
"""

import math
from collections import Counter

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.calibration import Expectation, HeldOut, evidence
from nbcli.model.counts import Totals
from nbcli.settings import Field, Settings

_USUAL_ODDS = 8.0  # that a column tells the label, in a table without text
_ODDS_BESIDE_TEXT = 0.5  # shared among all the columns
_LEAST_LOG_ODDS = -30.0
_SLIGHT_WEIGHT = 0.01
_BIAS_PULL_BESIDE_TEXT = 4.0


def expectation(
    settings: Settings, totals: Totals, groups: list[list[Field]], scores: Array, held_out: HeldOut
) -> Expectation:
    """Return what the fit of a `tabular` model starts from.

    The fields of a group share a weight. `scores` holds the held-out scores of each group:
    (groups, documents, classes).
    """
    kinds = {column.name: column.kind for column in settings.columns}
    text = _main_text(settings, totals)
    prior_odds = _ODDS_BESIDE_TEXT / len(kinds) if text else _USUAL_ODDS
    places: dict[frozenset[str], list[int]] = {}  # a column's groups, or those of many columns
    for place, group in enumerate(groups):
        places.setdefault(frozenset(field.column or "" for field in group), []).append(place)
    trust, weights = np.ones(len(groups)), np.ones(len(groups))
    for names, its_groups in places.items():
        kind = kinds[min(names)]
        weights[its_groups] = 1.0 if kind == "number" else _weight_of_words(settings)
        if text not in names:
            # A text's fields add up, while those of a number or a category say the same thing.
            repeats = len(names) * (1 if kind == "text" else len(its_groups))
            gain = evidence(scores[its_groups].sum(axis=0) / repeats, held_out)
            log_odds = max(math.log(prior_odds) + gain, _LEAST_LOG_ODDS)
            trust[its_groups] = 1 / (1 + math.exp(-log_odds))
    floors = [
        -np.inf if _may_be_negative(group[0], said, held_out) else 0.0
        for group, said in zip(groups, scores, strict=True)
    ]
    return Expectation(
        weights=weights * trust,
        leeway=weights * np.sqrt(trust),
        floors=np.array(floors),
        # Beside text, the classes start out equal, as they do for a text by itself.
        biases=-totals.log_priors if text else np.zeros(len(totals.labels)),
        bias_pull=_BIAS_PULL_BESIDE_TEXT if text else 1.0,
    )


def importance(
    settings: Settings, weights: dict[str, float], leads: dict[str, float]
) -> dict[str, float]:
    """Return each column's share of the evidence, given each field's lead for the true class."""
    if not any(leads.values()):  # no row could be held out
        leads = dict.fromkeys(weights, 1.0)
    sums: Counter[str] = Counter()
    for field in settings.fields:
        sums.update({field.column or "": weights[field.name] * leads.get(field.name, 0.0)})
    total = (+sums).total() or 1.0
    return {column: round(max(said, 0) / total, 4) for column, said in sums.items()}


def _main_text(settings: Settings, totals: Totals) -> str | None:
    """Name the text column that has the most words. It is trusted as if it stood alone."""
    texts = {column.name for column in settings.columns if column.kind == "text"}
    words = {
        field.column: totals.counts[field.name].rows.values.sum()
        for field in settings.fields
        if field.column in texts and field.extractor == "words" and field.name in totals.counts
    }
    return max(filter(words.get, words), key=words.__getitem__, default=None)


def _weight_of_words(settings: Settings) -> float:
    """Return the weight that a fully trusted text or category starts with. A number's is 1.

    Where a payee and an amount each tell the classes apart, the rows cannot show which to believe
    when the two disagree. This decides for the words. Beside text, numbers are capped as well.
    """
    kinds = {column.kind for column in settings.columns}
    return 1.5 if "text" in kinds else 3.0 if "number" in kinds else 1.0


def _may_be_negative(field: Field, scores: Array, held_out: HeldOut) -> bool:
    """Say whether a field may get a negative weight, to offset a related column.

    Holding a row out tilts its own values against its label. So where a field misleads by itself,
    or matches exact values, a negative weight would only learn that tilt.
    """
    helps = held_out.cross_entropy(_SLIGHT_WEIGHT * scores) < held_out.cross_entropy(0.0)
    return helps and field.extractor not in ("value", "whole")
