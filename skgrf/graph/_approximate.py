"""Approximate neighbours from Faiss, for tables that are both long and wide."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from skgrf._progress import progress
from skgrf._typing import Floats, Ints
from skgrf.exceptions import EstimateWarning
from skgrf.graph._index import ROWS_PER_PART, ExactIndex, Neighbors

# The links of each row in the HNSW index, and the breadth of its searches.
_LINKS, _BREADTH = 16, 64
# So many rows are checked against an exact search, and this recall is expected.
_N_CHECKED, _MIN_RECALL = 200, 0.8


class ApproximateIndex(ExactIndex):
    """Most of the true neighbours of dense rows, with their exact distances."""

    def search_own(self) -> Neighbors:
        """Return the neighbours of each row, and warn if many true ones are missed."""
        distances, neighbors = super().search_own()
        n, k = distances.shape
        sample = np.unique(np.linspace(0, n - 1, _N_CHECKED).astype(np.intp))
        rows = self.rows[sample]
        true = self._measure(rows, self._brute_force(rows, k + 1))[0]
        # By distance, since rows that are equally far serve equally well.
        found = distances[sample] <= true[:, -1:] * (1 + 1e-5)
        if k and found.mean() < _MIN_RECALL:
            warnings.warn(
                f"The approximate search found only about {found.mean():.0%} of the "
                'true neighbours. Use graph="knn", or first reduce the features, as '
                "with PCA.",
                EstimateWarning,
                stacklevel=2,
            )
        return distances, neighbors

    def _build(self) -> None:
        if sparse.issparse(self.rows):
            raise ValueError(
                'graph="approximate_knn" needs dense features, not sparse input. '
                'Reduce them with TruncatedSVD, or use graph="knn".'
            )
        try:
            import faiss
        except ImportError as error:
            raise ImportError(
                'graph="approximate_knn" needs Faiss: pip install faiss-cpu.'
            ) from error
        # Faiss works in single precision, whose range is narrow.
        self._scale = max(self.rows.max(), -self.rows.min()) or 1.0
        self._hnsw = faiss.IndexHNSWFlat(self.rows.shape[1], _LINKS)
        self._hnsw.hnsw.efConstruction = _BREADTH
        self._hnsw.hnsw.efSearch = max(_BREADTH, 2 * self._n_neighbors)
        # Rows sorted by class would make a poor index, and with several threads it
        # would differ from run to run.
        self._order = np.random.default_rng(0).permutation(len(self.rows))
        with (
            threadpool_limits(1, "openmp"),
            progress("Indexing", len(self.rows), "row") as advance,
        ):
            for start in range(0, len(self.rows), ROWS_PER_PART):
                part = self.rows[self._order[start : start + ROWS_PER_PART]]
                self._hnsw.add(self._single(part))
                advance(len(part))

    def _query(self, rows: Any, k: int) -> Neighbors:
        found = self._hnsw.search(self._single(rows), k)[1]
        neighbors, stranded = self._order[found], (found < 0).any(axis=1)
        if stranded.any():
            neighbors[stranded] = self._brute_force(rows[stranded], k)
        return self._measure(rows, neighbors)

    def _query_stably(self, rows: Any, k: int, n_fetched: int = 0) -> Neighbors:
        return self._query(rows, k)  # Faiss searches for each row on its own

    def _single(self, rows: Floats) -> np.ndarray:
        return np.clip(rows / self._scale, -1e15, 1e15).astype(np.float32, order="C")

    def _brute_force(self, rows: Floats, k: int) -> Ints:
        search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(self.rows)
        return search.kneighbors(rows, return_distance=False)

    def _measure(self, rows: Floats, neighbors: Ints) -> Neighbors:
        """Sort the neighbours by their distances in full precision."""
        distances = np.column_stack(
            [np.linalg.norm(self.rows[each] - rows, axis=1) for each in neighbors.T]
        )
        order = np.argsort(distances, axis=1, kind="stable")
        return (
            np.take_along_axis(distances, order, axis=1),
            np.take_along_axis(neighbors, order, axis=1),
        )
