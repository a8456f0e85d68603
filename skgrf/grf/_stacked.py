"""The Gaussian random field, pooled with models of the features."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import is_classifier

from skgrf._typing import Floats, Mask
from skgrf.grf._classifier import GRFClassifier
from skgrf.grf._features import (
    add_features,
    check_node_features,
    seed_of,
    takes_features,
)
from skgrf.grf._inputs import validate
from skgrf.grf._rows import average, merge_copies
from skgrf.grf.fields._stacked import StackedField
from skgrf.grf.fields._validation import max_judged
from skgrf.stack import BUILT_IN, Stack


class StackedGRFClassifier(GRFClassifier):
    """Pool the Gaussian random field with models of the features.

    The members are the field, kernel ridge regression on three views of the features,
    and extra trees. Each is weighted by how well it predicts labels that it has not
    seen, which also calibrates the probabilities. So it does as well as the field where
    near rows share a class, and still learns where they do not. It is the default of
    `ActiveLearner`.

    Parameters
    ----------
    graph : str, adjacency or graph, default="knn"
        As for `GRFClassifier`. With affinities, or a network and no `node_features`,
        there are no features, and the result is the field's with calibrated
        probabilities. With more than 100 columns, a neighbour graph also joins the
        rows that are nearest in their principal components.
    n_neighbors, beta, delta, label_noise, balance, missing_label, solver, gamma
        As for `GRFClassifier`. They set the field, and no other member.
    node_features : array-like or sparse matrix of shape (n_nodes, n_features), \
default=None
        For a network: a row for each node, in the graph's order. The rows of a
        DataFrame are matched to the nodes by its index. For word counts, pass their
        tf-idf. The members see them smoothed over the links, and the graph gains edges
        between nodes that are then alike.
    estimators : list of classifier or of (str, classifier), default=None
        Further members, each with `predict_proba` or `decision_function`. They are
        cloned, and fitted six times to labelled rows of X or `node_features`, as a
        matrix of floats: once for each of five folds, and once to them all.
    random_state : int, RandomState instance or None, default=None
        Seeds the trees, the folds, and `estimators` that have no seed. None is a fixed
        seed too, so that a resumed session asks what the first one would have.

    Attributes
    ----------
    weights_ : dict
        The weight of each member's logits, by name: "field", "ridge", "leading_ridge",
        "whitened_ridge", "trees", and `estimators` by their names or lower-case types.
    unreached_ : ndarray of bool of shape (n_nodes,)
        The nodes that no label reaches. Their features alone predict them.
    classes_, graph_, nodes_, transduction_, label_distributions_, solver_, field_
        As for `GRFClassifier`.
    n_features_in_, feature_names_in_
        As for `GRFClassifier`.

    Notes
    -----
    `predict_variance` is the field's. In `leave_one_out`, the field and the ridge
    regressions leave out one label, the other members a fifth of them, and the weights
    are those of all the labels.

    Examples
    --------
    Only one of these 40 columns matters, so near rows say little:

    >>> import numpy as np
    >>> from skgrf import StackedGRFClassifier
    >>> X = np.random.RandomState(0).normal(size=(400, 40))
    >>> truth = (X[:, 0] > 0).astype(int)
    >>> model = StackedGRFClassifier().fit(X, np.where(np.arange(400) < 60, truth, -1))
    >>> model.score(X, truth) > 0.9, max(model.weights_, key=model.weights_.get)
    (True, 'trees')
    """

    field_: StackedField

    def __init__(
        self,
        graph: Any = "knn",
        *,
        n_neighbors: int = 10,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        balance: str | None = "auto",
        missing_label: Any = "auto",
        solver: str = "auto",
        gamma: float | str = "auto",
        node_features: Any = None,
        estimators: list | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            graph,
            n_neighbors=n_neighbors,
            beta=beta,
            delta=delta,
            label_noise=label_noise,
            balance=balance,
            missing_label=missing_label,
            solver=solver,
            gamma=gamma,
        )
        self.node_features = node_features
        self.estimators = estimators
        self.random_state = random_state

    @property
    def weights_(self) -> dict[str, float]:
        """The weight of each member's logits, by name."""
        self._fitted()
        return self.field_.weights.copy()

    def fit_pool(self, X: Any) -> Self:
        """Build the graph and the members' views with no label, as a learner does.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `fit`.

        Returns
        -------
        self : StackedGRFClassifier
        """
        super().fit_pool(X)
        # The members predict the rows that labels have yet to reach.
        self._has_warned = len(self._stack.prior) > 1
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_node_features(self)
        has_features = self.node_features is not None or takes_features(self)
        if _named(self.estimators) and not has_features:
            raise ValueError(
                "estimators need features. Pass node_features with a network, or put "
                'features in X, with graph="knn".'
            )

    def _build_graph(self, X: Any) -> None:
        super()._build_graph(X)
        members, self._has_features = _named(self.estimators), takes_features(self)
        self._inputs, features = add_features(self, self._inputs, X, bool(members))
        self._stack = Stack(features, members, seed_of(self))

    def _new_field(self, n_solves: int) -> StackedField:
        n_solves += max_judged(len(self.nodes_))
        field = self._make_field(self.beta, self.delta, n_solves, StackedField)
        field.stack = self._stack
        return field

    def _infer(self, classes: np.ndarray, codes: Any) -> None:
        super()._infer(classes, codes)
        self._node_probabilities()  # so that a member's error comes from fit

    def _predict_rows(
        self, X: Any, weights: csr_array, unreached: Mask
    ) -> tuple[Floats, Mask]:
        field = self.field_
        result, is_lost = super()._predict_rows(X, weights, unreached)
        if len(field.weights) == 1:
            return result, is_lost
        # A node has its pooled probabilities, whether or not a label reaches it.
        none = np.zeros(len(unreached), bool)
        result = average(weights, self._merged(), none, field.counts)[0]
        if self._has_features:
            is_node = weights.sum(axis=1) > 0
            is_node[weights.tocoo().row[weights.data < 1]] = False
            new = np.flatnonzero(~is_node)
            if len(new):
                own = merge_copies(
                    field.unpooled, self._inputs.copies, field.codes >= 0
                )
                own = average(weights[new], own, unreached, field.counts)[0]
                result[new] = field.pool_rows(own, validate(self, X, reset=False)[new])
        return result, is_lost

    def _fallback(self) -> str:
        if len(self.field_.weights) == 1:
            return super()._fallback()
        return "are predicted from their features alone"


def _named(estimators: Any) -> dict[str, Any]:
    """Return the user's members by name, or raise if one cannot be a member."""
    if not isinstance(estimators, list | tuple | None):
        raise TypeError(
            "estimators must be a list of classifiers, or of (name, classifier) pairs, "
            f"not {estimators!r}."
        )
    named: dict[str, Any] = {}
    for entry in estimators or []:
        is_pair = isinstance(entry, list | tuple) and len(entry) == 2
        name, each = entry if is_pair else (type(entry).__name__.lower(), entry)
        is_instance = hasattr(each, "fit") and not isinstance(each, type)
        can_score = hasattr(each, "predict_proba") or hasattr(each, "decision_function")
        if not (is_instance and can_score and is_classifier(each)):
            raise TypeError(
                "Each of estimators must be an instance of a classifier with "
                f"predict_proba or decision_function, not {each!r}."
            )
        if name in named or name in BUILT_IN:
            if is_pair:
                raise ValueError(
                    f"Two members are named {name!r}. Rename it in estimators."
                )
            name = f"{name}-{len(named) + 1}"
        named[name] = each
    return named
