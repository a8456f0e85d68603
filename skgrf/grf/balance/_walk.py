"""Steps of a random walk, for arrays with a row of values for each node."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from skgrf._runtime import in_blocks, is_small, jit
from skgrf._typing import Floats, Ints


class Walk:
    """The means over each node's neighbours. `places` has the row of each node.

    With `reorder`, neighbours get rows near each other, and so are found in the cache.
    """

    def __init__(
        self, weights: csr_array, inverse_degrees: Floats, reorder: bool = False
    ) -> None:
        self.places = np.arange(len(inverse_degrees))
        if reorder:
            order = reverse_cuthill_mckee(weights, symmetric_mode=True)
            self.places, rows = np.argsort(order), weights[order]
            columns = self.places.astype(rows.indices.dtype)[rows.indices]
            weights = csr_array((rows.data, columns, rows.indptr), rows.shape)
            inverse_degrees = inverse_degrees[order]
        self._weights, self._inverse_degrees = weights, inverse_degrees

    def step(self, values: Floats, into: Floats, stay: float) -> None:
        """Write the neighbours' mean of `values`, plus `stay` times the node's own."""
        weights, scales = self._weights, self._inverse_degrees
        if is_small(len(values)):
            into[:] = scales[:, None] * (weights @ values) + stay * values
            return
        graph = weights.indptr, weights.indices, weights.data, scales
        in_blocks(
            lambda rows: _step(*graph, values, into, stay, rows.start, rows.stop),
            *values.shape,
        )


@jit(nogil=True, fastmath={"contract"}, _nrt=False)
def _step(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    scales: Floats,
    values: Floats,
    into: Floats,
    stay: float,
    start: int,
    stop: int,
) -> None:
    width, real = values.shape[1], values.dtype.type
    for node in range(start, stop):
        own, last, scale = np.uint64(node), indptr[node + 1] - 1, scales[node]
        for k in range(width):
            into[own, k] = real(stay) * values[own, k]
        # Four edges at a time, since so short a loop costs more to start than to run.
        for edge in range(indptr[node], last + 1, 4):
            second, third = min(edge + 1, last), min(edge + 2, last)
            fourth = min(edge + 3, last)
            a, b = np.uint64(indices[edge]), np.uint64(indices[second])
            c, d = np.uint64(indices[third]), np.uint64(indices[fourth])
            p = real(scale * weights[edge])
            q = real(scale * weights[second] * (edge + 1 <= last))
            r = real(scale * weights[third] * (edge + 2 <= last))
            s = real(scale * weights[fourth] * (edge + 3 <= last))
            for k in range(width):
                first_two = p * values[a, k] + q * values[b, k]
                into[own, k] += first_two + r * values[c, k] + s * values[d, k]
