"""Finding the nearest rows of a feature table."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import row_norms

from skgrf._runtime import progress
from skgrf._typing import Floats, Ints
from skgrf.graph.neighbors._centring import Origin, centred

# The distances to each row's neighbours, nearest first, and their row numbers. Where a
# row has too few, the distances are infinite.
Neighbors = tuple[Floats, Ints]
_ROWS_PER_PART = 8192
# Distances this close, relative to their size, tie.
_TIE = 1e-9
_MAX_FETCHED = 2**22


class ExactIndex:
    """The true neighbours by Euclidean distance, for float64 rows, dense or CSR."""

    is_metric = True  # each row is at distance 0 from itself
    _source: tuple[Any, Ints, Floats] | None = None  # see `save_rows_in`

    def __init__(self, X: Any, n_neighbors: int) -> None:
        self.centre = Origin(X).centre  # copies new rows into the form of `rows`
        self.rows = self.centre(X)
        self._n_neighbors = min(n_neighbors, X.shape[0])
        self._build()

    def search_own(self) -> Neighbors:
        """Return the neighbours of each row of `X`, other than itself."""
        n = self.rows.shape[0]
        k = min(self._n_neighbors + 1, n)
        found = _in_parts(self._query, self.rows, k, self._order())
        is_own = found[1] == np.arange(n)[:, None]
        # A row with many duplicates may not be among its own nearest.
        is_own[~is_own.any(axis=1), -1] = True
        return found[0][~is_own].reshape(n, -1), found[1][~is_own].reshape(n, -1)

    def search(self, X: Any) -> Neighbors:
        """Return the neighbours of new rows."""
        rows, order = self.centre(X), np.arange(X.shape[0])
        return _in_parts(self._query_stably, rows, self._n_neighbors, order)

    def save_rows_in(self, moved: Any, which: Ints) -> None:
        """Leave `rows` out of pickles: they are ``moved[which]`` less a constant."""
        shift = moved[which[:1]] - self.rows[:1]
        shift = shift.toarray() if sparse.issparse(shift) else shift
        self._source = moved, which, shift[0]

    def __getstate__(self) -> dict[str, Any]:
        # What `_build` makes may hold the rows once more.
        kept = ["centre", "_n_neighbors", "_source" if self._source else "rows"]
        return {name: vars(self)[name] for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._source:
            moved, which, shift = self._source
            self.rows = centred(moved[which], shift)
        self._build()

    def _build(self) -> None:
        self._exact = NearestNeighbors(n_neighbors=self._n_neighbors).fit(self.rows)

    def _order(self) -> Ints:
        """Return the best order in which to search for the rows of `X`."""
        return np.arange(self.rows.shape[0])

    def _query(self, rows: Any, k: int) -> Neighbors:
        return self._exact.kneighbors(rows, k)

    def _query_stably(self, rows: Any, k: int, n_fetched: int = 0) -> Neighbors:
        """Of the rows that tie for the last place, take the lowest numbers.

        scikit-learn's choice among them depends on the other rows of the batch.
        """
        n_fetched = min(n_fetched or 2 * k, self.rows.shape[0])
        distances, neighbors = self._query(rows, n_fetched)
        last = distances[:, [k - 1]]
        is_tied = np.abs(distances - last) <= _TIE * last + _rounding(rows)
        order = np.lexsort((neighbors, np.where(is_tied, last, distances)))[:, :k]
        distances = np.take_along_axis(distances, order, axis=1)
        neighbors = np.take_along_axis(neighbors, order, axis=1)
        if n_fetched < self.rows.shape[0]:
            unsettled, more = np.flatnonzero(is_tied[:, -1]), 8 * n_fetched
            step = max(_MAX_FETCHED // more, 1)
            for start in range(0, len(unsettled), step):
                part = unsettled[start : start + step]
                found = self._query_stably(rows[part], k, more)
                distances[part], neighbors[part] = found
        return distances, neighbors


def _rounding(rows: Any) -> Floats:
    """Return the distances that dot products cannot tell from a duplicate's."""
    return 1e-7 * row_norms(rows)[:, None]


def _in_parts(
    query: Callable[[Any, int], Neighbors], rows: Any, k: int, order: Ints
) -> Neighbors:
    n = rows.shape[0]
    distances, neighbors = np.empty((n, k)), np.empty((n, k), np.intp)
    with progress("Finding neighbours", n, "row") as advance:
        for start in range(0, n, _ROWS_PER_PART):
            part = order[start : start + _ROWS_PER_PART]
            distances[part], neighbors[part] = query(rows[part], k)
            advance(len(part))
    distances[distances <= _rounding(rows)] = 0
    return distances, neighbors
