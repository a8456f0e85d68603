"""The iterative route: conjugate gradients, for graphs whose factor fills in."""

import warnings
from functools import cached_property

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from skgrf._typing import Floats, Ints
from skgrf.linalg._solver import Solver

_TOLERANCE = 1e-11


class IterativeSolver(Solver):
    """Solve by conjugate gradients with the diagonal as the preconditioner."""

    name = "cg"

    def solve(self, rhs: Floats) -> Floats:
        diagonal = self._degrees + self.shift
        diagonal[self._grounds()] = np.inf
        # Scaled to a unit diagonal, where clamped nodes drop out as zeros.
        scale = diagonal**-0.5
        edges = diags_array(scale) @ self.weights @ diags_array(scale)
        system = LinearOperator(edges.shape, lambda x: x - edges @ x, dtype=np.float64)
        solution = np.array(rhs.T, dtype=np.float64, order="C")
        for x in np.atleast_2d(solution):
            x[:] = scale * _converge(system, scale * x)
        return solution.T

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        nodes = np.arange(len(self.shift)) if nodes is None else nodes
        return np.array([self.column(node)[node] for node in nodes.tolist()])

    def squared_inverse_diagonal(self) -> Floats:
        columns = map(self.column, range(len(self.shift)))
        return np.array([column @ column for column in columns])

    @cached_property
    def _degrees(self) -> Floats:
        return self.weights.sum(axis=1)

    @cached_property
    def _pieces(self) -> Ints:
        return connected_components(self.weights, connection="strong")[1]

    def _grounds(self) -> Ints:
        """Return one node of each singular piece: clamping it gives an inverse."""
        member = np.empty(self._pieces.max() + 1, dtype=np.intp)
        member[self._pieces] = np.arange(len(self._pieces))
        return member[np.bincount(self._pieces, self.shift) == 0]


def _converge(system: LinearOperator, rhs: Floats) -> Floats:
    solution, status = cg(system, rhs, rtol=_TOLERANCE)
    if status != 0:
        residual = np.linalg.norm(rhs - system @ solution) / np.linalg.norm(rhs)
        warnings.warn(
            f"Conjugate gradients stopped at a relative residual of {residual:.1e}, "
            'so the result is approximate. Use solver="direct", or raise delta.',
            ConvergenceWarning,
            stacklevel=2,
        )
    return solution
