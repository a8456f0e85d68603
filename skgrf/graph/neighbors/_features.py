"""Graphs whose nodes are the rows of a feature table."""

from typing import Any, cast

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import pairwise_distances_chunked

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints
from skgrf.graph._adjacency import as_weights, symmetrise, without_loops
from skgrf.graph.neighbors._distances import GivenDistances
from skgrf.graph.neighbors._index import ExactIndex

Index = ExactIndex | GivenDistances

# A neighbour at a row's bandwidth has weight exp(-_DECAY).
_DECAY = 6.0
# A row this close to a node, in bandwidths, is that node. Rounding in a Pipeline's
# transform keeps a training row from coming back exactly.
_SAME = 1e-4
# Two training rows this close, in bandwidths, are copies.
_ROUNDING = 1e-6
# A new row this far from every node, in the widest bandwidth, has no neighbours.
_FAR = 6.0
# Twelve bytes an entry, in a full matrix, its transpose and the copies that join them.
_BYTES_PER_PAIR = 60


class NeighborGraph:
    """A graph over the rows of `X` (float64, dense or CSR) that new rows can join.

    Each row is joined to its nearest neighbours, which `index` finds, with a Gaussian
    weight. Its bandwidth is the distance to the last of them. So every weight lies
    between ``exp(-_DECAY)`` and 1, and no outlier is nearly cut off. A row's *gap* is
    its mean distance to them.
    """

    def __init__(
        self, X: Any, n_neighbors: int, index: type[Index] = ExactIndex
    ) -> None:
        self._index = index(X, n_neighbors)
        distances, neighbors = self._index.search_own()
        widths = _farthest(distances)
        # Rows whose neighbours are all duplicates get the narrowest other bandwidth.
        narrowest = widths[widths > 0].min() if widths.any() else 1.0
        self._bandwidths = np.maximum(widths, narrowest)
        self.adjacency = symmetrise(without_loops(self._weigh(X, distances, neighbors)))
        self.copies = self._find_copies(distances, neighbors)
        self.gaps = _gaps(distances)

    def attach(self, X: Any) -> tuple[csr_array, Floats]:
        """Return the rows' weights to the nodes, of shape (n_rows, n_nodes), and gaps.

        A row that equals a node has weight 1 on that node and on its duplicates, and
        no other. A new row's weights are lower. One far from every node has none.
        """
        distances, neighbors = self._index.search(X)
        same = distances <= _SAME * self._bandwidths[neighbors]
        is_new = ~same.any(axis=1) & (distances[:, 0] <= _FAR * self._bandwidths.max())
        weights = self._weigh(X, distances, neighbors)
        gaps = np.where(same[:, 0], self.gaps[neighbors[:, 0]], _gaps(distances))
        if not is_new.all():
            new = weights.multiply(is_new[:, None])
            weights = as_weights(new + self._to_matrix(same, neighbors))
        return weights, gaps

    def save_rows_in(self, moved: Any, which: Ints) -> None:
        """Do as `ExactIndex.save_rows_in` does."""
        cast(ExactIndex, self._index).save_rows_in(moved, which)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "adjacency": None}  # new rows do not need it

    def _weigh(self, X: Any, distances: Floats, neighbors: Ints) -> csr_array:
        """Return the weights from the rows of `X` to the nodes."""
        widths = _farthest(distances)[:, None]
        relative = distances / np.where(widths > 0, widths, 1)
        return self._to_matrix(np.exp(-_DECAY * relative**2), neighbors)

    def _find_copies(self, distances: Floats, neighbors: Ints) -> Ints:
        """Return the first row that equals each row, but for rounding."""
        widths = np.minimum(self._bandwidths[neighbors], self._bandwidths[:, None])
        is_copy = (distances <= _ROUNDING * widths) & self._index.is_metric
        groups = connected_components(self._to_matrix(is_copy, neighbors), False)[1]
        return np.unique(groups, return_index=True)[1][groups]

    def _to_matrix(self, weights: np.ndarray, neighbors: Ints) -> csr_array:
        n_rows, k = neighbors.shape
        parts = weights.ravel(), neighbors.ravel(), k * np.arange(n_rows + 1)
        return as_weights(csr_array(parts, shape=(n_rows, len(self._bandwidths))))


class KernelGraph(NeighborGraph):
    """Join all pairs of rows with the weight ``exp(-gamma * distance**2)``.

    `gamma` is by default that of the median bandwidth.
    """

    _index: ExactIndex

    def __init__(self, X: Any, n_neighbors: int, gamma: float | None = None) -> None:
        self._gamma = gamma
        require_memory(
            _BYTES_PER_PAIR * X.shape[0] ** 2,
            f'graph="rbf" on {X.shape[0]:,} rows',
            'Use graph="knn", which is sparse.',
        )
        super().__init__(X, n_neighbors)

    def _weigh(self, X: Any, distances: Floats, neighbors: Ints) -> csr_array:
        require_memory(
            _BYTES_PER_PAIR * X.shape[0] * len(self._bandwidths),
            f'graph="rbf" on {X.shape[0]:,} new rows',
            'Predict fewer rows at a time, or use graph="knn".',
        )
        gamma = self._gamma or _DECAY / np.median(self._bandwidths) ** 2

        def kernel(chunk: Floats, start: int) -> csr_array:
            weights = np.exp(-gamma * chunk**2)
            # Products of smaller weights would underflow in the solvers.
            return csr_array(np.where(weights > 1e-100, weights, 0))

        chunks = pairwise_distances_chunked(
            self._index.centre(X),
            self._index.rows,
            reduce_func=kernel,
            working_memory=128,
        )
        return as_weights(sparse.vstack(list(chunks), format="csr"))


def _gaps(distances: Floats) -> Floats:
    return distances.sum(axis=1) / max(distances.shape[1], 1)


def _farthest(distances: Floats) -> Floats:
    return distances.max(axis=1, initial=0, where=distances < np.inf)
