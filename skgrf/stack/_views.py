"""The coordinates in which the members see a row."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA

from skgrf._typing import Floats

# How many principal components the "leading" and the "whitened" view keep.
_N_LEADING, _N_WHITENED = 64, 32
# The leading view scales a component's spread to its variance to this power. At 0.5
# it would be unchanged.
_POWER = 1.0
_MAX_FITTED_ROWS = 10_000
# Up to this width, the whole covariance is the quickest way to its eigenvectors.
_MAX_DENSE_WIDTH = 1000


class Views:
    """Linear maps of the features, which a pool's unlabelled rows determine.

    The leading view suits wide rows, whose classes lie along the main directions and
    whose other directions are noise. The whitened one suits columns that are
    correlated, or in different units.
    """

    def __init__(self, X: Any) -> None:
        self._mean, self._axes, self._variances = principal_axes(
            X, max(_N_LEADING, _N_WHITENED)
        )

    def components(self, X: Any) -> Floats:
        """Return the principal components of the rows of `X`."""
        return X @ self._axes - self._mean @ self._axes

    def transform(self, X: Any) -> dict[str, Any]:
        """Return each view of the rows of `X`, by name."""
        white = self.components(X) / np.sqrt(self._variances)
        spreads = (self._variances / self._variances[0]) ** _POWER
        return {
            "leading": (white * spreads)[:, :_N_LEADING],
            "whitened": white[:, :_N_WHITENED],
        }


def principal_axes(X: Any, n_components: int) -> tuple[Floats, Floats, Floats]:
    """Return the mean, one axis a column, and the variances, none of which is 0."""
    X = X[:: -(-X.shape[0] // _MAX_FITTED_ROWS)]
    mean = np.asarray(X.mean(axis=0)).ravel()
    spread = X.max(axis=0) - X.min(axis=0)
    if not spread.max() > 0:
        return mean, np.zeros((len(mean), 1)), np.ones(1)
    if X.shape[1] <= _MAX_DENSE_WIDTH:
        pca = PCA(min(n_components, *X.shape), svd_solver="covariance_eigh")
    else:
        n_components = min(n_components, X.shape[0] - 1)
        pca = PCA(n_components, svd_solver="arpack", random_state=0)
    variances = pca.fit(X).explained_variance_
    kept = variances > 1e-10 * variances[0]
    return mean, pca.components_[kept].T, variances[kept]
