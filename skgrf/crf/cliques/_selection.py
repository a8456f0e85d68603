"""Choosing cliques by the functional derivative of the risk.

A candidate is the function ``h = k((c, y), ·)``, for a training clique c and any
labelling y of it. The derivative of the risk along h is the model's expectation of
h, less its observed value, plus ``alpha * f(c, y)``.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from skgrf._typing import Floats, Ints
from skgrf.crf.cliques._basis import Basis, Projection, without_subnormals
from skgrf.crf.cliques._curvature import sample_rows, whitening
from skgrf.crf.kernels._gram import blocks
from skgrf.crf.objective._risk import Risk, State

_CHUNK = 512


class Picks(NamedTuple):
    """Cliques in the order chosen, and the fall in risk expected of each."""

    cliques: Ints
    gains: Floats


def draw_pool(
    residual: Floats, free: Ints, size: int, rng: np.random.RandomState
) -> Ints:
    """Draw candidates among the `free` cliques, favouring those in error."""
    if len(free) <= size:
        return free
    error = np.abs(residual).sum(axis=1)[free]
    keys = rng.standard_exponential(len(free)) / (error + error.mean() / 10 + 1e-300)
    return free[np.sort(np.argpartition(keys, size)[:size])]


@dataclass
class Ranking:
    """Ranks candidates for one term's basis, at some state of training."""

    risk: Risk
    state: State
    term: int
    basis: Basis

    def derivative(self, pool: Ints) -> Floats:
        """Return the derivative for each clique of `pool` and each labelling of it."""
        basis, weights = self.basis, self.risk.split(self.state.weights)[self.term]
        columns = basis.gram.columns(pool, basis.dtype)
        residual = without_subnormals(self.state.residuals[self.term], basis.dtype)
        derivative = self.risk.alpha * basis.features[1:, pool].T @ weights[1:]
        for rows in blocks(len(residual), len(pool)):
            derivative += columns(rows) @ residual[rows]
        return derivative

    def steepest(self, pool: Ints) -> Picks:
        """Pick the one candidate whose derivative is largest, as the paper does.

        The gain is that derivative's magnitude.
        """
        sizes = np.zeros(len(pool))
        for chunk in gen_batches(len(pool), _CHUNK):
            projection, derivative = self._project(pool[chunk])
            sizes[chunk] = np.abs(derivative).max(axis=1) * projection.is_independent
        best = np.argsort(-sizes, kind="stable")[:1]
        return Picks(pool[best], sizes[best])

    def diverse_batch(self, pool: Ints, size: int, rng: np.random.RandomState) -> Picks:
        """Pick up to `size` candidates, each the best given those before it.

        Under a quadratic model of the risk, adding a clique and re-estimating all the
        weights gains its squared derivative over twice its remaining curvature.
        """
        basis, alpha = self.basis, self.risk.alpha
        projection, derivative = self._project(pool)
        # That curvature is the Schur complement of the Hessian on the pool.
        by_row = self.risk.variances(self.state, self.term).mean(axis=1)
        rows, scale = sample_rows(basis, by_row, rng, np.r_[basis.centres, pool])
        old = basis.features.take(rows, axis=1) * scale
        new = basis.gram.columns(pool, basis.dtype)(rows) * scale
        new -= projection.inside.T.astype(basis.dtype) @ old[1:]
        shared = whitening(old, alpha) @ (old @ new.T)
        curvature = new @ new.T - shared.T @ shared + alpha * projection.outside
        floor = np.where(projection.is_independent, alpha * projection.floor, np.inf)
        order, gains = _pivoted_cholesky(derivative, curvature, floor, size)
        return Picks(pool[order], gains)

    def _project(self, pool: Ints) -> tuple[Projection, Floats]:
        """Drop the derivative within the span, which exact re-estimation makes zero."""
        projection = self.basis.project(pool)
        gradient = self.risk.split(self.state.gradient)[self.term]
        return projection, self.derivative(pool) - projection.inside.T @ gradient[1:]


def _pivoted_cholesky(
    derivative: Floats, curvature: Floats, floor: Floats, size: int
) -> tuple[Ints, Floats]:
    """Run a Cholesky factorisation that pivots on the largest gain."""
    remaining = curvature.diagonal().copy()
    # Below this share of the first value, what remains is rounding.
    floor = np.maximum(floor, 1e-5 * remaining)
    factor = np.empty((min(size, len(floor)), len(floor)))
    order, gains = [], []
    for step in range(len(factor)):
        usable = np.where(remaining > floor, remaining, np.inf)
        gain = np.einsum("ij,ij->i", derivative, derivative) / (2 * usable)
        best = gain.argmax()
        if gain[best] <= 0:
            break
        order.append(best)
        gains.append(gain[best])
        root = np.sqrt(remaining[best])
        factor[step] = (curvature[best] - factor[:step, best] @ factor[:step]) / root
        derivative -= np.outer(factor[step], derivative[best] / root)
        remaining -= factor[step] ** 2
        remaining[best] = 0.0
    return np.array(order, dtype=np.int64), np.array(gains)
