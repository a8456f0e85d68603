"""Moving features near the origin, since dot products lose digits far from it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from skgrf._typing import Floats


class Origin:
    """The medians of some rows of `X`, which is float64 and dense or CSR.

    A median keeps whole numbers exact, so that equal distances stay equal.
    """

    def __init__(self, X: Any) -> None:
        self._medians, self._is_sparse = _medians(X[:1001]), sparse.issparse(X)

    def centre(self, X: Any) -> Any:
        """Return a shifted copy of rows, which is sparse if the first `X` was."""
        if not self._is_sparse:
            return (X.toarray() if sparse.issparse(X) else X) - self._medians
        ones = csr_array(np.ones((X.shape[0], 1)))
        return csr_array(X) - ones @ csr_array(self._medians[None])


def _medians(X: Any) -> Floats:
    if not sparse.issparse(X):
        return np.median(X, axis=0)
    # Only a column that is mostly filled has a median, so X stays sparse without it.
    medians = np.zeros(X.shape[1])
    filled = np.flatnonzero(2 * np.bincount(X.indices, None, X.shape[1]) > X.shape[0])
    medians[filled] = np.median(X[:, filled].toarray(), axis=0)
    return medians
