"""Single messages in the log domain, where nothing overflows."""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats


@jit(nogil=True)
def send(
    table: Floats, source: Floats, from_first: bool, maximise: bool, out: Floats
) -> None:
    """Sum or maximise out one end of an edge, whose own potentials are `source`."""
    k = len(source)
    for j in range(k):
        top = -np.inf
        for i in range(k):
            top = max(top, source[i] + (table[i, j] if from_first else table[j, i]))
        if not maximise and top > -np.inf:
            mass = 0.0
            for i in range(k):
                link = table[i, j] if from_first else table[j, i]
                mass += np.exp(source[i] + link - top)
            top += np.log(mass)
        out[j] = top


@jit(nogil=True)
def subtract_max(values: Floats) -> float:
    """Shift `values` in place so that the largest is zero; return the shift."""
    top = -np.inf
    for value in values:
        top = max(top, value)
    if top > -np.inf:
        for i in range(len(values)):
            values[i] -= top
    return top


@jit(nogil=True)
def softmax(values: Floats) -> float:
    """Turn `values` into probabilities in place; return their log-sum-exp."""
    top = subtract_max(values)
    if top == -np.inf:
        values[:] = 0.0
        return top
    mass = 0.0
    for i in range(len(values)):
        values[i] = np.exp(values[i])
        mass += values[i]
    for i in range(len(values)):
        values[i] /= mass
    return top + np.log(mass)
