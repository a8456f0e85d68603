"""The posterior covariance of a field on a graph."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.linalg import Greedy, IterativeSolver, Solver, make_solver
from skgrf.posterior._bounds import Level
from skgrf.posterior._covariance import TIE, Covariance, Scorer, first_best
from skgrf.posterior._downdated import DowndatedVector
from skgrf.posterior._prior import Prior
from skgrf.posterior._search import Search
from skgrf.posterior._sketch import N_SAMPLES, sketch_diagonal, sketch_squares

_VECTORS = "_diagonal", "_sums", "_squares", "_weighted"
# Past this many nodes times edges, which is about half a minute, entries are estimated.
_MAX_EXACT_WORK = 5e8
# To avoid an estimate, a factor may cost as much as this many solves.
_MAX_SOLVES_SPARED = 10_000
# Taking a label away divides by a difference, which must keep this share of its terms.
_CANCELLATION = 1e-3


class GraphCovariance(Covariance):
    """The inverse of the graph's precision, through a `solver` that gives ``beta * C``.

    With a factor, selected inversion gives the whole diagonal at once. Without one,
    each entry costs a solve. Picks then come from a lazy `Search`, and many variances
    at once from a sketch.

    `label_weights` has an entry for each node, which is 0 where it has no label.
    """

    is_of_graph = True

    def __init__(
        self,
        prior: Prior,
        label_weights: Floats,
        method: str,
        n_solves: int,
        like: Solver | None = None,
    ) -> None:
        self.prior = prior
        self.observed = label_weights > 0
        shift = prior.delta.copy()
        shift[self.observed] += prior.label_shift * label_weights[self.observed]
        self.solver = make_solver(
            prior.weights, shift, method, n_solves, like, prior._levels
        )
        self._n_solves = n_solves if method == "auto" else np.inf  # see `_reconsider`
        self.unanchored = (np.bincount(prior.components, shift) == 0)[prior.components]
        self._weights: Floats = np.empty(0)  # of the last `weighted_sums`
        self._reset()

    @property
    def squares_are_estimates(self) -> bool:  # type: ignore[override]
        return self._squares.is_estimate

    def dot(self, x: Floats) -> Floats:
        return self.solver.solve(x) / self.prior.beta

    def column(self, node: int) -> Floats:
        if self._search and node in self._search.columns:
            return self._search.columns[node] / self.prior.beta
        return self.solver.column(node) / self.prior.beta

    def diagonal(self) -> Floats:
        if self._diagonal.values is not None:
            return self._diagonal.values
        self._reconsider(len(self.observed))
        if solver := self._too_slow_for(len(self.observed)):
            return self._diagonal.set(*sketch_diagonal(solver, self.prior))
        return self._diagonal.set(self.solver.inverse_diagonal() / self.prior.beta)

    def sums(self) -> Floats:
        return self._sums.get(super().sums)

    def weighted_sums(self, weights: Floats) -> Floats:
        if not np.array_equal(weights, self._weights):
            self._weighted.values, self._weights = None, weights.copy()
        return self._weighted.get(lambda: self.dot(weights))

    def squares(self) -> Floats:
        if self._squares.values is not None:
            return self._squares.values
        self._reconsider(len(self.observed))
        if solver := self._too_slow_for(len(self.observed)):
            return self._squares.set(*sketch_squares(solver, self.prior, self.sums()))
        squares = self.solver.squared_inverse_diagonal()
        return self._squares.set(squares / self.prior.beta**2)

    def variances(self, nodes: Ints) -> Floats:
        is_few = len(nodes) < len(self.observed) / 2 or self._diagonal.is_estimate
        if is_few and not self._has_exact_diagonal():
            self._reconsider(len(nodes))
            if not self._has_exact_diagonal() and not self._too_slow_for(len(nodes)):
                variances = self.solver.inverse_diagonal(nodes) / self.prior.beta
                return np.where(self.unanchored[nodes], np.inf, variances)
        return super().variances(nodes)

    def best_sum(self, nodes: Ints) -> int:
        if not self._has_exact_diagonal():
            return super().best_sum(nodes)
        sums = self.sums()
        with np.errstate(divide="ignore", invalid="ignore"):  # at observed nodes
            gains = sums * (sums / (self.diagonal() + self.prior.noise))
        gains[self.observed] = -1
        return first_best(gains[nodes])

    def compile_squares(self) -> None:
        self.solver.compile_squares()

    def observe_best_sums(self, nodes: Ints, most: int) -> Ints:
        sums, diagonal, prior = self._sums, self._diagonal, self.prior
        if sums.values is None or diagonal.values is None or self.unanchored.any():
            return np.empty(0, np.intp)
        vectors = sums.values, diagonal.values, sums.floor, diagonal.floor
        scalars = prior.beta, prior.noise, prior.label_shift, TIE
        greedy = Greedy(*vectors, self.observed, *scalars)
        positions = self.solver.pick_greedily(greedy, nodes, most)
        if len(positions):
            self._squares.values = self._weighted.values = None
            sums.check()
            diagonal.check()
        return positions

    def prefetched(self, nodes: Ints) -> Iterator[int]:
        """Yield `nodes`, each when it is cheap to `observe`."""
        rest = nodes.tolist()
        for k, node in enumerate(rest):
            if self._search:
                self._search.prefetch(rest[k:])
            yield node

    def observe(
        self, node: int, column: Floats | None = None, weight: float = 1.0
    ) -> None:
        is_first = self.unanchored[node]
        if self._search or any(getattr(self, v).values is not None for v in _VECTORS):
            column = self.column(node) if column is None else column
            influence = self.influence(node, column, weight)
            if is_first:
                self._anchor(node, column, influence, self.prior.noise / weight)
            else:
                self._downdate(node, column, influence)
        if is_first:
            self.unanchored &= self.prior.components != self.prior.components[node]
        self.observed[node] = True
        self.solver.add_shift(node, self.prior.label_shift * weight)
        if self._search:
            self._search.follow_shift(node)

    def unobserve(self, node: int, weight: float) -> Floats | None:
        """Undo `observe`, and return the `influence` of a label of negative weight.

        If too few digits would be left, as with no noise, do nothing and return None.
        """
        column, noise = self.column(node), self.prior.noise / weight
        if not noise or column[node] > (1 - _CANCELLATION) * noise:
            return None
        influence = self.influence(node, column, -weight)
        if self._search:
            self._search.drop_landmarks()
        self._downdate(node, column, influence)
        for name in _VECTORS:
            getattr(self, name).raise_floor(node)
        self.observed[node] = False
        self.solver.add_shift(node, self.prior.delta[node] - self.solver.shift[node])
        if self._search:
            self._search.follow_shift(node)
        return influence

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("solver", "observed", "unanchored", *_VECTORS):
            setattr(twin, name, getattr(self, name).copy())
        twin._search = self._search and self._search.copy(twin.solver)
        return twin

    def _reset(self) -> None:
        self._diagonal, self._sums = DowndatedVector(1e-4), DowndatedVector(1e-4)
        # The squares span twice as many digits, and cost the most to recompute.
        self._squares = DowndatedVector(1e-7)
        self._weighted = DowndatedVector(1e-4)
        self._search: Search | None = None

    def _has_exact_diagonal(self) -> bool:
        """Tell whether the diagonal is known, or to be had from a factor."""
        is_known = self._diagonal.values is not None and not self._diagonal.is_estimate
        return is_known or not isinstance(self.solver, IterativeSolver)

    def _too_slow_for(self, n_entries: int) -> IterativeSolver | None:
        """Return the solver, if that many exact entries would take it too long."""
        if not isinstance(self.solver, IterativeSolver) or n_entries <= N_SAMPLES:
            return None
        work = n_entries * (self.prior.weights.nnz + len(self.observed))
        return self.solver if work > _MAX_EXACT_WORK else None

    def _reconsider(self, n_entries: int) -> None:
        """Let "auto" choose again, if more solves are wanted than it was told."""
        old, wanted = self.solver, min(n_entries, _MAX_SOLVES_SPARED)
        is_more = wanted > max(N_SAMPLES, 2 * self._n_solves)
        if is_more and isinstance(old, IterativeSolver):
            levels = self.prior._levels
            new = make_solver(old.weights, old.shift, "auto", wanted, levels=levels)
            self._n_solves = wanted
            if not isinstance(new, IterativeSolver):
                # The two solvers ground an unanchored component at different nodes.
                self._reset()
                self.solver = new

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        if self._has_exact_diagonal():
            return super()._maximise(nodes, score)
        beta, components = self.prior.beta, self.prior.components
        sums, sizes = beta * self.sums(), np.bincount(components)
        totals: np.ndarray = np.bincount(components, sums)
        level = Level(sums, self.unanchored, components, totals, sizes)
        # Unset during the search, so that an interrupted one is never used.
        search, self._search = self._search or Search(self.solver), None
        position = search.best(nodes, lambda at, v: score(at, v / beta), level)
        self._search = search
        return position

    def _downdate(self, node: int, column: Floats, influence: Floats) -> None:
        """Follow ``C ← C - c cᵀ / (c_v + noise)``."""
        label = node, not self.prior.noise
        if self._squares.values is not None:
            cross = 2 * self.dot(column) - influence * (column @ column)
            self._squares.subtract(influence, cross, *label)
        self._sums.subtract(influence, column.sum(), *label)
        if self._weighted.values is not None:
            total = np.einsum("i,i", column, self._weights)  # with no BLAS threads
            self._weighted.subtract(influence, total, *label)
        self._diagonal.subtract(influence, column, *label)
        if self._search:
            self._search.downdate(node, self.prior.beta * column, influence)

    def _anchor(
        self, node: int, column: Floats, component: Floats, noise: float
    ) -> None:
        """Follow ``C ← C - c 1ᵀ - 1 cᵀ + (c_v + noise) 1 1ᵀ`` on its component."""
        label = node, not noise
        offset = (column[node] + noise) * component - column
        self._squares.values = self._weighted.values = None
        self._sums.subtract(component, column.sum() - component.sum() * offset, *label)
        self._diagonal.subtract(component, column - offset, *label)
        if self._search:
            self._search.anchor(component, self.prior.beta * (offset - column))
