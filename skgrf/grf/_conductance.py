"""How cleanly a labelling cuts the graph."""

import numpy as np

from skgrf._jit import jit
from skgrf._typing import Floats, Ints, Mask


@jit(nogil=True)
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


@jit(nogil=True)
def mean_conductances(
    indptr: Ints, indices: Ints, weights: Floats, one: Ints, other: Ints, n_classes: int
) -> Floats:
    """Return the mean share of a class's edge weight that leaves it, in two labellings.

    They have -1 at the same nodes. One pass for both costs little more than for one.
    """
    volume, inside = np.zeros((2, n_classes)), np.zeros((2, n_classes))
    for node in range(len(one)):
        first, second = one[node], other[node]
        if first >= 0:
            total = kept_first = kept_second = 0.0
            for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                neighbor, weight = np.uint64(indices[edge]), weights[edge]
                total += weight
                kept_first += weight * (one[neighbor] == first)
                kept_second += weight * (other[neighbor] == second)
            volume[0, first] += total
            volume[1, second] += total
            inside[0, first] += kept_first
            inside[1, second] += kept_second
    result = np.full(2, 1.0)
    for j in range(2):
        for k in range(n_classes):
            if volume[j, k] > 0:
                result[j] -= inside[j, k] / volume[j, k] / n_classes
    return result
