"""A row's prediction is its own, whichever rows come with it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import rbf_kernel

from skgrf import GRFClassifier

pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")


def assert_rows_are_their_own(method, X, rng):
    whole = method(X)
    n = X.shape[0]
    for rows in (
        rng.permutation(n),
        rng.integers(n, size=n),
        *rng.integers(n, size=(3, 1)),
    ):
        assert_allclose(method(X[rows]), whole[rows], atol=1e-9)


@pytest.mark.parametrize("graph", ["knn", "rbf", "precomputed"])
@settings(max_examples=15)
@given(
    seed=st.integers(0, 10_000),
    n_values=st.sampled_from([2, 3, 50]),
    is_sparse=st.booleans(),
)
def test_batches_orders_and_copies_change_nothing(graph, seed, n_values, is_sparse):
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(40, 3))  # few values make copies and ties
    new = rng.integers(n_values + 1, size=(15, 3))
    y = np.where(np.arange(40) < 12, np.arange(40) % 3, -1)
    if graph == "precomputed":
        X, new = (rbf_kernel(rows, X, gamma=1 / n_values**2) for rows in (X, new))
    form = csr_array if is_sparse else np.asarray
    model = GRFClassifier(graph, n_neighbors=4).fit(form(X), y)
    for rows in X, np.r_[X, new]:
        assert_rows_are_their_own(model.predict_proba, form(rows), rng)
        assert_rows_are_their_own(model.predict_variance, form(rows), rng)
