"""What the regressor and the multi-label classifier share."""

from typing import Any, TypeVar

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

from skgrf._parameters import check_number, is_auto
from skgrf._typing import Floats
from skgrf.grf._estimator import GraphEstimator, PoolMixin, warn_of_unreached
from skgrf.grf._inputs import validate
from skgrf.grf._stacking import build_stack, check_stack_parameters
from skgrf.grf.fields._targets import TargetField
from skgrf.stack import Combiner

F = TypeVar("F", bound=TargetField)


class TargetEstimator(PoolMixin, GraphEstimator[F]):
    """An estimator whose `field_` is a `TargetField`."""

    _field_class: type[F]
    _combiner_class: type[Combiner]

    def __init__(
        self,
        graph: Any = "knn",
        *,
        n_neighbors: int = 10,
        beta: float = 1.0,
        delta: float | str = "auto",
        label_noise: float | str = "auto",
        solver: str = "auto",
        gamma: float | str = "auto",
        node_features: Any = None,
        estimators: list | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.graph = graph
        self.n_neighbors = n_neighbors
        self.beta = beta
        self.delta = delta
        self.label_noise = label_noise
        self.solver = solver
        self.gamma = gamma
        self.node_features = node_features
        self.estimators = estimators
        self.random_state = random_state

    @property
    def weights_(self) -> dict[str, float]:
        """The weight of the field and of each model of the features, by name."""
        return self._labeled_field().weights

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("beta", self.beta, positive=True)
        check_number("delta", self.delta, auto=True)
        check_stack_parameters(self, self._combiner_class)

    def _build_graph(self, X: Any) -> None:
        super()._build_graph(X)
        # Edges from features that say nothing would spoil the field, unnoticed.
        self._inputs, self._stack = build_stack(
            self, self._inputs, X, self._combiner_class, for_classes=False
        )

    def _new_field(self, n_solves: int) -> F:
        return self._make_field(
            self._field_class,
            self._stack,
            beta=self.beta,
            delta=self.delta,
            n_solves=n_solves + self._stack.n_validated,
        )

    def _fit_targets(
        self,
        X: Any,
        y: Any,
        label_weight: Any,
        targets: Floats,
        names: np.ndarray | None = None,
    ) -> None:
        """Fit to `targets`, which were read from `y` and are NaN where unlabelled."""
        self._check_parameters()
        self._build_graph(X)
        self.field_ = self._new_field(targets.shape[1])
        known = ~np.isnan(targets[:, 0])
        nodes, targets, weights = self._labels_by_node(
            X, y, label_weight, targets, known, "NaN"
        )
        self.field_.set_targets(nodes, targets, names, weights)
        self.field_.weights  # noqa: B018  # so that a member's error comes from fit

    def _labeled_field(self) -> F:
        field = self._fitted()
        if not field.targets.size:
            what = "tag" if len(field.labeled) else "label"
            raise NotFittedError(f"There is no {what} to predict from yet. Teach some.")
        return field

    def _outputs(self, X: Any) -> Floats:
        """Return the values or probabilities of rows, or the labels that they have."""
        field, rows = self._labeled_field(), self._rows(X)
        if not field.stack.members:
            is_lost = rows.without(field.unreached).is_isolated
            warn_of_unreached(is_lost, "rows", "get the labels' mean")
        is_new = ~rows.is_node & self._inputs.are_features
        result = np.empty((len(is_new), len(field.names)))
        if not is_new.all():
            result = rows.average(field.outputs, field.label_mean)
        if len(new := np.flatnonzero(is_new)):
            means = rows.average(field.means, field.level)[new]
            result[new] = field.predict_rows(means, validate(self, X, reset=False)[new])
            if is_classifier(self):
                result = rows.fade(result, field.label_mean)
        # Only the user's label_noise, or a weight below 1, overrules a row's own label.
        if is_auto(self.label_noise) or not self.label_noise:
            given = np.zeros((len(self.nodes_), result.shape[1]))
            given[field.labeled] = field.targets
            weights = rows.label_weights[:, None]
            is_labeled, share = rows.average(np.c_[weights > 0, weights], 0.0).T
            own = rows.is_node & (is_labeled > 1 - 1e-9)
            share = share[own, None].clip(0 if field.prior.noise else 1, 1)
            result[own] = (1 - share) * result[own] + share * rows.average(given, 0)[
                own
            ]
        return result
