"""The direct solver: one sparse factorisation, updated in place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import checkpoint, one_blas_thread, progress, require_memory
from skgrf._typing import Floats, Ints
from skgrf.linalg._solver import Greedy, Solver
from skgrf.linalg.direct._factor import assemble, factorise
from skgrf.linalg.direct._greedy import pick_greedily
from skgrf.linalg.direct._inverse import invert
from skgrf.linalg.direct._pattern import Pattern, analyse
from skgrf.linalg.direct._triangular import raise_diagonal, substitute, substitute_unit

USE_CG = 'Use solver="cg", which needs no factor.'
# Kernels return after about this much work, to show progress and to allow Ctrl-C.
_FLOPS_PER_PART, _ENTRIES_PER_RUN = 5e9, 10**7
# Updates subtract, so rounding errors grow. Factorise again after this many.
_MAX_UPDATES = 1000
# For a factor whose size lies between these, BLAS starts threads that only slow it.
_SMALL, _LARGE = 50_000, 200_000_000


class DirectSolver(Solver):
    """Solve through a sparse factor laid out as `pattern`."""

    name = "direct"

    def __init__(self, weights: csr_array, shift: Floats, pattern: Pattern) -> None:
        super().__init__(weights, shift)
        self._pattern, self._parts = pattern, _split_work(pattern)
        self._values, self._pivots = self._factorise(self.shift)
        self._n_updates = 0

    def solve(self, rhs: Floats) -> Floats:
        solution = np.array(rhs.T, dtype=np.float64, order="C")
        for x in np.atleast_2d(solution):
            checkpoint()
            substitute(self._pattern, self._values, self._pivots, x)
        return solution.T

    def column(self, node: int) -> Floats:
        return substitute_unit(self._pattern, self._values, self._pivots, node)

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        diagonal = self._invert_diagonal(self._values, self._pivots)
        return diagonal if nodes is None else diagonal[nodes]

    def squared_inverse_diagonal(self) -> Floats:
        # A⁻² = -d/dt (A + tI)⁻¹. The complex-step derivative subtracts nothing, so its
        # step can be small enough to be exact to rounding.
        step = 1e-40 * self.weights.data.max(initial=0) or 1e-40
        factor = self._factorise(self.shift + step * 1j)
        return -self._invert_diagonal(*factor).imag / step

    @classmethod
    @cache
    def compile_squares(cls) -> None:
        pair = csr_array(1 - np.eye(2))
        cls(pair, np.ones(2), analyse(pair, np.arange(2))).squared_inverse_diagonal()

    def add_shift(self, node: int, amount: float) -> None:
        super().add_shift(node, amount)
        self._n_updates += 1
        if self._n_updates % _MAX_UPDATES:
            raise_diagonal(self._pattern, self._values, self._pivots, node, amount)
        else:
            self._values.fill(0)
            self._values, self._pivots = self._factorise(self.shift, self._values)

    def pick_greedily(self, greedy: Greedy, nodes: Ints, most: int) -> Ints:
        n_until_fresh = -(self._n_updates + 1) % _MAX_UPDATES
        most = min(most, n_until_fresh, _ENTRIES_PER_RUN // len(self._values))
        factor = self._pattern, self._values, self._pivots
        picks = np.empty(most, np.intp)
        picks = picks[: pick_greedily(*factor, greedy, nodes, picks)]
        self.shift[nodes[picks]] += greedy.label_shift
        self._n_updates += len(picks)
        return picks

    def with_shift(self, shift: Floats) -> Self:
        return type(self)(self.weights, shift, self._pattern)

    def copy(self) -> Self:
        require_memory(self._values.nbytes, "A copy of the factor", USE_CG)
        other = super().copy()
        other._values, other._pivots = self._values.copy(), self._pivots.copy()
        return other

    def _factorise(
        self, shift: np.ndarray, zeros: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        weights, pattern = self.weights, self._pattern
        values = self._allocate(shift.dtype) if zeros is None else zeros
        pivots = shift[pattern.order]
        assemble(weights.indptr, weights.indices, weights.data, pattern, values, pivots)
        with self._working("Factorising") as advance:
            for part in self._parts:
                factorise(pattern, values, pivots, *part)
                advance(1)
        return values, pivots

    def _invert_diagonal(self, values: np.ndarray, pivots: np.ndarray) -> np.ndarray:
        work, diagonal = self._allocate(values.dtype), np.empty_like(pivots)
        with self._working("Variances") as advance:
            for part in reversed(self._parts):
                invert(self._pattern, values, pivots, work, diagonal, *part)
                advance(1)
        return diagonal[self._pattern.column]

    @contextmanager
    def _working(self, description: str) -> Iterator[Callable[[int], None]]:
        """Show progress, and keep BLAS to one thread where more would be slower."""
        is_medium = _SMALL < self._pattern.value_start[-1] < _LARGE
        bar = progress(description, len(self._parts), "part")
        with one_blas_thread if is_medium else nullcontext(), bar as advance:
            yield advance

    def _allocate(self, dtype: np.dtype) -> np.ndarray:
        size = self._pattern.value_start[-1]
        require_memory(size * dtype.itemsize, "The factor of this graph", USE_CG)
        return np.zeros(size, dtype)


def _split_work(pattern: Pattern) -> list[tuple[int, int]]:
    """Return ranges of panels that each take a fraction of a second."""
    flops = np.diff(pattern.value_start) * np.diff(pattern.row_start).astype(float)
    ends = np.flatnonzero(np.diff(np.floor(flops.cumsum() / _FLOPS_PER_PART))) + 1
    return list(pairwise([0, *ends.tolist(), len(flops)]))
