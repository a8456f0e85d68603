"""Members whose left-out predictions come from folds: trees, and the user's own."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier

from skgrf._typing import Floats, Ints, Mask

_N_FOLDS = 5
_TREES_PER_FOLD = 20
# A split is the best of this share of the columns, but of no more than the larger of
# _MAX_FEATURES and scikit-learn's square root.
_FEATURE_SHARE, _MAX_FEATURES = 1 / 3, 60
# Shared among the classes, and added to probabilities before their logarithm is taken.
_FLOOR = 0.2


class Trees:
    """Extra trees, in one forest for each fold, which together predict other rows.

    Attributes
    ----------
    left_out : ndarray of shape (n_labeled, n_classes)
        The logits of each row of `fit`, from the forest that has not seen it.
    """

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        rows, width = _as_float32(rows), rows.shape[1]
        n_tried = int(max(min(_FEATURE_SHARE * width, _MAX_FEATURES), width**0.5))
        left_out, self._forests = np.zeros((len(codes), codes.max() + 1)), []
        # Each tree would check its parameters, and warn if most classes are rare.
        with config_context(skip_parameter_validation=True), warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
            for k, test in enumerate(_folds(codes, seed)):
                forest = ExtraTreesClassifier(
                    _TREES_PER_FOLD, max_features=n_tried, random_state=seed + k
                )
                self._forests.append(forest.fit(rows[~test], codes[~test]))
                left_out[test] = _probabilities(forest, rows[test], left_out.shape[1])
        self.left_out = _as_logits(left_out)
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        rows, n_classes = _as_float32(rows), self.left_out.shape[1]
        total = sum(_probabilities(forest, rows, n_classes) for forest in self._forests)
        return _as_logits(np.divide(total, len(self._forests)))


class CrossValidated:
    """Any scikit-learn classifier, with the methods of `Trees`."""

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        template = clone(self._estimator)
        for name, value in template.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                template.set_params(**{name: seed})
        left_out = np.zeros((len(codes), codes.max() + 1))
        for test in _folds(codes, seed):
            # Some classifiers insist on two classes, numbered with no gap.
            classes, numbers = np.unique(codes[~test], return_inverse=True)
            if len(classes) > 1:
                model = clone(template).fit(rows[~test], numbers)
                found = _probabilities(model, rows[test], len(classes))
                left_out[np.ix_(test, classes)] = found
        self._fitted, self.left_out = template.fit(rows, codes), _as_logits(left_out)
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        return _as_logits(_probabilities(self._fitted, rows, self.left_out.shape[1]))


def _folds(codes: Ints, seed: int) -> Iterator[Mask]:
    """Yield stratified test sets. StratifiedKFold refuses classes with few labels."""
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    folds = np.argsort(order) % _N_FOLDS
    return (folds == fold for fold in range(folds.max() + 1))


def _probabilities(model: Any, rows: Any, n_classes: int) -> Floats:
    result = np.zeros((rows.shape[0], n_classes))
    if hasattr(model, "predict_proba"):
        result[:, model.classes_] = model.predict_proba(rows)
    else:
        scores = model.decision_function(rows)
        scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
        result[:, model.classes_] = softmax(scores, axis=1)
    return result


def _as_logits(probabilities: Floats) -> Floats:
    return 2 * np.log(probabilities + _FLOOR / probabilities.shape[1])


def _as_float32(rows: Any) -> Any:
    """Convert once to what the trees take, which is 32-bit indices too."""
    if not sparse.issparse(rows):
        return rows.astype(np.float32)
    indices = sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)
    return indices.astype(np.float32)
