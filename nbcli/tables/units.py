"""Which units measure the same thing, and how much of it."""

SIGNS = frozenset("$€£¥₹%")  # a number is read with or without these

_MEASURES: list[dict[str, float]] = [
    {"mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1e3},
    {"ms": 1e-3, "s": 1, "min": 60, "h": 3600},
]
_SPELLINGS = {
    "usd": "$",
    "eur": "€",
    "gbp": "£",
    "jpy": "¥",
    "inr": "₹",
    "lbs": "lb",
    "L": "l",
    "sec": "s",
    "mins": "min",
    "hr": "h",
    "hrs": "h",
}


def factor(unit: str, wanted: str) -> float | None:
    """How many of `wanted` make one `unit`, if one converts to the other."""
    unit, wanted = _key(unit), _key(wanted)
    if unit == wanted:
        return 1
    return next(
        (own[unit] / own[wanted] for own in _MEASURES if {unit, wanted} <= own.keys()), None
    )


def is_known(unit: str) -> bool:
    return _key(unit) in SIGNS or any(_key(unit) in own for own in _MEASURES)


def _key(unit: str) -> str:
    """Case counts only in a single letter: 5 KG is a mass, but 5M is no length."""
    unit = unit.casefold() if len(unit) > 1 else unit
    return _SPELLINGS.get(unit, unit)
