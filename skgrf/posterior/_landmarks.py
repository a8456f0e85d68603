"""The far-reaching part of the variances, which bounds from balls miss."""

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.linalg import IterativeSolver
from skgrf.posterior._bounds import Level, Matrix


class Landmarks:
    """Split each variance into `explained` and what is left with some nodes clamped.

    This is a pivoted Cholesky factorisation of the inverse that keeps no column. On a
    mesh with few labels, what is left is local, so a ball bounds it tightly. Later
    labels must be added to `explained`: the rest stays as it is.
    """

    def __init__(self, solver: IterativeSolver) -> None:
        self.solver = solver.copy()
        self.solver.shift = solver.grounded_shift()
        self.explained = np.zeros(len(solver.shift))
        self.count = 0
        self._sums: Floats | None = None

    def add(self, nodes: Ints) -> None:
        """Clamp one block's worth of `nodes`, drawn at random to spread them out."""
        size = min(self.solver.block_size, len(nodes))
        nodes = np.random.default_rng(self.count).choice(nodes, size, replace=False)
        self.count += size
        self._sums = None
        columns = self.solver.columns(nodes)
        before = columns[np.arange(size), nodes]
        for k, node in enumerate(nodes.tolist()):
            column = columns[k]
            if column[node] > 1e-3 * before[k]:  # else too few of its digits are left
                influence = column / column[node]
                self.explained += influence * column
                columns[k + 1 :] -= np.outer(columns[k + 1 :, node], influence)
                self.solver.add_shift(node, np.inf)

    def rest(self, matrix: Matrix, level: Level) -> tuple[Matrix, Level]:
        """Return what the local bounds need to know of the clamped graph."""
        if self._sums is None:
            self._sums = self.solver.solve(np.ones(len(self.explained)))
        totals: np.ndarray = np.bincount(level.components, self._sums)
        unanchored = np.zeros_like(level.unanchored)
        return (
            matrix._replace(diagonal=self.solver.degrees + self.solver.shift),
            level._replace(sums=self._sums, unanchored=unanchored, totals=totals),
        )
