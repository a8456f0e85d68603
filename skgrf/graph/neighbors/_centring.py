"""Centring features, since distances from dot products lose digits far from 0."""

from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Floats, Matrix


def find_origin(X: Matrix, median: bool = False) -> Floats:
    """Return the columns' means or medians.

    A sparse column that is mostly empty gets 0, so that centring keeps it sparse.
    """
    if not sparse.issparse(X):
        return np.median(X, axis=0) if median else X.mean(axis=0, dtype=np.float64)
    origin = np.zeros(X.shape[1])
    filled = np.flatnonzero(2 * np.bincount(X.indices, None, X.shape[1]) > X.shape[0])
    if len(filled):
        origin[filled] = find_origin(X[:, filled].toarray(), median)
    return origin


def centred(X: Matrix, origin: Floats, dtype: type = np.float64) -> Matrix:
    """Return ``X - origin``. Sparse stays sparse, and is not copied needlessly."""
    if not sparse.issparse(X):
        X = X - origin
    elif origin.any():
        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        X = X - ones @ sparse.csr_array(origin[None])
    return X.astype(dtype, copy=False)


class Origin:
    """Centres any rows on the medians of the first rows of `X`.

    A median keeps whole numbers exact, so that equal distances stay equal.
    """

    def __init__(self, X: Matrix) -> None:
        self._medians = find_origin(X[:1001], median=True)
        self._is_sparse = sparse.issparse(X)

    def centre(self, X: Any) -> Matrix:
        """Return a centred copy of rows, which is sparse if the first `X` was."""
        if not self._is_sparse:
            return centred(X.toarray() if sparse.issparse(X) else X, self._medians)
        X = centred(sparse.csr_array(X, copy=True), self._medians)
        X.eliminate_zeros()
        return X
