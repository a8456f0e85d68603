"""The one rule for ties, which every route to a pick follows."""

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats, Ints, Mask

# Scores this close to the best, relative to it, differ only by rounding.
TIE = 1e-9


def first_best(scores: Floats) -> int:
    """Return the first position that ties with the highest score."""
    best = scores.max()
    return int(np.argmax(scores >= best * (1 - TIE if best > 0 else 1 + TIE)))


@jit(nogil=True, error_model="numpy")
def _first_best_gain_kernel(
    sums: Floats, diagonal: Floats, noise: float, nodes: Ints, observed: Mask
) -> int:
    gains = np.empty(len(sums))
    for node in range(len(sums)):
        gain = sums[node] * (sums[node] / (diagonal[node] + noise))
        gains[node] = -1.0 if observed[node] else gain
    best, leader = -1.0, 0
    for position in range(len(nodes)):
        if gains[np.uint64(nodes[position])] > best:
            best, leader = gains[nodes[position]], position
    for position in range(leader):
        if gains[np.uint64(nodes[position])] >= best * (1 - TIE):
            return position
    return leader


@compiled_if_large(_first_best_gain_kernel)
def first_best_gain(
    sums: Floats, diagonal: Floats, noise: float, nodes: Ints, observed: Mask
) -> int:
    """Return `first_best` of ``sums² / (diagonal + noise)`` at unobserved `nodes`."""
    with np.errstate(divide="ignore", invalid="ignore"):  # at observed nodes
        gains = sums * (sums / (diagonal + noise))
    return first_best(np.where(observed, -1.0, gains)[nodes])
