"""Building an estimator's stack from its `node_features`, `estimators` and X."""

from typing import Any, cast

from sklearn.utils import check_random_state

from skgrf.graph import ApproximateIndex, ExactIndex, Network, Units, align_features
from skgrf.grf._inputs import Inputs, NodeInputs, RowInputs, takes_features, validate
from skgrf.stack import (
    Combiner,
    Features,
    Member,
    Stack,
    View,
    denoise,
    join_features,
    link_members,
    measure_agreement,
    smooth_features,
)


def check_stack_parameters(estimator: Any, kind: type[Combiner]) -> None:
    """Refuse `node_features` and `estimators` that cannot be used."""
    has_node_features = estimator.node_features is not None
    if has_node_features and isinstance(estimator.graph, str):
        raise ValueError(
            "node_features goes with a network, given as graph=. With "
            f"graph={estimator.graph!r}, leave it out: features go in X."
        )
    if not isinstance(estimator.estimators, list | tuple | None):
        raise TypeError(
            "estimators must be a list of estimators, or of (name, estimator) pairs, "
            f"not {estimator.estimators!r}."
        )
    for entry in estimator.estimators or []:
        each = entry[1] if _is_pair(entry) else entry
        is_instance = hasattr(each, "fit") and not isinstance(each, type)
        if not (is_instance and kind.user_member.accepts(each)):
            raise TypeError(
                "Each of estimators must be an instance of "
                f"{kind.user_member.requirement}. {each!r} is not."
            )
        if not (has_node_features or takes_features(estimator)):
            raise ValueError(
                "estimators need features. Pass node_features with a network, or put "
                'features in X, with graph="knn".'
            )


def build_stack(
    estimator: Any, inputs: Inputs, X: Any, kind: type[Combiner], for_classes: bool
) -> tuple[Inputs, Stack]:
    """Return `inputs` with the edges that features add, and the stack.

    Only `for_classes` does a network gain members that read its links, and edges,
    unless its features are doubted.
    """
    state = 0 if estimator.random_state is None else estimator.random_state
    seed, network = int(check_random_state(state).randint(2**30)), inputs.network
    is_doubted = doubts_links = False
    of_links: dict[str, Member] = {}
    if inputs.are_features:
        given = validate(estimator, X, reset=True)
        features = Features(given)
        cast(RowInputs, inputs).save_rows_in(features.centred.pool)
        if estimator.graph != "rbf":
            index = ExactIndex if estimator.graph == "knn" else ApproximateIndex
            weights, k = network.adjacency, estimator.n_neighbors
            inputs.network = Network(
                denoise(weights, features, inputs.copies, k, index)
            )
    elif estimator.node_features is not None:
        given = align_features(estimator.node_features, network, "node_features")
        in_units = Units(given).convert(given)
        smoothed = smooth_features(network, in_units)
        features = Features(given, smoothed)
        if for_classes:
            agreement = measure_agreement(network, in_units)
            is_doubted, doubts_links = agreement.doubts_features, agreement.doubts_links
            of_links = link_members(network.adjacency, in_units)
        if for_classes and not is_doubted:
            inputs = NodeInputs(join_features(network, smoothed), X)
    else:
        if for_classes and isinstance(inputs, NodeInputs):
            of_links = link_members(network.adjacency)
        return inputs, Stack(of_links, None, len(network), seed)
    members = kind.members(features, seed) | of_links
    if estimator.estimators:
        _add_estimators(members, estimator.estimators, View(given.copy()), kind)
    stack = Stack(members, features, len(network), seed, is_doubted, doubts_links)
    return inputs, stack


def _add_estimators(
    members: dict[str, Member], estimators: list, view: View, kind: type[Combiner]
) -> None:
    for number, entry in enumerate(estimators, 1):
        name, each = entry if _is_pair(entry) else (type(entry).__name__.lower(), entry)
        if name in members or name == "field":
            if _is_pair(entry):
                raise ValueError(
                    f"Two members are named {name!r}. Rename it in estimators."
                )
            name = f"{name}-{number}"
        members[name] = kind.user_member(view, each)


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list | tuple) and len(entry) == 2
