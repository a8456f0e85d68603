"""An estimator that is fitted afresh to the labels when it is next needed."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgrf._frames import advice_on_text
from skgrf._parameters import is_auto, parameters_named, set_seeds
from skgrf._typing import Floats
from skgrf.active.adapters._adapter import Adapter
from skgrf.active.adapters._field import FieldAdapter
from skgrf.active.adapters._pipelines import (
    fit_transformers,
    last_step,
    weight_parameter,
)
from skgrf.active.adapters._rows import count_rows, take_rows
from skgrf.active.adapters._wrappers import (
    innermost,
    is_frozen,
    unwrapped,
)
from skgrf.active.ledger import Answers
from skgrf.grf import Field, GraphEstimator, GRFClassifier

# What the strategies' field takes over from one inside the estimator.
_SHARED = {"graph", "n_neighbors", "gamma", "beta", "delta", "label_noise", "solver"}


class RefitAdapter(Adapter):
    """Fits to the labelled rows, for any kind of label. A frozen estimator stays.

    The graph strategies get a field of their own, built when one first asks for it.
    """

    _field_estimator: type = GRFClassifier
    _field_adapter: type[FieldAdapter] = FieldAdapter

    def __init__(self, estimator: Any, X: Any, seed: int) -> None:
        super().__init__(estimator, X, seed)
        self.nodes = np.arange(count_rows(X))
        self._fit: tuple[Answers, Any] | None = None
        self._field: FieldAdapter | None = None
        self._last, self._inner = last_step(estimator), innermost(estimator)
        self._pool_description = self._describe_pool(X)
        if is_frozen(estimator):
            check_is_fitted(self._last)
            fit_transformers(estimator, X)
        # A field's own graph is the one to pick on, and a network names the rows.
        if isinstance(self._inner, GraphEstimator) and (
            self._inner is self._last or not isinstance(self._inner.graph, str)
        ):
            self._field = self._make_field()
            self.nodes, self.network = self._field.nodes, self._field.network

    @property
    def is_stale(self) -> bool:
        return self._can_fit and (self._fit is None or self._fit[0] is not self.answers)

    def estimator(self) -> Any:
        if self.is_stale:
            self._fit = self.answers, self._refit()
        return self._fit[1] if self._fit and self._can_fit else self.template

    def field(self) -> Field:
        if self._field is None:
            self._field = self._make_field()
        self._field.follow(self._cache)
        return self._field.field()

    def prepare(self) -> None:
        if self._field is not None:
            self._field.prepare()

    def items(self, rows: Any) -> Any:
        return take_rows(self.X, rows)

    def describe(self, name: str) -> Any:
        return getattr(self._pool_description, name)

    def predict(self, X: Any) -> Any:
        return self._predictor().predict(self._columns(X))

    def predict_std(self, X: Any) -> tuple[Floats, Floats]:
        return self._predictor().predict(self._columns(X), return_std=True)

    @property
    def _can_fit(self) -> bool:
        return len(self.answers.rows) > 0 and not is_frozen(self.template)

    def _predictor(self) -> Any:
        if not len(self.answers.rows) and not is_frozen(self.template):
            raise NotFittedError("There is no label to predict from yet. Teach some.")
        return self.estimator()

    def _refit(self) -> Any:
        return self._fit_to(self._fresh(), *self._training_data())

    def _fit_to(self, estimator: Any, X: Any, y: Any) -> Any:
        """Fit to `_training_data`, with the weights of votes if `fit` takes any."""
        weights, name = self.answers.weights, weight_parameter(estimator)
        if weights is None or name is None:
            return estimator.fit(X, y)
        by_row = np.ones(self.n_rows)
        by_row[self.answers.rows] = weights
        if len(y) < self.n_rows:
            by_row = by_row[np.sort(self.answers.rows)]
        with config_context(enable_metadata_routing=False):
            return estimator.fit(X, y, **{name: by_row})

    def _fresh(self) -> Any:
        """Return a clone that draws by the learner's seed unless it has its own."""
        estimator = clone(self.template)
        set_seeds(estimator, self.seed)
        # The labels have been read, and -1 may be a class among them.
        markers = parameters_named(estimator, "missing_label").items()
        estimator.set_params(**{name: None for name, each in markers if is_auto(each)})
        return estimator

    def _training_data(self) -> tuple[Any, Any]:
        order = np.argsort(self.answers.rows)
        return self._columns(self.items(self.answers.rows[order])), self.answers.y[
            order
        ]

    def _columns(self, X: Any) -> Any:
        """Keep a precomputed kernel's columns for the rows that are trained on."""
        if isinstance(self._last, GraphEstimator) or is_frozen(self.template):
            return X
        if not get_tags(self.template).input_tags.pairwise:
            return X
        return take_rows(X.T, np.sort(self.answers.rows)).T

    def _describe_pool(self, X: Any) -> Any:
        """Return an object that bears the number and names of the pool's columns."""
        bearer = GRFClassifier()
        validate_data(bearer, X, skip_check_array=True)
        return bearer

    def _make_field(self) -> FieldAdapter:
        estimator = self._field_estimator()
        if isinstance(self._inner, GraphEstimator):
            own = self._inner.get_params(deep=False)
            estimator.set_params(**{name: own[name] for name in _SHARED & own.keys()})
        try:
            adapter = self._field_adapter(estimator, self._features(), self.seed)
        except (TypeError, ValueError) as error:
            error.add_note(
                "The strategy needs a graph of the pool, which is built from numeric "
                "features. Put the steps that make them first in a Pipeline, or use "
                "UncertaintyQuery or RandomQuery, which need no graph."
            )
            raise
        adapter.has_voice = (
            False  # the strategies see the labels that the estimator has
        )
        return adapter

    def _features(self) -> Any:
        """Return what the graph is built from."""
        X = fit_transformers(unwrapped(self._fresh()), self.X, until_labels=True)
        if isinstance(self._inner, GraphEstimator):
            return X
        if np.ndim(X) > 2:  # such as images
            X = np.reshape(np.asarray(X), (self.n_rows, -1))
        if any(get_tags(e).input_tags.allow_nan for e in (self._last, self._inner)):
            if advice := advice_on_text(X):
                raise ValueError(advice)
            X = SimpleImputer().set_output(transform="default").fit_transform(X)
        return X
