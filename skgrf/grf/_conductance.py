"""How cleanly a labelling cuts the graph."""

import numpy as np
from numba import njit

from skgrf._typing import Floats, Ints, Mask


@njit(cache=True, nogil=True)
def winners(shares: Floats, slope: Floats, offset: Floats, reached: Mask) -> Ints:
    """Return the row of the highest ``slope * shares + offset`` in each column, or -1.

    A lead within rounding error does not count, so that ties always fall alike.
    """
    n_classes, n = shares.shape
    best, winner = np.full(n, -np.inf), np.empty(n, np.int32)
    for k in range(n_classes):
        gain, lift = slope[k], offset[k]
        for node in range(n):
            score = gain * shares[k, node] + lift
            leads = score > best[node] + 1e-7
            best[node] = score if leads else best[node]
            winner[node] = k if leads else winner[node]
    for node in range(n):
        winner[node] = winner[node] if reached[node] else -1
    return winner


@njit(cache=True, nogil=True)
def mean_conductance(
    indptr: Ints, indices: Ints, weights: Floats, classes: Ints, n_classes: int
) -> float:
    """Return the share of a class's edge weight that leaves it, on average."""
    volume, inside = np.zeros(n_classes), np.zeros(n_classes)
    for node, own in enumerate(classes):
        if own >= 0:
            total = kept = 0.0
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                total += weights[edge]
                kept += weights[edge] * (classes[np.uint64(indices[edge])] == own)
            volume[own] += total
            inside[own] += kept
    result = 1.0
    for k in range(n_classes):
        if volume[k] > 0:
            result -= inside[k] / volume[k] / n_classes
    return result
