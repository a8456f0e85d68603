"""Neighbours that were found elsewhere, as by scikit-learn's KNeighborsTransformer."""

from typing import Any

import numpy as np
from scipy import sparse

from skgrf._warnings import warn
from skgrf.graph.neighbors._index import Neighbors


class GivenDistances:
    """Read neighbours from distances to the training rows, dense or CSR.

    In a sparse matrix only the stored entries count, and a stored 0 is a duplicate.
    """

    def __init__(self, X: Any, n_neighbors: int) -> None:
        if X.shape[0] != X.shape[1]:
            raise ValueError(
                "X must hold the distances between the training rows, so it must be "
                f"square, but it has shape {X.shape}. Put KNeighborsTransformer before "
                "this estimator."
            )
        self._n_neighbors = min(n_neighbors, X.shape[0])
        self._own: Neighbors | None = self._nearest(X, skip_diagonal=True)
        self.is_metric = bool(X.diagonal().max() <= 1e-4 * X.max())
        if not self.is_metric:
            warn(
                "X should hold distances, but its diagonal is not 0. For similarities, "
                'use graph="precomputed".'
            )

    def search_own(self) -> Neighbors:
        """Return the neighbours of each training row. They are not kept."""
        own, self._own = self._own, None
        assert own is not None
        return own

    def search(self, X: Any) -> Neighbors:
        """Return the neighbours of new rows."""
        return self._nearest(X, skip_diagonal=False)

    def _nearest(self, X: Any, skip_diagonal: bool) -> Neighbors:
        n, k = X.shape[0], self._n_neighbors
        rows, columns, values = _entries(X, k + 1)
        if (values < 0).any():
            at = values.argmin()
            raise ValueError(
                f"Negative values in data: the distance at ({rows[at]}, {columns[at]}) "
                f"is {values[at]}. Distances must be at least 0."
            )
        order = np.lexsort((columns, values, rows))
        if skip_diagonal:
            order = order[rows[order] != columns[order]]
        counts = np.bincount(rows[order], minlength=n)
        places = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
        order, places = order[places < k], places[places < k]
        distances, neighbors = np.full((n, k), np.inf), np.zeros((n, k), np.intp)
        distances[rows[order], places] = values[order]
        neighbors[rows[order], places] = columns[order]
        return distances, neighbors


def _entries(X: Any, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the stored entries, or the `k` smallest of each dense row."""
    if sparse.issparse(X):
        return np.repeat(np.arange(X.shape[0]), np.diff(X.indptr)), X.indices, X.data
    columns = np.array([np.argsort(row, kind="stable")[:k].copy() for row in X])
    rows = np.repeat(np.arange(len(X)), columns.shape[1])
    return rows, columns.ravel(), X[rows, columns.ravel()]
