"""Leaving out the empty columns of a sparse table, of which hashing makes a million."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from skgrf._typing import Ints, Matrix

# Fewer empty columns than this cost nothing.
_MANY = 1000


class UsedColumns:
    """Keeps the columns that `X` uses, and one more for a row's length in the others.

    So any row keeps its distances and its products with the rows of `X`.
    """

    def __init__(self, X: Matrix) -> None:
        self._used: Ints | None = None
        if sparse.issparse(X):
            used = np.unique(X.indices)
            if X.shape[1] - len(used) >= _MANY:
                self._used = used

    def select(self, X: Any) -> Matrix:
        """Return dense or CSR rows in these columns. `X` itself is not changed."""
        if self._used is None:
            return X
        X = sparse.csr_array(X)
        others = X.copy()
        others.data[np.isin(X.indices, self._used)] = 0
        lengths = sparse.csr_array(row_norms(others)[:, None])
        return sparse.hstack([X[:, self._used], lengths], format="csr")
