"""Passes over the nodes, which leave-one-out repeats. Arrays hold one class a row."""

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats

_FASTMATH = {"reassoc", "contract", "nnan", "nsz"}


@jit(nogil=True, error_model="numpy", fastmath=_FASTMATH)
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


@jit(nogil=True, fastmath=_FASTMATH)
def _logits_kernel(shares: Floats, slope: Floats, offset: Floats) -> Floats:
    n_classes, n = shares.shape
    result, highest = np.empty((n_classes, n)), np.full(n, -1e300)
    for k in range(n_classes):
        gain, shift = slope[k], offset[k]
        for node in range(n):
            result[k, node] = value = gain * shares[k, node] + shift
            highest[node] = max(highest[node], value)
    for k in range(n_classes):
        for node in range(n):
            result[k, node] -= highest[node]
    return result


@compiled_if_large(_logits_kernel)
def logits(shares: Floats, slope: Floats, offset: Floats) -> Floats:
    """Return ``slope * shares + offset``, less the maximum of each column."""
    result = slope[:, None] * shares
    result += offset[:, None]
    result -= result.max(axis=0)
    return result
