"""One graph from a network and its nodes' features."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize
from sklearn.utils import check_array

from skgrf._parameters import check_count, check_number, check_option
from skgrf._typing import Floats
from skgrf.graph._adjacency import as_adjacency
from skgrf.graph._network import Network, as_network, locate
from skgrf.graph.neighbors._features import NeighborGraph


def graph_with_features(
    graph: Any,
    features: Any,
    *,
    n_neighbors: int = 20,
    feature_weight: float = 2.0,
    n_components: int = 32,
    metric: str = "cosine",
) -> Network:
    """Add edges between a network's nodes that have similar features.

    The features are reduced to a few components and averaged twice over the links,
    which removes much of their noise. Each node is then joined to its nearest
    neighbours. This also joins the components of a network that has several.

    Parameters
    ----------
    graph : adjacency or graph
        A square matrix, a networkx graph or the result of `graph_from_edges`.
    features : array-like or sparse matrix of shape (n_nodes, n_features)
        One row for each node, in the graph's order. The rows of a DataFrame are matched
        to the nodes by its index. For word counts, pass their tf-idf.
    n_neighbors : int, default=20
        The neighbours that each node gains.
    feature_weight : float, default=2.0
        The total weight of the new edges, as a multiple of the links' total.
    n_components : int, default=32
        Wider features are reduced to this many, by a seeded truncated SVD.
    metric : {"cosine", "euclidean"}, default="cosine"
        "cosine" suits text and embeddings, and "euclidean" standardised measurements.

    Returns
    -------
    graph : Network
        For ``GRFClassifier(graph=...)``, with the same nodes as before.

    Examples
    --------
    >>> from skgrf import GRFClassifier, graph_from_edges, graph_with_features
    >>> links = graph_from_edges([("a", "b"), ("c", "d")], nodes="abcde")
    >>> features = [[1, 0], [1, 0], [0, 1], [0, 1], [0.1, 1]]
    >>> graph = graph_with_features(links, features, n_neighbors=1)
    >>> GRFClassifier(graph).fit(["a", "c"], [0, 1]).predict(["e"]).tolist()
    [1]
    """
    check_count("n_neighbors", n_neighbors, 1)
    check_count("n_components", n_components, 1)
    check_number("feature_weight", feature_weight, positive=True)
    check_option("metric", metric, ("cosine", "euclidean"))
    network = as_network(graph)
    features = align_features(features, network, "features")
    points = _embed(features, network.adjacency, n_components, metric == "cosine")
    return add_neighbors(network, points, n_neighbors, feature_weight)


def add_neighbors(
    network: Network, points: Floats, n_neighbors: int, feature_weight: float
) -> Network:
    """Join each node to its nearest `points`, with `feature_weight` times the links."""
    links = network.adjacency
    similar = NeighborGraph(points, n_neighbors).adjacency
    scale = feature_weight * links.sum() / similar.sum() if links.nnz else 1.0
    return Network(as_adjacency(links + scale * similar), network.nodes)


def align_features(features: Any, network: Network, name: str) -> Any:
    """Return the features as a matrix in the order of the nodes."""
    try:
        matrix = check_array(features, "csr", dtype=np.float64, input_name=name)
    except (TypeError, ValueError) as error:
        error.add_note(
            f"{name} must be a matrix or a DataFrame of numbers, with a row for each "
            "node. Encode text, fill gaps, and move ids to the index with set_index."
        )
        raise
    if matrix.shape[0] != len(network):
        raise ValueError(
            f"The graph has {len(network):,} nodes and {name} has "
            f"{matrix.shape[0]:,} rows. Give one row a node; "
            "graph_from_edges(nodes=...) keeps the nodes that have no edge."
        )
    if not hasattr(features, "iloc"):
        return matrix
    try:
        nodes = locate(network, list(features.index))
    except ValueError:
        nodes = np.empty(0, np.intp)
    if len(np.unique(nodes)) < len(network):
        raise ValueError(
            f"The index of {name} must list each of the graph's nodes once. Use "
            "set_index, or to_numpy if the rows are in the graph's order."
        )
    return matrix[np.argsort(nodes)]


def _embed(features: Any, links: csr_array, n_components: int, cosine: bool) -> Floats:
    points = normalize(features) if cosine else features
    if min(points.shape) > n_components:
        svd = TruncatedSVD(n_components, random_state=0).set_output(transform="default")
        points = svd.fit_transform(points)
    elif sparse.issparse(points):
        points = points.toarray()
    # A node counts as one of its own neighbours, with a typical link's weight.
    own = links.data.mean() if links.nnz else 1.0
    totals = (links.sum(axis=1) + own)[:, None]
    for _ in range(2):
        points = (links @ points + own * points) / totals
    return normalize(points - points.mean(axis=0)) if cosine else points
