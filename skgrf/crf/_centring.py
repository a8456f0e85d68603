"""Moving inputs to the origin, so that a large offset costs no precision."""

from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Floats


def centre_of(inputs: Any) -> Floats:
    """Return the columns' means, but 0 for a sparse column that is mostly empty.

    Sparse inputs then stay sparse when they are moved.
    """
    if not sparse.issparse(inputs):
        return inputs.mean(axis=0, dtype=np.float64)
    n_rows, n_columns = inputs.shape
    counts = np.bincount(inputs.indices, minlength=n_columns)
    totals = np.bincount(inputs.indices, inputs.data, n_columns)
    return np.where(2 * counts > n_rows, totals / n_rows, 0.0)


def moved(points: Any, origin: Floats, dtype: type = np.float64) -> Any:
    """Return `points` as measured from `origin`."""
    if not sparse.issparse(points):
        points = points - origin
    elif origin.any():
        ones = sparse.csr_array(np.ones((points.shape[0], 1)))
        points = points - ones @ sparse.csr_array(origin[None])
    return points.astype(dtype, copy=False)
