"""The rounds of training: select cliques, then re-estimate every weight."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf._settings import Plan
from skgrf.crf.cliques._estimation import Estimate, estimate
from skgrf.crf.cliques._risk import EDGE, Risk, State
from skgrf.crf.cliques._selection import Picks, diverse_batch, draw_pool, steepest

_MIN_BATCH = 10
_GROWTH = 0.5
_MIN_POOL = 1000
_POOL_PER_PICK = 3
# Between rounds the weights need only be good enough to choose the next cliques.
_ROUND_TOL, _ROUND_ITER = 3e-3, 15


def largest_pool(plan: Plan, n_cliques: int) -> int:
    """Bound the number of candidates whose kernel matrix a round forms."""
    if plan.selection != "greedy":
        return 0
    return min(_pool_size(plan, plan.batch_size or plan.budget // 3), n_cliques)


def _pool_size(plan: Plan, batch: int) -> int:
    return plan.n_candidates or max(_MIN_POOL, _POOL_PER_PICK * batch)


@dataclass
class Trainer:
    """Grows the bases of a risk according to a plan."""

    risk: Risk
    plan: Plan
    rng: np.random.RandomState

    def __post_init__(self) -> None:
        bases = self.risk.bases
        self._terms = [t for t, basis in enumerate(bases) if basis.gram is not None]
        self._free = {t: np.ones(self._n_cliques(t), dtype=bool) for t in self._terms}

    @property
    def n_selected(self) -> int:
        """The number of cliques in the model."""
        return sum(len(self.selected(term)) for term in self._terms)

    def selected(self, term: int) -> Ints:
        """Return a term's cliques in the order selected, an undirected edge once."""
        cliques = self.risk.bases[term].centres % self._n_cliques(term)
        return cliques[np.sort(np.unique(cliques, return_index=True)[1])]

    def add(self, term: int, cliques: Ints) -> None:
        """Make centres of `cliques`, an undirected edge in both orientations."""
        cliques = cliques % self._n_cliques(term)
        self._free[term][cliques] = False
        if term == EDGE and self.risk.symmetric:
            mirrors = cliques + self._n_cliques(term)
            cliques = np.column_stack([cliques, mirrors]).ravel()
        self.risk.bases[term].extend(cliques)

    def rounds(self, weights: list[Floats]) -> Iterator[Estimate]:
        """Yield the outcome of each round; the last is estimated to the tolerance."""
        plan, state = self.plan, self.risk(weights)
        tol, max_iter = max(plan.tol, _ROUND_TOL), min(plan.max_iter, _ROUND_ITER)
        if plan.selection == "steepest":
            tol, max_iter = plan.tol, plan.max_iter
        is_final = False
        while True:
            grown = self._grow(state)
            if is_final and not grown:
                return
            is_final = not grown or not self._has_room()
            limits = (plan.tol, plan.max_iter) if is_final else (tol, max_iter)
            result = estimate(self.risk, self._padded(state), *limits, self.rng)
            state = result.state
            yield result

    def _n_cliques(self, term: int) -> int:
        structure = self.risk.structure
        return len(structure.edges) if term == EDGE else structure.n_vertices

    def _has_room(self) -> bool:
        any_free = any(free.any() for free in self._free.values())
        return any_free and self.n_selected < self.plan.budget

    def _padded(self, state: State) -> State:
        """Express the same function in the enlarged bases."""
        weights = self.risk.zeros()
        for padded, old in zip(weights, state.weights, strict=True):
            padded[: len(old)] = old
        return self.risk(weights)

    def _grow(self, state: State) -> bool:
        """Add one round's cliques; tell whether there were any."""
        if not self._has_room():
            return False
        before, plan = self.n_selected, self.plan
        size = plan.batch_size or max(_MIN_BATCH, int(before * _GROWTH))
        room = plan.budget - before
        if plan.selection == "all" or (not plan.batch_size and room < 1.3 * size):
            size = room
        size = 1 if plan.selection == "steepest" else min(size, room)
        ranked = [self._candidates(state, term, size) for term in self._terms]
        counts = _count_per_term(
            [picks.gains for picks in ranked], size, self._min_gain(state, size)
        )
        for term, picks, count in zip(self._terms, ranked, counts, strict=True):
            self.add(term, picks.cliques[:count])
        return self.n_selected > before

    def _min_gain(self, state: State, size: int) -> float:
        """Return the gain below which a clique is not worth adding."""
        if self.plan.selection in ("random", "all"):
            return 0.0
        return self.plan.tol * max(state.risk, 1.0) / size

    def _candidates(self, state: State, term: int, size: int) -> Picks:
        free, selection = np.flatnonzero(self._free[term]), self.plan.selection
        if selection == "all" or not len(free):
            return Picks(free, np.ones(len(free)))
        if selection == "random":
            keys = 1 + self.rng.random_sample(len(free))
            order = np.argsort(-keys)[:size]
            return Picks(free[order], keys[order])
        n_candidates = _pool_size(self.plan, size)
        pool = draw_pool(state.residuals[term], free, n_candidates, self.rng)
        if selection == "steepest":
            return steepest(self.risk, state, term, pool)
        return diverse_batch(self.risk, state, term, pool, size, self.rng)


def _count_per_term(gains: list[Floats], size: int, min_gain: float) -> Ints:
    """Count how many of the `size` best gains above `min_gain` come from each term."""
    # A pick depends on those before it, so it cannot outrank them.
    ranks = np.concatenate([np.minimum.accumulate(each) for each in gains])
    terms = np.repeat(np.arange(len(gains)), [len(each) for each in gains])
    best = np.argsort(-ranks, kind="stable")[:size]
    return np.bincount(terms[best[ranks[best] > min_gain]], minlength=len(gains))
