"""A cheap model of the risk's Hessian, to precondition with and to rank cliques by.

It treats cliques as independent and gives each one the same curvature, its label's
variance, in every direction. The Hessian is then one small matrix for all
labellings, which a sample of the cliques is enough to estimate.
"""

import numpy as np
from scipy.linalg import cholesky

from skgrf._typing import Floats, Ints
from skgrf.crf.cliques._basis import invert
from skgrf.crf.objective._risk import EDGE, VERTEX, Design, Risk, State

_MIN_SAMPLE = 4000
_SAMPLE_PER_CENTRE = 3


def sample_rows(
    design: Design, curvature: Floats, rng: np.random.RandomState, always: Ints
) -> tuple[Ints, np.ndarray]:
    """Draw cliques in proportion to their `curvature`, and `always` these.

    Also return factors for their features, which make the sample's Hessian unbiased.
    """
    size = max(_MIN_SAMPLE, _SAMPLE_PER_CENTRE * (len(design.features) - 1))
    chance = np.ones(len(curvature))
    if len(curvature) > size:
        chance = np.minimum(curvature * (size / (curvature.sum() + 1e-300)), 1.0)
        chance[always] = 1.0
    rows = np.flatnonzero(rng.random_sample(len(chance)) < chance)
    scale = np.sqrt(curvature[rows] / chance[rows] + 1e-20)
    return rows, scale.astype(design.features.dtype)


def whitening(scaled: np.ndarray, alpha: float) -> np.ndarray:
    """Return R with ``Rᵀ R = (scaled scaledᵀ + alpha I)⁻¹``."""
    hessian = (scaled @ scaled.T).astype(np.float64, copy=False)
    # A ridge relative to the diagonal keeps it positive definite, however small alpha.
    diagonal = np.diag_indices_from(hessian)
    hessian[diagonal] *= 1 + 4 * len(hessian) ** 0.5 * np.finfo(scaled.dtype).eps
    hessian[diagonal] += alpha
    factor = cholesky(hessian, lower=True, overwrite_a=True, check_finite=False)
    return invert(factor, scaled.dtype.type)


class InverseHessian:
    """Multiplies a gradient by the model's inverse."""

    def __init__(self, risk: Risk, rng: np.random.RandomState, state: State) -> None:
        self._risk, self._blocks = risk, []
        variances = [risk.variances(state, t) for t in range(len(risk.designs))]
        for design, variance in zip(risk.designs, variances, strict=True):
            curvature = variance.mean(axis=1)
            rows, scale = sample_rows(design, curvature, rng, design.centres)
            root = whitening(design.features.take(rows, axis=1) * scale, risk.alpha)
            # Rare labellings have less curvature than the mean.
            totals = variance.sum(axis=0) + risk.alpha * len(root)
            self._blocks.append((root, totals.mean() / totals))

        # Raising a row or column of the transitions and lowering the intercept cancels
        # at vertices of the mean degree, which in a chain is nearly all. So the risk is
        # nearly flat in those directions, and neither term's block can see that.
        edges, n = risk.targets.structure.edges, len(variances[VERTEX])
        self._is_coupled = len(edges) and risk.designs[VERTEX].features[0, 0] != 0
        degrees = np.array([np.bincount(ends, minlength=n) for ends in edges.T])
        if risk.targets.symmetric:
            degrees = np.tile(degrees.mean(axis=0), (2, 1))
        self._mean_degree = degrees.mean(axis=1)
        spread = (degrees - self._mean_degree[:, None]) ** 2
        self._flat_curvature = spread @ variances[VERTEX] + risk.alpha * risk.n_labels

    def __call__(self, gradient: np.ndarray) -> np.ndarray:
        result = np.empty_like(gradient)
        parts, moves = self._risk.split(gradient), self._risk.split(result)
        for (root, scale), part, move in zip(self._blocks, parts, moves, strict=True):
            move[:] = root.T @ (root @ part.astype(root.dtype)) * scale
        if self._is_coupled:
            intercept = parts[VERTEX][0]
            table = parts[EDGE][0].reshape(len(intercept), -1)
            sums = np.array([table.sum(axis=1), table.sum(axis=0)])
            shift = sums - np.outer(self._mean_degree, intercept)
            shift /= self._flat_curvature
            moves[VERTEX][0] -= self._mean_degree @ shift
            moves[EDGE][0] += np.add.outer(*shift).ravel()
        return result
