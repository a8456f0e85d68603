"""One graph to be labelled."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from skgrf._typing import Ints
from skgrf.graph import sum_duplicates


@dataclass(frozen=True, eq=False, repr=False)
class GraphExample:
    """A graph whose vertices are to be labelled: one example for `KernelCRF`.

    Parameters
    ----------
    features : {array-like, sparse matrix} of shape (n_vertices, n_features)
        One row for each vertex.
    edges : array-like of shape (n_edges, 2)
        Pairs of vertex numbers, counted from 0. An edge that is listed again, in an
        undirected graph either way round, counts once.
    edge_features : {array-like, sparse matrix} of shape (n_edges, d), default=None
        What an edge kernel sees of each edge, beside the features of its ends.
    directed : bool, default=False
        Whether the order within a pair has a meaning, such as left to right or
        parent to child. If not, the edge potentials are symmetric.

    Examples
    --------
    >>> from skgrf import GraphExample
    >>> GraphExample([[0.1], [0.9], [0.5]], edges=[(0, 1), (1, 2), (2, 0)])
    <GraphExample: 3 vertices, 3 undirected edges>
    """

    features: Any
    edges: Any
    edge_features: Any = None
    _: KW_ONLY
    directed: bool = False

    def __repr__(self) -> str:
        n, kind = np.shape(self.features)[0], "" if self.directed else "un"
        return f"<GraphExample: {n} vertices, {len(self.edges)} {kind}directed edges>"


def read_edges(example: GraphExample, n_vertices: int, name: str) -> tuple[Ints, Any]:
    """Return an example's distinct edges, and their features or None."""
    edges = _check_pairs(example.edges, n_vertices, name)
    ends = edges if example.directed else np.sort(edges, axis=1)
    keys = ends[:, 0] * n_vertices + ends[:, 1]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    keep = np.sort(first)
    if example.edge_features is None or not len(edges):
        return edges[keep], None
    features = _check_edge_features(example.edge_features, len(edges), name)
    differs = np.flatnonzero((features != features[first[inverse]]).sum(axis=1))
    if len(differs):
        raise ValueError(
            f"{name} lists the edge {tuple(edges[differs[0]].tolist())} twice, with "
            "different edge_features. List it once, or pass directed=True."
        )
    return edges[keep], features[keep]


def _check_pairs(pairs: Any, n_vertices: int, name: str) -> Ints:
    try:
        edges = np.asarray(pairs)
    except ValueError:
        edges = np.array(None)
    if not edges.size:
        return np.empty((0, 2), dtype=np.int64)
    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iuf":
        raise ValueError(
            f"{name}: edges must be pairs of vertex numbers, of shape (n_edges, 2). "
            "For an adjacency matrix A, pass np.transpose(A.nonzero())."
        )
    is_vertex = (edges >= 0) & (edges < n_vertices) & (edges == np.round(edges))
    if not is_vertex.all():
        raise ValueError(
            f"{name} has the edge {tuple(edges[~is_vertex.all(axis=1)][0].tolist())}, "
            f"but its vertices are 0 to {n_vertices - 1}. Number the vertices of each "
            "example from 0, in the order of its rows."
        )
    loops = edges[edges[:, 0] == edges[:, 1], 0]
    if len(loops):
        raise ValueError(
            f"{name} has an edge from vertex {loops[0]} to itself. Remove it: an edge "
            "links the labels of two vertices."
        )
    return edges.astype(np.int64)


def _check_edge_features(features: Any, n_edges: int, name: str) -> Any:
    try:
        if sparse.issparse(features):
            features = sum_duplicates(sparse.csr_array(features, dtype=np.float64))
        else:
            features = np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: edge_features must be numbers. {error}") from error
    features = features.reshape(-1, 1) if features.ndim == 1 else features
    if features.ndim != 2 or features.shape[0] != n_edges:
        raise ValueError(
            f"{name} has {n_edges} edges but edge_features of shape {features.shape}. "
            "Pass one row for each edge."
        )
    if not np.isfinite(features.data if sparse.issparse(features) else features).all():
        raise ValueError(f"{name} has NaN or infinite edge_features. Impute them.")
    return features
