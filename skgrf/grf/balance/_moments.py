"""The mean and variance of each class's shares, which leave-one-out repeats often."""

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats


@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"})
def _moments_kernel(shares: Floats, mass: Floats) -> Floats:
    n_classes, n = shares.shape
    result, whole = np.empty((2, n_classes)), 0.0
    for node in range(n):
        whole += mass[node]
    for k in range(n_classes):
        total = squares = 0.0
        for node in range(n):
            total += mass[node] * shares[k, node]
        level = total / whole
        for node in range(n):
            squares += mass[node] * (shares[k, node] - level) ** 2
        result[0, k], result[1, k] = level, squares / whole
    return result


@compiled_if_large(_moments_kernel)
def moments(shares: Floats, mass: Floats) -> Floats:
    """Return the mean and the variance of each row, given each column's `mass`."""
    level = np.einsum("kn,n", shares, mass) / mass.sum()  # with no BLAS threads
    squares = np.einsum("kn,n", np.square(shares - level[:, None]), mass)
    return np.array([level, squares / mass.sum()])
