"""Which lines and rows a model holds, and whether those of a file are the same observations.

Equal rows need not be: two days can both be sunny and mild. So a file's rows are taken for
remembered ones only where more of them agree than chance would explain.
"""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from nbcli.arrays import Array, owners, run_bounds, where, widths
from nbcli.hashing import follow

LEARNED = np.uint64(1)  # the bit of a row's digest which says that `learn` added or moved it

# Two tables of n rows of k kinds, drawn alike, differ in about 0.56 * sqrt(n * k) rows.
_EDITS = 0.15


class Sheet(msgspec.Struct, frozen=True, omit_defaults=True):
    """The rows of one file."""

    is_varied: bool  # they hold more than categories, so they may tell themselves apart
    rows: dict[str, bytes]  # by label: their digests, sorted
    name: str = ""  # a digest of the file's, kept only where its rows say too little

    @classmethod
    def for_file(cls, path: str, is_varied: bool, digests: Array) -> "Sheet":
        """With no rows yet."""
        speak = is_varied and 2 * (_repeats(digests) == 1).sum() > len(digests)
        if speak or not os.path.isfile(path):
            return cls(is_varied, {})
        return cls(is_varied, {}, xxh3_64_hexdigest(os.fsencode(os.path.basename(path))))

    def holding(self, digests: Array, labels: Array, names: Sequence[str]) -> "Sheet":
        order = labels.astype(np.uint16).argsort(kind="stable")
        labels, digests = labels[order], digests[order].astype("<u8")
        bounds = run_bounds(labels).tolist()
        rows = {
            names[labels[start]]: np.sort(digests[start:end]).tobytes()
            for start, end in pairwise(bounds)
        }
        return msgspec.structs.replace(self, rows=rows)

    @property
    def digests(self) -> Array:
        digests: Array = np.frombuffer(b"".join(self.rows.values()), "<u8") & ~LEARNED
        return digests


class Held(NamedTuple):
    """The rows of some sheets, end to end."""

    digests: Array  # with their LEARNED bits
    labels: Array
    sheets: Array  # which sheet has each

    @classmethod
    def of(cls, sheets: Sequence[Sheet], numbers: Mapping[str, int]) -> "Held":
        runs = [(n, *item) for n, sheet in enumerate(sheets) for item in sheet.rows.items()]
        run = owners(np.array([len(rows) // 8 for _, _, rows in runs], np.intp))
        return cls(
            np.frombuffer(bytearray().join(rows for _, _, rows in runs), "<u8"),
            np.array([numbers[label] for _, label, _ in runs], np.intp)[run],
            np.array([number for number, _, _ in runs], np.intp)[run],
        )

    def match(self, digests: Array, labels: Array) -> Array:
        """For each of some rows, the held row that it is, or -1. Its own label goes first."""
        held = self.digests & ~LEARNED
        found = pair_up(
            follow(held, self.labels.view(np.uint64)), follow(digests, labels.view(np.uint64))
        )
        is_free = np.ones(len(held), bool)
        is_free[found[found >= 0]] = False
        free, left = where(is_free), where(found < 0)
        others = pair_up(held[free], digests[left])
        found[left[others >= 0]] = free[others[others >= 0]]
        return found


def earlier_versions(sheets: Sequence[Sheet], digests: Array, name: str) -> list[int]:
    """The sheets that a file is or has grown from: at an end or, under their name, anywhere."""

    def is_version(own: Array, is_namesake: bool) -> bool:
        if is_namesake:
            return is_within(own, digests) or (
                2 * len(digests) > len(own) and is_within(digests, own)
            )
        return is_within(own, digests[: len(own)]) or is_within(own, digests[-len(own) :])

    return [n for n, own in enumerate(sheets) if is_version(own.digests, "" != name == own.name)]


def is_within(some: Array, others: Array) -> bool:
    """Whether the others hold all these rows, but for a few edits."""
    least = len(some) - _EDITS * (len(some) * len(_repeats(some))) ** 0.5
    return bool(len(others) >= least and _shared(some, others) >= least)


def overlapping(sheets: Sequence[Sheet], digests: Array) -> list[int]:
    """The sheets that share rows with a file of varied rows, unless chance explains that."""
    held = [sheet.digests for sheet in sheets]
    if not held or not is_beyond_chance(np.concatenate(held), digests):
        return []
    is_shared = np.isin(np.concatenate(held), digests)
    return sorted(set(owners(np.array(list(map(len, held))))[is_shared].tolist()))


def is_beyond_chance(some: Array, others: Array, allowance: float = 0.0) -> bool:
    """Whether the digests that stand once in the larger set come too often in the smaller.

    By Good and Turing, each would come 2 * pairs / singles times in another draw of that size.
    """
    others, some = sorted((others, some), key=len)
    distinct, repeats = np.unique(some, return_counts=True)
    singles = distinct[repeats == 1]
    if not len(singles):
        return False
    rate = 2 * (repeats == 2).sum() / len(singles) * len(others) / len(some)
    expected = len(singles) * -np.expm1(-rate)
    likely = min(2 * expected + 2 * expected**0.5 + allowance, len(singles))
    return bool(np.isin(singles, others).sum() > likely)


def pair_up(held: Array, wanted: Array) -> Array:
    """For each wanted value, the place of an equal one in `held`, or -1. None is given twice."""
    found = np.full(len(wanted), -1)
    if len(held):
        places, order = held.argsort(kind="stable"), wanted.argsort(kind="stable")
        held, wanted = held[places], wanted[order]
        repeat = np.arange(len(wanted)) - wanted.searchsorted(wanted)
        at = held.searchsorted(wanted) + repeat
        hits = where(at < held.searchsorted(wanted, "right"))
        found[order[hits]] = places[at[hits]]
    return found


def _shared(some: Array, others: Array) -> int:
    return int((pair_up(np.sort(some), np.sort(others)) >= 0).sum())


def _repeats(digests: Array) -> Array:
    """How often each distinct one comes."""
    return widths(run_bounds(np.sort(digests)))
