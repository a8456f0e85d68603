"""The exact best pick without a factor, from a few columns of the inverse."""

import copy
from typing import Self

import numpy as np

from skgrf._runtime import checkpoint, in_threads, jit, n_threads, progress
from skgrf._typing import Floats, Ints
from skgrf.linalg import IterativeSolver, Solver
from skgrf.posterior._bounds import (
    Landmarks,
    Level,
    Matrix,
    bound_by_balls,
    bound_by_stars,
    measure_stars,
)
from skgrf.posterior._covariance import TIE, Scorer, first_best

# The edges in the first ball around a contender, and the factor to the next.
_FIRST_VOLUME, _GROWTH = 256, 8
# A ball of v edges takes about v**1.5 steps, and a column this many for each edge.
_COLUMN_STEPS = 50
# Landmarks are not worth starting on for balls that cost less than this many columns.
_FREE_COLUMNS = 64
# Fewer contenders than this always get their balls first.
_FEW_CONTENDERS = 100_000
# How much of earlier columns is kept while new ones are solved for.
_SPARE_ENTRIES = 2**22
# An entry that downdates have shrunk by this factor has lost too many digits.
_SHRINKAGE = 1e-3
# With fewer nodes, starting threads takes longer than downdating the columns.
_THREADED_NODES = 200_000


