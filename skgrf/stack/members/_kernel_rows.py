"""A cache of the kernel between the labelled rows and the pool."""

from collections.abc import Callable
from threading import Lock

import numpy as np

from skgrf._runtime import in_blocks
from skgrf._typing import Floats, Ints

_MAX_ENTRIES, _MAX_ROWS = 2**25, 1000

# The kernel between some nodes and a block of the pool.
Kernel = Callable[[Ints, slice], Floats]

_lock = Lock()


class KernelRows:
    """As many rows as fit in a fixed memory. Copies of a field may share it.

    A row is never overwritten, so another thread can go on reading it.
    """

    def __init__(self, n_nodes: int, n_features: int) -> None:
        self._n_nodes, self._n_features = n_nodes, n_features
        self._rows: Floats = np.empty((0, n_nodes))
        self._nodes: Ints = np.empty(0, np.intp)

    def product(
        self, kernel: Kernel, nodes: Ints, matrix: Floats
    ) -> Callable[[slice], Floats]:
        """Return the function from a block to ``kernel(nodes, block).T @ matrix``."""
        with _lock:
            self._keep(kernel, nodes)
            kept, rows = self._nodes, self._rows[: len(self._nodes)]
        _, places, slots = np.intersect1d(nodes, kept, return_indices=True)
        weights = np.zeros((matrix.shape[1], len(kept)))
        weights[:, slots] = matrix[places].T
        rest = np.delete(np.arange(len(nodes)), places)

        def multiply(block: slice) -> Floats:
            result = weights @ rows[:, block]
            size = max(2**20 // result.shape[1], 1)
            for start in range(0, len(rest), size):
                part = rest[start : start + size]
                result += matrix[part].T @ kernel(nodes[part], block)
            return result.T

        return multiply

    def _keep(self, kernel: Kernel, nodes: Ints) -> None:
        if 2 * np.isin(self._nodes, nodes).sum() <= len(self._nodes):
            room = min(_MAX_ENTRIES // self._n_nodes, _MAX_ROWS, self._n_nodes)
            self._nodes, self._rows = nodes[:0], np.empty((room, self._n_nodes))
        free = self._rows[len(self._nodes) :]
        new = np.setdiff1d(nodes, self._nodes)[: len(free)]

        def fill(block: slice) -> None:
            free[: len(new), block] = kernel(new, block)

        if len(new):
            # After an interruption, threads may still be writing: start afresh then.
            kept, self._nodes = self._nodes, nodes[:0]
            in_blocks(fill, self._n_nodes, max(len(new), min(self._n_features, 32)))
            self._nodes = np.concatenate([kept, new])

    def __reduce__(self) -> tuple:
        return KernelRows, (self._n_nodes, self._n_features)
