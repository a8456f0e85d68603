"""Sending a network to the workers of a Dask cluster once, not with every task."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from skgrf.graph._network import Network, as_network

# The networks that this process holds for the cluster, by key.
_held: dict[str, Network] = {}


@contextmanager
def share_graph(graph: Any, client: Any = None) -> Iterator[Network]:
    """Keep a graph on every worker of a Dask cluster for the length of a block.

    A search copies its estimator into every task, and with it the `graph` parameter.
    Within the block, the graph that this yields travels as a short key instead. Workers
    that join later get it too.

    After the block it is an ordinary graph. Save models then: a pickle made within the
    block holds only the key.

    Parameters
    ----------
    graph : adjacency or graph
        A square matrix, a networkx graph or the result of `graph_from_edges`.
    client : distributed.Client, default=None
        By default the current one.

    Yields
    ------
    graph : Network
        For ``GRFClassifier(graph=...)``.

    Examples
    --------
    >>> from distributed import Client  # doctest: +SKIP
    >>> from joblib import parallel_config
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skgrf import GRFClassifier, graph_from_edges, share_graph
    >>> path = graph_from_edges([(k, k + 1) for k in range(99)])
    >>> with Client(), share_graph(path) as graph:  # doctest: +SKIP
    ...     search = GridSearchCV(GRFClassifier(graph), {"beta": [1, 10]}, n_jobs=-1)
    ...     with parallel_config(backend="dask"):
    ...         search.fit(path.nodes, path.nodes // 50)
    """
    try:
        import distributed
    except ImportError as error:
        raise ImportError(
            'share_graph needs Dask: pip install "dask[distributed]".'
        ) from error

    class Holder(distributed.WorkerPlugin):
        def __init__(self, key: str, network: Network) -> None:
            self.key, self.network = key, network

        def setup(self, worker: Any) -> None:
            _hold(self.key, self.network)

        def teardown(self, worker: Any) -> None:
            _release(self.key)

    network, key = as_network(graph), f"skgrf-graph-{uuid.uuid4().hex}"
    client = client or distributed.get_client()
    plain = Network(network.adjacency, network.nodes)
    client.register_plugin(Holder(key, plain), name=key)
    try:
        yield _hold(key, plain)
    finally:
        _release(key)
        if client.status == "running":
            client.unregister_worker_plugin(key)


class _SharedNetwork(Network):
    """A network that pickles as its key while it is held."""

    key: str

    def __reduce__(self) -> tuple:
        if self.key in _held:
            return _look_up, (self.key,)
        return Network, (self.adjacency, self.nodes)

    def __deepcopy__(self, memo: dict) -> Self:
        return self


class _Absent(Network):
    """A placeholder in a process that only forwards the key, such as the scheduler."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __reduce__(self) -> tuple:
        return _look_up, (self.key,)

    def __repr__(self) -> str:
        return "<Network that is no longer shared>"

    def __getattr__(self, name: str) -> Any:
        if name not in ("adjacency", "nodes"):
            raise AttributeError(name)
        raise RuntimeError(
            "This graph was pickled within share_graph, so only that cluster had it. "
            "Pass the graph again with set_params(graph=...), and refit."
        )


def _hold(key: str, network: Network) -> Network:
    shared = _SharedNetwork(network.adjacency, network.nodes)
    shared.key = key
    return _held.setdefault(key, shared)


def _release(key: str) -> None:
    _held.pop(key, None)


def _look_up(key: str) -> Network:
    return _held[key] if key in _held else _Absent(key)
