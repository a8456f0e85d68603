"""What X means under each kind of `graph`."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils.validation import validate_data

from skgrf._frames import advice_on_text
from skgrf._parameters import is_auto
from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints
from skgrf.graph import (
    AffinityGraph,
    ApproximateIndex,
    ExactIndex,
    GivenDistances,
    KernelGraph,
    NeighborGraph,
    Network,
    TableGraph,
    Units,
    as_network,
    is_networkx,
    locate,
)

MODES = "knn", "rbf", "precomputed", "approximate_knn", "precomputed_nearest_neighbors"
# The least that a fit and a batch of picks hold at once, in floats for each node.
_FIT_VECTORS, POOL_VECTORS = 25, 60
# For each neighbour: its number and distance, and an entry of the graph each way.
_EDGE_BYTES = 40


class NodeInputs:
    """Rows that are ids in a given network."""

    copies = None
    are_affinities = are_features = False

    def __init__(self, network: Network, X: Any) -> None:
        self.network = network
        self.nodes = locate(network, X)
        self.ids = network.nodes[self.nodes]

    def attach(self, estimator: Any, X: Any) -> tuple[csr_array, Floats | float]:
        """Return each row's weights to the nodes, and its familiarity."""
        nodes = locate(self.network, X)
        parts = np.ones(len(nodes)), nodes, np.arange(len(nodes) + 1)
        return csr_array(parts, shape=(len(nodes), len(self.network))), 1.0


class RowInputs:
    """Rows of features or affinities, which are themselves the nodes."""

    ids = None

    def __init__(
        self,
        graph: TableGraph | NeighborGraph | AffinityGraph,
        units: Units | None = None,
    ) -> None:
        self._graph, self._units = graph, units
        self.network = Network(graph.adjacency)
        self.nodes: Ints = self.network.nodes
        # The first row that equals each row.
        self.copies = None if np.array_equal(graph.copies, self.nodes) else graph.copies
        # Nodes with the same affinities are still different items.
        self.are_affinities = isinstance(graph, AffinityGraph)
        self.are_features = isinstance(graph, TableGraph)

    def attach(self, estimator: Any, X: Any) -> tuple[csr_array, Floats | float]:
        """Return each row's weights to the nodes, and its familiarity."""
        graph, X = self._graph, self._read(estimator, X)
        if isinstance(graph, AffinityGraph):
            return graph.attach(X), 1.0
        weights, gaps = graph.attach(X)
        if isinstance(graph, TableGraph):
            return weights, graph.familiarity(weights, gaps)
        return weights, 1.0

    def novelty(self, estimator: Any, X: Any) -> Floats:
        """Return the novelty of rows of features."""
        graph = cast(TableGraph, self._graph)
        return graph.novelty(graph.attach(self._read(estimator, X))[1])

    def save_rows_in(self, centred: Any) -> None:
        """Let a pickle rely on the stack's `centred` rows, if their units are ours."""
        if self._units is not None:
            cast(TableGraph, self._graph).save_rows_in(centred)

    def _read(self, estimator: Any, X: Any) -> Any:
        X = validate(estimator, X, reset=False)
        return self._units.convert(X) if self._units else X


Inputs = NodeInputs | RowInputs


def takes_features(estimator: Any) -> bool:
    """Tell whether X holds features."""
    graph = estimator.graph
    return isinstance(graph, str) and graph in ("knn", "rbf", "approximate_knn")


def require_graph_memory(graph: Any, n_vectors: int) -> None:
    """Refuse a given graph that no solver has the memory for, before reading it."""
    weights = graph.adjacency if isinstance(graph, Network) else graph
    if issparse(weights):
        # The solver holds the edges once more, and a bare matrix is copied first.
        n_copies = 1 if isinstance(graph, Network) else 2
        require_memory(
            12 * n_copies * weights.nnz + 8 * n_vectors * weights.shape[0],
            f"A graph of {weights.shape[0]:,} nodes",
            "Use a smaller graph, or a machine with more memory.",
        )


def _require_table_memory(X: Any, n_neighbors: int, has_stack: bool) -> None:
    """Refuse a table before the search for its neighbours, which may take hours."""
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if [type(size) for size in shape] != [int, int]:  # a lazy table has no size yet
        return
    # The search and the stack each hold the rows. Sparse ones may be shared.
    rows = 12 * X.nnz if issparse(X) else 8 * shape[0] * shape[1] * (1 + has_stack)
    graph = shape[0] * (_EDGE_BYTES * min(n_neighbors, shape[0]) + 8 * _FIT_VECTORS)
    require_memory(
        rows + graph,
        f"A table of {shape[0]:,} rows and {shape[1]:,} columns",
        "Fit to a sample of the rows and predict the rest in parts, or use fewer "
        "columns, as with PCA.",
    )


def read_inputs(estimator: Any, X: Any, any_units: bool) -> Inputs:
    """Build the graph that an estimator's parameters describe.

    With `any_units`, features are brought to a common unit first.
    """
    if not isinstance(estimator.graph, str):
        # They would be left over from a fit in another mode.
        for name in ("n_features_in_", "feature_names_in_"):
            vars(estimator).pop(name, None)
        require_graph_memory(estimator.graph, _FIT_VECTORS)
        return NodeInputs(as_network(estimator.graph), X)
    if takes_features(estimator):
        _require_table_memory(X, estimator.n_neighbors, any_units)
    X = validate(estimator, X, reset=True)
    if estimator.graph == "precomputed":
        return RowInputs(AffinityGraph(X))
    k = estimator.n_neighbors
    if estimator.graph == "precomputed_nearest_neighbors":
        return RowInputs(NeighborGraph(X, k, GivenDistances))
    build: Callable[[Any], NeighborGraph]
    if estimator.graph == "rbf":
        gamma = None if is_auto(estimator.gamma) else estimator.gamma
        any_units &= gamma is None  # a given gamma is in the units of X
        build, n_copies = partial(KernelGraph, n_neighbors=k, gamma=gamma), 0
    else:
        index = ExactIndex if estimator.graph == "knn" else ApproximateIndex
        build, n_copies = partial(NeighborGraph, n_neighbors=k, index=index), k
    units = Units(X) if any_units else None
    return RowInputs(
        TableGraph(units.convert(X) if units else X, build, n_copies), units
    )


def validate(estimator: Any, X: Any, reset: bool) -> Any:
    """Return X as float64, either dense or CSR with each entry stored once."""
    try:
        X = validate_data(
            estimator,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            # The graph's own check names the entry.
            ensure_all_finite=not reset or estimator.graph != "precomputed",
        )
    except (TypeError, ValueError) as error:
        if isinstance(X, Network) or is_networkx(X):
            raise ValueError(
                "X is a network. Give it to the estimator, as in "
                "StackedGRFClassifier(graph), and pass its node ids as X."
            ) from None
        if advice := advice_on_text(X):
            raise ValueError(advice) from error
        raise
    if issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X