class Search:
    """Bounds on the diagonal of the solver's inverse, tightened only where needed.

    A lower bound on a variance is an upper bound on a score. Contenders, whose bound
    tops the best exact score, get a larger ball around them and at last their column,
    until none is left. A label lowers the bounds by just as much as the variances, so
    the work carries over to later picks.
    """

    def __init__(self, solver: Solver) -> None:
        assert isinstance(solver, IterativeSolver)
        weights, n = solver.weights, len(solver.shift)
        self._solver = solver
        diagonal = solver.degrees + solver.shift
        self._matrix = Matrix(weights.indptr, weights.indices, weights.data, diagonal)
        self._stars = np.empty((n, 2))
        measure_stars(self._matrix, np.arange(n), self._stars)
        self._bounds, self._highest_bounds = np.zeros(n), np.zeros(n)
        self._exact = np.zeros(n, bool)
        self._n_balls = np.zeros(n, np.int8)
        self._landmarks: Landmarks | None = None
        self._n_labels = 0
        self._wants_columns = False
        # The columns of the likeliest next picks, the likeliest last.
        self.columns: dict[int, Floats] = {}

    def best(self, nodes: Ints, score: Scorer, level: Level) -> int:
        """Return the position in `nodes` that `first_best` would, given all scores."""
        bound_by_stars(self._stars, level, self._exact, self._bounds)
        if not self.columns:  # compile now what only a later search may need
            bound_by_balls(self._matrix, level, 0, np.empty(0, np.int64))
            _subtract_multiple(np.empty(0), 0.0, np.empty(0))
        # `scores` and `exact` are those of `positions`, which could still be the best.
        scores = upper_bounds = score(slice(None), self._bounds[nodes])
        exact = self._exact[nodes]
        least = scores[exact].max(initial=-np.inf) * (1 - TIE)
        positions = np.flatnonzero(scores >= least)
        scores, exact = scores[positions], exact[positions]
        # If the best exact score is poor, most nodes are contenders. A block of columns
        # then costs less than a ball around each.
        most = len(self._matrix.indices) / _FIRST_VOLUME
        use_balls = exact.any() and len(positions) <= max(most, _FEW_CONTENDERS)
        with progress("Searching", None, "column") as advance:
            while len(contenders := _contenders(scores, exact)):
                chosen = nodes[positions[contenders]]
                if not (use_balls and self._tighten(chosen, level)):
                    size = self._solver.block_size
                    chosen = chosen[_highest(scores[contenders], size)]
                    if len(chosen) < size and exact.any():
                        # A full block costs little more, and these may be picked next.
                        is_out = ~self._exact[nodes]
                        is_out[positions] = False
                        spare = _highest(upper_bounds[is_out], size - len(chosen))
                        chosen = np.r_[nodes[is_out][spare], chosen]
                    self.fetch(chosen)
                    use_balls = True
                    advance(len(chosen))
                scores = score(positions, self._bounds[nodes[positions]])
                exact, upper_bounds[positions] = self._exact[nodes[positions]], scores
                alive = scores >= scores[exact].max() * (1 - TIE)
                positions, scores, exact = positions[alive], scores[alive], exact[alive]
        return int(positions[first_best(scores)])

    def fetch(self, nodes: Ints) -> None:
        """Solve for the columns of `nodes`, the most wanted last, and keep them."""
        self._drop_columns()
        columns, shift = self._solver.columns(nodes), self._solver.grounded_shift()
        for node, column in zip(nodes.tolist(), columns, strict=True):
            self._solve_leaves(node, column, shift)
            self._bounds[node], self._exact[node] = column[node], True
            self.columns[node] = column.copy()

    def prefetch(self, nodes: list[int]) -> None:
        """Have the first node's column at hand, and fill its block with later ones'."""
        if nodes[0] not in self.columns:
            missing = [v for v in nodes if v not in self.columns]
            self.fetch(np.array(missing[: self._solver.block_size][::-1]))

    def downdate(self, node: int, column: Floats, influence: Floats) -> None:
        """Follow a label at `node`, before the solver is told."""
        self.columns.pop(node, None)
        in_threads(
            lambda other: _subtract_multiple(other, other[node], influence),
            list(self.columns.values()),
            n_threads() if len(column) > _THREADED_NODES else 1,
        )
        self._move(-influence * column)

    def drop_landmarks(self) -> None:
        """Forget the bounds' one part that assumes that no label is taken away."""
        self._landmarks = None

    def anchor(self, component: Floats, change: Floats) -> None:
        """Follow the first label on the unanchored `component`, an indicator."""
        self.columns = {v: c for v, c in self.columns.items() if not component[v]}
        self._n_balls[component > 0] = 0
        self._move(change)

    def follow_shift(self, node: int) -> None:
        """Take in the solver's new shift at `node`."""
        matrix = self._matrix
        matrix.diagonal[node] = self._solver.degrees[node] + self._solver.shift[node]
        around = matrix.indices[matrix.indptr[node] : matrix.indptr[node + 1]]
        measure_stars(matrix, np.append(around, node).astype(np.int64), self._stars)
        self._n_labels += 1
        # With twice the labels the field is more local, so try small balls again.
        if self._n_labels.bit_count() == 1:
            self._n_balls[:] = 0
            if self._landmarks and self._landmarks.count < self._n_labels:
                self._landmarks = None

    def copy(self, solver: Solver) -> Self:
        """Return an independent search, for a copy of the solver."""
        shared = self._matrix[:3]
        memo = {id(self._solver): solver} | {id(part): part for part in shared}
        if self._landmarks:
            memo[id(self._landmarks.solver)] = self._landmarks.solver.copy()
        twin = copy.deepcopy(self, memo)
        self._drop_columns()  # the copy is the likelier to pick next
        return twin

    def _drop_columns(self) -> None:
        room = np.clip(_SPARE_ENTRIES // len(self._bounds), 6, 32)
        while len(self.columns) > room:
            del self.columns[next(iter(self.columns))]

    def _solve_leaves(self, node: int, column: Floats, shift: Floats) -> None:
        """Find the variances of the leaves at `node` or beside it, as they may tie."""
        (indptr, indices, weights, _), hub, variance = self._matrix, node, column[node]
        if indptr[node + 1] - indptr[node] == 1 and shift[node] < np.inf:
            hub, weight = indices[indptr[node]], weights[indptr[node]]
            variance = column[hub] * (1 + shift[node] / weight)
        own = slice(indptr[hub], indptr[hub + 1])
        is_leaf = indptr[indices[own] + 1] - indptr[indices[own]] == 1
        leaves, links = indices[own][is_leaf], weights[own][is_leaf]
        totals = links + shift[leaves]
        self._bounds[leaves] = 1 / totals + (links / totals) ** 2 * variance
        self._exact[leaves] = True

    def _move(self, change: Floats) -> None:
        np.maximum(self._highest_bounds, self._bounds, out=self._highest_bounds)
        self._bounds += change
        imprecise = np.flatnonzero(self._bounds < _SHRINKAGE * self._highest_bounds)
        for node in imprecise[self._exact[imprecise]].tolist():
            self.columns.pop(node, None)
        self._bounds[imprecise] = self._highest_bounds[imprecise] = 0
        self._exact[imprecise], self._n_balls[imprecise] = False, 0
        if self._landmarks:
            self._landmarks.explained += change
            self._landmarks.explained[imprecise] = -np.inf
            if 2 * len(imprecise) > len(change):
                self._landmarks = None

    def _tighten(self, contenders: Ints, level: Level) -> bool:
        """Grow the smallest balls, unless solving for columns would be quicker."""
        n_balls = self._n_balls[contenders]
        volume = _FIRST_VOLUME * _GROWTH ** int(n_balls.min())
        nodes = contenders[n_balls == n_balls.min()].astype(np.int64)
        n_edges, block = len(self._matrix.indices), self._solver.block_size
        ball_in_columns = volume**1.5 / (_COLUMN_STEPS * n_edges + 1)
        if len(contenders) <= block or ball_in_columns > 0.5 or 4 * volume > n_edges:
            return False
        if self._wants_columns:
            self._wants_columns = False
            return False
        # Landmarks get as much work as balls, since either may be the more useful.
        cost = len(nodes) * ball_in_columns
        if cost > _FREE_COLUMNS + (self._landmarks.count if self._landmarks else 0):
            self._add_landmarks(contenders)
        else:
            self._grow_balls(nodes, volume, level)
            # With much better bounds, columns are likely to raise the score to beat.
            self._wants_columns = cost > block / 2
        return True

    def _grow_balls(self, nodes: Ints, volume: int, level: Level) -> None:
        system, explained = (self._matrix, level), np.zeros(len(nodes))
        if self._landmarks:
            system = self._landmarks.rest(*system)
            explained = self._landmarks.explained[nodes]
        # In parts, to share among the threads and so that Ctrl-C gets through. Each
        # clears a vector of all the nodes, so it must have at least as much to do.
        size = max(2**18, len(self._bounds))
        parts = np.array_split(nodes, min(len(nodes), 1 + len(nodes) * volume // size))

        def bound(part: Ints) -> Floats:
            checkpoint()
            return bound_by_balls(*system, volume, part)

        bounds = in_threads(bound, parts, n_threads())
        self._raise(nodes, explained + np.concatenate(bounds))
        self._n_balls[nodes] += 1

    def _add_landmarks(self, contenders: Ints) -> None:
        landmarks = self._landmarks = self._landmarks or Landmarks(self._solver)
        before = landmarks.count
        landmarks.add(contenders)
        if landmarks.count.bit_length() > before.bit_length():
            self._n_balls[:] = 0
        inexact = np.flatnonzero(~self._exact)
        self._raise(inexact, landmarks.explained[inexact])

    def _raise(self, nodes: Ints, bounds: Floats) -> None:
        self._bounds[nodes] = np.maximum(self._bounds[nodes], bounds)


@jit(nogil=True)
def _subtract_multiple(values: Floats, factor: float, amounts: Floats) -> None:
    for i in range(len(values)):
        values[i] -= factor * amounts[i]


def _contenders(scores: Floats, exact: np.ndarray) -> Ints:
    """Return the positions whose exact score could still change the pick."""
    if not exact.any():
        return np.arange(len(scores))
    best = scores[exact].max()
    leader = np.argmax(exact & (scores >= best * (1 - TIE)))
    # One that can only tie does not matter if it comes later.
    matters = scores > scores[leader] * (1 + TIE)
    matters[:leader] = True
    return np.flatnonzero(matters & ~exact)


def _highest(scores: Floats, count: int) -> Ints:
    """Return the positions of the highest scores, the highest and earliest last."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    top = np.flatnonzero(scores >= least)
    return top[np.argsort(-scores[top], kind="stable")[:count][::-1]]
