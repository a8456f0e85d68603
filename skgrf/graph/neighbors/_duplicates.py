"""Finding equal rows by their hashes."""

import hashlib
from functools import lru_cache
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
from scipy import sparse

from skgrf._typing import Ints, Matrix
from skgrf._values import as_table

_ENTRIES_PER_PART = 2**16


def first_equal_rows(X: Any) -> Ints:
    """Return, for each row, the position of the first row that equals it.

    `X` is a matrix, a DataFrame, or a sequence of anything, such as texts or images.
    """
    if sparse.issparse(X):
        X = sum_duplicates(sparse.csr_array(X))
    elif hasattr(X, "__array__"):
        X = as_table(X) if hasattr(X, "iter_rows") else np.asarray(X)
    if getattr(X, "ndim", 0) == 2 and X.dtype.kind in "biuf" and all(X.shape):
        hashes = hash_rows(X)
        _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return first[groups]
    seen: dict[Any, int] = {}
    rows = X.toarray() if sparse.issparse(X) else X
    return np.array([seen.setdefault(_key(x), i) for i, x in enumerate(rows)], np.intp)


def sum_duplicates(X: sparse.csr_array) -> sparse.csr_array:
    """Add up the parts of an entry that is stored twice, in a copy."""
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def hash_rows(X: Matrix) -> np.ndarray:
    """Return a 64-bit hash of each row, the same in dense and in canonical CSR form.

    They are the same in every process, unlike Python's hashes, so they can be pickled.
    """
    n_rows, n_columns = X.shape
    odd = _multipliers(n_columns)
    if sparse.issparse(X):
        totals = np.zeros(X.nnz + 1, np.uint64)
        np.cumsum(_mix(X.data[: X.nnz], odd[X.indices[: X.nnz]]), out=totals[1:])
        return np.diff(totals[X.indptr])
    step = max(_ENTRIES_PER_PART // n_columns, 1)
    parts = (_mix(X[k : k + step], odd).sum(axis=1) for k in range(0, n_rows, step))
    return np.concatenate(list(parts))


@lru_cache(2)
def _multipliers(n_columns: int) -> np.ndarray:
    drawn = np.random.RandomState(0).randint(2**63, size=n_columns, dtype=np.uint64)
    return drawn * np.uint64(2) + np.uint64(1)


def _mix(values: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Scramble each entry's bits by its column's multiplier. Zeros stay zero."""
    if values.dtype.kind == "f":  # the sum turns -0.0 into 0.0
        bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)
    else:  # floats would merge large integers
        bits = values.astype(np.uint64)
    for shift in (32, 29, 32):
        bits ^= bits >> np.uint64(shift)
        bits *= odd
    return bits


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
