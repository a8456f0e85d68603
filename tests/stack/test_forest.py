"""The compiled trees, against a plain descent and against scikit-learn's."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier

from skgrf import StackedGRFClassifier
from skgrf._runtime import _jit
from skgrf.stack import View
from skgrf.stack.members._forest import _best_cut, grow_tree, join
from skgrf.stack.members._trees import ClassTrees, CompiledClassTrees, class_trees

X, Y = (each[:300] for each in load_digits(return_X_y=True))
SIZES = {"seed": st.integers(0, 10_000), "n": st.integers(1, 30)}


def labelled_rows(seed, n):
    """Few distinct values, so that rows repeat with other classes."""
    rng = np.random.default_rng(seed)
    weights = rng.choice([0, 0.1, 1, 3], n)
    weights[0] = 1
    return rng.integers(3, size=(n, 3)) * 1.0, rng.integers(4, size=n), weights, rng


def leaf_of(tree, row):
    node = 0
    while skip := tree.nodes[node, 0]:
        node += skip + (row[tree.nodes[node, 1]] > tree.thresholds[node])
    return node


@given(**SIZES)
def test_a_forest_averages_the_weighted_labels_in_a_rows_leaves(seed, n):
    rows, codes, weights, rng = labelled_rows(seed, n)
    trees = [grow_tree(rows, codes, weights, 2, 0.5, rng) for _ in range(3)]
    new, expected = rng.uniform(-1, 3, (10, 3)), np.zeros((10, 4))
    for tree in trees:
        leaves = np.array([leaf_of(tree, row) for row in rows])
        for row, out in zip(new, expected, strict=True):
            sizes = np.bincount(codes, weights * (leaves == leaf_of(tree, row)), 4)
            assert sizes.sum() >= 0.5
            out += sizes / sizes.sum() / 3
    assert_allclose(join(trees).predict(new, 4), expected)


@given(**SIZES)
def test_a_tree_splits_until_only_equal_rows_disagree(seed, n):
    rows, codes, _, rng = labelled_rows(seed, n)
    tree = grow_tree(rows, codes, np.ones(n), 1, 0.5, rng)
    expected = [np.eye(4)[codes[(rows == row).all(axis=1)]].mean(0) for row in rows]
    assert_allclose(tree.predict(rows, 4), expected)


@given(**SIZES)
def test_the_best_cut_has_the_least_impurity(seed, n):
    rows, codes, weights, rng = labelled_rows(seed, n)
    own, sums = codes.argsort(), rng.uniform(0, 2, (6, 3))

    def impurity(side):
        sizes = np.bincount(codes, weights * side)
        total = sizes.sum()
        return total - sizes @ sizes / total if total >= 0.5 else np.inf

    impurities = [impurity(left) + impurity(~left) for left in (rows <= sums[0]).T]
    with np.errstate(invalid="ignore"):
        best = _best_cut.py_func(own, codes, weights, 0.5, 3, rows[own], sums)
    assert [*impurities, np.inf][best] == pytest.approx(min(impurities))


def test_a_large_forest_is_scikit_learns():
    rng, rows, codes = np.random.default_rng(0), X[:60], Y[:60]
    own = join([grow_tree(rows, codes, np.ones(60), 8, 0.5, rng) for _ in range(400)])
    peer, other = (
        ExtraTreesClassifier(400, max_features=8, random_state=seed)
        .fit(rows, codes)
        .predict_proba(X)
        for seed in (0, 1)
    )
    assert np.abs(own.predict(X, 10) - peer).mean() < 1.2 * np.abs(other - peer).mean()


def test_only_a_dense_pool_that_is_not_small_is_compiled_for(monkeypatch):
    assert type(class_trees(View(X))) is ClassTrees
    monkeypatch.setattr(_jit, "SMALL", 100)
    assert type(class_trees(View(X))) is CompiledClassTrees
    assert type(class_trees(View(csr_array(X)))) is ClassTrees


def test_any_layout_of_the_rows_and_a_pickle_predict_alike(monkeypatch):
    monkeypatch.setattr(_jit, "SMALL", 100)
    labels = np.where(np.arange(200) < 70, Y[:200], -1)
    model = StackedGRFClassifier().fit(np.asfortranarray(X[:200]), labels)
    other = pickle.loads(pickle.dumps(StackedGRFClassifier().fit(X[:200], labels)))
    assert model.weights_["trees"] > 0
    assert_allclose(model.predict_proba(X), other.predict_proba(X), atol=1e-6)
    assert_array_equal(model.predict(X[250:251]), model.predict(X)[250])
