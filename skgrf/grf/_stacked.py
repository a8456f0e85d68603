"""The Gaussian random field, combined with models of the features."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.grf._classifier import GRFClassifier
from skgrf.grf._hints import HintedRows
from skgrf.grf._inputs import validate
from skgrf.grf._rows import Rows
from skgrf.grf._stacking import build_stack, check_stack_parameters
from skgrf.grf.fields._classes import label_shares
from skgrf.grf.fields._stacked import HINTS, StackedField
from skgrf.stack import ClassCombiner, View


class StackedGRFClassifier(GRFClassifier):
    """Combine the Gaussian random field with models of the features.

    The members are the field, kernel ridge regression on three views of the features,
    and extra trees. A network adds ridge regressions on who a node's neighbours are,
    and on their mean features. Each is weighted by how well it predicts labels that it
    has not seen, which also calibrates the probabilities. So it does as well as the
    field where near rows share a class, and still learns where they do not. It is the
    default of `ActiveLearner`.

    Parameters
    ----------
    graph : str, adjacency or graph, default="knn"
        As for `GRFClassifier`. With affinities there are no other members, and the
        result is the field's with calibrated probabilities. With more than 100 columns,
        a neighbour graph also joins the rows that are nearest in their principal
        components.
    n_neighbors, beta, delta, label_noise, balance, missing_label, solver, gamma
        As for `GRFClassifier`. They set the field, and no other member.
    class_weight : dict or "balanced", default=None
        As for `GRFClassifier`. Like `label_weight`, it applies to every member, and to
        the choice of their weights.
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
        "whitened_ridge", "trees", "links", "neighbors", and `estimators` by their names
        or lower-case types.
        With hints there is also "hints", for all their sources together.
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
    _any_units = True

    def __init__(
        self,
        graph: Any = "knn",
        *,
        n_neighbors: int = 10,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        balance: str | None = "auto",
        class_weight: dict | str | None = None,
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
            class_weight=class_weight,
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
        set_aside = {HINTS: 0.0} if self.field_.trust else {}
        return set_aside | self.field_.fitted.weights

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_stack_parameters(self, ClassCombiner)

    def _build_graph(self, X: Any) -> None:
        super()._build_graph(X)
        self._inputs, self._stack = build_stack(
            self, self._inputs, X, ClassCombiner, for_classes=True
        )
        # In a learner, the members predict the rows that labels have yet to reach.
        self._has_warned = self._stack.features is not None

    def _new_field(self, n_solves: int) -> Any:
        return self._make_field(
            StackedField,
            self._stack,
            beta=self.beta,
            delta=self.delta,
            balance=self.balance,
            class_weight=self.class_weight,
            n_solves=n_solves + self._stack.n_validated,
        )

    def _infer(self, classes: np.ndarray, codes: Any, weights: Floats) -> None:
        super()._infer(classes, codes, weights)
        self._node_probabilities()  # so that a member's error comes from fit

    def _predict_rows(
        self, X: Any, rows: Rows, reached: Rows, hinted: HintedRows | None
    ) -> Floats:
        if not self._stack.members and hinted is None:
            return super()._predict_rows(X, rows, reached, None)
        # A node has its probabilities, whether or not a label reaches it.
        field, result = self.field_, super()._predict_rows(X, rows, rows, None)
        shares = label_shares(field.class_sizes)
        new = np.flatnonzero(~rows.is_node | (hinted.has_own if hinted else False))
        if len(new):
            own = reached.average(field.unstacked, shares)[new]
            result[new] = field.predict_rows(
                own, self._in_view(X, rows, new), hinted and hinted.predictions[new]
            )
        return rows.fade(result, hinted.fallback(shares) if hinted else shares)

    def _in_view(self, X: Any, rows: Rows, new: Ints) -> Callable[[View], Any]:
        """Return a function that gives the `new` rows of X in any view."""
        if self._inputs.are_features:
            features = validate(self, X, reset=False)[new]
            return lambda view: view.transform(features)
        return lambda view: view.pool[rows.weights[new].indices]

    @property
    def _unreached_outcome(self) -> str:  # type: ignore[override]
        if self._stack.features is not None:
            return (
                "are predicted from their features alone, or if far from the pool get "
                "the labels' class shares"
            )
        if self._stack.members:
            return "get about the labels' class shares"
        return super()._unreached_outcome
