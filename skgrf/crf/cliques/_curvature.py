"""A cheap model of the risk's second derivative.

It treats cliques as independent and gives each one the same curvature, its label's
variance, in every direction. The Hessian is then one small matrix for all
labellings, which a sample of the cliques is enough to estimate.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky

from skgrf._typing import Floats, Ints
from skgrf.crf.cliques._basis import Basis, invert
from skgrf.crf.cliques._risk import VERTEX, Risk, State

_MIN_SAMPLE = 4000
_SAMPLE_PER_CENTRE = 3


class Sample(NamedTuple):
    """Rows of a basis, and factors that make their weighted sums unbiased."""

    rows: Ints
    scale: np.ndarray  # sqrt(curvature / probability of being sampled)


def variances(risk: Risk, state: State, term: int) -> Floats:
    """Return the curvature for each row and labelling of a term."""
    expected, observed = state.expected, state.observed
    if term == VERTEX:
        return risk.likelihood.by_vertex(_variance(expected.vertex, observed.vertex))
    if risk.bases[term].gram is None:
        return risk.edge_rows(_transition_variance(risk, state))
    variance = _variance(expected.edge, observed.edge)
    return risk.edge_rows(risk.likelihood.by_edge(variance))


def _variance(expected: Floats, observed: Floats) -> Floats:
    # The curvature is the variance without the labels less that given them. Where the
    # model is sure and wrong this is near 0 but grows as the error is corrected, so the
    # squared residual is added.
    known = np.abs(expected * (1 - expected) - observed * (1 - observed))
    return known + (expected - observed) ** 2 / 4


def _transition_variance(risk: Risk, state: State) -> Floats:
    """Sum p (1 - p) over the edges, taking 1 - p from the marginals of their ends."""
    edges = risk.structure.edges
    first, second = state.expected.vertex[edges[:: len(edges) // 10**4 + 1].T]
    sureness = (first**2).T @ second**2 / (first.T @ second + 1e-9)
    expected, observed = state.expected.edge, state.observed.edge
    return expected * (1 - sureness) + np.abs(expected - observed) / 4


def sample_rows(
    basis: Basis, curvature: Floats, rng: np.random.RandomState, always: Ints
) -> Sample:
    """Draw rows in proportion to their `curvature`, and `always` these."""
    size = max(_MIN_SAMPLE, _SAMPLE_PER_CENTRE * len(basis.centres))
    chance = np.ones(len(curvature))
    if len(curvature) > size:
        chance = np.minimum(curvature * (size / (curvature.sum() + 1e-300)), 1.0)
        chance[always] = 1.0
    rows = np.flatnonzero(rng.random_sample(len(chance)) < chance)
    scale = np.sqrt(curvature[rows] / chance[rows] + 1e-20)
    return Sample(rows, scale.astype(basis.dtype))


def whitening(scaled: np.ndarray, alpha: float) -> np.ndarray:
    """Return R with ``Rᵀ R = (scaled scaledᵀ + alpha I)⁻¹``."""
    hessian = (scaled @ scaled.T).astype(np.float64, copy=False)
    # A ridge relative to the diagonal keeps it positive definite, however small alpha.
    diagonal = np.diag_indices_from(hessian)
    hessian[diagonal] *= 1 + 4 * len(hessian) ** 0.5 * np.finfo(scaled.dtype).eps
    hessian[diagonal] += alpha
    factor = cholesky(hessian, lower=True, overwrite_a=True, check_finite=False)
    return invert(factor, scaled.dtype.type)
