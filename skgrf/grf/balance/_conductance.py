"""How cleanly a labelling cuts the graph."""

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats, Ints, Mask

# Scores closer than this are tied.
_LEAD = 1e-7
# So many nodes' best scores stay in the fastest cache while the classes go by.
_TILE = 1024


@jit(nogil=True)
def _winners_kernel(
    shares: Floats, slope: Floats, offset: Floats, reached: Mask
) -> Ints:
    n_classes, n = shares.shape
    best, second, winner = np.empty(_TILE), np.empty(_TILE), np.empty(n, np.int32)
    for start in range(0, n, _TILE):
        own = winner[start : start + _TILE]
        best[:] = second[:] = -np.inf
        for k in range(n_classes):
            gain, shift, row = slope[k], offset[k], shares[k, start:]
            for node in range(len(own)):
                score, so_far = gain * row[node] + shift, best[node]
                leads = score > so_far
                other = so_far if leads else score
                second[node] = other if other > second[node] else second[node]
                best[node] = score if leads else so_far
                own[node] = k if leads else own[node]
        for node in range(len(own)):
            clear = own[node] if best[node] > second[node] + _LEAD else n_classes
            own[node] = clear if reached[start + node] else -1
    return winner


@compiled_if_large(_winners_kernel)
def winners(shares: Floats, slope: Floats, offset: Floats, reached: Mask) -> Ints:
    """Return the row of the highest ``slope * shares + offset`` in each column, or -1.

    A lead within rounding error gives ``len(shares)``, which is no class, so that the
    order of the classes does not matter.
    """
    scores = slope[:, None] * shares + offset[:, None]
    n_leaders = np.sum(scores + _LEAD >= scores.max(axis=0), axis=0)
    winner = np.where(n_leaders > 1, len(shares), scores.argmax(axis=0))
    return np.where(reached, winner, -1).astype(np.int32)


@jit(nogil=True)
def _mean_conductances_kernel(
    one: Ints, other: Ints, indptr: Ints, indices: Ints, weights: Floats, n_classes: int
) -> Floats:
    volume, inside = np.zeros((2, n_classes + 1)), np.zeros((2, n_classes + 1))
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


@compiled_if_large(_mean_conductances_kernel)
def mean_conductances(
    one: Ints, other: Ints, indptr: Ints, indices: Ints, weights: Floats, n_classes: int
) -> Floats:
    """Return the mean share of a class's edge weight that leaves it, in two labellings.

    They have -1 at the same nodes. One pass for both costs little more than for one.
    """
    result, counts = np.empty(2), np.diff(indptr)
    rows = np.flatnonzero(counts)
    degrees = np.add.reduceat(weights, indptr[rows])
    for j, classes in enumerate((one, other)):
        is_inside = classes.repeat(counts) == classes.take(indices)
        kept = np.add.reduceat(weights * is_inside, indptr[rows])
        volume, inside = (
            np.bincount(classes[rows] + 1, each)[1 : n_classes + 1]
            for each in (degrees, kept)
        )
        result[j] = 1 - (inside[volume > 0] / volume[volume > 0]).sum() / n_classes
    return result
