"""Any other classifier in the loop."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.semi_supervised import (
    LabelPropagation,
    LabelSpreading,
    SelfTrainingClassifier,
)
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skgrf._frames import advice_on_text
from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints
from skgrf.active.adapters._adapter import Model
from skgrf.active.adapters._field import FieldAdapter
from skgrf.active.adapters._pipelines import (
    fit_transformers,
    last_step,
    unlabeled_features,
)
from skgrf.active.adapters._rows import count_rows, take_rows
from skgrf.active.adapters._wrappers import innermost, is_frozen, unwrapped
from skgrf.active.ledger._answers import Answers
from skgrf.crf import GraphKernel, KernelCRF
from skgrf.grf import BaseGRF, Field, GraphEstimator, GRFClassifier
from skgrf.stack import predict_probabilities

# They learn from unlabelled rows too, which they need marked by the number -1.
_NUMBERED = LabelPropagation, LabelSpreading, SelfTrainingClassifier
# What the strategies' field takes over from one inside the estimator.
_SHARED = {"graph", "n_neighbors", "gamma", "beta", "delta", "label_noise", "solver"}


class RefitModel(Model):
    """The estimator is fitted afresh to the labels when it is next needed.

    A frozen one stays as it is. The graph strategies get a field of their own, built
    when one first asks for it.
    """

    _field_model = FieldAdapter

    def __init__(self, estimator: Any, X: Any) -> None:
        super().__init__(estimator, X)
        self.nodes = np.arange(count_rows(X))
        self._fit: tuple[Answers, Any] | None = None
        # The class for each number, if the fitted estimator was given numbers.
        self._names: np.ndarray | None = None
        self._field: FieldAdapter | None = None
        self._last, self._inner = last_step(estimator), innermost(estimator)
        self._pool_description = self._describe_pool(X)
        if is_frozen(estimator):
            check_is_fitted(self._last)
            if self.task == "classification":
                self.trained_classes = tuple(np.asarray(self._last.classes_).tolist())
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

    @property
    def _can_fit(self) -> bool:
        return not self.trained_classes and self.n_classes_seen > 1

    def estimator(self) -> Any:
        if self.is_stale:
            fitted, self._names = self._refit()
            self._fit = self.answers, fitted
        if self._fit is None or not self._can_fit:
            return self.template
        return self._fit[1]

    def prepare(self) -> None:
        if self._field is not None:
            self._field.prepare()

    def field(self) -> Field:
        if self._field is None:
            self._field = self._make_field()
        if self._field.answers is not self.answers:
            self._field.set_answers(self.answers)
        return self._field.field()

    def probabilities(self, rows: Ints) -> Floats:
        if not self.n_classes_seen:
            n_classes = len(self.answers.classes) or 1
            return np.full((len(rows), n_classes), 1 / n_classes)
        try:
            return self._row_probabilities(rows)
        except ValueError as error:  # such as fewer labels than neighbours or folds
            warnings.warn(
                f"{type(self._last).__name__} cannot predict from the labels so far, "
                f"so this query uses the graph's probabilities. It said: {error}",
                stacklevel=2,
            )
            return self.field().probabilities[self.nodes[rows]]

    def guesses(self, rows: Ints) -> Any:
        return self.predict(self.items(rows))

    def items(self, rows: Ints) -> Any:
        return take_rows(self.X, rows)

    def describe(self, name: str) -> Any:
        return getattr(self._pool_description, name)

    def predict(self, X: Any) -> Any:
        if self._has_one_class():
            return self.answers.classes[self.seen].repeat(count_rows(X))
        predicted = self.estimator().predict(self._columns(X))
        if self._names is not None:
            return self._names[predicted]
        dtype = self.answers.classes.dtype  # XGBoost takes booleans, but returns 0 or 1
        return np.asarray(predicted, dtype) if dtype.kind in "bf" else predicted

    def predict_proba(self, X: Any) -> Any:
        if self._has_one_class():
            return self._widened(np.ones((count_rows(X), 1)))
        estimator = self.estimator()
        if hasattr(estimator, "predict_proba") or hasattr(
            estimator, "decision_function"
        ):
            return self._widened(predict_probabilities(estimator, self._columns(X)))
        return (self.predict(X)[:, None] == self.answers.classes).astype(float)

    def _describe_pool(self, X: Any) -> Any:
        """Return an object that bears the number and names of the pool's columns."""
        bearer = GRFClassifier()
        validate_data(bearer, X, skip_check_array=True)
        return bearer

    def _row_probabilities(self, rows: Ints) -> Floats:
        return self.predict_proba(self.items(rows))

    def _has_one_class(self) -> bool:
        """Tell whether all labels are alike, which few estimators accept."""
        if not self.n_classes_seen:
            raise NotFittedError("There is no label to predict from yet. Teach some.")
        return self.n_classes_seen == 1

    def _widened(self, probabilities: Floats) -> Floats:
        """Add a column of zeros for each listed class that has no label."""
        wide = np.zeros((len(probabilities), len(self.answers.classes)))
        wide[:, self.seen] = probabilities
        return wide

    @property
    def _uses_unlabeled(self) -> bool:
        """Whether the estimator learns from rows whose label is None."""
        if isinstance(self._last, KernelCRF):
            kernels = self._last.kernel, self._last.edge_kernel
            return any(isinstance(kernel, GraphKernel) for kernel in kernels)
        return isinstance(self._last, BaseGRF)

    def _refit(self) -> tuple[Any, np.ndarray | None]:
        """Return the fitted estimator and, if it was given numbers, their classes."""
        X, y = self._training_data()
        names = self.answers.classes if isinstance(self._last, _NUMBERED) else None
        try:
            return self._to_fit().fit(X, y), names
        except ValueError:
            if not self._may_need_numbers():
                raise
            # Some, such as XGBoost's, take only 0 to k - 1, and no tag says so.
            names, numbers = np.unique(y, return_inverse=True)
            return self._fresh().fit(X, numbers), names

    def _may_need_numbers(self) -> bool:
        """Tell whether numbering the classes would change the labels, and only them."""
        if isinstance(self._last, (*_NUMBERED, BaseGRF, KernelCRF)):
            return False
        weights = _parameters(self.template, "class_weight").values()
        if any(isinstance(each, dict) for each in weights):  # they are keyed by class
            return False
        names = self.answers.classes[self.seen]
        return names.dtype.kind != "i" or names.tolist() != list(range(len(names)))

    def _to_fit(self) -> Any:
        # Other estimators' warm starts assume that the classes stay as they are.
        if self._fit and isinstance(self._last, KernelCRF) and self._last.warm_start:
            return self._fit[1]
        return self._fresh()

    def _fresh(self) -> Any:
        """Return a clone that draws by the learner's seed unless it has its own."""
        estimator = clone(self.template)
        seeds = _parameters(estimator, "random_state")
        changes: dict[str, Any] = {
            name: self.seed for name, seed in seeds.items() if seed is None
        }
        for name, marker in _parameters(estimator, "missing_label").items():
            if is_auto(marker):
                changes[name] = None  # -1 may be a class
        estimator.set_params(**changes)
        return estimator

    def _training_data(self) -> tuple[Any, Any]:
        answers = self.answers
        if isinstance(self._last, _NUMBERED):
            y = np.full(self.n_rows, -1)
            y[answers.rows] = answers.codes
            return self.X, y
        if self._uses_unlabeled:
            y = np.full(self.n_rows, None)
            y[answers.rows] = answers.labels
            return self.X, y
        order = np.argsort(answers.rows)
        return self._columns(self.items(answers.rows[order])), answers.labels[order]

    def _columns(self, X: Any) -> Any:
        """Keep a precomputed kernel's columns for the rows that are trained on."""
        if isinstance(self._last, GraphEstimator) or is_frozen(self.template):
            return X
        if not get_tags(self.template).input_tags.pairwise:
            return X
        return take_rows(X.T, np.sort(self.answers.rows)).T

    def _field_estimator(self) -> Any:
        return GRFClassifier()

    def _make_field(self) -> FieldAdapter:
        estimator = self._field_estimator()
        if isinstance(self._inner, GraphEstimator):
            own = self._inner.get_params(deep=False)
            estimator.set_params(**{name: own[name] for name in _SHARED & own.keys()})
        try:
            return self._field_model(estimator, self._features())
        except (TypeError, ValueError) as error:
            error.add_note(
                "The strategy needs a graph of the pool, which is built from numeric "
                "features. Put the steps that make them first in a Pipeline, or use "
                "UncertaintyQuery or RandomQuery, which need no graph."
            )
            raise

    def _features(self) -> Any:
        """Return what the graph is built from."""
        X = unlabeled_features(unwrapped(self._fresh()), self.X)
        if isinstance(self._inner, GraphEstimator):
            return X
        if np.ndim(X) > 2:  # such as images
            X = np.reshape(np.asarray(X), (self.n_rows, -1))
        if any(
            get_tags(each).input_tags.allow_nan for each in (self._last, self._inner)
        ):
            if advice := advice_on_text(X):
                raise ValueError(advice)
            X = SimpleImputer().set_output(transform="default").fit_transform(X)
        return X


def _parameters(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters of this name, at any depth."""
    parameters = estimator.get_params().items()
    return {key: value for key, value in parameters if key.rpartition("__")[2] == name}
