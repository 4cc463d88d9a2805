"""Whether the cells that a model reads are enough to tell one row from another."""

import math

from nbcli.bayes.rounding import numbers_of
from nbcli.model.counts import Totals
from nbcli.settings import Settings

_MANY_COMBINATIONS = 10_000


def tells_rows_apart(settings: Settings, totals: Totals) -> bool:
    """Say whether equal rows are copies of one row, rather than separate observations.

    They are if the model reads text or measurements, or values that combine in very many ways.
    """
    if not settings.by_column or settings.text or totals.moments:
        return True
    values = []
    for field in settings.fields:
        if field.extractor in ("value", "cell", "category") and field.name in totals.counts:
            keys = totals.counts[field.name].keys
            if field.extractor == "value" and (numbers_of(keys) % 1 > 0).any():
                return True
            values.append(max(len(keys), 1))
    return math.prod(values) > _MANY_COMBINATIONS
