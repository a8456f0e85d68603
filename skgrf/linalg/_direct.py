"""The direct route: one sparse factorisation, updated in place."""

from typing import Self

import numpy as np
from scipy.sparse import csr_array

from skgrf._memory import require_memory
from skgrf._typing import Floats, Ints
from skgrf.linalg._factor import assemble, factorise, invert_diagonal
from skgrf.linalg._pattern import Pattern
from skgrf.linalg._solver import Solver
from skgrf.linalg._triangular import raise_diagonal, substitute

USE_CG = 'Use solver="cg", which needs no factor.'


class DirectSolver(Solver):
    """Solve through a sparse factor laid out as `pattern`."""

    name = "direct"

    def __init__(self, weights: csr_array, shift: Floats, pattern: Pattern) -> None:
        super().__init__(weights, shift)
        self._pattern = pattern
        self._values, self._pivots = self._factorise(self.shift)

    def solve(self, rhs: Floats) -> Floats:
        solution = np.array(rhs.T, dtype=np.float64, order="C")
        for x in np.atleast_2d(solution):
            substitute(self._pattern, self._values, self._pivots, x)
        return solution.T

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        diagonal = self._invert_diagonal(self._values, self._pivots)
        return diagonal if nodes is None else diagonal[nodes]

    def squared_inverse_diagonal(self) -> Floats:
        # A⁻² = -d/dt (A + tI)⁻¹. An imaginary step takes no difference, so it can be
        # small enough for the derivative to be exact to rounding.
        step = 1e-40 * self.weights.data.max(initial=0) or 1e-40
        factor = self._factorise(self.shift + step * 1j)
        return -self._invert_diagonal(*factor).imag / step

    def add_shift(self, node: int, amount: float) -> None:
        super().add_shift(node, amount)
        raise_diagonal(self._pattern, self._values, self._pivots, node, amount)

    def copy(self) -> Self:
        require_memory(self._values.nbytes, "A copy of the factor", USE_CG)
        twin = super().copy()
        twin._values, twin._pivots = self._values.copy(), self._pivots.copy()
        return twin

    def _factorise(self, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights, pattern = self.weights, self._pattern
        values, pivots = self._allocate(shift.dtype), shift[pattern.order]
        assemble(weights.indptr, weights.indices, weights.data, pattern, values, pivots)
        factorise(pattern, values, pivots)
        return values, pivots

    def _invert_diagonal(self, values: np.ndarray, pivots: np.ndarray) -> np.ndarray:
        work = self._allocate(values.dtype)
        diagonal = invert_diagonal(self._pattern, values, pivots, work)
        return diagonal[self._pattern.column]

    def _allocate(self, dtype: np.dtype) -> np.ndarray:
        size = self._pattern.value_start[-1]
        require_memory(size * dtype.itemsize, "The factor of this graph", USE_CG)
        return np.zeros(size, dtype)
