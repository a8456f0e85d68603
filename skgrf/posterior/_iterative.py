"""The covariance without a factor, where each exact entry costs a solve."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf._warnings import warn
from skgrf.exceptions import EstimateWarning
from skgrf.linalg import IterativeSolver, Solver, make_solver
from skgrf.posterior._bounds import Level
from skgrf.posterior._prior import Prior
from skgrf.posterior._route import Entries, Route, Scorer
from skgrf.posterior._search import Search
from skgrf.posterior._sketch import ERROR, N_SAMPLES, sketch_diagonal, sketch_squares

# Past this many nodes times edges, which is about half a minute, entries are estimated.
_MAX_EXACT_WORK = 5e8
# To avoid an estimate, a factor may cost as much as this many solves.
_MAX_SOLVES_SPARED = 10_000


def make_route(
    prior: Prior, shift: Floats, method: str, n_solves: int, like: Solver | None = None
) -> Route:
    """Return the route of the solver that `skgrf.linalg.make_solver` chooses."""
    solver = make_solver(prior.weights, shift, method, n_solves, like, prior._levels)
    if isinstance(solver, IterativeSolver):
        return IterativeRoute(prior, solver, n_solves if method == "auto" else np.inf)
    return Route(prior, solver)


class IterativeRoute(Route):
    """Picks come from a lazy search, and many variances at once from a sketch."""

    has_cheap_diagonal = False
    solver: IterativeSolver

    def __init__(self, prior: Prior, solver: IterativeSolver, n_solves: float) -> None:
        super().__init__(prior, solver)
        self._n_solves = n_solves  # up to which "auto" has preferred no factor
        self._sizes = np.bincount(prior.components)
        self._search: Search | None = None

    @property
    def needs_columns(self) -> bool:
        return self._search is not None

    def is_exact(self, n_entries: int) -> bool:
        work = n_entries * (self.prior.weights.nnz + len(self.solver.shift))
        return n_entries <= N_SAMPLES or work <= _MAX_EXACT_WORK

    def reconsidered(self, n_entries: int) -> Route:
        wanted = min(n_entries, _MAX_SOLVES_SPARED)
        if wanted <= max(N_SAMPLES, 2 * self._n_solves):
            return self
        route = make_route(self.prior, self.solver.shift, "auto", wanted)
        self._n_solves = wanted
        return route if route.has_cheap_diagonal else self

    def column(self, node: int) -> Floats:
        known = self._search.columns.get(node) if self._search else None
        return super().column(node) if known is None else known / self.prior.beta

    def diagonal(self) -> Entries:
        if self.is_exact(len(self.solver.shift)):
            return super().diagonal()
        self._warn_of_estimates()
        return Entries(sketch_diagonal(self.solver) / self.prior.beta, self._least())

    def squares(self, sums: Callable[[], Floats]) -> Entries:
        if self.is_exact(len(self.solver.shift)):
            return super().squares(sums)
        self._warn_of_estimates()
        beta = self.prior.beta
        squares = sketch_squares(self.solver, self.prior.components, beta * sums())
        return Entries(squares / beta**2, self._least() ** 2)

    def maximise(
        self, nodes: Ints, score: Scorer, sums: Floats, unanchored: Mask
    ) -> int:
        beta, components = self.prior.beta, self.prior.components
        # Unset during the search, so that an interrupted one is never used.
        search, self._search = self._search or Search(self.solver), None
        sums = beta * sums
        totals: np.ndarray = np.bincount(components, sums)
        level = Level(sums, unanchored, components, totals, self._sizes)
        position = search.best(nodes, lambda at, v: score(at, v / beta), level)
        self._search = search
        return position

    def prefetched(self, nodes: Ints) -> Iterator[int]:
        rest = nodes.tolist()
        for k, node in enumerate(rest):
            if self._search:
                self._search.prefetch(rest[k:])
            yield node

    def observe(
        self,
        node: int,
        column: Floats | None,
        influence: Floats | None,
        is_first: bool,
        weight: float,
    ) -> None:
        if self._search:
            assert column is not None and influence is not None
            beta, noise = self.prior.beta, self.prior.noise / weight
            if is_first:
                change = (column[node] + noise) * influence - column - column
                self._search.anchor(influence, beta * change)
            else:
                self._search.downdate(node, beta * column, influence)
        super().observe(node, column, influence, is_first, weight)
        if self._search:
            self._search.follow_shift(node)

    def copy(self) -> Self:
        twin = super().copy()
        twin._search = self._search and self._search.copy(twin.solver)
        return twin

    def _least(self) -> Floats:
        """Return the variance that an unlabelled node keeps given all other nodes."""
        precision = self.solver.degrees + self.solver.grounded_shift()
        return 1 / (self.prior.beta * precision)

    def _warn_of_estimates(self) -> None:
        warn(
            f"Exact variances would take {len(self.solver.shift):,} solves, so "
            f"variances, scores and V-optimal picks rest on {N_SAMPLES} seeded "
            f"samples, with a standard error of up to {ERROR:.0%}. Predictions and "
            'Σ-optimal picks stay exact. solver="direct" is exact throughout, if its '
            "factor fits in memory.",
            EstimateWarning,
        )
