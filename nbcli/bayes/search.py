"""Finding keys in a sorted table."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, offsets, where

_FEW = 100  # keys; so few are found sooner in one call


class SortedKeys(NamedTuple):
    """Evenly spread keys, with a directory of their leading bits that saves a binary search."""

    keys: Array
    directory: Array  # (2 ** bits,): the first key that is not below each prefix

    @classmethod
    def of(cls, keys: Array) -> "SortedKeys":
        bits = min(len(keys).bit_length() + 1, 21)  # more would be faster, but swell the cache
        prefixes = (keys >> np.uint64(64 - bits)).view(np.intp)
        return cls(keys, offsets(np.bincount(prefixes, minlength=1 << bits))[:-1].astype(np.int32))

    def find(self, wanted: Array) -> Array:
        """The index of each key, or one past the last where it is absent."""
        if not len(self.keys):
            return np.zeros(len(wanted), np.intp)
        at = self._by_directory(wanted) if len(wanted) > _FEW else self.keys.searchsorted(wanted)
        at[self.keys.take(at, mode="clip") != wanted] = len(self.keys)
        return at

    def _by_directory(self, wanted: Array) -> Array:
        """As `searchsorted` for the keys that are there, which most reach in a step or two."""
        shift = np.uint64(65 - len(self.directory).bit_length())
        at: Array = self.directory.take((wanted >> shift).view(np.intp)).astype(np.intp)
        at += self.keys.take(at, mode="clip") < wanted
        further = where(self.keys.take(at, mode="clip") < wanted)
        for _ in range(2):
            at[further] += 1
            further = further[self.keys.take(at[further], mode="clip") < wanted[further]]
        at[further] = self.keys.searchsorted(wanted[further])
        return at
