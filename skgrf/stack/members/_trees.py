"""Extra trees, each grown without one fold of the labels.

scikit-learn's forests leave rows out only by the bootstrap, which wastes more of the
labels, and on a few labels their bookkeeping takes longer than their trees.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from skgrf._runtime import checkpoint, is_large, is_small
from skgrf._typing import Floats, Ints, Mask
from skgrf.stack.features._features import View
from skgrf.stack.members._forest import compile_kernels, grow_tree, join
from skgrf.stack.members._member import Labels, Member, folds

# There is a tree for each fold of each repeat. Classes in a large pool get fewer.
_N_REPEATS, _FEW_REPEATS = 20, 5
# A split is the best of this share of the columns for classes, and of all for numbers,
# but of no more than the larger of _MAX_FEATURES and scikit-learn's square root.
_FEATURE_SHARE, _MAX_FEATURES = 1 / 3, 60
# A split costs the columns times the tags. Above this, trees would take seconds a step.
_MAX_TAG_WORK = 1000
# scikit-learn's nodes hold a number for each class. Above this, they take gigabytes.
_MAX_CLASSES = 500


class RegressionTrees(Member):
    """Trees for real targets."""

    def fit(self, labels: Labels, seed: int) -> None:
        strata = np.zeros(len(labels.nodes), np.intp)
        self._columns: Any = slice(None)
        self._grow(ExtraTreeRegressor, labels, labels.targets, strata, 1.0, seed)

    def predict(self, rows: Any) -> Floats:
        return self._mean(self._trees, _as_float32(rows))

    def node_predictor(self) -> Callable[[slice], Floats]:
        return lambda block: self.predict(self.view.pool[block])

    @property
    def _n_repeats(self) -> int:
        return _N_REPEATS

    def _tests(self, strata: Ints, seed: int) -> Iterator[Mask]:
        """Yield the labels that each tree leaves out."""
        for repeat in range(self._n_repeats):
            yield from folds(strata, seed + repeat)

    def _grow(
        self, kind: Any, labels: Labels, y: Any, strata: Ints, share: float, seed: int
    ) -> None:
        rows = _as_float32(self.view.pool[labels.nodes])
        columns = rows.tocsc() if sparse.issparse(rows) else rows
        n_tried, least = _n_tried(rows.shape[1], share), _least_weight(labels)
        self._trees: list[Any] = []
        self.left_out = np.zeros_like(labels.targets)
        state = np.random.RandomState(seed)
        # Each tree would check its parameters, and warn if most classes are rare.
        with (
            config_context(skip_parameter_validation=True, assume_finite=True),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", category=UserWarning, module="sklearn")
            for test in self._tests(strata, seed):
                weights = labels.weights * ~test
                tree = kind(max_features=n_tried, random_state=state)
                tree.min_weight_fraction_leaf = min(least / weights.sum(), 0.5)
                tree.fit(columns, y, weights, check_input=False)
                self.left_out[test] += self._mean([tree.tree_], rows[test])
                self._trees.append(tree.tree_)
        self.left_out /= self._n_repeats

    def _mean(self, trees: list[Any], rows: Any) -> Floats:
        total = 0.0
        for tree in trees:
            checkpoint()
            total += tree.predict(rows).reshape(rows.shape[0], -1)
        result = np.zeros((rows.shape[0], self.left_out.shape[1]))
        result[:, self._columns] = total / len(trees)
        return result


class TagTrees(RegressionTrees):
    """Trees for the indicators of tags, while these are few enough."""

    def can_fit(self, labels: Labels) -> bool:
        work = self.view.pool.shape[1] * len(labels.names)
        return labels.differ and work <= _MAX_TAG_WORK


class ClassTrees(RegressionTrees):
    """Trees for classes, while these are few enough."""

    gives_probabilities = True

    def can_fit(self, labels: Labels) -> bool:
        return labels.differ and labels.targets.any(axis=0).sum() <= _MAX_CLASSES

    def fit(self, labels: Labels, seed: int) -> None:
        codes, is_seen = labels.targets.argmax(axis=1), labels.targets.any(axis=0)
        self._columns = slice(None) if is_seen.all() else is_seen
        self._grow(ExtraTreeClassifier, labels, codes, codes, _FEATURE_SHARE, seed)

    @property
    def _n_repeats(self) -> int:
        return _FEW_REPEATS if is_large(self.view.pool.shape[0]) else _N_REPEATS


class CompiledClassTrees(ClassTrees):
    """The same trees, much faster, for dense rows and any number of classes."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        compile_kernels()  # so that no later step waits for it

    def can_fit(self, labels: Labels) -> bool:
        return labels.differ

    def fit(self, labels: Labels, seed: int) -> None:
        rows, codes = self.view.pool[labels.nodes], labels.targets.argmax(axis=1)
        n_tried, least = _n_tried(rows.shape[1], _FEATURE_SHARE), _least_weight(labels)
        self.left_out = np.zeros_like(labels.targets)
        trees, rng = [], np.random.default_rng(seed)
        for test in self._tests(codes, seed):
            tree = grow_tree(rows, codes, labels.weights * ~test, n_tried, least, rng)
            self.left_out[test] += tree.predict(rows[test], len(labels.names))
            trees.append(tree)
        self.left_out /= self._n_repeats
        self._forest = join(trees)

    def predict(self, rows: Any) -> Floats:
        return self._forest.predict(rows, self.left_out.shape[1])


def class_trees(view: View) -> ClassTrees:
    """Return compiled trees, unless the pool is sparse, or too small to compile for."""
    if sparse.issparse(view.pool) or is_small(view.pool.shape[0]):
        return ClassTrees(view)
    return CompiledClassTrees(view)


def _n_tried(width: int, share: float) -> int:
    return int(max(min(share * width, _MAX_FEATURES), width**0.5))


def _least_weight(labels: Labels) -> float:
    """Return a leaf's: half a full label's, so a light one gets none to itself."""
    return float(min(labels.weights.max(), 1) / 2)


def _as_float32(rows: Any) -> Any:
    """Convert once to what the trees take, which is 32-bit indices too."""
    if not sparse.issparse(rows):
        return rows.clip(-1e38, 1e38).astype(np.float32)
    parts = _as_float32(rows.data), rows.indices, rows.indptr
    return sparse.csr_matrix(parts, rows.shape).sorted_indices()
