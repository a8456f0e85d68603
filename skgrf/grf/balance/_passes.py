"""Balancing's passes over the nodes. Leave-one-out repeats them for every label.

Arrays hold one class a row.
"""

from typing import Any

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats, Ints

_FAST: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nnan", "nsz"},
}


@jit(**_FAST)
def _normalise_kernel(mean: Floats, least: float) -> Floats:
    n_classes, n = mean.shape
    totals, scales = np.full(n, 0.0), np.empty(n)
    for k in range(n_classes):
        for node in range(n):
            totals[node] += mean[k, node]
    for node in range(n):
        scales[node] = 1 / max(totals[node], least)
    for k in range(n_classes):
        for node in range(n):
            mean[k, node] *= scales[node]
    return totals


@compiled_if_large(_normalise_kernel)
def normalise(mean: Floats, least: float) -> Floats:
    """Divide each column by its sum or by `least`, in place, and return the sums."""
    totals = mean.sum(axis=0)
    mean *= 1 / np.maximum(totals, least)
    return totals


@jit(**_FAST)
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


@jit(**_FAST)
def _logits_kernel(shares: Floats, slope: Floats, offset: Floats) -> Floats:
    n_classes, n = shares.shape
    result, highest = np.empty((n_classes, n)), np.full(n, -1e300)
    for k in range(n_classes):
        gain, lift = slope[k], offset[k]
        for node in range(n):
            result[k, node] = value = gain * shares[k, node] + lift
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


@jit(**_FAST)
def _match_sizes_kernel(
    odds: Floats, mass: Floats, target: Floats, damping: float, n_steps: int
) -> Floats:
    n_classes, n = odds.shape
    offset, scales = np.full(n_classes, 0.0), np.empty(n)
    for _ in range(n_steps):
        for node in range(n):
            scales[node] = 0
        for k in range(n_classes):
            factor = np.exp(offset[k])
            for node in range(n):
                scales[node] += factor * odds[k, node]
        for node in range(n):
            scales[node] = mass[node] / scales[node]
        for k in range(n_classes):
            size = 0.0
            for node in range(n):
                size += odds[k, node] * scales[node]
            size = size * np.exp(offset[k]) + 1e-3
            offset[k] += np.log(target[k] / size) - damping * offset[k]
    return offset


@compiled_if_large(_match_sizes_kernel)
def match_sizes(
    odds: Floats, mass: Floats, target: Floats, damping: float, n_steps: int
) -> Floats:
    """Return offsets to the log `odds` that move the rows' sizes towards `target`."""
    offset = np.zeros(len(odds))
    for _ in range(n_steps):
        factors = np.exp(offset)
        scales = mass / np.einsum("k,kn", factors, odds)
        sizes = np.einsum("kn,n", odds, scales) * factors + 1e-3
        offset += np.log(target / sizes) - damping * offset
    return offset


@jit(**_FAST)
def _walk_twice_kernel(
    inverse_degrees: Floats, indptr: Ints, indices: Ints, weights: Floats, start: int
) -> Floats:
    visits = np.full(len(inverse_degrees), 0.0)
    for edge in range(indptr[start], indptr[start + 1]):
        middle, first = indices[edge], weights[edge] * inverse_degrees[start]
        visits[middle] += first
        for onward in range(indptr[middle], indptr[middle + 1]):
            visits[indices[onward]] += first * (
                weights[onward] * inverse_degrees[middle]
            )
    return visits


@compiled_if_large(_walk_twice_kernel)
def walk_twice(
    inverse_degrees: Floats, indptr: Ints, indices: Ints, weights: Floats, start: int
) -> Floats:
    """Return the visits to each node in the first two steps of a random walk."""
    own = slice(indptr[start], indptr[start + 1])
    middles, first = indices[own], weights[own] * inverse_degrees[start]
    counts = indptr[middles + 1] - indptr[middles]
    onward = np.arange(counts.sum()) + (indptr[middles + 1] - counts.cumsum()).repeat(
        counts
    )
    steps = weights[onward] * inverse_degrees[middles].repeat(counts)
    ends = np.concatenate([middles, indices[onward]])
    visits = np.concatenate([first, first.repeat(counts) * steps])
    return np.bincount(ends, visits, len(inverse_degrees)).astype(float, copy=False)
