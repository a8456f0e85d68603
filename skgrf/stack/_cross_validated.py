"""Members whose left-out predictions come from folds: trees, and the user's own."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.base import clone
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from skgrf._runtime import checkpoint, is_small
from skgrf._typing import Floats, Ints, Mask
from skgrf.stack._packed_trees import MAX_NODES, PackedTrees, add_up, pack

# There is a tree for each fold of each repeat. A large pool gets fewer repeats.
_N_FOLDS, _N_REPEATS, _FEW_REPEATS = 5, 20, 5
# A split is the best of this share of the columns, but of no more than the larger of
# _MAX_FEATURES and scikit-learn's square root.
_FEATURE_SHARE, _MAX_FEATURES = 1 / 3, 60
# Shared among the classes, and added to probabilities before their logarithm is taken.
_FLOOR = 0.2


class Trees:
    """Extra trees, each grown without one fold of the labels.

    ExtraTreesClassifier can leave rows out only by the bootstrap, which wastes more of
    the labels, and on a few of them its bookkeeping takes longer than its trees.

    Attributes
    ----------
    left_out : ndarray of shape (n_labeled, n_classes)
        The logits of each row of `fit`, from the trees that have not seen it.
    """

    def __init__(self, few: bool = False) -> None:
        self._few = few
        self._packed: PackedTrees | None = None

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        width = rows.shape[1]
        n_tried = int(max(min(_FEATURE_SHARE * width, _MAX_FEATURES), width**0.5))
        n_repeats = _FEW_REPEATS if self._few else _N_REPEATS
        self._forest = _Forest(ExtraTreeClassifier, n_tried, n_repeats)
        left_out = self._forest.grow(rows, codes, codes, codes.max() + 1, seed)
        self.left_out, self._packed = _as_logits(left_out), None
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        trees = self._forest.trees
        if not _suits_packing(rows) or trees[0].node_count > MAX_NODES:
            return _as_logits(self._forest.predict(rows))
        self._packed = self._packed or pack(trees)
        totals = add_up(self._packed, rows, self.left_out.shape[1])
        return _as_logits(totals / len(trees))

    @staticmethod
    def compile(pool: Any) -> None:
        """Compile or load what `logits` will need for `pool`."""
        if _suits_packing(pool):
            stump = ExtraTreeClassifier(random_state=0).fit([[0], [1]], [0, 1])
            add_up(pack([stump.tree_]), np.zeros((2, 2)), 2)


class RegressionTrees:
    """`Trees` for real targets, with the methods of `KernelRidge`."""

    def fit(self, rows: Any, targets: Floats, seed: int) -> Self:
        """Fit to `targets` of shape (n_labeled, n_columns), with two rows or more."""
        n_rows, n_columns = targets.shape
        n_tried = min(rows.shape[1], int(max(_MAX_FEATURES, rows.shape[1] ** 0.5)))
        self._forest = _Forest(ExtraTreeRegressor, n_tried, _N_REPEATS)
        strata = np.zeros(n_rows, np.intp)
        self.left_out = self._forest.grow(rows, targets, strata, n_columns, seed)
        return self

    def predict(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_columns)."""
        return self._forest.predict(rows)


