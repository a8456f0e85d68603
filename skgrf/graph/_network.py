"""A given network, whose rows of X are node ids."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from skgrf._typing import Ints
from skgrf._values import as_values, narrow, show
from skgrf.graph._adjacency import as_adjacency
from skgrf.graph.reading._adjacency_table import read_frame
from skgrf.graph.reading._networkx import is_networkx, read_networkx


class Network:
    """An undirected weighted graph with named nodes, as `graph_from_edges` returns.

    Treat it as read-only: clones of an estimator share it.

    Attributes
    ----------
    adjacency : scipy.sparse.csr_array of shape (n_nodes, n_nodes)
        The symmetric weights.
    nodes : ndarray of shape (n_nodes,)
        The id of each row of `adjacency`.
    """

    def __init__(self, adjacency: csr_array, nodes: np.ndarray | None = None) -> None:
        self.adjacency = adjacency
        self.nodes = np.arange(adjacency.shape[0]) if nodes is None else nodes

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} nodes and {self.adjacency.nnz // 2:,} edges>"

    def __sklearn_clone__(self) -> Self:
        return self

    @cached_property
    def _is_numbered(self) -> bool:
        nodes = self.nodes
        return nodes.dtype.kind in "iu" and np.array_equal(nodes, np.arange(len(nodes)))

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {name: position for position, name in enumerate(self.nodes.tolist())}


def as_network(graph: Any) -> Network:
    """Convert an adjacency, also as a DataFrame, or a networkx graph."""
    if isinstance(graph, Network):
        return graph
    if is_networkx(graph):
        return Network(*read_networkx(graph))
    graph, names = read_frame(graph) if hasattr(graph, "columns") else (graph, None)
    return Network(as_adjacency(graph, names), names)


def locate(network: Network, X: Any) -> Ints:
    """Return the position in `network` of each node id in `X`."""
    ids = _as_ids(X)
    if network._is_numbered and ids.dtype.kind in "iuf":
        known = (ids >= 0) & (ids < len(network)) & (ids == np.floor(ids))
        positions = np.where(known, ids.astype(float), -1).astype(np.intp)
    else:
        lookup = network._positions
        positions = np.array([lookup.get(name, -1) for name in ids.tolist()], np.intp)
    if (positions < 0).any():
        row = positions.argmin()
        examples = ", ".join(map(show, network.nodes[:3]))
        raise ValueError(
            f"Row {row} of X is {show(ids[row])}, which is not a node of the graph. "
            f"X must hold ids of its {len(network):,} nodes, such as {examples}."
        )
    return positions


def _as_ids(X: Any) -> np.ndarray:
    if hasattr(X, "__iter__") and not hasattr(X, "shape") and not isinstance(X, str):
        X = X if isinstance(X, range) else list(X)
    ids = X if sparse.issparse(X) else as_values(X)
    if sparse.issparse(ids) or ids.ndim == 0 or ids.shape[1:] not in [(), (1,)]:
        raise ValueError(
            "With a given graph, X holds node ids, in shape (n,) or (n, 1), but it "
            f'has shape {ids.shape}. For features, use graph="knn".'
        )
    if ids.dtype == bool:
        raise ValueError("X holds node ids, not a mask. Pass np.flatnonzero(mask).")
    return narrow(ids.ravel())
