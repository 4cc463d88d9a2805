"""Finding keys in a sorted table."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array, offsets, where


class SortedKeys(NamedTuple):
    """Evenly spread keys, with a directory of their leading bits that saves a binary search."""

    keys: Array
    directory: Array  # (2 ** bits,): the first key that is not below each prefix

    @classmethod
    def of(cls, keys: Array) -> "SortedKeys":
        bits = min(len(keys).bit_length() + 1, 22)
        prefixes = (keys >> np.uint64(64 - bits)).view(np.intp)
        return cls(keys, offsets(np.bincount(prefixes, minlength=1 << bits))[:-1].astype(np.int32))

    def find(self, wanted: Array) -> Array:
        """The index of each key, or one past the last where it is absent."""
        if not len(self.keys):
            return np.zeros(len(wanted), np.intp)
        shift = np.uint64(65 - len(self.directory).bit_length())
        at = self.directory.take((wanted >> shift).view(np.intp)).astype(np.intp)
        at += self.keys.take(at, mode="clip") < wanted
        found = self.keys.take(at, mode="clip")
        further = where(found < wanted)
        for _ in range(2):
            at[further] += 1
            found[further] = nearer = self.keys.take(at[further], mode="clip")
            further = further[nearer < wanted[further]]
        at[further] = self.keys.searchsorted(wanted[further])
        found[further] = self.keys.take(at[further], mode="clip")
        return np.where(found == wanted, at, len(self.keys))
