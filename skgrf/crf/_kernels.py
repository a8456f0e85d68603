"""Turning the estimator's kernel parameters into the kernel of its training cliques."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from skgrf._typing import Floats, Ints
from skgrf.crf._gram import Gram, Matrix, blocks, centred_linear, feature_gram
from skgrf.crf._graph_kernel import GraphGram, GraphKernel

_LARGEST = 1e100
# Kernels of dot products, in which a column's offset drowns what varies.
_DOT_PRODUCTS = "linear", "poly", "polynomial", "sigmoid", "cosine"
# A column is far from 0 if its mean is this many times the spread of the rows.
_FAR = 100


class KernelSpec(NamedTuple):
    """A kernel as the user gave it."""

    kernel: Any
    gamma: Any
    degree: float
    coef0: float

    def bind(self, inputs: Matrix, training: Ints, has_constant: bool = True) -> Gram:
        """Fit the kernel to all `inputs`, and return it on the `training` rows.

        `has_constant` says whether the potentials have a constant term, which can
        take up the offset of a linear kernel's inputs.
        """
        if isinstance(self.kernel, GraphKernel):
            return GraphGram(self.kernel, inputs, training)
        if max(inputs.max(), -inputs.min()) > np.float64(_LARGEST):
            raise ValueError(
                f"A feature exceeds {_LARGEST:g} in size, which would overflow in the "
                "kernel. Scale the features."
            )
        rows = inputs if len(training) == inputs.shape[0] else inputs[training]
        kernel, gamma = self.kernel, self._gamma(inputs)
        if kernel in _DOT_PRODUCTS and (offsets := _far_offsets(inputs)).any():
            if kernel == "linear" and has_constant:
                kernel = partial(centred_linear, origin=offsets)
            else:
                warnings.warn(
                    f"A feature lies near {offsets[offsets != 0][0]:.3g}, which dwarfs "
                    f"what varies, so the {kernel} kernel can hardly tell the inputs "
                    "apart. Centre the features, as StandardScaler does.",
                    stacklevel=6,
                )
        return feature_gram(rows, kernel, gamma, self.degree, self.coef0)

    def _gamma(self, inputs: Matrix) -> float:
        if not isinstance(self.gamma, str):
            return float(self.gamma)
        means, variances = _moments(inputs)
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


def _far_offsets(inputs: Matrix) -> Floats:
    """Return the means of the columns that are far from 0, and 0 for the others."""
    means, variances = _moments(inputs)
    spread = np.sqrt(variances.sum()) or np.inf
    return np.where(np.abs(means) > _FAR * spread, means, 0.0)


def _moments(inputs: Matrix) -> tuple[Floats, Floats]:
    """Return each column's mean and variance, without copying a dense matrix."""
    if sparse.issparse(inputs):
        return mean_variance_axis(inputs.astype(np.float64), axis=0)
    # From the first row, so that a constant column's variance is exactly zero.
    origin, total, squares = inputs[0].astype(np.float64), 0.0, 0.0
    for rows in blocks(*inputs.shape):
        moved = inputs[rows] - origin
        total, squares = total + moved.sum(axis=0), squares + (moved**2).sum(axis=0)
    n = len(inputs)
    return origin + total / n, np.maximum(squares / n - (total / n) ** 2, 0.0)
