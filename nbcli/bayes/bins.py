"""A number's feature is the range that it falls in, among ranges of equal frequency."""

import numpy as np

from nbcli.arrays import Array, Strings, owners, run_bounds, sums, where
from nbcli.bayes import rounding
from nbcli.bayes.counts import Counts, Rows, no_counts

BINS = 64


def binned(values: Counts, classes: int, reach: float, bins: int = BINS) -> Counts:
    """Turn the counts of rounded numbers into those of ranges. A key is the top of its range.

    A row counts towards its neighbours too, by a bell curve whose deviation is `reach` bins.
    """
    filled = where(values.keys != rounding.EMPTY)
    if not len(filled):
        return no_counts()
    keys, rows = values.keys[filled], values.rows.take(filled)
    row = owners(rows.sizes)
    pooled = sums(row, rows.values, len(keys))
    places = ((pooled.cumsum() - pooled / 2) * bins // pooled.sum()).astype(np.intp)
    bounds = run_bounds(places)  # a common value fills several bins, so some are left out
    size, firsts, lasts = len(bounds) - 1, bounds[:-1], bounds[1:] - 1
    cells = owners(np.diff(bounds))[row] * classes + rows.labels
    counts = sums(cells, rows.values, size * classes).reshape(size, classes)
    if reach:
        distances = places[firsts, None] - places[firsts]
        counts = np.exp(-0.5 * (distances / reach) ** 2) @ counts
    return Counts(
        np.append(_halfway(keys[lasts[:-1]], keys[firsts[1:]]), ~np.uint64(0)),
        Rows.of(counts),
        Strings.of(_range_names(keys[firsts], keys[lasts])),
        are_ranges=True,
    )


def _halfway(lows: Array, highs: Array) -> Array:
    """Return the keys that part ranges, so that a number between two belongs to the nearer."""
    middles = rounding.number_keys((rounding.numbers_of(lows) + rounding.numbers_of(highs)) / 2)
    return np.minimum(middles, highs - np.uint64(1))


def _range_names(lows: Array, highs: Array) -> list[str]:
    bounds = list(zip(rounding.spelled(lows), rounding.spelled(highs), strict=True))
    names = [low if low == high else f"{low} to {high}" for low, high in bounds]
    if len(names) > 1:
        names[0], names[-1] = f"up to {bounds[0][1]}", f"from {bounds[-1][0]}"
    return names
