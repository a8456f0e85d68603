"""The posterior covariance of a field on a graph."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.linalg import Greedy, Solver
from skgrf.posterior._covariance import Covariance
from skgrf.posterior._downdated import DowndatedVector
from skgrf.posterior._iterative import make_route
from skgrf.posterior._prior import Prior
from skgrf.posterior._route import Scorer
from skgrf.posterior._ties import TIE, first_best

_VECTORS = "_diagonal", "_sums", "_squares", "_weighted"


class GraphCovariance(Covariance):
    """The inverse of the graph's precision, through a solver.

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
        self._route = make_route(prior, shift, method, n_solves, like)
        self.unanchored = (np.bincount(prior.components, shift) == 0)[prior.components]
        self._weights: Floats = np.empty(0)  # of the last `weighted_sums`
        self._reset_vectors()

    @property
    def solver(self) -> Solver:
        """The inverse of ``beta * C``."""
        return self._route.solver

    @property
    def squares_are_estimates(self) -> bool:  # type: ignore[override]
        return self._squares.is_estimate

    def dot(self, x: Floats) -> Floats:
        return self.solver.solve(x) / self.prior.beta

    def column(self, node: int) -> Floats:
        return self._route.column(node)

    def diagonal(self) -> Floats:
        if self._diagonal.values is not None:
            return self._diagonal.values
        self._reconsider(len(self.observed))
        return self._diagonal.set(*self._route.diagonal())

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
        return self._squares.set(*self._route.squares(self.sums))

    def variances(self, nodes: Ints) -> Floats:
        is_few = len(nodes) < len(self.observed) / 2 or self._diagonal.is_estimate
        if is_few and not self._has_exact_diagonal():
            self._reconsider(len(nodes))
            if not self._has_exact_diagonal() and self._route.is_exact(len(nodes)):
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
        return self._route.prefetched(nodes)

    def observe(
        self, node: int, column: Floats | None = None, weight: float = 1.0
    ) -> None:
        is_first, influence = bool(self.unanchored[node]), None
        if self._route.needs_columns or any(
            getattr(self, name).values is not None for name in _VECTORS
        ):
            column = self.column(node) if column is None else column
            influence = self.influence(node, column, weight)
            if is_first:
                self._anchor(node, column, influence, self.prior.noise / weight)
            else:
                self._downdate(node, column, influence)
        if is_first:
            self.unanchored &= self.prior.components != self.prior.components[node]
        self.observed[node] = True
        self._route.observe(node, column, influence, is_first, weight)

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("_route", "observed", "unanchored", *_VECTORS):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def _reset_vectors(self) -> None:
        self._diagonal, self._sums = DowndatedVector(1e-4), DowndatedVector(1e-4)
        # The squares span twice as many digits, and cost the most to recompute.
        self._squares = DowndatedVector(1e-7)
        self._weighted = DowndatedVector(1e-4)

    def _has_exact_diagonal(self) -> bool:
        """Tell whether the diagonal is known, or to be had from a factor."""
        is_known = self._diagonal.values is not None and not self._diagonal.is_estimate
        return is_known or self._route.has_cheap_diagonal

    def _reconsider(self, n_entries: int) -> None:
        """Let "auto" choose again, if more solves are wanted than it was told."""
        route = self._route.reconsidered(n_entries)
        if route is not self._route:
            # The two routes ground an unanchored component at different nodes.
            self._reset_vectors()
            self._route = route

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        if self._has_exact_diagonal():
            return super()._maximise(nodes, score)
        return self._route.maximise(nodes, score, self.sums(), self.unanchored)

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

    def _anchor(
        self, node: int, column: Floats, component: Floats, noise: float
    ) -> None:
        """Follow ``C ← C - c 1ᵀ - 1 cᵀ + (c_v + noise) 1 1ᵀ`` on its component."""
        label = node, not noise
        offset = (column[node] + noise) * component - column
        self._squares.values = self._weighted.values = None
        self._sums.subtract(component, column.sum() - component.sum() * offset, *label)
        self._diagonal.subtract(component, column - offset, *label)
