"""What the regressor and the multi-label classifier share."""

import warnings
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.exceptions import NotFittedError

from skgrf._parameters import check_number, is_auto, restored_on_error
from skgrf._typing import Floats
from skgrf.exceptions import UnreachedWarning
from skgrf.grf._estimator import GraphEstimator
from skgrf.grf._features import (
    add_features,
    check_node_features,
    seed_of,
    takes_features,
)
from skgrf.grf._inputs import POOL_VECTORS, require_room, validate
from skgrf.grf._rows import Rows
from skgrf.grf.fields._base import N_SOLVES
from skgrf.grf.fields._targets import TargetField
from skgrf.grf.fields._validation import max_judged

F = TypeVar("F", bound=TargetField)


class TargetEstimator(GraphEstimator[F]):
    """An estimator whose `field_` is a `TargetField` of the class `_kind`."""

    _kind: type[F]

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
        self.random_state = random_state

    def fit_pool(self, X: Any) -> Self:
        """Build the graph with no label, as `ActiveLearner` does.

        The predictions then follow ``field_.set_targets``.

        Parameters
        ----------
        X : array-like or sparse matrix
            As for `fit`.

        Returns
        -------
        self : object
        """
        with restored_on_error(self):
            require_room(self.graph, POOL_VECTORS)
            self._build_field(X, N_SOLVES)
        return self

    @property
    def weights_(self) -> dict[str, float]:
        """The weight of the field and of each model of the features, by name."""
        return self._labeled_field().weights

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("beta", self.beta, positive=True)
        check_number("delta", self.delta, auto=True)
        check_node_features(self)

    def _build_field(self, X: Any, n_solves: int) -> None:
        self._check_parameters()
        self._build_graph(X)
        # Edges from features that say nothing would spoil the field, unnoticed.
        self._inputs, features = add_features(self, self._inputs, X, join=False)
        self._features = features if takes_features(self) else None
        self._has_members = features is not None
        self.field_ = self._kind(
            self._inputs.network,
            self._inputs.ids,
            features,
            seed_of(self),
            beta=self.beta,
            delta=self.delta,
            label_noise=self.label_noise,
            solver=self.solver,
            n_solves=n_solves + max_judged(len(self.nodes_)),
        )

    def _fit_targets(
        self, X: Any, y: Any, targets: Floats, names: np.ndarray | None = None
    ) -> None:
        """Fit to `targets`, which were read from `y` and are NaN where unlabelled."""
        self._build_field(X, targets.shape[1])
        known = ~np.isnan(targets[:, 0])
        self.field_.set_targets(
            *self._labels_by_node(X, y, targets, known, "NaN"), names
        )
        self.field_.weights  # noqa: B018  # so that the work, and any error, is fit's

    def _labeled_field(self) -> F:
        field = self._fitted()
        if not field.targets.size:
            what = "tag" if len(field.labeled) else "label"
            raise NotFittedError(f"There is no {what} to predict from yet. Teach some.")
        return field

    def _attach(self, X: Any) -> Rows:
        field = self._labeled_field()
        rows = Rows(self._inputs.attach(self, X), self._inputs.copies, field.labeled)
        if self._features is not None:
            rows.views = field.views(validate(self, X, reset=False))
        if not self._has_members:
            is_lost = rows.average(field.unreached[:, None], 1.0)[:, 0] == 1
            if is_lost.any():
                warnings.warn(
                    f"No label reaches {is_lost.sum()} of the {len(is_lost)} rows, so "
                    "they get the labels' mean. Label some of them, or join them to "
                    "the rest.",
                    UnreachedWarning,
                    stacklevel=3,
                )
        return rows

    def _outputs(self, rows: Rows) -> Floats:
        """Return the rows' outputs, or the labels that they were given."""
        field = self.field_
        if rows.views is None:
            result = rows.average(field.outputs, field.targets.mean(axis=0))
        else:
            result = field.pool_rows(rows.average(field.means, field.level), rows.views)
        # Only a label_noise of the user's may overrule a row's own label.
        if self.label_noise and not is_auto(self.label_noise):
            return result
        given = np.zeros((len(self.nodes_), result.shape[1]))
        given[field.labeled] = field.targets
        own = rows.own(given)
        return np.where(np.isnan(own), result, own)
