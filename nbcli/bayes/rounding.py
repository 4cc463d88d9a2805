"""Numbers as keys, which keep their order.

A number is rounded to four significant digits, or five if it is whole, as codes and postcodes
are. So a column has a bounded number of features, however many rows it has.
"""

import numpy as np

from nbcli import limits
from nbcli.arrays import Array

EMPTY = np.uint64(0)  # the key of NaN

_FIRST = 10_000  # the least number of five digits
_PER_DECADE = 9 * _FIRST
_LEAST_POWER = -200  # anything smaller is 0
_ZERO = 1 << 26  # its place; there are fewer places than this on either side


def number_keys(numbers: Array) -> Array:
    sizes = np.abs(numbers)
    is_zero = ~(sizes >= 10.0**_LEAST_POWER)
    sizes[is_zero] = 1
    powers = np.floor(np.log10(sizes))
    digits = sizes * _FIRST / 10.0**powers
    digits = np.where(sizes == np.rint(sizes), np.rint(digits), np.rint(digits / 10) * 10)
    steps = (powers - _LEAST_POWER) * _PER_DECADE + digits - _FIRST + 1
    places = _ZERO + np.where(is_zero, 0, np.copysign(steps, numbers))
    places[np.isnan(numbers)] = EMPTY
    keys: Array = places.astype(np.uint64) << np.uint64(limits.SLOT_BITS)
    return keys


def numbers_of(keys: Array) -> Array:
    """The rounded numbers that some keys stand for."""
    steps = (keys >> np.uint64(limits.SLOT_BITS)).astype(np.int64) - _ZERO
    decades, digits = np.divmod(np.abs(steps) - 1, _PER_DECADE)
    shifts = (decades + _LEAST_POWER - 4).clip(_LEAST_POWER - 4, 300)
    # Small powers of ten are exact and their inverses are not, so 0.1 is made by dividing.
    sizes = (digits + _FIRST) * 10.0 ** shifts.clip(0) / 10.0 ** (-shifts).clip(0)
    numbers: Array = np.where(keys == EMPTY, np.nan, np.sign(steps) * sizes)
    return numbers


def spelled(keys: Array) -> list[str]:
    """An empty cell's name is empty."""
    return ["" if np.isnan(number) else f"{number:.12g}" for number in numbers_of(keys).tolist()]
