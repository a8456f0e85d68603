"""What X means under each kind of `graph`."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import validate_data

from skgrf._parameters import is_auto
from skgrf._typing import Ints
from skgrf.graph import (
    AffinityGraph,
    ApproximateIndex,
    ExactIndex,
    FeatureGraph,
    GivenDistances,
    KernelGraph,
    NeighborGraph,
    Network,
    TableGraph,
    as_network,
    locate,
)

MODES = "knn", "rbf", "precomputed", "approximate_knn", "precomputed_nearest_neighbors"


class NodeInputs:
    """Rows that are ids in a given network."""

    def __init__(self, network: Network, X: Any) -> None:
        self._network = network
        self.adjacency = network.adjacency
        self.names = network.nodes
        self.nodes = locate(network, X)

    def attach(self, estimator: Any, X: Any) -> csr_array:
        """Return each row's weights to the nodes."""
        nodes = locate(self._network, X)
        parts = np.ones(len(nodes)), nodes, np.arange(len(nodes) + 1)
        return csr_array(parts, shape=(len(nodes), len(self.names)))


class RowInputs:
    """Rows of features or affinities, which are themselves the nodes."""

    def __init__(self, graph: TableGraph | FeatureGraph | AffinityGraph) -> None:
        self._graph = graph
        self.adjacency = graph.adjacency
        self.nodes: Ints = np.arange(graph.adjacency.shape[0])
        self.names = self.nodes

    def attach(self, estimator: Any, X: Any) -> csr_array:
        """Return each row's weights to the nodes."""
        return self._graph.attach(_validate(estimator, X, reset=False))


Inputs = NodeInputs | RowInputs


def read_inputs(estimator: Any, X: Any) -> Inputs:
    """Build the graph that an estimator's parameters describe."""
    if not isinstance(estimator.graph, str):
        # They would be left over from a fit in another mode.
        for name in ("n_features_in_", "feature_names_in_"):
            vars(estimator).pop(name, None)
        return NodeInputs(as_network(estimator.graph), X)
    X = _validate(estimator, X, reset=True)
    if estimator.graph == "precomputed":
        return RowInputs(AffinityGraph(X))
    k = estimator.n_neighbors
    if estimator.graph == "precomputed_nearest_neighbors":
        return RowInputs(NeighborGraph(X, k, GivenDistances))
    if estimator.graph == "rbf":
        gamma = None if is_auto(estimator.gamma) else estimator.gamma
        return RowInputs(TableGraph(X, lambda rows: KernelGraph(rows, k, gamma), 0))
    index = ExactIndex if estimator.graph == "knn" else ApproximateIndex
    return RowInputs(TableGraph(X, lambda rows: NeighborGraph(rows, k, index), k))


def _validate(estimator: Any, X: Any, reset: bool) -> Any:
    return validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=np.float64,
        # The graph's own check names the entry.
        ensure_all_finite=not reset or estimator.graph != "precomputed",
    )
