"""Building a network from a table of edges."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from skgrf._frames import check_same_order
from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints
from skgrf._values import as_values, show
from skgrf._warnings import warn
from skgrf.graph._adjacency import as_weights, symmetrise, without_loops
from skgrf.graph._network import Network
from skgrf.graph.reading._cells import as_floats, blank_rows
from skgrf.graph.reading._edge_table import read_columns
from skgrf.graph.reading._networkx import is_networkx, read_networkx
from skgrf.graph.reading._node_ids import number_nodes


def graph_from_edges(
    edges: Any,
    *,
    source: Any = None,
    target: Any = None,
    weight: Any = "auto",
    weights: Any = None,
    nodes: Any = None,
) -> Network:
    """Build a graph for ``GRFClassifier(graph=...)`` from a table of edges.

    Edges are undirected, so each may be listed in one direction or in both. An edge
    that is listed several times counts once, with its largest weight. Self-loops
    and empty rows are dropped.

    Parameters
    ----------
    edges : array-like or DataFrame of shape (n_edges, n_columns), or networkx graph
        One row for each edge. Node names may be any hashable values. A networkx graph
        keeps its nodes and their order, and its parallel edges add up.
    source, target : column name, default=None
        The columns of the two ends; positions, if the table has no names. By default,
        those called "source" and "target", "from" and "to", or "src" and "dst", in any
        case. Failing that, the first two.
    weight : column name, edge attribute, "auto" or None, default="auto"
        Where the weights are. They are similarities. With None, all are 1. "auto"
        takes what is called "weight", or else the third of three columns, with a
        warning if that has another name.
    weights : array-like of shape (n_edges,), default=None
        The weights themselves, for a table that does not hold them.
    nodes : array-like of shape (n_nodes,), default=None
        Every node, in the order wanted. Use it to keep nodes that have no edge.
        By default, the names in `edges`, sorted if they can be.

    Returns
    -------
    graph : Network
        Its ``nodes`` are the ids to pass as X, and its ``adjacency`` is the matrix.

    Examples
    --------
    >>> from skgrf import GRFClassifier, graph_from_edges
    >>> graph = graph_from_edges([("a", "b"), ("b", "c"), ("c", "d")])
    >>> model = GRFClassifier(graph).fit(["a", "d"], ["left", "right"])
    >>> model.predict(["b", "c"]).tolist()
    ['left', 'right']
    >>> calls = [{"caller": "a", "callee": "b", "year": 1999, "minutes": 4}]
    >>> graph = graph_from_edges(
    ...     calls, source="caller", target="callee", weight="minutes"
    ... )
    >>> graph.adjacency.toarray().tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """
    if is_networkx(edges):
        if not (source is None and target is None and weights is None):
            raise ValueError(
                "source=, target= and weights= are for tables. For a networkx graph, "
                "name an edge attribute with weight=."
            )
        adjacency, names = read_networkx(edges, weight)
        if nodes is None:
            return Network(adjacency, names)
        links = adjacency.tocoo()
        columns = [names[links.row], names[links.col], links.data]
    else:
        columns = read_columns(edges, source, target, weight, weights is not None)
    rows = np.flatnonzero(~blank_rows(columns))
    if weights is not None:
        check_same_order("weights", weights, edges)
        columns.append(_given_weights(weights, columns))
    starts, stops, *rest = (column[rows] for column in columns)
    names, ends = number_nodes(starts, stops, nodes, rows)
    values = _check_weights(rest[0], names, ends, rows) if rest else np.ones(len(rows))
    if is_auto(weight) and weights is None:
        _refuse_multigraph_keys(ends, values)
    adjacency = _merge_repeats(ends, values, len(names), rows)
    return Network(symmetrise(without_loops(as_weights(adjacency))), names)


def _given_weights(weights: Any, columns: list[np.ndarray]) -> np.ndarray:
    if isinstance(weights, str):
        raise ValueError(
            f"weights= takes numbers. For a column, pass weight={weights!r}."
        )
    if len(columns) == 3:
        raise ValueError(
            "Give the weights as a column or as weights=, not both. weight=None leaves "
            "the column out."
        )
    weights = as_values(weights)
    if weights.shape != columns[0].shape:
        raise ValueError(
            f"There are {len(columns[0])} edges, but weights has shape {weights.shape}."
        )
    return weights


def _check_weights(
    weights: np.ndarray, names: np.ndarray, ends: Ints, rows: Ints
) -> Floats:
    try:
        values = as_floats(weights)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Weights must be numbers ({error}). Name their column with weight=, or "
            "pass weight=None if there is none."
        ) from None
    bad = ~np.isfinite(values) | (values < 0)
    if bad.any():
        k = bad.argmax()
        source, target = names[ends[:, k]]
        raise ValueError(
            f"Edge {rows[k]}, from {show(source)} to {show(target)}, has weight "
            f"{values[k]}. Weights are similarities: finite and at least 0. With "
            "weight=None, all are 1."
        )
    return values


def _refuse_multigraph_keys(ends: Ints, weights: Floats) -> None:
    """Detect list(multigraph.edges), where the first key of each pair is 0."""
    if weights.all():
        return
    pairs = np.ravel_multi_index(tuple(np.sort(ends, axis=0)), (ends.max() + 1,) * 2)
    if np.isin(pairs, pairs[weights == 0]).all():
        raise ValueError(
            "Every edge is listed with weight 0, which means no edge. If the column "
            "holds something else, such as a multigraph's keys, pass weight=None. If "
            "not, name it with weight=."
        )


def _merge_repeats(ends: Ints, weights: Floats, n_nodes: int, rows: Ints) -> csr_array:
    low, high = ends.min(axis=0), ends.max(axis=0)
    pairs, edge = np.unique(low.astype(np.int64) * n_nodes + high, return_inverse=True)
    largest = np.zeros(len(pairs))
    np.maximum.at(largest, edge, weights)
    uneven = ~np.isclose(weights, largest[edge], atol=0) & (low != high)
    if uneven.any():
        warn(
            f"{len(np.unique(edge[uneven]))} edges are listed with more than one "
            f"weight, such as edge {rows[uneven.argmax()]}. Each keeps its largest. "
            "Combine the repeats first to choose another rule."
        )
    return csr_array((largest, np.divmod(pairs, n_nodes)), shape=(n_nodes, n_nodes))
