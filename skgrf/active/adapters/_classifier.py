"""Any classifier that is refitted."""

from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.semi_supervised import (
    LabelPropagation,
    LabelSpreading,
    SelfTrainingClassifier,
)
from sklearn.utils import check_array

from skgrf._parameters import parameters_named
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.active.adapters._refit import RefitAdapter
from skgrf.active.adapters._rows import count_rows
from skgrf.active.adapters._wrappers import is_frozen
from skgrf.crf import GraphKernel, KernelCRF
from skgrf.graph import Origin, Units
from skgrf.grf import BaseGRF, GraphEstimator
from skgrf.stack import predict_probabilities

# They learn from unlabelled rows too, which they need marked by the number -1.
_NUMBERED = LabelPropagation, LabelSpreading, SelfTrainingClassifier


class ClassifierAdapter(RefitAdapter):
    """Copes with what few classifiers accept: one class, or classes with no label."""

    # The class for each number, if the fitted estimator was given numbers.
    _names: np.ndarray | None = None

    def __init__(self, estimator: Any, X: Any, seed: int) -> None:
        super().__init__(estimator, X, seed)
        if is_frozen(estimator):
            self.trained_classes = tuple(np.asarray(self._last.classes_).tolist())

    @property
    def labels_differ(self) -> bool:
        return len(self._learnt) > 1

    def probabilities(self, rows: Ints) -> Floats:
        if not len(self._learnt):
            return self._uniform(len(rows))
        try:
            return self._row_probabilities(rows)
        except ValueError as error:  # such as fewer labels than neighbours or folds
            warn(
                f"{type(self._last).__name__} cannot predict from the labels so far, "
                f"so this query uses the graph's probabilities. It said: {error}"
            )
            return self.field().probabilities[self.nodes[rows]]

    def features(self) -> Any:
        if isinstance(self._inner, GraphEstimator):
            return None
        self.field()
        assert self._field is not None
        X = check_array(self._field.X, accept_sparse="csr", dtype=np.float64)
        X = Units(X).convert(X)
        return Origin(X).centre(X)

    def predict(self, X: Any) -> Any:
        if self._has_one_class():
            return self.answers.classes[self._learnt].repeat(count_rows(X))
        predicted = super().predict(X)
        if self._names is not None:
            return self._names[predicted]
        dtype = self.answers.classes.dtype  # XGBoost takes booleans, but returns 0 or 1
        return np.asarray(predicted, dtype) if dtype.kind in "bf" else predicted

    def predict_proba(self, X: Any) -> Any:
        if self._has_one_class():
            return self._widened(np.ones((count_rows(X), 1)))
        fitted = self.estimator()
        if hasattr(fitted, "predict_proba") or hasattr(fitted, "decision_function"):
            return self._widened(predict_probabilities(fitted, self._columns(X)))
        return (self.predict(X)[:, None] == self.answers.classes).astype(float)

    @property
    def _learnt(self) -> Ints:
        """The classes that the estimator has learnt, as positions among all."""
        if self.trained_classes:
            classes = self.answers.known.classes
            return np.array([classes.index(each) for each in self.trained_classes])
        return np.flatnonzero(np.bincount(self.answers.codes))

    @property
    def _can_fit(self) -> bool:
        return not self.trained_classes and self.labels_differ

    @property
    def _uses_unlabeled(self) -> bool:
        """Whether the estimator learns from rows whose label is None."""
        if isinstance(self._last, KernelCRF):
            kernels = self._last.kernel, self._last.edge_kernel
            return any(isinstance(kernel, GraphKernel) for kernel in kernels)
        return isinstance(self._last, BaseGRF)

    def _row_probabilities(self, rows: Ints) -> Floats:
        return self.predict_proba(self.items(rows))

    def _has_one_class(self) -> bool:
        if not len(self._learnt):
            raise NotFittedError("There is no label to predict from yet. Teach some.")
        return len(self._learnt) == 1

    def _uniform(self, n_rows: int) -> Floats:
        n_classes = len(self.answers.classes) or 1
        return np.full((n_rows, n_classes), 1 / n_classes)

    def _widened(self, probabilities: Floats) -> Floats:
        """Add a column of zeros for each listed class that has no label."""
        wide = np.zeros((len(probabilities), len(self.answers.classes)))
        wide[:, self._learnt] = probabilities
        return wide

    def _refit(self) -> Any:
        X, y = self._training_data()
        names = self.answers.classes if isinstance(self._last, _NUMBERED) else None
        # Other estimators' warm starts assume that the classes stay as they are.
        is_warm = isinstance(self._last, KernelCRF) and self._last.warm_start
        start = self._fit[1] if self._fit and is_warm else self._fresh()
        try:
            fitted = self._fit_to(start, X, y)
        except ValueError:
            if not self._may_need_numbers():
                raise
            # Some, such as XGBoost's, take only 0 to k - 1, and no tag says so.
            names, numbers = np.unique(y, return_inverse=True)
            fitted = self._fit_to(self._fresh(), X, numbers)
        self._names = names
        return fitted

    def _may_need_numbers(self) -> bool:
        """Tell whether numbering the classes would change the labels, and only them."""
        if isinstance(self._last, (*_NUMBERED, BaseGRF, KernelCRF)):
            return False
        weights = parameters_named(self.template, "class_weight").values()
        if any(isinstance(each, dict) for each in weights):  # they are keyed by class
            return False
        names = self.answers.classes[self._learnt]
        return names.dtype.kind != "i" or names.tolist() != list(range(len(names)))

    def _training_data(self) -> tuple[Any, Any]:
        answers, is_numbered = self.answers, isinstance(self._last, _NUMBERED)
        if not (is_numbered or self._uses_unlabeled):
            return super()._training_data()
        y = np.full(self.n_rows, -1 if is_numbered else None)
        y[answers.rows] = answers.codes if is_numbered else answers.y
        return self.X, y
