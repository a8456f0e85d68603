"""Finding the nearest rows of a feature table."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import row_norms

from skgrf._progress import progress
from skgrf._typing import Floats, Ints

# The distances to each row's neighbours, nearest first, and their row numbers. Where a
# row has too few, the distances are infinite.
Neighbors = tuple[Floats, Ints]
ROWS_PER_PART = 8192


class Index(Protocol):
    """A search for up to `n_neighbors` among the rows of `X`."""

    is_metric: bool  # whether each row is at distance 0 from itself

    def __init__(self, X: Any, n_neighbors: int) -> None: ...

    def search_own(self) -> Neighbors:
        """Return the neighbours of each row of `X`, other than itself."""

    def search(self, X: Any) -> Neighbors:
        """Return the neighbours of new rows."""


class ExactIndex:
    """The true neighbours by Euclidean distance, for float64 rows, dense or CSR."""

    is_metric = True

    def __init__(self, X: Any, n_neighbors: int) -> None:
        # Distances computed from dot products lose digits far from the origin. A
        # median keeps whole numbers exact, so that equal distances stay equal.
        self._origin = None if sparse.issparse(X) else np.median(X[:1001], axis=0)
        self.rows = X.copy() if self._origin is None else X - self._origin
        self._n_neighbors = min(n_neighbors, X.shape[0])
        self._build()

    def centre(self, X: Any) -> Any:
        """Return new rows in the form of `rows`."""
        if self._origin is None:
            return csr_array(X)
        return (X.toarray() if sparse.issparse(X) else X) - self._origin

    def search_own(self) -> Neighbors:
        """Return the neighbours of each row of `X`, other than itself."""
        n = self.rows.shape[0]
        found = _in_parts(self._query, self.rows, min(self._n_neighbors + 1, n))
        is_own = found[1] == np.arange(n)[:, None]
        # A row with many duplicates may not be among its own nearest.
        is_own[~is_own.any(axis=1), -1] = True
        return found[0][~is_own].reshape(n, -1), found[1][~is_own].reshape(n, -1)

    def search(self, X: Any) -> Neighbors:
        """Return the neighbours of new rows."""
        return _in_parts(self._query, self.centre(X), self._n_neighbors)

    def _build(self) -> None:
        self._exact = NearestNeighbors(n_neighbors=self._n_neighbors).fit(self.rows)

    def _query(self, rows: Any, k: int) -> Neighbors:
        return self._exact.kneighbors(rows, k)


def _in_parts(query: Callable[[Any, int], Neighbors], rows: Any, k: int) -> Neighbors:
    n = rows.shape[0]
    distances, neighbors = np.empty((n, k)), np.empty((n, k), np.intp)
    with progress("Finding neighbours", n, "row") as advance:
        for start in range(0, n, ROWS_PER_PART):
            part = slice(start, start + ROWS_PER_PART)
            distances[part], neighbors[part] = query(rows[part], k)
            advance(len(distances[part]))
    # Dot products cannot tell these distances from a duplicate's.
    distances[distances <= 1e-7 * row_norms(rows)[:, None]] = 0
    return distances, neighbors
