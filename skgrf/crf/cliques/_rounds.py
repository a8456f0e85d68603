"""The rounds of training: select cliques, then re-estimate every weight."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf._settings import Settings
from skgrf.crf.cliques._basis import Basis
from skgrf.crf.cliques._curvature import InverseHessian
from skgrf.crf.cliques._selection import Picks, Ranking, draw_pool
from skgrf.crf.objective._lbfgs import Result, minimise
from skgrf.crf.objective._risk import EDGE, Risk, State

# An automatic batch is this share of the model, and at least so many cliques.
_GROWTH, _MIN_BATCH = 0.5, 10
# An automatic pool has this many candidates for each pick, and at least so many.
_POOL_PER_PICK, _MIN_POOL = 3, 1000
# Between rounds the weights need only be good enough to choose the next cliques.
_ROUND_TOL, _ROUND_ITER = 3e-3, 15


def largest_pool(settings: Settings, n_cliques: int) -> int:
    """Bound the number of candidates whose kernel matrix a round forms."""
    if settings.selection != "greedy":
        return 0
    batch = settings.batch_size or settings.budget // 3
    return min(_pool_size(settings, batch), n_cliques)


def _pool_size(settings: Settings, batch: int) -> int:
    return settings.n_candidates or max(_MIN_POOL, _POOL_PER_PICK * batch)


class Trainer:
    """Grows the `bases` of a risk: that of the vertices, and any of the edges."""

    def __init__(self, risk: Risk, bases: list[Basis], settings: Settings) -> None:
        self.risk, self.bases, self.settings = risk, bases, settings
        structure = risk.targets.structure
        counts = [structure.n_vertices, len(structure.edges)][: len(bases)]
        self._free = [np.ones(count, dtype=bool) for count in counts]

    @property
    def n_selected(self) -> int:
        """The number of cliques in the model."""
        return sum(len(self.selected(term)) for term in range(len(self.bases)))

    def selected(self, term: int) -> Ints:
        """Return a term's cliques in the order selected, an undirected edge once."""
        return unique_in_order(self.bases[term].centres % len(self._free[term]))

    def add(self, term: int, cliques: Ints) -> None:
        """Make centres of `cliques`, an undirected edge in both orientations."""
        free = self._free[term]
        cliques = cliques % len(free)
        free[cliques] = False
        if term == EDGE and self.risk.targets.symmetric:
            cliques = np.column_stack([cliques, cliques + len(free)]).ravel()
        self.bases[term].extend(cliques)

    def rounds(self, weights: Floats) -> Iterator[Result]:
        """Yield the outcome of each round; the last is estimated to the tolerance."""
        risk, settings = self.risk, self.settings
        tight = settings.tol, settings.max_iter
        loose = max(settings.tol, _ROUND_TOL), min(settings.max_iter, _ROUND_ITER)
        precondition = partial(InverseHessian, risk, settings.rng)
        state, is_final = risk(weights), False
        while True:
            parts = risk.split(state.weights)
            has_grown = self._has_room() and self._grow(state)
            if is_final and not has_grown:
                return
            is_final = not has_grown or not self._has_room()
            weights = risk.zeros()  # the same function, in the enlarged bases
            for padded, part in zip(risk.split(weights), parts, strict=True):
                padded[: len(part)] = part
            limits = tight if is_final or settings.selection == "steepest" else loose
            result = minimise(risk, weights, precondition, *limits)
            state = result.state
            yield result

    def _has_room(self) -> bool:
        return any(map(np.any, self._free)) and self.n_selected < self.settings.budget

    def _grow(self, state: State) -> bool:
        """Add one round's cliques; tell whether there were any."""
        before, settings = self.n_selected, self.settings
        size = settings.batch_size or max(_MIN_BATCH, int(before * _GROWTH))
        room = settings.budget - before
        is_last = not settings.batch_size and room < 1.3 * size
        if settings.selection == "all" or is_last:
            size = room
        size = 1 if settings.selection == "steepest" else min(size, room)
        takes_any = settings.selection in ("random", "all")
        min_gain = 0.0 if takes_any else settings.tol * max(state.risk, 1.0) / size
        ranked = [self._rank(state, term, size) for term in range(len(self.bases))]
        counts = _count_per_term([picks.gains for picks in ranked], size, min_gain)
        for term, picks in enumerate(ranked):
            self.add(term, picks.cliques[: counts[term]])
        return self.n_selected > before

    def _rank(self, state: State, term: int, size: int) -> Picks:
        free, settings = np.flatnonzero(self._free[term]), self.settings
        if settings.selection == "all" or not len(free):
            return Picks(free, np.ones(len(free)))
        if settings.selection == "random":
            keys = 1 + settings.rng.random_sample(len(free))
            order = np.argsort(-keys)[:size]
            return Picks(free[order], keys[order])
        n_candidates = _pool_size(settings, size)
        pool = draw_pool(state.residuals[term], free, n_candidates, settings.rng)
        ranking = Ranking(self.risk, state, term, self.bases[term])
        if settings.selection == "steepest":
            return ranking.steepest(pool)
        return ranking.diverse_batch(pool, size, settings.rng)


def unique_in_order(values: Ints) -> Ints:
    """Drop the repeats."""
    return values[np.sort(np.unique(values, return_index=True)[1])]


def _count_per_term(gains: list[Floats], size: int, min_gain: float) -> Ints:
    """Count how many of the `size` best gains above `min_gain` come from each term."""
    # A pick depends on those before it, so it cannot outrank them.
    ranks = np.concatenate([np.minimum.accumulate(each) for each in gains])
    terms = np.repeat(np.arange(len(gains)), [len(each) for each in gains])
    best = np.argsort(-ranks, kind="stable")[:size]
    return np.bincount(terms[best[ranks[best] > min_gain]], minlength=len(gains))
