"""Finding the features of an estimator that pools the field with models of them."""

from typing import Any

from sklearn.utils import check_random_state

from skgrf.graph import ApproximateIndex, ExactIndex, Network, align_features
from skgrf.grf._inputs import Inputs, NodeInputs, validate
from skgrf.stack import Features, denoise, join_features, smooth_features

_ON_FEATURES = "knn", "rbf", "approximate_knn"


def takes_features(estimator: Any) -> bool:
    """Tell whether X holds features."""
    return isinstance(estimator.graph, str) and estimator.graph in _ON_FEATURES


def check_node_features(estimator: Any) -> None:
    """Refuse `node_features` without a network."""
    if estimator.node_features is not None and isinstance(estimator.graph, str):
        raise ValueError(
            "node_features goes with a network, given as graph=. With "
            f"graph={estimator.graph!r}, leave it out: features go in X."
        )


def seed_of(estimator: Any) -> int:
    """Return the members' seed, which None fixes too."""
    state = 0 if estimator.random_state is None else estimator.random_state
    return int(check_random_state(state).randint(2**30))


def add_features(
    estimator: Any, inputs: Inputs, X: Any, keep: bool = False, join: bool = True
) -> tuple[Inputs, Features | None]:
    """Return `inputs` with the edges that features add, and the features, if any.

    Without `join`, a network keeps its links alone.
    """
    if takes_features(estimator):
        features = Features(validate(estimator, X, reset=True), keep=keep)
        if estimator.graph != "rbf":
            index = ExactIndex if estimator.graph == "knn" else ApproximateIndex
            weights, k = inputs.network.adjacency, estimator.n_neighbors
            weights = denoise(weights, features, inputs.copies, k, index)
            inputs.network = Network(weights)
        return inputs, features
    if estimator.node_features is None:
        return inputs, None
    given = align_features(estimator.node_features, inputs.network, "node_features")
    smoothed = smooth_features(inputs.network, given)
    if join:
        inputs = NodeInputs(join_features(inputs.network, smoothed), X)
    return inputs, Features(given, smoothed, keep)
