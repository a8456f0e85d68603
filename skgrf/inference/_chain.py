"""The forward-backward algorithm on rescaled probabilities."""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints

# With forbidden transitions, a path whose probability has underflowed may later become
# the best one. That cannot happen while the scaling factors stay within these bounds.
_MIN_SCALE, _MAX_BACKWARD = 1e-100, 1e150


# Reassociation lets the short inner products use vector instructions.
@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def forward_backward(
    examples: Ints,
    offsets: Ints,
    unary: Floats,
    tables: Floats,
    weights: Floats,
    out: tuple,
) -> None:
    """Fill in `Marginals`, given the exponentials of the pairwise potentials.

    A NaN log-partition means that the example must be done in the log domain.
    """
    log_partition, vertex, edge, _ = out
    k = unary.shape[1]
    step = 1 if len(tables) > 1 else 0
    longest = 0
    for example in examples:
        longest = max(longest, offsets[example + 1] - offsets[example])
    emission = np.empty((longest, k))
    forward, backward = np.empty(k), np.empty(k)

    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        total = 0.0
        for t in range(start, stop):
            forward[:] = 1.0 if t == start else 0.0
            if t > start:
                e = (t - 1 - example) * step
                for i in range(k):
                    weight = vertex[t - 1, i]
                    for j in range(k):
                        forward[j] += weight * tables[e, i, j]
            top = unary[t, 0]
            for j in range(k):
                top = max(top, unary[t, j])
            scale = 0.0
            for j in range(k):
                emission[t - start, j] = np.exp(unary[t, j] - top)
                scale += emission[t - start, j] * forward[j]
            total += top + np.log(scale) if scale > _MIN_SCALE else np.nan
            inverse = 1.0 / scale
            for j in range(k):
                emission[t - start, j] *= inverse
                vertex[t, j] = emission[t - start, j] * forward[j]
        log_partition[example] = total

        backward[:] = 1.0
        for t in range(stop - 2, start - 1, -1):
            e = (t - example) * step
            for j in range(k):
                forward[j] = backward[j] * emission[t + 1 - start, j]
            for i in range(k):
                weight, mass = vertex[t, i], 0.0
                weighted = weight * weights[example]
                for j in range(k):
                    flow = tables[e, i, j] * forward[j]
                    mass += flow
                    edge[e, i, j] += weighted * flow
                backward[i] = mass
                if mass > _MAX_BACKWARD:
                    log_partition[example] = np.nan
                vertex[t, i] = weight * mass
