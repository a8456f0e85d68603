"""Rows of a pool, whatever holds them."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing

from skgrf._typing import Ints


def count_rows(X: Any) -> int:
    """Return the number of rows."""
    if hasattr(X, "shape") and len(X.shape):
        return X.shape[0]
    return len(X) if hasattr(X, "__len__") else len(np.asarray(X))


def take_rows(X: Any, rows: Ints | int) -> Any:
    """Return `rows` of `X`, by position, in the same kind of container."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not hasattr(X, "__getitem__"):
        X = np.asarray(X)
    # Public in spite of its name: it is in scikit-learn's API reference.
    return _safe_indexing(X, rows)
