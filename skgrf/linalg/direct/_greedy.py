"""A run of Σ-optimal picks in one call.

With a small factor, Python's overhead would cost more than the picks themselves.
"""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.linalg._solver import Greedy
from skgrf.linalg.direct._pattern import Pattern
from skgrf.linalg.direct._spans import FAST
from skgrf.linalg.direct._triangular import raise_diagonal, substitute_unit


@jit(nogil=True, **FAST)
def pick_greedily(
    pattern: Pattern,
    values: Floats,
    pivots: Floats,
    greedy: Greedy,
    nodes: Ints,
    picks: Ints,
) -> int:
    """Fill in `picks`, as positions in `nodes`, observing each. Return how many."""
    sums, diagonal, least_sums, least_diagonal, observed, beta, noise, shift, tie = (
        greedy
    )
    gains = np.empty(len(sums))
    for k in range(len(picks)):
        for i in range(len(sums)):
            gain = sums[i] * (sums[i] / (diagonal[i] + noise))
            gains[i] = -1.0 if observed[i] else gain
        best, position = -1.0, 0
        for i in range(len(nodes)):
            if gains[np.uint64(nodes[i])] > best:
                best = gains[np.uint64(nodes[i])]
        while gains[np.uint64(nodes[position])] < best * (1 - tie):
            position += 1
        picks[k], node = position, nodes[position]

        column, total = substitute_unit(pattern, values, pivots, node), 0.0
        for i in range(len(column)):
            total += column[i]
        scale, n_low = 1 / (column[node] + beta * noise) / beta, 0
        least_sums[node] = least_diagonal[node] = -np.inf
        for i in range(len(column)):
            influence = column[i] * scale
            sums[i] -= influence * total
            diagonal[i] -= influence * column[i]
            n_low += (sums[i] < least_sums[i]) | (diagonal[i] < least_diagonal[i])
        sums[node] = max(sums[node], 0.0) if noise else 0.0
        diagonal[node] = max(diagonal[node], 0.0) if noise else 0.0
        observed[node] = True
        raise_diagonal(pattern, values, pivots, node, shift)
        if n_low:
            return k + 1
    return len(picks)
