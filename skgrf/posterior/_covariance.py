"""The posterior covariance, which depends on where the labels are, not on what."""

import copy
from collections.abc import Iterator
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.linalg import Greedy, Solver
from skgrf.posterior._downdated import DowndatedVector
from skgrf.posterior._iterative import make_route
from skgrf.posterior._prior import Prior
from skgrf.posterior._route import Scorer
from skgrf.posterior._ties import TIE, first_best, first_best_gain

_VECTORS = "_diagonal", "_sums", "_squares", "_weighted"


class Covariance:
    """The field's posterior covariance C, which is never formed as a matrix.

    Get one from `QueryState.covariance` or `Field.covariance`. Arrays have one entry
    for each node of the graph, and are read-only. `diagonal`, `sums`, `weighted_sums`
    and `squares` are computed once, and then follow each label by a rank-one downdate.

    A component with ``delta=0`` and no label is *unanchored*: its level is free, so its
    covariance is infinite. There all but `variances` describe a generalised inverse,
    which is enough to give the exact limit as delta → 0.

    On a large graph with no factor, `diagonal`, `squares` and `variances` are
    estimates, with a warning. Everything else is always exact.

    Attributes
    ----------
    prior : Prior
        The graph and the settings.
    observed : ndarray of bool of shape (n_nodes,)
        The nodes that have a label.
    unanchored : ndarray of bool of shape (n_nodes,)
        The nodes of unanchored components.
    """

    def __init__(
        self,
        prior: Prior,
        observed: Mask,
        method: str,
        n_solves: int,
        like: Solver | None = None,
    ) -> None:
        self.prior = prior
        self.observed = observed.copy()
        shift = prior.delta + np.where(observed, prior.label_shift, 0)
        self._route = make_route(prior, shift, method, n_solves, like)
        self.unanchored = (np.bincount(prior.components, shift) == 0)[prior.components]
        self._sizes = np.bincount(prior.components)
        self._weights: Floats = np.empty(0)  # of the last `weighted_sums`
        self._forget_vectors()

    @property
    def solver(self) -> Solver:
        """The inverse of ``beta * C``.

        :meta private:
        """
        return self._route.solver

    @property
    def squares_are_estimates(self) -> bool:
        """Whether `squares` last gave estimates."""
        return self._squares.is_estimate

    def dot(self, x: Floats) -> Floats:
        """Return ``C @ x``, for `x` of shape (n_nodes,) or (n_nodes, k)."""
        return self.solver.solve(x) / self.prior.beta

    def column(self, node: int) -> Floats:
        """Return one column of C."""
        return self._route.column(node)

    def diagonal(self) -> Floats:
        """Return the diagonal of C."""
        if self._diagonal.values is not None:
            return self._diagonal.values
        self._reconsider(len(self.observed))
        return self._diagonal.set(*self._route.diagonal())

    def sums(self) -> Floats:
        """Return the sum of each row of C."""
        return self._sums.get(lambda: self.dot(np.ones(len(self.observed))))

    def weighted_sums(self, weights: Floats) -> Floats:
        """Return ``C @ weights`` for positive weights, with no solve if they repeat."""
        if not np.array_equal(weights, self._weights):
            self._weighted.values, self._weights = None, weights.copy()
        return self._weighted.get(lambda: self.dot(weights))

    def squares(self) -> Floats:
        """Return the sum of squares of each row of C."""
        if self._squares.values is not None:
            return self._squares.values
        self._reconsider(len(self.observed))
        return self._squares.set(*self._route.squares(self.sums))

    def variances(self, nodes: Ints) -> Floats:
        """Return the variances at `nodes`, which are infinite where unanchored."""
        is_few = len(nodes) < len(self.observed) / 2 or self._diagonal.is_estimate
        if is_few and not self._has_exact_diagonal():
            self._reconsider(len(nodes))
        if (
            is_few
            and not self._has_exact_diagonal()
            and self._route.is_exact(len(nodes))
        ):
            variances = self.solver.inverse_diagonal(nodes) / self.prior.beta
        else:
            variances = self.diagonal()[nodes]
        return np.where(self.unanchored[nodes], np.inf, variances)

    def centred_variances(self) -> Floats:
        """Return the variance about each component's mean: diag L⁺ if unanchored."""
        return np.maximum(self.diagonal() - self._centring(), 0)

    def best(self, nodes: Ints, numerators: Floats, noise: float) -> int:
        """Return where in `nodes` lies the highest ``numerators / (C_vv + noise)``.

        It is exact, and without a factor it needs only a few of the variances: bounds
        rule the other nodes out. Ties go to the first. The nodes must be neither
        observed nor unanchored, and the numerators not negative.
        """

        def score(at: Ints | slice, variances: Floats) -> Floats:
            return numerators[at] / (variances + noise)

        return self._maximise(nodes, score) if numerators.any() else 0

    def best_sum(self, nodes: Ints) -> int:
        """Do as `best` does for the squares of `sums`, passing over observed nodes."""
        sums, noise = self.sums(), self.prior.noise
        if self._has_exact_diagonal():
            return first_best_gain(sums, self.diagonal(), noise, nodes, self.observed)
        left = np.flatnonzero(~self.observed[nodes])
        nodes = nodes[left]
        numerators = sums[nodes]
        # Scaled first, so that the squares stay in range for weights of any size.
        numerators /= numerators.max()
        return int(left[self.best(nodes, np.square(numerators, out=numerators), noise)])

    def observe_best_sums(self, nodes: Ints, most: int) -> Ints:
        """Repeat `best_sum` and `observe` up to `most` times, if in one call.

        Return the positions in `nodes`, which may be none. Call this on a `copy` only.

        :meta private:
        """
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

    def most_central(self, nodes: Ints) -> int:
        """Return where in unanchored `nodes` a label would leave the least variance.

        That is the sum over the node's component, ``size * (L⁺_vv + noise)``.
        """
        sizes = self._sizes[self.prior.components[nodes]]
        centring, noise = self._centring()[nodes], self.prior.noise

        def score(at: Ints | slice, variances: Floats) -> Floats:
            with np.errstate(divide="ignore"):  # nothing is left of an isolated node
                return 1 / sizes[at] / (np.maximum(variances - centring[at], 0) + noise)

        return self._maximise(nodes, score)

    def influence(self, node: int, column: Floats) -> Floats:
        """Return how far each mean moves per unit of residual in a label at `node`."""
        if self.unanchored[node]:
            return (self.prior.components == self.prior.components[node]).astype(float)
        return column / (column[node] + self.prior.noise)

    def schedule(self, nodes: Ints) -> Iterator[int]:
        """Yield `nodes` in the cheapest order in which to `observe` each.

        :meta private:
        """
        return self._route.schedule(nodes)

    def observe(self, node: int, column: Floats | None = None) -> None:
        """Condition on a label at `node`. Call this on a `copy` only.

        Passing the node's `column`, if it is at hand, spares a solve.
        """
        is_first, influence = bool(self.unanchored[node]), None
        if self._route.needs_columns or any(
            getattr(self, name).values is not None for name in _VECTORS
        ):
            column = self.column(node) if column is None else column
            influence = self.influence(node, column)
            (self._anchor if is_first else self._downdate)(node, column, influence)
        if is_first:
            self.unanchored &= self.prior.components != self.prior.components[node]
        self.observed[node] = True
        self._route.observe(node, column, influence, is_first)

    def copy(self) -> Self:
        """Return a covariance that can `observe` without changing this one."""
        twin = copy.copy(self)
        for name in ("_route", "observed", "unanchored", *_VECTORS):
            setattr(twin, name, getattr(self, name).copy())
        return twin

    def _forget_vectors(self) -> None:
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
            self._forget_vectors()
            self._route = route

    def _centring(self) -> Floats:
        """Return how far each variance exceeds that about its component's mean."""
        components, sums = self.prior.components, self.sums()
        sizes = self._sizes[components]
        totals = np.bincount(components, sums)[components]
        return (2 * sums - totals / sizes) / sizes

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        """Find the best of scores that fall as the variance rises."""
        if self._has_exact_diagonal():
            return first_best(score(slice(None), self.diagonal()[nodes]))
        return self._route.maximise(nodes, score, self.sums(), self.unanchored)

    def _downdate(self, node: int, column: Floats, influence: Floats) -> None:
        """Follow ``C ← C - c cᵀ / (c_v + noise)``."""
        label = node, not self.prior.noise
        if self._squares.values is not None:
            cross = 2 * self.dot(column) - influence * (column @ column)
            self._squares.subtract(influence, cross, *label)
        self._sums.subtract(influence, column.sum(keepdims=True), *label)
        if self._weighted.values is not None:
            total = np.einsum("i,i", column, self._weights)  # with no BLAS threads
            self._weighted.subtract(influence, np.array([total]), *label)
        self._diagonal.subtract(influence, column, *label)

    def _anchor(self, node: int, column: Floats, component: Floats) -> None:
        """Follow ``C ← C - c 1ᵀ - 1 cᵀ + (c_v + noise) 1 1ᵀ`` on its component."""
        label = node, not self.prior.noise
        offset = (column[node] + self.prior.noise) * component - column
        self._squares.values = self._weighted.values = None
        self._sums.subtract(component, column.sum() - component.sum() * offset, *label)
        self._diagonal.subtract(component, column - offset, *label)
