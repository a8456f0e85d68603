"""Reading networkx's graphs and views of edges, without importing it."""

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from skgrf._parameters import is_auto
from skgrf._values import as_values, narrow
from skgrf._warnings import warn
from skgrf.graph._adjacency import as_adjacency
from skgrf.graph.reading._cells import as_floats, parse_number


def is_networkx(graph: Any) -> bool:
    """Tell whether this is a networkx graph. If so, networkx is already imported."""
    networkx = sys.modules.get("networkx")
    return networkx is not None and isinstance(graph, networkx.Graph)


def read_networkx(graph: Any, weight: Any = "auto") -> tuple[csr_array, np.ndarray]:
    """Return the adjacency and the nodes. Parallel edges add up."""
    names = narrow(as_values(list(graph)))
    position = {name: k for k, name in enumerate(graph)}
    edges = list(graph.edges(data=True))
    key = choose_attribute([each for _, _, each in edges], weight)
    given = [1 if key is None else each.get(key, 1) for _, _, each in edges]
    try:
        values = as_floats(np.fromiter(given, dtype=object, count=len(given)))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The edge attribute {key!r} must hold numbers ({error}). Choose another, "
            "or None, with graph_from_edges(graph, weight=...)."
        ) from None
    ends = np.array([[position[edge[k]] for edge in edges] for k in (0, 1)], np.intp)
    matrix = coo_array((values, tuple(ends)), shape=(len(names), len(names)))
    if not graph.is_directed():
        matrix = matrix + matrix.T
    return as_adjacency(matrix, names), names


def without_attributes(graph: Any) -> Any:
    """Return a copy of a networkx graph that keeps only what `read_networkx` reads."""
    is_directed = graph.is_directed()
    bare = (graph.to_directed_class() if is_directed else graph.to_undirected_class())()
    bare.add_nodes_from(iter(graph))
    bare.add_edges_from(
        (one, other, {"weight": each["weight"]} if "weight" in each else {})
        for one, other, each in graph.edges(data=True)
    )
    return bare


def choose_attribute(attributes: Collection[Mapping], weight: Any) -> Any:
    """Return the edge attribute that holds the weights, or None if there is none."""
    if weight is None or not len(attributes):
        return None
    key = "weight" if is_auto(weight) else weight
    if any(key in each for each in attributes):
        return key
    if not is_auto(weight):
        found = list(dict.fromkeys(name for each in attributes for name in each))
        raise ValueError(
            f"weight={weight!r} is not an attribute of any edge. They have {found}."
        )
    numeric = {
        name: None
        for each in attributes
        for name, value in each.items()
        if name != "id" and parse_number(value) is not None
    }
    if numeric:
        warn(
            "No edge has the attribute 'weight', so every edge has weight 1. Choose "
            f"one of {list(numeric)} with graph_from_edges(graph, weight=...), or pass "
            "weight=None there."
        )
    return None


def without_keys(edges: Iterable) -> Iterable:
    """Drop the keys from a view of a multigraph's edges. They look like weights."""
    views = sys.modules.get("networkx.classes.reportviews")
    if views and (
        isinstance(edges, views.OutMultiEdgeView)
        or (isinstance(edges, views.OutMultiEdgeDataView) and edges.keys)
    ):
        return (edge[:2] + edge[3:] for edge in edges)
    return edges
