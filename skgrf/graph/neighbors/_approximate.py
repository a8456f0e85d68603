"""Approximate neighbours, for tables that are both long and wide."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._runtime import in_threads, is_small, n_threads, one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.exceptions import EstimateWarning
from skgrf.graph.neighbors._index import ExactIndex, Neighbors
from skgrf.graph.neighbors._inverted_file import InvertedFile

# An exact search for `_N_CHECKED` rows tells how many cells must be searched to find
# the share `_RECALL` of the true neighbours.
_N_CHECKED, _RECALL = 200, 0.995
# At most `_MAX_PROBES` cells are searched. A recall below `_MIN_RECALL` is warned of.
_MAX_PROBES, _MIN_RECALL = 64, 0.8
_MIN_PER_THREAD = 256


class ApproximateIndex(ExactIndex):
    """Most of the true neighbours of dense rows, with their exact distances.

    For a small table it is the exact search, which is then the quicker.
    """

    _file: InvertedFile | None = None

    def search_own(self) -> Neighbors:
        """Return the neighbours of each row, and warn if many true ones are missed."""
        if self._file is not None and self._recall < _MIN_RECALL:
            warn(
                f"The approximate search found only about {self._recall:.0%} of the "
                'true neighbours. Use graph="knn", or first reduce the features, as '
                "with PCA.",
                EstimateWarning,
            )
        return super().search_own()

    def _build(self) -> None:
        if sparse.issparse(self.rows):
            raise ValueError(
                'graph="approximate_knn" needs dense features, not sparse input. '
                'Reduce them with TruncatedSVD, or use graph="knn".'
            )
        self.rows, n = np.ascontiguousarray(self.rows), len(self.rows)
        if is_small(n):
            return super()._build()
        self._file = file = InvertedFile(self.rows)
        sample = self.rows[np.unique(np.linspace(0, n - 1, _N_CHECKED).astype(np.intp))]
        probes = file.nearest_cells(sample, file.n_cells)
        true = file.search(sample, probes, min(self._n_neighbors + 1, n))[1]
        true = true[:, -self._n_neighbors :]  # without the row itself
        ranks = np.take_along_axis(probes.argsort(axis=1), file.cells[true], axis=1)
        self._n_probes = min(int(np.quantile(ranks, _RECALL)) + 2, _MAX_PROBES)
        self._recall = np.mean(ranks < self._n_probes)

    def _order(self) -> Ints:
        # Rows of one cell search the same cells, which makes for larger products.
        return super()._order() if self._file is None else self._file.order

    def _query(self, rows: Any, k: int) -> Neighbors:
        if self._file is None:
            return super()._query(rows, k)
        n_parts = min(n_threads(), -(-len(rows) // _MIN_PER_THREAD))
        with one_blas_thread:  # the products are too small for BLAS to share out well
            parts = np.array_split(rows, n_parts)
            found = in_threads(partial(self._search_cells, k=k), parts, n_parts)
        distances, neighbors = zip(*found, strict=True)
        return np.vstack(distances), np.vstack(neighbors)

    def _search_cells(self, rows: Floats, k: int) -> Neighbors:
        file = self._file
        assert file is not None
        probes = file.nearest_cells(rows, self._n_probes)
        distances, neighbors = file.search(rows, probes, k)
        if (too_few := np.isinf(distances[:, -1])).any():
            probes = file.nearest_cells(rows[too_few], file.n_cells)
            found = file.search(rows[too_few], probes, k)
            distances[too_few], neighbors[too_few] = found
        return distances, neighbors

    def _query_stably(self, rows: Any, k: int, n_fetched: int = 0) -> Neighbors:
        if self._file is None:
            return super()._query_stably(rows, k, n_fetched)
        return self._query(rows, k)
