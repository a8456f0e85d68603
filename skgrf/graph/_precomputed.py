"""A graph given as an affinity matrix, in scikit-learn's pairwise convention."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from skgrf._typing import Floats
from skgrf.graph._adjacency import as_adjacency, as_weights
from skgrf.graph.neighbors._duplicates import first_equal_rows

# Rows whose sketches agree to this relative error are the same row.
_SAME = 1e-9


class AffinityGraph:
    """The graph of a square affinity matrix, which new rows of affinities can join."""

    def __init__(self, X: Any) -> None:
        weights = as_weights(X)
        self.adjacency = as_adjacency(weights)
        sketches = _sketch(weights)
        self._tree = KDTree(sketches)
        # Empty rows are all alike, but say nothing about which node they are.
        is_empty, own = np.diff(weights.indptr) == 0, np.arange(len(sketches))
        self.copies = np.where(is_empty, own, first_equal_rows(sketches))

    def attach(self, X: Any) -> csr_array:
        """Return each row's weights to the nodes, as `NeighborGraph.attach` does."""
        weights = as_weights(X)
        rows = np.flatnonzero(np.diff(weights.indptr))
        gaps, nodes = self._tree.query(_sketch(weights)[rows], p=np.inf)
        rows, nodes = rows[gaps <= _SAME], self.copies[nodes[gaps <= _SAME]]
        is_new = np.ones((weights.shape[0], 1))
        is_new[rows] = 0
        same = csr_array((np.ones(len(rows)), (rows, nodes)), shape=weights.shape)
        return as_weights(weights.multiply(is_new) + same)


def _sketch(weights: csr_array) -> Floats:
    """Project rows on a few fixed directions, so that they can be recognised."""
    directions = np.random.RandomState(0).uniform(1, 2, (weights.shape[1], 3))
    return np.log(np.maximum(weights @ directions, np.finfo(float).tiny))
