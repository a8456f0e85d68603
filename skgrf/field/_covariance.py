"""The posterior covariance, which depends on where the labels are, not on what."""

import copy
import warnings
from collections.abc import Iterator
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.exceptions import EstimateWarning
from skgrf.field._bounds import Level
from skgrf.field._downdated import DowndatedVector
from skgrf.field._prior import Prior
from skgrf.field._search import Scorer, Search
from skgrf.field._sketch import ERROR, N_SAMPLES, sketch_diagonal, sketch_squares
from skgrf.field._ties import first_best, first_best_gain
from skgrf.linalg import IterativeSolver, Solver, make_solver

# Without a factor, exact entries take a solve each. Past this many nodes times edges,
# which is about half a minute, they are estimated instead.
_MAX_EXACT_WORK = 5e8
# A factor is worth as many solves as this if it spares an estimate.
_MAX_SOLVES_SPARED = 10_000
# How many columns of a batch are kept for when its labels arrive.
_MAX_TRAIL = 10


class Covariance:
    """The covariance C given the `observed` nodes, updated one node at a time.

    A component with ``delta = 0`` and no label is *unanchored*: its level is free, so
    its covariance is infinite. There `dot`, `diagonal`, `sums` and `squares` describe a
    generalised inverse, which is enough to give the exact limit as delta → 0.

    On a large graph with no factor, `diagonal`, `squares` and `variances` are
    estimates, with a warning. Everything else is always exact.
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
        self.solver = make_solver(prior.weights, shift, method, n_solves, like)
        self.unanchored = (np.bincount(prior.components, shift) == 0)[prior.components]
        # The number of solves for which "auto" has turned a factor down.
        self._n_solves = n_solves if method == "auto" else np.inf
        # The squares span twice as many digits, and cost the most to recompute.
        self._diagonal, self._sums = DowndatedVector(1e-4), DowndatedVector(1e-4)
        self._squares = DowndatedVector(1e-7)
        self._weighted, self._weighting = DowndatedVector(1e-4), np.empty(0)
        self._sizes = np.bincount(prior.components)
        self._search: Search | None = None
        # What the latest copy went on to observe, and where this one reports that.
        self._trail: list[tuple[int, Floats]] = []
        self._report: list[tuple[int, Floats]] | None = None

    def dot(self, x: Floats) -> Floats:
        """Return ``C x``."""
        return self.solver.solve(x) / self.prior.beta

    def column(self, node: int) -> Floats:
        """Return one column of C."""
        if self._trail and self._trail[0][0] == node:
            return self._trail[0][1].copy()
        known = self._search.columns.get(node) if self._search else None
        return (self.solver.column(node) if known is None else known) / self.prior.beta

    def diagonal(self) -> Floats:
        """Return the diagonal of C."""
        if self._diagonal.values is not None:
            return self._diagonal.values
        if solver := self._solver_to_sketch(len(self.observed)):
            return self._diagonal.set(sketch_diagonal(solver) / self.prior.beta, True)
        return self._diagonal.set(self.solver.inverse_diagonal() / self.prior.beta)

    def sums(self) -> Floats:
        """Return the sum of each row of C."""
        return self._sums.get(lambda: self.dot(np.ones(len(self.observed))))

    def weighted_sums(self, weighting: Floats) -> Floats:
        """Return ``C @ weighting``, for one that is positive and often the same.

        It then follows each label at no solve. The array must not change later.
        """
        if not np.array_equal(weighting, self._weighting):
            self._weighted.values, self._weighting = None, weighting
        return self._weighted.get(lambda: self.dot(weighting))

    def squares(self) -> Floats:
        """Return the sum of squares of each row of C."""
        beta = self.prior.beta
        if self._squares.values is not None:
            return self._squares.values
        if solver := self._solver_to_sketch(len(self.observed)):
            squares = sketch_squares(solver, self.prior.components, beta * self.sums())
            return self._squares.set(squares / beta**2, True)
        return self._squares.set(self.solver.squared_inverse_diagonal() / beta**2)

    @property
    def squares_are_estimates(self) -> bool:
        """Whether `squares` last came from a sketch."""
        return self._squares.is_estimate

    def variances(self, nodes: Ints) -> Floats:
        """Return the variances at `nodes`, which are infinite where unanchored."""
        is_few = len(nodes) < len(self.observed) / 2 or self._diagonal.is_estimate
        if is_few and not self._has_exact_diagonal() and self._can_afford(len(nodes)):
            variances = self.solver.inverse_diagonal(nodes) / self.prior.beta
        else:
            variances = self.diagonal()[nodes]
        return np.where(self.unanchored[nodes], np.inf, variances)

    def centred_variances(self) -> Floats:
        """Return the variance about each component's mean: diag L⁺ if unanchored."""
        return np.maximum(self.diagonal() - self._centring(), 0)

    def best(self, nodes: Ints, numerators: Floats, noise: float) -> int:
        """Return where in `nodes` lies the highest ``numerators / (C_vv + noise)``.

        It is exact on either route, with ties as in `first_best`. The nodes must be
        neither observed nor unanchored, and the numerators not negative.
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

    def most_central(self, nodes: Ints) -> int:
        """Return the position of the unanchored node whose label leaves least variance.

        That is the sum over its component, ``size * (L⁺_vv + noise)``.
        """
        sizes = self._sizes[self.prior.components[nodes]]
        centring, noise = self._centring()[nodes], self.prior.noise

        def score(at: Ints | slice, variances: Floats) -> Floats:
            with np.errstate(divide="ignore"):  # nothing is left of an isolated node
                return 1 / sizes[at] / (np.maximum(variances - centring[at], 0) + noise)

        return self._maximise(nodes, score)

    def influence(self, node: int, column: Floats) -> Floats:
        """Return how far each mean moves per unit of surprise in a label at `node`."""
        if self.unanchored[node]:
            return (self.prior.components == self.prior.components[node]).astype(float)
        return column / (column[node] + self.prior.noise)

    def schedule(self, nodes: Ints) -> Iterator[int]:
        """Yield `nodes` in the cheapest order in which to `observe` each."""
        left = dict.fromkeys(nodes.tolist())
        while self._trail and self._trail[0][0] in left:
            del left[self._trail[0][0]]
            yield self._trail[0][0]
        rest = list(left)
        for k, node in enumerate(rest):
            if self._search:
                self._search.prefetch(rest[k:])
            yield node

    def observe(self, node: int, column: Floats | None = None) -> None:
        """Condition on a label at `node`, given its `column` if that is at hand."""
        running = self._diagonal, self._sums, self._squares, self._weighted
        if self._search or any(each.values is not None for each in running):
            column = self.column(node) if column is None else column
            (self._anchor if self.unanchored[node] else self._downdate)(node, column)
        self._follow_trail(node, column)
        if self.unanchored[node]:
            self.unanchored &= self.prior.components != self.prior.components[node]
        self.observed[node] = True
        self.solver.add_shift(node, self.prior.label_shift)
        if self._search:
            self._search.follow_shift(node)
        if self._diagonal.is_estimate or self._squares.is_estimate:
            self._clip_estimates()

    def copy(self) -> Self:
        """Return a covariance that can observe without changing this one."""
        twin = copy.copy(self)
        twin.solver = self.solver.copy()
        for name in (
            "observed",
            "unanchored",
            "_diagonal",
            "_sums",
            "_squares",
            "_weighted",
        ):
            setattr(twin, name, getattr(self, name).copy())
        twin._report = None
        if isinstance(twin.solver, IterativeSolver):
            self._trail = twin._report = []
            twin._search = self._search and self._search.copy(twin.solver)
        return twin

    def _has_exact_diagonal(self) -> bool:
        """Tell whether the diagonal is known, or to be had from a factor."""
        is_known = self._diagonal.values is not None and not self._diagonal.is_estimate
        return is_known or not isinstance(self.solver, IterativeSolver)

    def _can_afford(self, n_columns: int) -> bool:
        """Tell whether that many exact entries are in reach, if need be by a factor."""
        weights, wanted = self.prior.weights, min(n_columns, _MAX_SOLVES_SPARED)
        if isinstance(self.solver, IterativeSolver) and wanted > max(
            N_SAMPLES, 2 * self._n_solves
        ):
            self._reconsider(wanted)
        return (
            not isinstance(self.solver, IterativeSolver)
            or n_columns <= N_SAMPLES
            or n_columns * (weights.nnz + len(self.observed)) <= _MAX_EXACT_WORK
        )

    def _reconsider(self, n_solves: int) -> None:
        """Let "auto" choose again, now that more solves are wanted than it was told."""
        solver = make_solver(self.prior.weights, self.solver.shift, "auto", n_solves)
        self._n_solves = n_solves
        if not isinstance(solver, IterativeSolver):
            # The two routes ground an unanchored component at different nodes.
            self._search, self._trail, self._report = None, [], None
            self._diagonal.values = self._sums.values = self._squares.values = None
            self._weighted.values, self.solver = None, solver

    def _solver_to_sketch(self, n_columns: int) -> IterativeSolver | None:
        """Return the solver, with a warning, if exact entries are out of reach."""
        if self._can_afford(n_columns) or not isinstance(self.solver, IterativeSolver):
            return None
        warnings.warn(
            f"Exact variances would take {n_columns:,} solves, so variances, scores "
            f"and V-optimal picks rest on {N_SAMPLES} seeded samples, with a standard "
            f"error of up to {ERROR:.0%}. Predictions and Σ-optimal picks stay exact. "
            'solver="direct" is exact throughout, if its factor fits in memory.',
            EstimateWarning,
            stacklevel=3,
        )
        return self.solver

    def _clip_estimates(self) -> None:
        """Keep estimates above the variance that is left given all other nodes."""
        for power, each in enumerate((self._diagonal, self._squares), 1):
            if each.is_estimate and each.values is not None:
                assert isinstance(self.solver, IterativeSolver)
                precision = self.solver.degrees + self.solver.grounded_shift()
                least = (self.prior.beta * precision) ** -power
                np.maximum(each.values, least, out=each.values)

    def _follow_trail(self, node: int, column: Floats | None) -> None:
        is_expected = self._trail and self._trail[0][0] == node
        self._trail = self._trail[1:] if is_expected else []
        if self._report is None or column is None or len(self._report) == _MAX_TRAIL:
            self._report = None
        else:
            self._report.append((node, column))

    def _centring(self) -> Floats:
        """Return how far each variance exceeds that about its component's mean."""
        components, sums = self.prior.components, self.sums()
        sizes, totals = (
            self._sizes[components],
            np.bincount(components, sums)[components],
        )
        return (2 * sums - totals / sizes) / sizes

    def _maximise(self, nodes: Ints, score: Scorer) -> int:
        """Find the best of scores that fall as the variance rises."""
        solver, beta, components = self.solver, self.prior.beta, self.prior.components
        if self._has_exact_diagonal() or not isinstance(solver, IterativeSolver):
            return first_best(score(slice(None), self.diagonal()[nodes]))
        # Set aside meanwhile, so that an interrupted search is never used.
        search, self._search = self._search or Search(solver), None
        sums = beta * self.sums()
        totals: np.ndarray = np.bincount(components, sums)
        level = Level(sums, self.unanchored, components, totals, self._sizes)
        position = search.best(nodes, lambda at, v: score(at, v / beta), level)
        self._search = search
        return position

    def _downdate(self, node: int, column: Floats) -> None:
        """Follow ``C ← C - c cᵀ / (c_v + noise)``."""
        influence, label = self.influence(node, column), (node, not self.prior.noise)
        if self._squares.values is not None:
            cross = 2 * self.dot(column) - influence * (column @ column)
            self._squares.subtract(influence, cross, *label)
        self._sums.subtract(influence, column.sum(keepdims=True), *label)
        if self._weighted.values is not None:
            total = np.einsum("i,i", column, self._weighting)  # with no BLAS threads
            self._weighted.subtract(influence, np.array([total]), *label)
        self._diagonal.subtract(influence, column, *label)
        if self._search:
            self._search.downdate(node, self.prior.beta * column, influence)

    def _anchor(self, node: int, column: Floats) -> None:
        """Follow ``C ← C - c 1ᵀ - 1 cᵀ + (c_v + noise) 1 1ᵀ`` on its component."""
        component, label = self.influence(node, column), (node, not self.prior.noise)
        offset = (column[node] + self.prior.noise) * component - column
        self._squares.values = self._weighted.values = None
        self._sums.subtract(component, column.sum() - component.sum() * offset, *label)
        self._diagonal.subtract(component, column - offset, *label)
        if self._search:
            self._search.anchor(component, self.prior.beta * (offset - column))
