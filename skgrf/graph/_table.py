"""The graph of a real table, whose rows may be repeated or blank."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils.extmath import row_norms

from skgrf._typing import Ints, Mask
from skgrf.graph._adjacency import as_weights, symmetrise
from skgrf.graph._features import FeatureGraph, digest

# A new row takes the mean of at most this many copies of each neighbour.
_MAX_SAMPLE = 100


class TableGraph:
    """A feature graph that neither copies of a row nor blank rows can distort.

    Copies would be each other's only neighbours and so be cut off from the rest. So
    `build` gets the distinct rows. Each copy is then joined to up to `n_copies` of the
    others, and to one copy of each neighbour. With 0, copies are ordinary rows.

    Among rows scaled to unit length, a row of zeros, such as an empty document, is
    nearer to each than most real neighbours are. It gets no edge.
    """

    def __init__(
        self, X: Any, build: Callable[[Any], FeatureGraph], n_copies: int
    ) -> None:
        self._digest = digest(X)
        self._is_normalised = _is_normalised(X)
        rows = np.flatnonzero(self._is_filled(X))
        firsts, groups = (
            _group_copies(X, rows) if n_copies else (rows, np.arange(len(rows)))
        )
        self._copies = _Copies(rows, groups, X.shape[0], n_copies)
        self._graph = build(X if len(firsts) == X.shape[0] else X[firsts])
        self.adjacency = self._copies.expand(self._graph.adjacency)

    def attach(self, X: Any) -> csr_array:
        """Return each row's weights to the nodes, as `FeatureGraph.attach` does."""
        if digest(X) == self._digest:  # which also tells copies apart
            return sparse.eye_array(X.shape[0], format="csr")
        weights = self._graph.attach(X).multiply(self._is_filled(X)[:, None])
        return as_weights(weights @ self._copies.samples)

    def _is_filled(self, X: Any) -> Mask:
        return row_norms(X) > 0 if self._is_normalised else np.ones(X.shape[0], bool)


class _Copies:
    """The rows of each group of copies, in a fixed random order."""

    def __init__(self, rows: Ints, groups: Ints, n_rows: int, n_copies: int) -> None:
        shuffle = np.random.RandomState(0).permutation(len(rows))
        order = shuffle[np.argsort(groups[shuffle], kind="stable")]
        self._rows, self._groups = rows[order], groups[order]
        self._sizes = np.bincount(groups)
        self._starts = self._sizes.cumsum() - self._sizes
        self._n_rows, self._n_copies = n_rows, n_copies

    def expand(self, adjacency: csr_array) -> csr_array:
        """Turn the graph of the groups into one of the rows."""
        if len(self._sizes) == self._n_rows:
            return adjacency
        rng = np.random.RandomState(0)
        edges = adjacency[self._groups].tocoo()
        drawn = self._starts[edges.col] + rng.randint(self._sizes[edges.col])
        sources, targets, weights = [edges.row], [drawn], [edges.data]

        # Steps of 1 to n_copies round the group join a small one fully. In a large one,
        # longer steps let a label reach every copy in a few edges.
        sizes, starts = self._sizes[self._groups], self._starts[self._groups]
        for k in range(self._n_copies):
            own = np.flatnonzero(sizes > k + 1)
            step = k + (sizes[own] - k - 1) ** (k / self._n_copies)
            sources.append(own)
            targets.append(
                starts[own] + (own - starts[own] + step.astype(int)) % sizes[own]
            )
            weights.append(np.ones(len(own)))
        ends = self._rows[np.concatenate(sources)], self._rows[np.concatenate(targets)]
        shape = self._n_rows, self._n_rows
        return symmetrise(csr_array((np.concatenate(weights), ends), shape=shape))

    @cached_property
    def samples(self) -> csr_array:
        """The weights that average a bounded sample of each group's rows."""
        kept = np.arange(len(self._rows)) - self._starts[self._groups] < _MAX_SAMPLE
        groups = self._groups[kept]
        weights = 1 / np.minimum(self._sizes, _MAX_SAMPLE)[groups]
        shape = len(self._sizes), self._n_rows
        return csr_array((weights, (groups, self._rows[kept])), shape=shape)


def _is_normalised(X: Any) -> bool:
    norms = row_norms(X)
    if not np.allclose(norms[norms > 0], 1, atol=1e-4):
        return False
    # One-hot rows have unit length too, and there zeros are a category.
    return bool(np.any((X != 0).sum(axis=1) > 1))


def _group_copies(X: Any, rows: Ints) -> tuple[Ints, Ints]:
    """Return the first of each group of equal `rows`, and the group of each."""
    if sparse.issparse(X):
        X = csr_array(X, copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        spans = map(slice, X.indptr[rows], X.indptr[rows + 1])
        keys = (hash((X.indices[s].tobytes(), X.data[s].tobytes())) for s in spans)
    else:
        keys = (hash((X[row] + 0.0).tobytes()) for row in rows)  # -0.0 becomes 0.0
    hashes = np.fromiter(keys, np.int64, len(rows))
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    firsts, rank = np.unique(firsts, return_inverse=True)
    return rows[firsts], rank[groups]
