"""A pool's features, in each of the members' views."""

from typing import Any

from sklearn.metrics import pairwise_distances_argmin_min

from skgrf._typing import Floats, Ints
from skgrf.graph import Origin
from skgrf.stack._views import Views


class Features:
    """The views of a pool, and the means to make them of other rows.

    Parameters
    ----------
    X : ndarray or sparse matrix
        A row of features for each node.
    smoothed : ndarray, default=None
        In a network, the features as smoothed over the links. The leading and the
        whitened view are then of these.
    keep : bool, default=False
        Whether to keep a copy of `X`, as the view "given".

    Attributes
    ----------
    pool : dict
        The nodes' rows, by the name of the view.
    """

    def __init__(self, X: Any, smoothed: Any = None, keep: bool = False) -> None:
        self._origin = Origin(X)
        centred = self._origin.centre(X)
        points = centred if smoothed is None else smoothed
        self._views = Views(points)
        self.pool = self._views.transform(points) | {"centred": centred}
        if keep:
            self.pool["given"] = X.copy()

    @property
    def n_features(self) -> int:
        """The number of columns of `X`."""
        return self.pool["centred"].shape[1]

    def components(self) -> Floats:
        """Return the principal components of `X`, if there is no `smoothed`."""
        return self._views.components(self.pool["centred"])

    def distances(self, nodes: Ints) -> Floats:
        """Return each node's distance to the nearest of `nodes`."""
        rows = self.pool["centred"]
        return pairwise_distances_argmin_min(rows, rows[nodes])[1]

    def views(self, X: Any) -> dict[str, Any]:
        """Return other rows in the form of `pool`."""
        centred = self._origin.centre(X)
        return self._views.transform(centred) | {"centred": centred, "given": X}
