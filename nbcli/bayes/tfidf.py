"""Tf-idf as scikit-learn's TfidfTransformer has it: smoothed, and of unit length."""

import numpy as np

from nbcli.arrays import Array, sums
from nbcli.bayes.matrix import Matrix


def inverse_frequencies(frequencies: Array, documents: int) -> Array:
    weights: Array = np.log((1 + documents) / (1 + frequencies)) + 1
    return weights


def unit_values(matrix: Matrix, idf: Array, size: int) -> Array:
    """Return the value of each entry. `idf` has one for each feature, 0 for an unknown one."""
    values = matrix.spread(idf)
    norms = np.sqrt(sums(matrix.documents, values * values, size))
    values /= np.where(norms > 0, norms, 1).take(matrix.documents)
    return values
