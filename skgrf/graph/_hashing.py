"""Recognising a row, whatever it is stored in and whichever rows come with it."""

from typing import Any

import numpy as np
from scipy import sparse

_ENTRIES_PER_PART = 2**16


def hash_rows(X: Any) -> np.ndarray:
    """Return 64 bits for each float64 row, dense or canonical CSR.

    They are the same in every process, unlike Python's hashes, so they can be pickled.
    """
    n_rows, n_columns = X.shape
    odd = np.random.RandomState(0).randint(2**63, size=n_columns, dtype=np.uint64)
    odd = odd * np.uint64(2) + np.uint64(1)
    if sparse.issparse(X):
        totals = np.zeros(X.nnz + 1, np.uint64)
        np.cumsum(_mix(X.data[: X.nnz], odd[X.indices[: X.nnz]]), out=totals[1:])
        return np.diff(totals[X.indptr])
    step = max(_ENTRIES_PER_PART // n_columns, 1)
    parts = (_mix(X[k : k + step], odd).sum(axis=1) for k in range(0, n_rows, step))
    return np.concatenate(list(parts))


def _mix(values: np.ndarray, odd: np.ndarray) -> np.ndarray:
    """Scramble each entry's bits by its column's multiplier. Zeros stay zero."""
    bits = (values + 0.0).view(np.uint64)  # -0.0 becomes 0.0
    for shift in (32, 29, 32):
        bits ^= bits >> np.uint64(shift)
        bits *= odd
    return bits
