"""Graphs whose nodes are the rows of a feature table."""

import hashlib
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.metrics import pairwise_distances_chunked
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import row_norms

from skgrf._memory import require_memory
from skgrf._typing import Floats, Ints
from skgrf.graph._adjacency import as_weights, symmetrise, without_loops

# A neighbour at a row's bandwidth has weight exp(-_DECAY).
_DECAY = 6.0
# A row this close to a node, in bandwidths, is that node. Rounding in a Pipeline's
# transform keeps a training row from coming back exactly.
_SAME = 1e-4
# A new row this far from every node, in the widest bandwidth, has no neighbours.
_FAR = 6.0


class FeatureGraph(ABC):
    """A graph over the rows of `X` (float64, dense or CSR) that new rows can join.

    A row's bandwidth is the distance to its `n_neighbors`-th neighbour.
    """

    adjacency: csr_array

    def __init__(self, X: Any, n_neighbors: int) -> None:
        self._digest = _digest(X)
        # Distances computed from dot products lose digits far from the origin. A
        # median keeps whole numbers exact, so that equal distances stay equal.
        self._origin = None if sparse.issparse(X) else np.median(X[:1001], axis=0)
        self._rows = X.copy() if self._origin is None else X - self._origin
        self._index = NearestNeighbors(n_neighbors=min(n_neighbors, X.shape[0]))
        self._index.fit(self._rows)
        k = min(n_neighbors, X.shape[0] - 1)
        if k:
            distances, neighbors = self._index.kneighbors(n_neighbors=k)
        else:
            distances, neighbors = np.empty((1, 0)), np.empty((1, 0), np.intp)
        distances = _without_rounding(distances, self._rows)
        self._bandwidths = _positive(distances.max(axis=1, initial=0))
        self.adjacency = symmetrise(without_loops(self._connect(distances, neighbors)))

    def attach(self, X: Any) -> csr_array:
        """Return each row's weights to the nodes, of shape (n_rows, n_nodes).

        A row that equals a node has weight on that node alone, and on its
        duplicates. A row far from every node has none.
        """
        if _digest(X) == self._digest:
            return sparse.eye_array(X.shape[0], format="csr")
        if self._origin is None:
            X = csr_array(X)
        else:
            X = (X.toarray() if sparse.issparse(X) else X) - self._origin
        distances, neighbors = self._index.kneighbors(X)
        distances = _without_rounding(distances, X)
        same = distances <= _SAME * self._bandwidths[neighbors]
        is_new = ~same.any(axis=1) & (distances[:, 0] <= _FAR * self._bandwidths.max())
        new = self._weigh(X, distances, neighbors).multiply(is_new[:, None])
        return as_weights(new + self._spread(same, neighbors))

    @abstractmethod
    def _connect(self, distances: Floats, neighbors: Ints) -> csr_array:
        """Return the weights from each node to the others."""

    @abstractmethod
    def _weigh(self, X: Any, distances: Floats, neighbors: Ints) -> csr_array:
        """Return the weights from new rows to the nodes."""

    def _spread(self, weights: np.ndarray, neighbors: Ints) -> csr_array:
        n_rows, k = neighbors.shape
        parts = weights.ravel(), neighbors.ravel(), k * np.arange(n_rows + 1)
        return as_weights(csr_array(parts, shape=(n_rows, self._rows.shape[0])))


class NeighborGraph(FeatureGraph):
    """Join each row to its nearest neighbours, with a Gaussian of its own bandwidth.

    Every weight lies between ``exp(-_DECAY)`` and 1, so no outlier is all but cut off.
    """

    def _connect(self, distances: Floats, neighbors: Ints) -> csr_array:
        return self._weigh(self._rows, distances, neighbors)

    def _weigh(self, X: Any, distances: Floats, neighbors: Ints) -> csr_array:
        widths = distances.max(axis=1, initial=0, keepdims=True)
        relative = distances / np.where(widths > 0, widths, 1)
        return self._spread(np.exp(-_DECAY * relative**2), neighbors)


class KernelGraph(FeatureGraph):
    """Join all pairs of rows with the weight ``exp(-gamma * distance**2)``.

    `gamma` is by default that of the median bandwidth.
    """

    def __init__(self, X: Any, n_neighbors: int, gamma: float | None = None) -> None:
        self._gamma = gamma
        require_memory(
            _BYTES_PER_PAIR * X.shape[0] ** 2,
            f'graph="rbf" on {X.shape[0]:,} rows',
            'Use graph="knn", which is sparse.',
        )
        super().__init__(X, n_neighbors)

    def _connect(self, distances: Floats, neighbors: Ints) -> csr_array:
        return self._weigh(self._rows, distances, neighbors)

    def _weigh(self, X: Any, distances: Floats, neighbors: Ints) -> csr_array:
        require_memory(
            _BYTES_PER_PAIR * X.shape[0] * self._rows.shape[0],
            f'graph="rbf" on {X.shape[0]:,} new rows',
            'Predict fewer rows at a time, or use graph="knn".',
        )
        gamma = self._gamma or _DECAY / np.median(self._bandwidths) ** 2

        def kernel(chunk: Floats, start: int) -> csr_array:
            weights = np.exp(-gamma * chunk**2)
            # Products of smaller weights would underflow in the solvers.
            return csr_array(np.where(weights > 1e-100, weights, 0))

        chunks = pairwise_distances_chunked(
            X, self._rows, reduce_func=kernel, working_memory=128
        )
        return as_weights(sparse.vstack(list(chunks), format="csr"))


# Twelve bytes an entry, in the matrix, its transpose and the copies that join them.
_BYTES_PER_PAIR = 60


def _without_rounding(distances: Floats, X: Any) -> Floats:
    """Zero the distances that dot products cannot tell from a duplicate's."""
    return np.where(distances > 1e-7 * row_norms(X)[:, None], distances, 0)


def _positive(bandwidths: Floats) -> Floats:
    """Give rows whose neighbours are all duplicates the narrowest real bandwidth."""
    positive = bandwidths[bandwidths > 0]
    return np.maximum(bandwidths, positive.min() if len(positive) else 1.0)


def _digest(X: Any) -> tuple:
    parts = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    return X.shape, [hashlib.sha256(p.ravel().data).digest() for p in parts]
