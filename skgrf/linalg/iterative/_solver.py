"""The iterative solver: conjugate gradients, for graphs whose factor fills in."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning

from skgrf._runtime import (
    checkpoint,
    fits_in_memory,
    in_threads,
    n_threads,
    progress,
    require_memory,
)
from skgrf._typing import Floats, Ints, Mask
from skgrf._warnings import warn
from skgrf.linalg._lanes import aligned_zeros
from skgrf.linalg._levels import Levels, search_levels
from skgrf.linalg._solver import Solver
from skgrf.linalg.iterative._conjugate import (
    GOAL,
    N_SCALARS,
    RESIDUAL,
    SampledFactor,
    iterate_factored,
    iterate_gauss_seidel,
    pack,
    split_triangles,
    unpack,
)
from skgrf.linalg.iterative._sampled_factor import sample_factor

TOLERANCE = 1e-11
# Gauss-Seidel has stalled if it needs more iterations than this: sampling a factor
# and solving with it costs about as much.
_PATIENCE = 300
_MAX_ITERATIONS = 2000
# The kernels return after this many iterations, or matrix entries if that is sooner, so
# that Python can check for stalling and for Ctrl-C.
_STEPS, _ENTRIES_PER_CALL = 20, 10**8
# Rounding leaves a residual of 1e-16 times the solution, so a solution this many times
# its right-hand side is inaccurate.
_MAX_GROWTH = 1e12
# An entry this far below the largest has few correct digits.
_TINY_FRACTION = 1e-5
# Below this many entries, starting a thread takes longer than it saves.
_THREADED_ENTRIES = 30_000
LANES = 8
_WIDTHS = 1, 4, LANES
# For each node and lane: four vectors to iterate with, the solution and a copy of it.
_LANE_BYTES = 48


class IterativeSolver(Solver):
    """Solve by conjugate gradients, with a block of right-hand sides on each thread.

    The preconditioner is symmetric Gauss-Seidel, and once that stalls, a sampled
    (approximate Cholesky) factor. A singular component gets one of its nodes clamped.
    """

    name = "cg"

    def __init__(
        self, weights: csr_array, shift: Floats, levels: Levels | None = None
    ) -> None:
        super().__init__(weights, shift)
        require_memory(
            12 * weights.nnz + 200 * len(shift),
            "Conjugate gradients on this graph",
            "Use a graph with fewer edges, or a machine with more memory.",
        )
        self._levels = levels or search_levels(weights)
        self._order = self._levels.order
        self._rank = np.empty_like(self._order)
        self._rank[self._order] = np.arange(len(shift))
        self._triangles = split_triangles(weights, self._order)
        self.degrees = weights.sum(axis=1)
        self._factor: SampledFactor | None = None
        self._n_stale = 0

    @property
    def block_size(self) -> int:
        """How many right-hand sides can be solved in about the time of one."""
        size = LANES * (n_threads() if self.weights.nnz >= _THREADED_ENTRIES else 1)
        while size > 1 and not fits_in_memory(size * _LANE_BYTES * len(self.shift)):
            size = size - LANES if size > LANES else 4 if size > 4 else 1
        return size

    @classmethod
    @cache
    def compile(cls) -> None:
        pair = cls(csr_array(1 - np.eye(2)), np.ones(2))
        for factor in None, sample_factor(pair._triangles[1], pair.shift):
            pair._factor = factor
            for width in _WIDTHS:
                pair.solve(np.ones((2, width)))

    def solve(self, rhs: Floats) -> Floats:
        solution = np.empty(rhs.shape[::-1])
        given, into = np.atleast_2d(rhs.T), np.atleast_2d(solution)
        step = self.block_size
        with progress("Solving", len(given), "column") as advance:
            for start in range(0, len(given), step):
                chunk = slice(start, start + step)
                self._solve_chunk(-(-step // LANES), given[chunk], into[chunk])
                advance(len(given[chunk]))
        return solution.T

    def inverse_diagonal(self, nodes: Ints | None = None) -> Floats:
        nodes = np.arange(len(self.shift)) if nodes is None else nodes
        return np.array([column[node] for node, column in self._each_column(nodes)])

    def squared_inverse_diagonal(self) -> Floats:
        columns = self._each_column(np.arange(len(self.shift)))
        return np.array([column @ column for _, column in columns])

    def add_shift(self, node: int, amount: float) -> None:
        super().add_shift(node, amount)
        self._n_stale += 1

    def sharpen(self, solution: Floats, sources: Mask) -> None:
        # Each round holds the accurate entries fixed and solves again for the tiny
        # ones, which makes five more orders of magnitude accurate.
        start, order = self._levels.component_start, self._order
        reached = np.logical_or.reduceat(sources[order], start[:-1])
        free = np.repeat(reached, np.diff(start))[self._rank] & ~sources
        free &= self.shift < np.inf
        nodes, totals = np.arange(len(solution)), solution.sum(axis=1)
        tiny = free & (totals < _TINY_FRACTION * totals.max())
        while tiny.any():
            nodes = nodes[tiny]
            solution[nodes] = 0
            edges, outside = self.weights[nodes], np.ones(len(solution))
            outside[nodes] = 0
            shift = self.shift[nodes] + edges @ outside
            inner = IterativeSolver(edges[:, nodes], shift)
            solution[nodes] = found = np.maximum(inner.solve(edges @ solution), 0)
            totals = found.sum(axis=1)
            tiny = totals < _TINY_FRACTION * totals.max()

    def grounded_shift(self) -> Floats:
        """Return the shifts, with the first node of each singular component clamped."""
        starts, shift = self._levels.component_start[:-1], self.shift.copy()
        if not shift.all():
            singular = np.maximum.reduceat(shift[self._order], starts) == 0
            shift[self._order[starts[singular]]] = np.inf
        return shift

    def _each_column(self, nodes: Ints) -> Iterator[tuple[int, Floats]]:
        with progress("Variances", len(nodes), "node") as advance:
            step = self.block_size
            for start in range(0, len(nodes), step):
                chunk = nodes[start : start + step]
                yield from zip(chunk.tolist(), self.columns(chunk), strict=True)
                advance(len(chunk))

    def _solve_chunk(self, n_workers: int, rhs: Floats, into: Floats) -> None:
        """Solve for the rows of `rhs`, no more than the threads can take at once."""
        size = min(LANES, max(4, -(-len(rhs) // n_workers)))
        blocks = [(rhs[k:][:size], into[k:][:size]) for k in range(0, len(rhs), size)]
        diagonal = (self.degrees + self.grounded_shift())[self._order]
        diagonal[diagonal == np.inf] = 0
        reciprocal = np.divide(1, diagonal, np.zeros_like(diagonal), where=diagonal > 0)
        run = partial(self._solve_block, diagonal, reciprocal)
        if self._factor is None and max(in_threads(run, blocks, n_workers)) == 0:
            return
        if self._factor is None or self._is_stale(diagonal):
            shift = self.grounded_shift()[self._order]
            self._factor, self._n_stale = sample_factor(self._triangles[1], shift), 0
        residual = max(in_threads(run, blocks, n_workers))
        if residual:
            warn(
                f"Conjugate gradients stopped at a relative residual of {residual:.0e},"
                ' so the result is approximate. Use solver="direct", or raise delta.',
                ConvergenceWarning,
            )

    def _is_stale(self, diagonal: Floats) -> bool:
        """Tell whether several shifts have changed, or a grounded node is now free."""
        assert self._factor is not None
        return self._n_stale > 4 or bool(diagonal[self._factor.reciprocal == 0].any())

    def _solve_block(
        self, diagonal: Floats, reciprocal: Floats, block: tuple[Floats, Floats]
    ) -> float:
        """Solve for one block. Return its relative residual, or 0 if that is small."""
        rhs, into = block
        width = (0,) * next(each for each in _WIDTHS if each >= len(rhs))
        x = aligned_zeros(len(diagonal), len(width))
        work = aligned_zeros(3, *x.shape)
        scalars = np.zeros((N_SCALARS, len(width)))
        scales = pack(np.ascontiguousarray(rhs), self._rank, reciprocal, work[0])
        system: tuple = *self._triangles, diagonal, self._factor or reciprocal
        iterate: Callable = iterate_factored if self._factor else iterate_gauss_seidel
        limit = _MAX_ITERATIONS if self._factor else _PATIENCE
        stride = min(_STEPS, 1 + _ENTRIES_PER_CALL // (self.weights.nnz + 1))
        for step in range(0, limit, stride):
            checkpoint()
            steps = step, step + stride
            done = iterate(*system, x, work, scalars, width, TOLERANCE, steps)
            if done or (not self._factor and _is_stalling(scalars, steps[1])):
                break
        del work  # before the solution takes up memory
        growth = unpack(x, self._rank, diagonal, scales, into)
        if done:
            return 0.0 if growth < _MAX_GROWTH else 1e-16 * growth
        unconverged = ~(scalars[RESIDUAL] <= scalars[GOAL])
        ratio = (scalars[RESIDUAL, unconverged] / scalars[GOAL, unconverged]).max()
        return float(np.nan_to_num(TOLERANCE * np.sqrt(ratio), nan=np.inf))


def _is_stalling(scalars: Floats, n_steps: int) -> bool:
    """Tell whether the rate so far would not converge within `_PATIENCE` steps."""
    allowed = TOLERANCE ** (2 * n_steps / _PATIENCE - 2)
    return bool((scalars[RESIDUAL] > allowed * scalars[GOAL]).any()) and n_steps > 50
