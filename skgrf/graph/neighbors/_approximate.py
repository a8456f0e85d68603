"""Approximate neighbours, for tables that are both long and wide.

The rows lie in k-means cells, of which a search reads a few (Sivic and Zisserman,
2003). Where many rows search at once, a cell costs one matrix product, which is quicker
than walking a graph such as HNSW. The products are in single precision, and only screen
the rows. So their rounding, which varies with threads and batch, changes no result.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from skgrf._runtime import (
    in_threads,
    is_small,
    jit,
    n_threads,
    one_blas_thread,
    progress,
)
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.exceptions import EstimateWarning
from skgrf.graph.neighbors._index import ExactIndex, Neighbors

# An exact search for `_N_CHECKED` rows tells how many cells must be searched to find
# the share `_RECALL` of the true neighbours.
_N_CHECKED, _RECALL = 200, 0.995
# At most `_MAX_PROBES` cells are searched. A recall below `_MIN_RECALL` is warned of.
_MAX_PROBES, _MIN_RECALL = 64, 0.8
_MIN_PER_THREAD = 256
# The size of the sample for k-means, and its iterations.
_ROWS_PER_CELL, _N_ROUNDS = 32, 5
_ENTRIES_PER_PART = 2**20
# Bounds the rounding of a squared distance, relative to the two squared norms.
_SLACK = 1e-4


class ApproximateIndex(ExactIndex):
    """Most of the true neighbours of dense rows, with their exact distances.

    For a small table it is the exact search, which is then the quicker.
    """

    _file: "InvertedFile | None" = None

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


class InvertedFile:
    """About √n cells for the n dense `rows`.

    Attributes
    ----------
    cells : ndarray of shape (n_rows,)
        The cell of each row.
    order : ndarray of shape (n_rows,)
        The rows, cell by cell.
    """

    def __init__(self, rows: Floats) -> None:
        self._rows, self.n_cells = rows, int(len(rows) ** 0.5)
        # The range of single precision is narrow.
        self._scale = float(1 / (max(rows.max(), -rows.min()) or 1.0))
        self._place_centres()
        self.cells = self.nearest_cells(rows, 1)[:, 0]
        self.order = np.argsort(self.cells, kind="stable")
        self._starts = np.searchsorted(self.cells[self.order], range(self.n_cells + 1))
        self._offsets = np.empty(rows.shape, np.float32)
        for cell, centre in enumerate(self._centres):
            own = slice(*self._starts[cell : cell + 2])
            _subtract(rows, self.order[own], centre, self._scale, self._offsets[own])
        self._squares = row_norms(self._offsets, squared=True)

    def nearest_cells(self, rows: Floats, count: int) -> Ints:
        """Return up to `count` cells for each row, the nearest first."""
        centres, count = self._centres, min(count, self.n_cells)
        halves, found = row_norms(centres, squared=True) / 2, []
        for part in gen_batches(len(rows), _ENTRIES_PER_PART // self.n_cells):
            apart = halves - rows[part] @ centres.T
            if count == 1:
                found.append(apart.argmin(axis=1)[:, None])
            else:
                near = apart.argpartition(count - 1, axis=1)[:, :count]
                order = np.take_along_axis(apart, near, axis=1).argsort(axis=1)
                found.append(np.take_along_axis(near, order, axis=1))
        return np.vstack(found)

    def search(self, rows: Floats, probes: Ints, k: int) -> Neighbors:
        """Return each row's `k` nearest in its `probes`. Low row numbers win ties."""
        rows = np.ascontiguousarray(rows)
        found = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.intp)
        # The nearest cell first: its results then rule out most rows of the others.
        for cells in (probes[:, :1], probes[:, 1:]):
            order = np.argsort(cells, axis=None, kind="stable")
            starts = np.searchsorted(cells.ravel()[order], range(self.n_cells + 1))
            for cell in np.flatnonzero(np.diff(starts)).tolist():
                queries = order[starts[cell] : starts[cell + 1]] // cells.shape[1]
                self._search_cell(cell, rows, queries, found)
        return np.sqrt(found[0]) / self._scale, found[1]

    def _search_cell(
        self, cell: int, rows: Floats, queries: Ints, found: Neighbors
    ) -> None:
        own, scale = slice(*self._starts[cell : cell + 2]), self._scale
        members = self._rows, self.order[own], self._squares[own]
        size = max(_ENTRIES_PER_PART // max(own.stop - own.start, rows.shape[1]), 1)
        for start in range(0, len(queries), size):
            part = queries[start : start + size]
            offsets = np.empty((len(part), rows.shape[1]), np.float32)
            _subtract(rows, part, self._centres[cell], scale, offsets)
            squares = np.einsum("ij,ij->i", offsets, offsets)
            products = offsets @ self._offsets[own].T
            _keep_nearest(rows, part, squares, *members, products, scale, *found)

    def _place_centres(self) -> None:
        """Run Lloyd's algorithm. KMeans would round differently from run to run."""
        rng, n_cells = np.random.default_rng(0), self.n_cells
        chosen = rng.permutation(len(self._rows))[: _ROWS_PER_CELL * n_cells]
        sample, numbers = self._rows[chosen], np.arange(len(chosen))
        # Moved a little, so that no row of a discrete table is midway between two.
        self._centres = sample[:n_cells] * (1 + 1e-6 * rng.random((n_cells, 1)))
        with progress("Indexing", _N_ROUNDS, "round") as advance:
            for _ in range(_N_ROUNDS):
                cells = self.nearest_cells(sample, 1)[:, 0]
                entries = np.ones(len(cells)), (cells, numbers)
                sums = csr_array(entries, (n_cells, len(sample))) @ sample
                # The old centre counts a little, to avoid ties and empty cells.
                sizes = np.bincount(cells, minlength=n_cells)[:, None] + 0.01
                self._centres = (sums + 0.01 * self._centres) / sizes
                advance(1)


@jit(nogil=True)
def _subtract(
    rows: Floats, chosen: Ints, centre: Floats, scale: float, into: np.ndarray
) -> None:
    for i in range(len(chosen)):
        row, offset = rows[chosen[i]], into[i]
        for j in range(len(centre)):
            offset[j] = min(max((row[j] - centre[j]) * scale, -1e15), 1e15)


@jit(nogil=True, fastmath={"reassoc", "contract"})
def _keep_nearest(
    rows: Floats,
    queries: Ints,
    own_squares: np.ndarray,
    table: Floats,
    members: Ints,
    squares: np.ndarray,
    products: np.ndarray,
    scale: float,
    distances: Floats,
    neighbors: Ints,
) -> None:
    """Insert a cell's `members` among the neighbours of the `queries`."""
    last = distances.shape[1] - 1
    for i in range(len(queries)):
        query = queries[i]
        row, best, found = rows[query], distances[query], neighbors[query]
        own = (1 - _SLACK) * own_squares[i] - 1e-36  # allows for underflow
        limit = best[last] - own
        for m in range(len(members)):
            if (1 - _SLACK) * squares[m] - 2 * products[i, m] > limit:
                continue
            member, distance = members[m], 0.0
            other = table[member]
            for j in range(len(row)):
                distance += (row[j] - other[j]) ** 2
            distance = distance * scale * scale
            at = last + 1
            while at and (
                distance < best[at - 1]
                or (distance == best[at - 1] and member < found[at - 1])
            ):
                at -= 1
                if at < last:
                    best[at + 1], found[at + 1] = best[at], found[at]
            if at <= last:
                best[at], found[at] = distance, member
                limit = best[last] - own
