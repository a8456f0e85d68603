"""No column or cell decides a result by its scale alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

from skgrf import (
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
)
from skgrf.graph import Units
from skgrf.graph.neighbors._units import _reach

RANDOM = np.random.default_rng(0)
DIGITS, DIGIT = (each[:500] for each in load_digits(return_X_y=True))
CLASSES = np.arange(400) % 4
NOISE = RANDOM.normal(size=(400, 120))
EMBEDDINGS = normalize(NOISE + 0.4 * RANDOM.normal(size=(4, 120))[CLASSES])


def with_cell(X, value):
    X = X.copy()
    X[50, 3] = value
    return X


def with_millions(X):
    return np.c_[X, 1e6 * np.random.default_rng(1).normal(size=len(X))]


def score(kind, X, y, n_labels=40):
    """Return the score on the unlabelled rows, of which the last 100 are new."""
    given = y[:-100].astype(float)
    given[n_labels:] = np.nan
    return kind().fit(X[:-100], given).score(X[n_labels:], y[n_labels:])


@pytest.mark.parametrize("spoil", [with_millions, lambda X: with_cell(X, 1e12)])
@pytest.mark.parametrize(
    ("kind", "y"),
    [
        (StackedGRFClassifier, CLASSES),
        (GRFRegressor, CLASSES),
        (MultiLabelGRFClassifier, np.c_[CLASSES % 2, CLASSES // 2]),
    ],
)
def test_embeddings_with_a_stray_column_or_cell(kind, y, spoil):
    clean = score(kind, EMBEDDINGS, y)
    assert clean > 0.7
    assert score(kind, spoil(EMBEDDINGS), y) > clean - 0.03


@pytest.mark.parametrize(
    "units", [np.r_[1e-9, np.ones(5)], np.r_[1e9, np.ones(5)], 1e-9]
)
@pytest.mark.parametrize("kind", [StackedGRFClassifier, GRFRegressor])
def test_the_one_informative_column_in_any_unit(kind, units):
    X = NOISE[:, :6]
    y = X[:, 0] if kind is GRFRegressor else X[:, 0] > 0
    assert score(kind, X * units, 1 * y) > score(kind, X, 1 * y) - 0.02 > 0.8


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_digits_with_row_ids(form):
    spoilt = form(np.c_[DIGITS, np.arange(len(DIGITS))])
    clean = score(StackedGRFClassifier, DIGITS, DIGIT)
    assert score(StackedGRFClassifier, spoilt, DIGIT) > clean - 0.03


@pytest.mark.parametrize(
    "X",
    [
        DIGITS,
        DIGITS + RANDOM.normal(0, 0.1, DIGITS.shape),
        scale(DIGITS),
        PCA(30).fit_transform(DIGITS),
        EMBEDDINGS * np.r_[1e-30, np.ones(119)],
        np.c_[NOISE[:, :3], np.eye(80)[np.arange(400) % 80]],
        np.c_[NOISE[:, :3], 1e-16 * NOISE[:, 3]],
        np.c_[NOISE[:, 0], 1e9 + 1e-7 * NOISE[:, 1]],
        np.ones((5, 3)),
    ],
)
def test_a_table_in_one_unit_is_left_as_it_is(X):
    assert Units(X).convert(X) is X


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([1, 3, 9, 251]), st.integers(1, 12))
def test_sparse_equals_dense_and_columns_keep_their_order(seed, n_rows, n_columns):
    random = np.random.default_rng(seed)
    X = random.standard_cauchy((n_rows, n_columns)) ** 3
    X *= 10.0 ** random.integers(-9, 200, n_columns)
    X *= random.random(X.shape) < random.random(n_columns)
    stored, before = sparse.csr_array(X), X.copy()
    dense = Units(X).convert(X)
    assert_allclose(sparse.csr_array(Units(stored).convert(stored)).toarray(), dense)
    assert_array_equal(X, before)
    assert_array_equal(stored.toarray(), before)
    assert (np.diff(np.take_along_axis(dense, X.argsort(0), 0), axis=0) >= 0).all()
    sizes = [abs(each[each != 0]) if each.any() else 0 for each in X.T]
    expected = [np.quantile(each, 0.99, method="lower") for each in sizes]
    assert_array_equal(_reach(stored), expected)


def test_a_row_with_a_wild_cell_is_still_itself():
    X, y = (
        with_cell(NOISE[:100, :4], 1e12),
        np.where(np.arange(100) < 60, CLASSES[:100], -1),
    )
    model = StackedGRFClassifier().fit(X, y)
    assert_allclose(model.predict_proba(X), model.label_distributions_)


def test_the_pure_field_and_a_given_gamma_take_the_units_as_they_are():
    X = NOISE[:60, :3] * [1, 1, 50]
    pure = GRFClassifier("rbf", gamma=0.01).fit_pool(X).graph_.toarray()
    assert_allclose(pure[0, 1], np.exp(-0.01 * np.sum((X[0] - X[1]) ** 2)))
    assert_allclose(GRFRegressor("rbf", gamma=0.01).fit_pool(X).graph_.toarray(), pure)


def test_a_rare_category_that_leaks_into_other_rows_is_not_enlarged():
    # As an SVD of a column of strings encodes it.
    rare = 1e-7 * NOISE[:, 20]
    rare[7] = 1
    X = np.c_[NOISE[:, :20], rare]
    assert Units(X).convert(X) is X


def test_an_enlarged_column_has_no_wild_cell():
    faint = 1e-9 * NOISE[:, 20]
    faint[7] = 1e-4
    X = np.c_[NOISE[:, :20], faint]
    spreads = Units(X).convert(X).std(axis=0)
    assert 0.3 < spreads[-1] / spreads[0] < 3
