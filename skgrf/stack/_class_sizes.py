"""Matching the predicted sizes of the classes to the labels' shares."""

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats


@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nnan", "nsz"})
def _match_sizes_kernel(
    odds: Floats,
    mass: Floats,
    target: Floats,
    gain: float,
    damping: float,
    n_steps: int,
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
            offset[k] += gain * np.log(target[k] / size) - damping * offset[k]
    return offset


@compiled_if_large(_match_sizes_kernel)
def match_sizes(
    odds: Floats,
    mass: Floats,
    target: Floats,
    gain: float,
    damping: float,
    n_steps: int,
) -> Floats:
    """Return offsets to the log `odds` that move the classes' sizes towards `target`.

    `odds` has a row for each class, and a column for each node, which counts `mass`
    times. This is Sinkhorn's iteration, with `damping` to stop it part of the way.
    """
    offset = np.zeros(len(odds))
    for _ in range(n_steps):
        factors = np.exp(offset)
        scales = mass / np.einsum("k,kn", factors, odds)
        sizes = np.einsum("kn,n", odds, scales) * factors + 1e-3
        offset += gain * np.log(target / sizes) - damping * offset
    return offset
