"""The user's estimators as members. Their left-out predictions come from folds."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from skgrf._parameters import set_seeds
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.stack.features._features import View
from skgrf.stack.members._member import Labels, Member, folds


class UserMember(Member):
    """An estimator that is fitted to the labels as the user gave them."""

    requirement: ClassVar[str]  # what `accepts` asks for, in words

    def __init__(self, view: View, estimator: Any) -> None:
        super().__init__(view)
        self._estimator = estimator

    @staticmethod
    @abstractmethod
    def accepts(estimator: Any) -> bool:
        """Tell whether the estimator suits this kind of label."""

    def fit(self, labels: Labels, seed: int) -> None:
        self._estimator, self._labels = clone(self._estimator), labels
        set_seeds(self._estimator, seed)
        rows, y, weights = self.view.pool[labels.nodes], labels.y, labels.weights
        self._is_weighted = has_fit_parameter(self._estimator, "sample_weight")
        if np.ptp(weights) and not self._is_weighted:
            warn(
                f"{type(self._estimator).__name__}.fit takes no sample_weight, so this "
                "member counts all labels alike. Replace it in estimators, or leave "
                "out sample_weight and class_weight."
            )
        self._is_weighted &= bool((weights != 1).any())
        self.left_out = np.empty_like(labels.targets)
        for test in folds(self._strata(), seed):
            self.left_out[test] = self._apply(
                self._train(rows[~test], y[~test], weights[~test]), rows[test]
            )
        self._fitted = self._train(rows, y, weights)

    def predict(self, rows: Any) -> Floats:
        return self._apply(self._fitted, rows)

    def _strata(self) -> Ints:
        return np.zeros(len(self._labels.nodes), np.intp)

    def _train(self, rows: Any, y: np.ndarray, weights: Floats) -> Any:
        arguments = {"sample_weight": weights} if self._is_weighted else {}
        return clone(self._estimator).fit(rows, y, **arguments)

    @abstractmethod
    def _apply(self, fitted: Any, rows: Any) -> Floats:
        """Return the predictions of what `_train` gave, in the form of the targets."""


class UserRegressor(UserMember):
    """A regressor, which works in the labels' own unit."""

    requirement = "a regressor"
    accepts = staticmethod(is_regressor)

    def _apply(self, fitted: Any, rows: Any) -> Floats:
        mean, std = self._labels.moments
        return (np.reshape(fitted.predict(rows), (-1, 1)) - mean) / std


class UserClassifier(UserMember):
    """A classifier, whose ``class_weight`` may refer to the classes by name."""

    requirement = "a classifier with predict_proba or decision_function"
    gives_probabilities = True

    @staticmethod
    def accepts(estimator: Any) -> bool:
        methods = "predict_proba", "decision_function"
        return is_classifier(estimator) and any(hasattr(estimator, m) for m in methods)

    def _strata(self) -> Ints:
        return self._labels.targets.argmax(axis=1)

    def _train(self, rows: Any, y: np.ndarray, weights: Floats) -> Any:
        """Return a fitted clone and the classes of its columns, given two classes."""
        classes, numbers = np.unique(y, return_inverse=True)
        if len(classes) == 1:  # few classifiers accept that
            return None
        try:
            model = super()._train(rows, y, weights)
        except ValueError:
            # Some classifiers, such as XGBoost's, insist on classes numbered from 0.
            if any(isinstance(x, dict) for x in self._estimator.get_params().values()):
                raise  # a parameter may refer to the classes
            return super()._train(rows, numbers, weights), classes
        return model, np.asarray(model.classes_)

    def _apply(self, fitted: Any, rows: Any) -> Floats:
        names = self._labels.names.astype(object)
        if fitted is None:
            return np.zeros((rows.shape[0], len(names)))
        # Matched by name: a fold may lack a class, and a frozen model know more.
        is_match = fitted[1].astype(object)[:, None] == names
        return predict_probabilities(fitted[0], rows) @ is_match


class UserTagger(UserMember):
    """A binary classifier, which is cloned for each tag that varies in the labels."""

    requirement = (
        f"{UserClassifier.requirement}, not frozen and not for several outputs only, "
        "since a clone is fitted to each tag"
    )

    @staticmethod
    def accepts(estimator: Any) -> bool:
        return (
            UserClassifier.accepts(estimator)
            and get_tags(estimator).target_tags.single_output
            and not isinstance(estimator, FrozenEstimator)
        )

    def _train(self, rows: Any, y: np.ndarray, weights: Floats) -> Any:
        train, varying = super()._train, np.flatnonzero(np.ptp(y, axis=0))
        return y[0], {k: train(rows, y[:, k].astype(int), weights) for k in varying}

    def _apply(self, fitted: Any, rows: Any) -> Floats:
        result = np.tile(fitted[0], (rows.shape[0], 1))
        for tag, model in fitted[1].items():
            result[:, tag] = predict_probabilities(model, rows)[:, 1]
        return result


def predict_probabilities(classifier: Any, X: Any) -> Floats:
    """Return `predict_proba`, or else the softmax of `decision_function`.

    The latter is not calibrated, but it ranks the rows by doubt.
    """
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    scores = classifier.decision_function(X)
    return softmax(np.c_[-scores, scores] / 2 if scores.ndim == 1 else scores, axis=1)
