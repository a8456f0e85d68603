"""Choosing cliques by the functional derivative of the risk.

A candidate is the function ``h = k((c, y), ·)``, for a training clique c and any
labelling y of it. The derivative of the risk along h is the model's expectation of
h, less its observed value, plus ``alpha * f(c, y)``.
"""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf.cliques._basis import Projection, without_subnormals
from skgrf.crf.cliques._curvature import sample_rows, variances, whitening
from skgrf.crf.cliques._risk import Risk, State
from skgrf.crf.kernels._gram import blocks

_CHUNK = 512


class Picks(NamedTuple):
    """Cliques in the order chosen, and the fall in risk that each promises."""

    cliques: Ints
    gains: Floats


def functional_derivative(risk: Risk, state: State, term: int, pool: Ints) -> Floats:
    """Return the derivative for each clique of `pool` and each of its labellings."""
    basis = risk.bases[term]
    assert basis.gram is not None
    columns = basis.gram.columns(pool, basis.dtype)
    residual = without_subnormals(state.residuals[term], basis.dtype)
    derivative = risk.alpha * basis.features[1:, pool].T @ state.weights[term][1:]
    for rows in blocks(len(residual), len(pool)):
        derivative += columns(rows) @ residual[rows]
    return derivative


def draw_pool(
    residual: Floats, free: Ints, size: int, rng: np.random.RandomState
) -> Ints:
    """Draw candidates among the `free` cliques, favouring those in error."""
    if len(free) <= size:
        return free
    error = np.abs(residual).sum(axis=1)[free]
    keys = rng.standard_exponential(len(free)) / (error + error.mean() / 10 + 1e-300)
    return free[np.sort(np.argpartition(keys, size)[:size])]


def steepest(risk: Risk, state: State, term: int, pool: Ints) -> Picks:
    """Pick the one candidate whose derivative is largest, as the paper does.

    The gain is that derivative's magnitude.
    """
    sizes = np.zeros(len(pool))
    for start in range(0, len(pool), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        projection = risk.bases[term].project(pool[chunk])
        derivative = _orthogonal_derivative(risk, state, term, pool[chunk], projection)
        is_independent = projection.outside.diagonal() > projection.floor
        sizes[chunk] = np.abs(derivative).max(axis=1) * is_independent
    best = np.argsort(-sizes, kind="stable")[:1]
    return Picks(pool[best], sizes[best])


def diverse_batch(
    risk: Risk,
    state: State,
    term: int,
    pool: Ints,
    size: int,
    rng: np.random.RandomState,
) -> Picks:
    """Pick up to `size` candidates, each the best given those before it.

    Under a quadratic model of the risk, adding a clique and re-estimating all the
    weights gains its squared derivative over twice its remaining curvature.
    """
    projection = risk.bases[term].project(pool)
    derivative = _orthogonal_derivative(risk, state, term, pool, projection)
    curvature = _orthogonal_curvature(risk, state, term, pool, projection, rng)
    floor = risk.alpha * projection.floor
    floor[projection.outside.diagonal() <= projection.floor] = np.inf
    order, gains = _pivoted_cholesky(derivative, curvature, floor, size)
    return Picks(pool[order], gains)


def _orthogonal_derivative(
    risk: Risk, state: State, term: int, pool: Ints, projection: Projection
) -> Floats:
    """Leave out the part within the span, which exact re-estimation makes zero."""
    derivative = functional_derivative(risk, state, term, pool)
    return derivative - projection.inside.T @ state.gradients[term][1:]


def _orthogonal_curvature(
    risk: Risk,
    state: State,
    term: int,
    pool: Ints,
    projection: Projection,
    rng: np.random.RandomState,
) -> Floats:
    """Return the Schur complement, on the pool, of the model of the Hessian."""
    basis = risk.bases[term]
    assert basis.gram is not None
    by_row = variances(risk, state, term).mean(axis=1)
    sample = sample_rows(basis, by_row, rng, np.concatenate([basis.centres, pool]))
    old = basis.features.take(sample.rows, axis=1) * sample.scale
    new = basis.gram.columns(pool, basis.dtype)(sample.rows) * sample.scale
    new -= projection.inside.T.astype(basis.dtype) @ old[1:]
    shared = whitening(old, risk.alpha) @ (old @ new.T)
    return new @ new.T - shared.T @ shared + risk.alpha * projection.outside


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
