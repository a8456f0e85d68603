"""The posterior covariance, which depends on where the labels are, not on what."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.field._bounds import Level
from skgrf.field._prior import Prior
from skgrf.field._search import Scorer, Search
from skgrf.field._ties import first_best
from skgrf.linalg import IterativeSolver, make_solver


class Covariance:
    """The covariance C given the `observed` nodes, updated one node at a time.

    A piece with ``delta = 0`` and no label is *floating*: its level is free, so its
    covariance is infinite. There `dot`, `diagonal`, `sums` and `squares` describe a
    generalised inverse, which is enough to give the exact limit as delta → 0.
    """

    def __init__(
        self, prior: Prior, observed: Mask, method: str, n_solves: int
    ) -> None:
        self.prior = prior
        self.observed = observed.copy()
        shift = prior.delta + np.where(observed, prior.label_shift, 0)
        self.solver = make_solver(prior.weights, shift, method, n_solves)
        self.floating = (np.bincount(prior.pieces, shift) == 0)[prior.pieces]
        # The squares span twice as many digits, and cost the most to recompute.
        self._diagonal, self._sums = _Running(1e-4), _Running(1e-4)
        self._squares = _Running(1e-7)
        self._sizes = np.bincount(prior.pieces)
        self._search: Search | None = None

    def dot(self, x: Floats) -> Floats:
        """Return ``C x``."""
        return self.solver.solve(x) / self.prior.beta

    def column(self, node: int) -> Floats:
        """Return one column of C."""
        known = self._search.columns.get(node) if self._search else None
        return (self.solver.column(node) if known is None else known) / self.prior.beta

    def diagonal(self) -> Floats:
        """Return the diagonal of C."""
        return self._diagonal.get(
            lambda: self.solver.inverse_diagonal() / self.prior.beta
        )

    def sums(self) -> Floats:
        """Return the sum of each row of C."""
        return self._sums.get(lambda: self.dot(np.ones(len(self.observed))))

    def squares(self) -> Floats:
        """Return the sum of squares of each row of C."""
        return self._squares.get(
            lambda: self.solver.squared_inverse_diagonal() / self.prior.beta**2
        )

    def variances(self, nodes: Ints) -> Floats:
        """Return the variances at `nodes`, which are infinite on floating pieces."""
        if self._diagonal.values is None:
            variances = self.solver.inverse_diagonal(nodes) / self.prior.beta
        else:
            variances = self._diagonal.values[nodes]
        return np.where(self.floating[nodes], np.inf, variances)

    def centred_variances(self) -> Floats:
        """Return the variance about each piece's mean: on a floating one, diag L⁺."""
        return np.maximum(self.diagonal() - self._centring(), 0)

    def best(self, nodes: Ints, numerators: Floats, noise: float) -> int:
        """Return where in `nodes` lies the highest ``numerators / (C_vv + noise)``.

        It is exact on either route, with ties as in `first_best`. The nodes must be
        neither observed nor floating, and the numerators not negative.
        """

        def score(at: Ints | slice, variances: Floats) -> Floats:
            return numerators[at] / (variances + noise)

        return self._maximise(nodes, score) if numerators.any() else 0

    def most_central(self, nodes: Ints) -> int:
        """Return the position of the floating node whose label leaves least variance.

        That is the sum over its piece, ``size * (L⁺_vv + noise)``.
        """
        sizes = self._sizes[self.prior.pieces[nodes]]
        centring, noise = self._centring()[nodes], self.prior.noise

        def score(at: Ints | slice, variances: Floats) -> Floats:
            with np.errstate(divide="ignore"):  # nothing is left of an isolated node
                return 1 / sizes[at] / (np.maximum(variances - centring[at], 0) + noise)

        return self._maximise(nodes, score)

    def influence(self, node: int, column: Floats) -> Floats:
        """Return how far each mean moves per unit of surprise in a label at `node`."""
        if self.floating[node]:
            return (self.prior.pieces == self.prior.pieces[node]).astype(float)
        return column / (column[node] + self.prior.noise)

    def observe(self, node: int, column: Floats | None = None) -> None:
        """Condition on a label at `node`, given its `column` if that is at hand."""
        running = self._diagonal, self._sums, self._squares
        if self._search or any(each.values is not None for each in running):
            column = self.column(node) if column is None else column
            (self._anchor if self.floating[node] else self._downdate)(node, column)
            for each in running:
                each.guard(node, clamped=not self.prior.noise)
        if self.floating[node]:
            self.floating &= self.prior.pieces != self.prior.pieces[node]
        self.observed[node] = True
        self.solver.add_shift(node, self.prior.label_shift)
        if self._search:
            self._search.follow_shift(node)

    def copy(self) -> Self:
        """Return a covariance that can observe without changing this one."""
        twin = copy.copy(self)
        twin.solver = self.solver.copy()
        for name in ("observed", "floating", "_diagonal", "_sums", "_squares"):
            setattr(twin, name, getattr(self, name).copy())
        if self._search and isinstance(twin.solver, IterativeSolver):
            twin._search = self._search.copy(twin.solver)
        return twin

    def _centring(self) -> Floats:
        """Return how far each variance exceeds that about its piece's mean."""
        pieces, sums = self.prior.pieces, self.sums()
        sizes, totals = self._sizes[pieces], np.bincount(pieces, sums)[pieces]
        return (2 * sums - totals / sizes) / sizes

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        """Find the best of scores that fall as the variance rises."""
        solver, beta, pieces = self.solver, self.prior.beta, self.prior.pieces
        if not isinstance(solver, IterativeSolver) or self._diagonal.values is not None:
            return first_best(score(slice(None), self.diagonal()[nodes]))
        # Set aside meanwhile, so that an interrupted search is never used.
        search, self._search = self._search or Search(solver), None
        sums = beta * self.sums()
        totals: np.ndarray = np.bincount(pieces, sums)
        level = Level(sums, self.floating, pieces, totals, self._sizes)
        with np.errstate(divide="ignore"):
            position = search.best(nodes, lambda at, v: score(at, v / beta), level)
        self._search = search
        return position

    def _downdate(self, node: int, column: Floats) -> None:
        """Follow ``C ← C - c cᵀ / (c_v + noise)``."""
        influence = self.influence(node, column)
        if self._squares.values is not None:
            cross = 2 * self.dot(column) - influence * (column @ column)
            self._squares.values -= influence * cross
        if self._sums.values is not None:
            self._sums.values -= influence * column.sum()
        if self._diagonal.values is not None:
            self._diagonal.values -= influence * column
        if self._search:
            self._search.downdate(node, self.prior.beta * column, influence)

    def _anchor(self, node: int, column: Floats) -> None:
        """Follow ``C ← C - c 1ᵀ - 1 cᵀ + (c_v + noise) 1 1ᵀ`` on a floating piece."""
        piece = self.influence(node, column)
        offset = (column[node] + self.prior.noise) * piece - column
        self._squares.values = None
        if self._sums.values is not None:
            self._sums.values += piece.sum() * offset - column.sum() * piece
        if self._diagonal.values is not None:
            self._diagonal.values += offset - column
        if self._search:
            self._search.anchor(piece, self.prior.beta * (offset - column))


class _Running:
    """A vector that is kept up by subtraction, and recomputed before that drifts.

    An entry that has shrunk by the factor `shrinkage` has lost that many digits.
    """

    def __init__(self, shrinkage: float) -> None:
        self.values: Floats | None = None
        self._floor = np.empty(0)
        self._shrinkage = shrinkage

    def get(self, compute: Callable[[], Floats]) -> Floats:
        if self.values is None:
            values = compute()
            self._floor = self._shrinkage * values
            self.values = values
        return self.values

    def guard(self, node: int, clamped: bool) -> None:
        if self.values is None:
            return
        # No strategy reads a labelled node, so it may shrink to nothing.
        self.values[node] = 0 if clamped else max(self.values[node], 0)
        self._floor[node] = -np.inf
        if (self.values < self._floor).any():
            self.values = None

    def copy(self) -> "_Running":
        return copy.deepcopy(self)
