"""Building a network from a table of edges."""

import contextlib
import os
import warnings
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints
from skgrf._values import as_values, is_gap, narrow, show
from skgrf.graph._adjacency import as_weights, symmetrise, without_loops
from skgrf.graph._network import Network


def graph_from_edges(edges: Any, *, weights: Any = None, nodes: Any = None) -> Network:
    """Build a graph for ``GRFClassifier(graph=...)`` from a table of edges.

    Edges are undirected, so each may be listed in one direction or in both. An edge
    that is listed several times counts once, with its largest weight. Self-loops
    are dropped.

    Parameters
    ----------
    edges : array-like or DataFrame of shape (n_edges, 2) or (n_edges, 3)
        Source, target and, optionally, weight. Node names may be any hashable
        values. Columns called "source", "target" and "weight" may come in any order,
        among others.
    weights : array-like of shape (n_edges,), default=None
        Similarities, for a table of two columns. By default all are 1.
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
    """
    source, target, *rest = _split_columns(edges)
    if rest and weights is not None:
        raise ValueError("Give the weights as a third column or as weights=, not both.")
    values = _check_weights(rest[0] if rest else weights, source, target)
    names, ends = _number_nodes(source, target, nodes)
    if nodes is None:
        _warn_of_lookalikes(names)
    adjacency = _merge_repeats(ends.min(axis=0), ends.max(axis=0), values, len(names))
    return Network(symmetrise(without_loops(as_weights(adjacency))), names)


def _split_columns(edges: Any) -> list[np.ndarray]:
    if isinstance(edges, str | os.PathLike):
        raise ValueError("edges is a table, not a file. Read it with pandas.read_csv.")
    if hasattr(edges, "columns"):
        columns = [edges[name] for name in _order_columns(list(edges.columns))]
    elif isinstance(edges, np.ndarray):
        columns = list(edges.T) if edges.ndim == 2 else [edges]
    else:
        rows = list(edges)
        for number, row in enumerate(rows):
            if isinstance(row, str) or len(row) != len(rows[0]):
                raise ValueError(
                    f"Edge {number} is {row!r}. Pass a table whose rows are all "
                    "(source, target) or all (source, target, weight)."
                )
        columns = list(zip(*rows, strict=True)) or [(), ()]
    if len(columns) not in (2, 3):
        raise ValueError(
            f"edges has {len(columns)} columns. Pass source, target and, optionally, "
            "weight: select those columns, or transpose an array of shape (2, n_edges)."
            + " Read a CSV with its separator, such as sep=';'."
            * (len(columns) == 1)
        )
    return [as_values(column) for column in columns]


def _order_columns(names: list) -> list:
    """Put the columns as source, target, weight, going by their names if they say."""
    # pandas reads the index that it saved back as "Unnamed: 0".
    names = [name for name in names if not str(name).startswith("Unnamed: ")]
    usual = {str(name).strip().lower(): name for name in names}
    known = [usual[name] for name in ("source", "target", "weight") if name in usual]
    if "source" not in usual or "target" not in usual:
        return names
    rest = [name for name in names if name not in known]
    # Any other column is a weight only where a weight would stand.
    if len(known) == 3 or rest == names[:1]:
        return known
    if len(rest) == 1:
        warnings.warn(
            f"The column {rest[0]!r} is read as the weights. If it is meant to be, "
            "call it 'weight'. If not, pass only the source and target columns.",
            stacklevel=4,
        )
    return known + rest


def _check_weights(weights: Any, source: np.ndarray, target: np.ndarray) -> Floats:
    if weights is None:
        return np.ones(len(source))
    weights = as_values(weights)
    if weights.shape != source.shape:
        raise ValueError(
            f"There are {len(source)} edges, but weights has shape {weights.shape}."
        )
    try:
        values = (
            np.where(is_gap(weights), "nan", weights)
            if weights.dtype == object
            else weights
        )
        values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Weights must be numbers ({error}). Pass only the source and target "
            "columns if the third is not a weight."
        ) from None
    bad = ~np.isfinite(values) | (values < 0)
    if bad.any():
        k = bad.argmax()
        raise ValueError(
            f"Edge {k}, from {show(source[k])} to {show(target[k])}, has weight "
            f"{values[k]}. Weights are similarities: finite and at least 0."
        )
    return values


def _number_nodes(
    source: np.ndarray, target: np.ndarray, nodes: Any
) -> tuple[np.ndarray, Ints]:
    """Return the node names, and both ends of each edge as positions among them."""
    dtype = None if source.dtype == target.dtype else object
    ends = np.concatenate([source, target], dtype=dtype)
    if is_gap(ends).any():
        edge = is_gap(ends).argmax() % len(source)
        raise ValueError(f"Edge {edge} lacks a source or a target. Drop or mend it.")
    ends = narrow(ends)
    # A column of weights, or a gap since dropped, turns integer ids into floats.
    if ends.dtype.kind == "f" and (ends % 1 == 0).all():
        ends = ends.astype(np.int64)
    if nodes is None and ends.dtype != object and len(ends):
        names, positions = np.unique(ends, return_inverse=True)
        return names, positions.reshape(2, -1)

    names = _list_nodes(ends, nodes)
    lookup = {name: position for position, name in enumerate(names.tolist())}
    if len(lookup) < len(names):
        twice = next(name for k, name in enumerate(names) if lookup[name] != k)
        raise ValueError(f"nodes lists {show(twice)} twice. List each node once.")
    positions = np.array([lookup.get(name, -1) for name in ends.tolist()], np.intp)
    if (positions < 0).any():
        k = positions.argmin()
        raise ValueError(
            f"Edge {k % len(source)} names {show(ends[k])}, which is not in nodes. "
            "Add the node or drop the edge."
        )
    return names, positions.reshape(2, -1)


def _list_nodes(ends: np.ndarray, nodes: Any) -> np.ndarray:
    names = list(dict.fromkeys(ends) if nodes is None else nodes)
    if not names:
        raise ValueError("The graph is empty. Pass at least one edge or node.")
    if nodes is None:
        with contextlib.suppress(TypeError):
            names = sorted(names)
    return narrow(as_values(names))


def _warn_of_lookalikes(names: np.ndarray) -> None:
    if names.dtype.kind not in "OU":
        return
    texts = {name for name in names.tolist() if isinstance(name, str)}
    for name in names.tolist():
        twin = str(name).strip()
        if twin != name and twin in texts:
            remedy = (
                "strip the spaces, as with read_csv's skipinitialspace=True"
                if isinstance(name, str)
                else "give both columns the same type, as with edges.astype(str)"
            )
            warnings.warn(
                f"{show(name)} and {twin!r} are two different nodes. If they are one, "
                f"{remedy}.",
                stacklevel=3,
            )
            return


def _merge_repeats(low: Ints, high: Ints, weights: Floats, n_nodes: int) -> csr_array:
    pairs, edge = np.unique(low.astype(np.int64) * n_nodes + high, return_inverse=True)
    largest = np.zeros(len(pairs))
    np.maximum.at(largest, edge, weights)
    uneven = ~np.isclose(weights, largest[edge], atol=0) & (low != high)
    if uneven.any():
        warnings.warn(
            f"{len(np.unique(edge[uneven]))} edges are listed with more than one "
            f"weight, such as edge {uneven.argmax()}. Each keeps its largest. Combine "
            "the repeats first to choose another rule.",
            stacklevel=3,
        )
    return csr_array((largest, np.divmod(pairs, n_nodes)), shape=(n_nodes, n_nodes))
