import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import normalize

from skgrf import GRFClassifier
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import NeighborGraph
from skgrf.graph.neighbors import _table

both_forms = pytest.mark.parametrize("form", [np.array, sparse.csr_array])


def first_labels(y, n_labels):
    return np.where(np.arange(len(y)) < n_labels, y, -1)


@both_forms
def test_copies_share_the_edges_of_the_distinct_rows(form):
    distinct = np.random.default_rng(0).normal(size=(30, 3))
    groups = np.r_[np.arange(30), [4] * 7, [9] * 40]
    graph = GRFClassifier().fit(form(distinct[groups]), groups).graph_.toarray()
    expected = (NeighborGraph(distinct, 10).adjacency + np.eye(30))[groups]
    strongest = np.column_stack([graph[:, groups == g].max(axis=1) for g in range(30)])
    expected[np.flatnonzero(np.bincount(groups) == 1), np.bincount(groups) == 1] = 0
    assert_allclose(strongest, expected)
    assert_array_equal(graph[np.ix_(groups == 4, groups == 4)], 1 - np.eye(8))


@both_forms
@pytest.mark.parametrize("sizes", [[1] * 99 + [60], [4] * 30])
def test_many_copies_hang_from_the_first(form, sizes, monkeypatch):
    monkeypatch.setattr(_table, "_MAX_STARLESS", 0)
    n = len(sizes)
    distinct = np.random.default_rng(0).normal(size=(n, 3))
    groups = np.r_[np.arange(n), np.repeat(np.arange(n), np.subtract(sizes, 1))]
    graph = GRFClassifier().fit(form(distinct[groups]), groups % 2).graph_.toarray()
    assert_array_equal(graph[n:] > 0, np.eye(len(groups))[groups[n:]])
    # The edge between two groups weighs as much as their copies' edges would.
    single = NeighborGraph(distinct, 10).adjacency.toarray()
    assert (graph[:n, :n] >= single * np.maximum.outer(sizes, sizes) - 1e-9).all()
    assert (graph[:n, :n] <= single * np.add.outer(sizes, sizes) + 1e-9).all()


@both_forms
def test_discrete_features(form):
    X = np.random.default_rng(0).integers(0, 2, (1500, 6))
    model = GRFClassifier().fit(form(X), first_labels(X[:, 0], 40))
    assert not model.unreached_.any()
    assert model.score(form(X), X[:, 0]) > 0.9
    assert model.score(form(X[::-1]), X[::-1, 0]) > 0.9


@pytest.mark.parametrize("step", [1, -1])
def test_many_copies_follow_their_majority_in_any_order(step):
    y = np.repeat([0, 1, -1], [10, 80, 10])[::step]
    model = GRFClassifier().fit(np.zeros((100, 1)), y)
    assert (model.transduction_[y == -1] == 1).all()
    assert model.predict([[0]]).tolist() == [1]


@both_forms
@pytest.mark.parametrize("graph", ["knn", "rbf"])
def test_empty_documents_change_nothing_else(form, graph):
    rng = np.random.default_rng(0)
    y = np.arange(150) % 3
    X = normalize(
        rng.random((150, 90)) < 0.05 + 0.2 * (np.arange(90) % 3 == y[:, None])
    )
    clean = GRFClassifier(graph).fit(form(X), first_labels(y, 9))
    with pytest.warns(UnreachedWarning, match="12 of the 162"):
        padded = GRFClassifier(graph).fit(
            form(np.pad(X, ((0, 12), (0, 0)))), first_labels(np.arange(162) % 3, 9)
        )
    assert_allclose(padded.graph_[:150, :150].toarray(), clean.graph_.toarray())
    with pytest.warns(UnreachedWarning, match="1 of the 1 rows"):
        clean.predict(form(np.zeros((1, 90))))


def test_zeros_among_one_hot_rows_are_a_category():
    X = np.tile([[0, 0], [1, 0], [0, 1]], (5, 1))
    model = GRFClassifier().fit(X, first_labels(np.arange(15) % 3, 3))
    assert model.transduction_.tolist() == [0, 1, 2] * 5
