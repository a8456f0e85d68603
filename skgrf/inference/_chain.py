"""The forward-backward algorithm on rescaled probabilities."""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints

# With zeros in a table, a path that has underflowed may later be the best one. Within
# these bounds on the forward and backward factors, that has not happened.
_MIN_SCALE, _MAX_BEHIND = 1e-100, 1e150


# Reassociation lets the short inner products use vector instructions.
@jit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
def forward_backward(
    examples: Ints,
    offsets: Ints,
    unary: Floats,
    tables: Floats,
    weights: Floats,
    log_partition: Floats,
    vertex: Floats,
    edge: Floats,
) -> None:
    """Write the examples' log-partitions and vertex marginals; add to `edge`.

    `tables` holds the exponentials of the pairwise potentials, and `weights` each
    example's factor in `edge`. A log-partition of NaN asks for the log domain.
    """
    k = unary.shape[1]
    step = 1 if len(tables) > 1 else 0
    longest = 0
    for example in examples:
        longest = max(longest, offsets[example + 1] - offsets[example])
    emission = np.empty((longest, k))
    ahead, behind = np.empty(k), np.empty(k)

    for example in examples:
        start, stop = offsets[example], offsets[example + 1]
        total = 0.0
        for t in range(start, stop):
            ahead[:] = 1.0 if t == start else 0.0
            if t > start:
                e = (t - 1 - example) * step
                for i in range(k):
                    weight = vertex[t - 1, i]
                    for j in range(k):
                        ahead[j] += weight * tables[e, i, j]
            top = unary[t, 0]
            for j in range(k):
                top = max(top, unary[t, j])
            scale = 0.0
            for j in range(k):
                emission[t - start, j] = np.exp(unary[t, j] - top)
                scale += emission[t - start, j] * ahead[j]
            total += top + np.log(scale) if scale > _MIN_SCALE else np.nan
            inverse = 1.0 / scale
            for j in range(k):
                emission[t - start, j] *= inverse
                vertex[t, j] = emission[t - start, j] * ahead[j]
        log_partition[example] = total

        behind[:] = 1.0
        for t in range(stop - 2, start - 1, -1):
            e = (t - example) * step
            for j in range(k):
                ahead[j] = behind[j] * emission[t + 1 - start, j]
            for i in range(k):
                weight, mass = vertex[t, i], 0.0
                share = weight * weights[example]
                for j in range(k):
                    flow = tables[e, i, j] * ahead[j]
                    mass += flow
                    edge[e, i, j] += share * flow
                behind[i] = mass
                if mass > _MAX_BEHIND:
                    log_partition[example] = np.nan
                vertex[t, i] = weight * mass
