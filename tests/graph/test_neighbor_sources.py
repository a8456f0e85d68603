"""Approximate neighbours, and neighbours that were found elsewhere."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import (
    KNeighborsTransformer,
    RadiusNeighborsTransformer,
    kneighbors_graph,
)
from sklearn.pipeline import make_pipeline

from skgrf import ActiveLearner, GRFClassifier
from skgrf.exceptions import EstimateWarning, UnreachedWarning
from skgrf.graph import ApproximateIndex, ExactIndex
from skgrf.graph.neighbors import _approximate, _index
from skgrf.graph.neighbors._approximate import InvertedFile

GIVEN = "precomputed_nearest_neighbors"
X, Y = make_blobs(300, centers=3, cluster_std=3, n_features=4, random_state=0)
X[7] = X[8]
NEW, X, Y = X[250:], X[:250], np.where(np.arange(250) < 15, Y[:250], -1)
DISTINCT = X[8:], Y[8:]  # duplicates tie for the last neighbour


@pytest.fixture
def cells(monkeypatch):
    """Have the approximate index treat a small table as a large one."""
    monkeypatch.setattr(_approximate, "is_small", lambda n_rows: False)


def test_a_search_in_parts_equals_brute_force(monkeypatch):
    monkeypatch.setattr(_index, "_ROWS_PER_PART", 64)
    distances, neighbors = ExactIndex(X, 5).search_own()
    dense = pairwise_distances(X) + np.diag(np.full(len(X), np.inf))
    assert_allclose(distances, np.sort(dense)[:, :5], atol=1e-6)
    assert_allclose(distances, np.take_along_axis(dense, neighbors, 1), atol=1e-6)


@pytest.mark.parametrize("n_found", [10, 25])
def test_a_neighbours_transformer_gives_the_knn_model(n_found):
    X, Y = DISTINCT
    search = KNeighborsTransformer(n_neighbors=n_found)
    pipeline = make_pipeline(search, GRFClassifier(GIVEN)).fit(X, Y)
    own = GRFClassifier().fit(X, Y)
    for rows in X, X[20:30], NEW:
        assert_allclose(pipeline.predict_proba(rows), own.predict_proba(rows))


def test_a_stored_zero_is_a_duplicate():
    model = GRFClassifier(GIVEN).fit(KNeighborsTransformer().fit_transform(X), Y)
    assert model.graph_[7, 8] == 1


@pytest.mark.parametrize(
    "distances",
    [pairwise_distances, lambda rows: kneighbors_graph(rows, 10, mode="distance")],
    ids=["dense", "without the diagonal"],
)
def test_other_forms_of_distances_give_the_knn_graph(distances):
    given = GRFClassifier(GIVEN).fit(distances(X[8:]), Y[8:])
    own = GRFClassifier().fit(X[8:], Y[8:])
    assert_allclose(given.graph_.toarray(), own.graph_.toarray(), atol=1e-9)


def test_rows_may_have_few_neighbours_or_none():
    rows = np.vstack([X, [[99, 99, 99, 99]]])
    distances = RadiusNeighborsTransformer(radius=6).fit_transform(rows)
    with pytest.warns(UnreachedWarning):
        model = GRFClassifier(GIVEN).fit(distances, [*Y, -1])
    assert model.unreached_[-1]
    assert model.unreached_.mean() < 0.05
    assert np.isfinite(model.label_distributions_).all()


def test_bad_distances_are_named():
    with pytest.raises(ValueError, match="must be square"):
        GRFClassifier(GIVEN).fit(X, Y)
    with pytest.raises(ValueError, match=r"distance at \(0, 1\) is -2"):
        GRFClassifier(GIVEN).fit([[0, -2], [1, 0]], [0, 1])
    with pytest.warns(UserWarning, match="For similarities"):
        GRFClassifier(GIVEN).fit([[1, 0.2], [0.2, 1]], [0, 1])


def test_approximate_neighbours_are_nearly_all_true(cells):
    digits = load_digits().data
    found = ApproximateIndex(digits, 10).search_own()[0]
    assert np.isclose(found, ExactIndex(digits, 10).search_own()[0]).mean() > 0.98


@pytest.mark.parametrize("scale", [1e-60, 1, 1e60])
def test_the_approximate_model_matches_and_pickles(cells, scale):
    model = GRFClassifier("approximate_knn").fit(scale * X, Y)
    model = pickle.loads(pickle.dumps(model))
    own = GRFClassifier().fit(X, Y)
    for rows in X, X[20:30], NEW:
        assert_array_equal(model.predict(scale * rows), own.predict(rows))


def test_approximate_picks_are_repeatable(cells):
    learner = ActiveLearner(GRFClassifier("approximate_knn"))
    assert_array_equal(learner.fit(X).query(5), learner.fit(X).query(5))


@pytest.mark.parametrize("n_rows", [1, 3, 400])
def test_few_or_identical_rows(cells, n_rows):
    distances, neighbors = ApproximateIndex(np.ones((n_rows, 2)), 10).search_own()
    assert not distances.any()
    assert neighbors.shape == (n_rows, min(10, n_rows - 1))
    assert (neighbors != np.arange(n_rows)[:, None]).all()


def test_poor_recall_is_reported(cells, monkeypatch):
    monkeypatch.setattr(_approximate, "_MAX_PROBES", 2)
    noise = np.random.default_rng(0).normal(size=(1000, 50))
    with pytest.warns(EstimateWarning, match="of the true neighbours"):
        ApproximateIndex(noise, 5).search_own()


def test_what_the_approximate_search_needs_is_named():
    with pytest.raises(ValueError, match="TruncatedSVD"):
        GRFClassifier("approximate_knn").fit(sparse.csr_array(X), Y)


@given(
    seed=st.integers(0, 99),
    gap=st.sampled_from([0, 1e6]),
    decimals=st.sampled_from([0, 9]),
    k=st.integers(1, 30),
)
def test_a_search_of_all_cells_is_brute_force(seed, gap, decimals, k):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(90, 3)).round(decimals) + gap * rng.integers(
        2, size=(90, 1)
    )
    file = InvertedFile(rows)
    distances, neighbors = file.search(rows, file.nearest_cells(rows, 90), k)
    apart = np.linalg.norm(rows[:, None] - rows, axis=2)
    assert_array_equal(neighbors, apart.argsort(axis=1, kind="stable")[:, :k])
    assert_allclose(distances, np.sort(apart, axis=1)[:, :k])


def test_approximate_neighbours_do_not_depend_on_the_batch(cells):
    rows = np.random.default_rng(0).integers(3, size=(500, 8)) / 10
    index = ApproximateIndex(rows[:400], 10)
    alone = np.vstack([index.search(row[None])[1] for row in rows[400:]])
    assert_array_equal(index.search(rows[400:])[1], alone)
