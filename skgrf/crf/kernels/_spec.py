"""Turning the estimator's kernel parameters into the kernel of its training cliques."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import additive_chi2_kernel, pairwise_kernels
from sklearn.utils.sparsefuncs import mean_variance_axis

from skgrf._typing import Floats, Ints, Matrix
from skgrf._warnings import warn
from skgrf.crf.kernels._gram import FeatureGram, Gram, LinearGram, RBFGram, blocks
from skgrf.crf.kernels._graph_kernel import GraphGram, GraphKernel

_LARGEST = 1e100
# Kernels of dot products, in which a column's large offset swamps its variation.
_DOT_PRODUCTS = "linear", "poly", "polynomial", "sigmoid", "cosine"
# A column is far from 0 if its mean is this many times the spread of the rows.
_FAR = 100


class KernelSpec(NamedTuple):
    """A kernel as the user gave it."""

    kernel: Any
    gamma: Any
    degree: float
    coef0: float

    def bind(
        self,
        inputs: Matrix,
        training: Ints,
        has_constant: bool = True,
        weights: Floats | None = None,
    ) -> Gram:
        """Fit the kernel to all `inputs`, and return it on the `training` rows."""
        if isinstance(self.kernel, GraphKernel):
            if weights is not None and not weights.all():
                kept = np.flatnonzero(weights)
                inputs, training = inputs[kept], kept.searchsorted(training)
            return GraphGram(self.kernel, inputs, training)
        origin = self.origin(inputs, has_constant)
        rows = inputs if len(training) == inputs.shape[0] else inputs[training]
        if self.kernel == "linear":
            return LinearGram(rows, origin)
        if callable(self.kernel):
            return FeatureGram(rows, self.kernel)
        if "chi2" in self.kernel and sparse.issparse(rows):
            raise ValueError(
                f"The {self.kernel} kernel needs dense features. Convert them with "
                "toarray(), or use another kernel."
            )
        if self.kernel == "additive_chi2":
            return FeatureGram(rows, _anchored_chi2)
        gamma = self.resolved_gamma(inputs, weights)
        if self.kernel == "rbf":
            return RBFGram(rows, gamma)
        params = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        kernel = partial(pairwise_kernels, metric=self.kernel, filter_params=True)
        return FeatureGram(rows, partial(kernel, **params))

    def origin(self, inputs: Matrix, has_constant: bool) -> Floats:
        """Check the size of the inputs, and return the point to measure them from.

        `has_constant` says whether the potentials have a constant term, which can
        absorb the offset of a linear kernel's inputs.
        """
        if max(inputs.max(), -inputs.min()) > np.float64(_LARGEST):
            raise ValueError(
                f"A feature exceeds {_LARGEST:g} in size, which would overflow in the "
                "kernel. Scale the features."
            )
        if self.kernel in _DOT_PRODUCTS and (offsets := _far_offsets(inputs)).any():
            if self.kernel == "linear" and has_constant:
                return offsets
            warn(
                f"A feature lies near {offsets[offsets != 0][0]:.3g}, which dwarfs "
                f"what varies, so the {self.kernel} kernel can hardly tell the inputs "
                "apart. Centre the features, as StandardScaler does."
            )
        return np.zeros(inputs.shape[1])

    def resolved_gamma(self, inputs: Matrix, weights: Floats | None = None) -> float:
        """Return gamma as a number."""
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        means, variances = _moments(inputs, weights)
        spread = variances.mean()
        # A column's offset changes no distance, so it must not widen those kernels.
        if self.kernel not in ("rbf", "laplacian"):
            spread += means.var()  # of all entries, as in SVC
        # These two take distances in the features' own units, not in their squares.
        if self.kernel in ("laplacian", "chi2"):
            spread = np.sqrt(spread)
        if self.gamma == "auto" or not spread:
            spread = 1.0
        return float(1 / (inputs.shape[1] * spread))


def edge_feature_scale(features: Matrix, edge_features: Matrix) -> float:
    """Return the factor that makes edge features vary as much as a vertex's."""
    target, own = _moments(features)[1].sum(), _moments(edge_features)[1].sum()
    return float(np.sqrt(target / own)) if target and own else 1.0


def _anchored_chi2(a: Floats, b: Floats) -> Floats:
    """Return the additive χ² kernel about the origin, which is positive definite."""
    return additive_chi2_kernel(a, b) + a.sum(axis=1)[:, None] + b.sum(axis=1)


def _far_offsets(inputs: Matrix) -> Floats:
    """Return the means of the columns that are far from 0, and 0 for the others."""
    means, variances = _moments(inputs)
    spread = np.sqrt(variances.sum()) or np.inf
    return np.where(np.abs(means) > _FAR * spread, means, 0.0)


def _moments(inputs: Matrix, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return each column's mean and variance, without copying a dense matrix."""
    if sparse.issparse(inputs):
        return mean_variance_axis(inputs.astype(np.float64), axis=0, weights=weights)
    weights = np.ones(len(inputs)) if weights is None else weights
    # Measured from one row, so that a constant column's variance is exactly zero.
    origin, total, squares = inputs[weights.argmax()].astype(np.float64), 0.0, 0.0
    for rows in blocks(*inputs.shape):
        moved, weight = inputs[rows] - origin, weights[rows, None]
        total += (weight * moved).sum(axis=0)
        squares += (weight * moved**2).sum(axis=0)
    n = weights.sum()
    return origin + total / n, np.maximum(squares / n - (total / n) ** 2, 0.0)
