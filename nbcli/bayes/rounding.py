"""Numbers as keys, which keep their order.

A number is rounded, so that a column has a bounded number of features however many rows it has:
usually to four significant digits, or five if it is whole, as postcodes are.
"""

import numpy as np

from nbcli import limits
from nbcli.arrays import Array

EMPTY = np.uint64(0)  # the key of NaN

USUAL_DIGITS, MOST_DIGITS = 4, 12

_FIRST = 10 ** (MOST_DIGITS - 1)
_PER_DECADE = 9 * _FIRST
_LEAST_POWER = -200  # anything smaller is 0
_ZERO = 1 << 49  # its place; there are fewer places than this on either side
_ENOUGH_VALUES = 64


def number_keys(numbers: Array, digits: int = MOST_DIGITS) -> Array:
    sizes = np.abs(numbers)
    is_zero = ~(sizes >= 10.0**_LEAST_POWER)
    sizes[is_zero] = 1
    powers = np.floor(np.log10(sizes))
    unit = 10 ** (MOST_DIGITS - digits)
    units = np.where(sizes == np.rint(sizes), max(unit // 10, 1), unit)
    leading = np.rint(sizes * _FIRST / 10.0**powers / units) * units
    steps = (powers - _LEAST_POWER) * _PER_DECADE + leading - _FIRST + 1
    places = _ZERO + np.where(is_zero, 0, np.copysign(steps, numbers))
    places[np.isnan(numbers)] = EMPTY
    keys: Array = places.astype(np.uint64) << np.uint64(limits.SLOT_BITS)
    return keys


def digits_for(numbers: Array) -> int:
    """Return the usual digits, unless they would run codes together or flatten a narrow range."""
    numbers = numbers[~np.isnan(numbers)]

    def values_at(digits: int) -> int:
        return len(set(number_keys(numbers, digits).tolist()))

    exact = values_at(MOST_DIGITS)
    if 2 * exact <= len(numbers) and not (numbers % 1).any():
        return USUAL_DIGITS if values_at(USUAL_DIGITS) == exact else MOST_DIGITS
    enough = min(exact / 2, _ENOUGH_VALUES)
    return next(n for n in range(USUAL_DIGITS, MOST_DIGITS + 1) if values_at(n) >= enough)


def numbers_of(keys: Array) -> Array:
    """Return the rounded numbers that some keys stand for."""
    steps = (keys >> np.uint64(limits.SLOT_BITS)).astype(np.int64) - _ZERO
    decades, digits = np.divmod(np.abs(steps) - 1, _PER_DECADE)
    shifts = (decades + _LEAST_POWER - MOST_DIGITS + 1).clip(-300, 200)
    # Small powers of ten are exact and their inverses are not, so 0.1 is made by dividing.
    sizes = (digits + _FIRST) * 10.0 ** shifts.clip(0) / 10.0 ** (-shifts).clip(0)
    numbers: Array = np.where(keys == EMPTY, np.nan, np.sign(steps) * sizes)
    return numbers


def spelled(keys: Array) -> list[str]:
    """An empty cell's name is empty."""
    return ["" if np.isnan(number) else f"{number:.12g}" for number in numbers_of(keys).tolist()]
