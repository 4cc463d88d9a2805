"""A split says which documents are tested, and which are trained on."""

from typing import NamedTuple

import numpy as np

from nbcli.arrays import Array
from nbcli.bayes.metrics import stratified_folds
from nbcli.errors import InputError

_NEVER_TESTED = -1


class Places(NamedTuple):
    """This says where each document stands. Every array is (documents,), in reading order."""

    labels: Array
    files: Array  # which file of lines or rows it is in; -1 for a whole document
    arrivals: Array  # NaN for what is no dated mail


class Folds(NamedTuple):
    folds: int

    def assign(self, places: Places) -> Array:
        """Return the round in which each document is tested."""
        sizes = np.bincount(places.labels)
        if (sizes >= 2).sum() < 2:
            raise InputError("--folds needs two classes of two documents or more; add documents")
        if self.folds > sizes.max():
            raise InputError(
                f"no class has {self.folds} documents; give --folds {sizes.max()} or fewer"
            )
        return stratified_folds(places.labels, self.folds)


class Latest(NamedTuple):
    share: float

    def assign(self, places: Places) -> Array:
        """Put the latest documents in round 0, which is the only one.

        Mail is ordered by arrival, rows within their file, and the rest within their class.
        """
        is_dated = ~np.isnan(places.arrivals)
        sequences = np.where(places.files >= 0, places.files, -2 - places.labels)
        sequences[is_dated] = -1
        order = np.lexsort((np.nan_to_num(places.arrivals), sequences))
        ordered = sequences[order]
        starts, ends = ordered.searchsorted(ordered), ordered.searchsorted(ordered, "right")
        is_late = np.empty(len(order), bool)
        is_late[order] = np.arange(len(order)) >= ends - np.rint((ends - starts) * self.share)
        if not is_late.any() or len(set(places.labels[~is_late].tolist())) < 2:
            raise InputError(
                f"--hold-out {self.share:g} leaves {is_late.sum():,} documents to test, and the "
                "earlier ones must be of two classes or more; give another share, or use --folds"
            )
        return np.where(is_late, 0, _NEVER_TESTED)
