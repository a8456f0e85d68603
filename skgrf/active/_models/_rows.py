"""Rows of a pool, whatever holds them."""

import hashlib
from itertools import pairwise
from pickle import PicklingError
from typing import Any

import joblib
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


def first_copies(X: Any) -> Ints:
    """Return the first row that equals each row."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = pairwise(X.indptr)
        keys: Any = ((_key(X.indices[a:b]), _key(X.data[a:b])) for a, b in spans)
    else:
        keys = map(_key, np.asarray(X) if hasattr(X, "__array__") else X)
    firsts: dict[Any, int] = {}
    return np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)])


def _key(item: Any) -> Any:
    """Return something hashable that only equal items share."""
    if isinstance(item, str):
        return item
    if hasattr(item, "__array__"):
        item = np.asarray(item)
        if item.dtype != object:
            return item.shape, hashlib.blake2b(item.tobytes(), digest_size=16).digest()
        item = item.tolist()
    if isinstance(item, list) and set(map(type, item)) <= {str, int, float, bool}:
        return repr(item)  # much faster than joblib's
    try:
        return joblib.hash(item)
    except (PicklingError, TypeError):  # such as an open file, which equals only itself
        return object()