class _Forest:
    def __init__(self, kind: Any, n_tried: int, n_repeats: int) -> None:
        self._kind, self._n_tried, self._n_repeats = kind, n_tried, n_repeats

    def grow(
        self, rows: Any, y: np.ndarray, strata: Ints, n_columns: int, seed: int
    ) -> Floats:
        """Grow the trees, and return each row's mean over those that did not see it."""
        rows, state = _as_float32(rows), np.random.RandomState(seed)
        columns = rows.tocsc() if sparse.issparse(rows) else rows
        self.trees, self._n_columns = [], n_columns
        total = np.zeros((len(y), n_columns))
        # Each tree would check its parameters, and warn if most classes are rare.
        with (
            config_context(skip_parameter_validation=True, assume_finite=True),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
            for repeat in range(self._n_repeats):
                for test in _folds(strata, seed + repeat):
                    tree = self._kind(max_features=self._n_tried, random_state=state)
                    tree.fit(columns, y, 1.0 - test, check_input=False)
                    total[test] += self._output(tree.tree_, rows[test])
                    self.trees.append(tree.tree_)
        return total / self._n_repeats

    def predict(self, rows: Any) -> Floats:
        rows = _as_float32(rows)
        total = np.zeros((rows.shape[0], self._n_columns))
        for tree in self.trees:
            total += self._output(tree, rows)
        return total / len(self.trees)

    def _output(self, tree: Any, rows: Any) -> Floats:
        checkpoint()
        return tree.predict(rows).reshape(-1, self._n_columns)


class CrossValidated:
    """Any scikit-learn classifier, with the methods of `Trees`.

    It gets the user's own labels, to which a ``class_weight`` may refer.
    """

    classes: np.ndarray  # what the codes stand for, to be set before `fit`

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        template = clone(self._estimator)
        for name, value in template.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                template.set_params(**{name: seed})
        labels, left_out = self.classes[codes], np.zeros((len(codes), codes.max() + 1))
        for test in _folds(codes, seed):
            if np.ptp(codes[~test]):  # few classifiers take a single class
                fitted = _fit(template, rows[~test], labels[~test])
                left_out[test] = self._probabilities(*fitted, rows[test])
        self._fitted, self.left_out = _fit(template, rows, labels), _as_logits(left_out)
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        return _as_logits(self._probabilities(*self._fitted, rows))

    def _probabilities(self, model: Any, columns: np.ndarray, rows: Any) -> Floats:
        """Match by label: a fold may lack a class, and a frozen model know more."""
        found = predict_probabilities(model, rows)
        return found @ (columns.astype(object)[:, None] == self.classes.astype(object))


def predict_probabilities(classifier: Any, X: Any) -> Floats:
    """Return `predict_proba`, or else the softmax of `decision_function`.

    The latter is not calibrated, but it ranks the rows by doubt.
    """
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)
    scores = classifier.decision_function(X)
    return softmax(np.c_[-scores, scores] / 2 if scores.ndim == 1 else scores, axis=1)


def _fit(template: Any, rows: Any, labels: np.ndarray) -> tuple[Any, np.ndarray]:
    """Return a fitted clone, and the labels of its columns."""
    try:
        model = clone(template).fit(rows, labels)
    except ValueError:
        # Some classifiers, such as XGBoost's, insist on classes numbered from 0.
        if any(isinstance(value, dict) for value in template.get_params().values()):
            raise  # it may refer to the labels
        classes, numbers = np.unique(labels, return_inverse=True)
        return clone(template).fit(rows, numbers), classes
    return model, np.asarray(model.classes_)


def _folds(codes: Ints, seed: int) -> Iterator[Mask]:
    """Yield stratified test sets. StratifiedKFold refuses classes with few labels."""
    order = np.lexsort((np.random.default_rng(seed).random(len(codes)), codes))
    folds = np.argsort(order) % _N_FOLDS
    return (folds == fold for fold in range(folds.max() + 1))


def _suits_packing(rows: Any) -> bool:
    return not sparse.issparse(rows) and not is_small(len(rows))


def _as_logits(probabilities: Floats) -> Floats:
    logits = probabilities + _FLOOR / probabilities.shape[1]
    np.log(logits, out=logits)
    logits *= 2
    return logits


def _as_float32(rows: Any) -> Any:
    """Convert once to what the trees take, which is 32-bit indices too."""
    if not sparse.issparse(rows):
        return _clipped(rows)
    parts = _clipped(rows.data), rows.indices, rows.indptr
    return sparse.csr_matrix(parts, rows.shape).sorted_indices()


def _clipped(values: Floats) -> np.ndarray:
    return values.clip(-1e38, 1e38).astype(np.float32)
