"""The views of a pool's features, which its unlabelled rows determine."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from skgrf._typing import Floats, Ints
from skgrf.graph import Origin, Units

# A table with more columns than this is wide.
_MAX_NARROW = 100
# How many principal components the leading and the whitened view keep.
_N_LEADING, _N_WHITENED = 64, 32
# The leading view scales a component's spread to its variance to this power. At 0.5
# it would be unchanged.
_POWER = 1.0
# In standard deviations. A typing error in one cell must not tilt a whole trend.
_CLIP = 4.0
_MAX_FITTED_ROWS = 10_000
# Up to this width, the whole covariance is the quickest way to its eigenvectors.
_MAX_DENSE_WIDTH = 1000


class View:
    """The `pool` in some coordinates, and the `steps` that take other rows there."""

    def __init__(self, pool: Any, steps: tuple[Callable, ...] = ()) -> None:
        self.pool, self.steps = pool, steps

    def then(self, step: Callable) -> "View":
        """Return this view, transformed by one more step."""
        return View(step(self.pool), (*self.steps, step))

    def transform(self, X: Any) -> Any:
        """Return rows of features in these coordinates."""
        for step in self.steps:
            X = step(X)
        return X


class DerivedView(View):
    """What some `steps` make of another view. A pickle holds only the recipe."""

    def __init__(self, source: View, *steps: Callable) -> None:
        self._recipe = source, *steps
        pool = View(None, steps).transform(source.pool)
        super().__init__(pool, (*source.steps, *steps))

    def __reduce__(self) -> tuple:
        return DerivedView, self._recipe


class Features:
    """The views of `X`, which has a dense or sparse row for each node.

    In a network, the principal components are those of `smoothed`: the features as
    smoothed over the links.

    Attributes
    ----------
    centred : View
        All the columns, in a common unit and moved near the origin.
    leading : View
        Principal components, with the first ones stressed. It suits wide rows, whose
        classes lie along the main directions and whose other directions are noise.
    whitened : View
        Principal components of equal variance. It suits columns that are correlated,
        or in different units.
    """

    def __init__(self, X: Any, smoothed: Floats | None = None) -> None:
        common = View(X).then(Units(X).convert)
        self.centred = common.then(Origin(common.pool).centre)
        self.is_wide = common.pool.shape[1] > _MAX_NARROW
        self._points = self.centred if smoothed is None else View(smoothed)
        self._axes, variances = principal_axes(
            self._points.pool, max(_N_LEADING, _N_WHITENED)
        )
        whiten = 1 / np.sqrt(variances)
        stress = whiten * (variances / variances[0]) ** _POWER
        self.leading, self.whitened = (
            DerivedView(self._points, self._axes, partial(_rescale, factors))
            for factors in (stress[:_N_LEADING], whiten[:_N_WHITENED])
        )

    def components(self) -> View:
        """Return the principal components, unscaled."""
        return self._points.then(self._axes)

    def standardised(self, seed: int) -> dict[str, View]:
        """Return views by name whose columns have a variance of about 1.

        A narrow table has its columns, and their ranks, which straighten skewed ones
        such as ages. A wide one has its principal components.
        """
        if self.is_wide:
            spreads = np.sqrt(self.leading.pool.std(axis=0))[:_N_WHITENED]
            spreads /= np.sqrt(np.mean(spreads**2)) or 1.0
            return {"components": self.whitened.then(partial(_rescale, spreads))}
        columns = self.centred.then(_dense)
        ranker = QuantileTransformer(
            n_quantiles=min(len(columns.pool), 1000), random_state=seed
        )
        views = {"ranks": _through(ranker, columns), "standard": columns}
        return {
            name: _through(StandardScaler(), view).then(_clip)
            for name, view in views.items()
        }

    def outside(self, X: Any) -> Floats:
        """Return the distances from a narrow pool's range, in standard deviations."""
        if self.is_wide:
            return np.zeros(X.shape[0])
        pool, rows = _dense(self.centred.pool), _dense(self.centred.transform(X))
        excess = rows - rows.clip(pool.min(axis=0), pool.max(axis=0))
        spreads = np.where(np.ptp(pool, axis=0) > 0, pool.std(axis=0), np.inf)
        return np.linalg.norm(excess / spreads, axis=1)

    def distances(self, nodes: Ints) -> Floats:
        """Return each node's distance to the nearest of `nodes`."""
        rows = self.centred.pool
        return pairwise_distances_argmin_min(rows, rows[nodes])[1]


def principal_axes(X: Any, n_components: int) -> tuple[Callable, Floats]:
    """Return the map from rows to components, and their variances, which are not 0."""
    X = X[:: -(-X.shape[0] // _MAX_FITTED_ROWS)]
    mean = np.asarray(X.mean(axis=0)).ravel()
    spread = X.max(axis=0) - X.min(axis=0)
    if not spread.max() > 0:
        return partial(_project, mean, np.zeros((len(mean), 1))), np.ones(1)
    if X.shape[1] <= _MAX_DENSE_WIDTH:
        pca = PCA(min(n_components, *X.shape), svd_solver="covariance_eigh")
    else:
        n_components = min(n_components, X.shape[0] - 1)
        pca = PCA(n_components, svd_solver="arpack", random_state=0)
    variances = pca.fit(X).explained_variance_
    kept = variances > 1e-10 * variances[0]
    return partial(_project, mean, pca.components_[kept].T), variances[kept]


def _through(transformer: Any, view: View) -> View:
    transformer.set_output(transform="default").fit(view.pool)
    return view.then(transformer.transform)


def _project(mean: Floats, axes: Floats, X: Any) -> Floats:
    return X @ axes - mean @ axes


def _rescale(factors: Floats, X: Floats) -> Floats:
    return X[:, : len(factors)] * factors


def _dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def _clip(X: Floats) -> Floats:
    return X.clip(-_CLIP, _CLIP)
