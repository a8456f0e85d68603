import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from skgrf.graph import KernelGraph, NeighborGraph

X = np.random.default_rng(0).normal(size=(40, 20))
both_kinds = pytest.mark.parametrize("kind", [NeighborGraph, KernelGraph])


def test_the_neighbour_graph_equals_its_definition():
    distances = cdist(X, X) + np.diag(np.full(40, np.inf))
    widths = np.sort(distances)[:, [4]]
    weights = np.exp(-6 * (distances / widths) ** 2) * (distances <= widths)
    expected = np.maximum(weights, weights.T)
    assert_allclose(NeighborGraph(X, 5).adjacency.toarray(), expected)


def test_the_kernel_graph_equals_its_definition():
    expected = np.exp(-0.1 * cdist(X, X) ** 2) - np.eye(40)
    assert_allclose(KernelGraph(X, 5, 0.1).adjacency.toarray(), expected)


@both_kinds
@pytest.mark.parametrize(
    "change", [lambda X: 1e-6 * X, lambda X: X + 1e8, sparse.csr_array]
)
def test_units_origin_and_storage_do_not_matter(kind, change):
    expected = kind(X, 5).adjacency.toarray()
    assert_allclose(kind(change(X), 5).adjacency.toarray(), expected, rtol=1e-5)


@both_kinds
@pytest.mark.parametrize(
    "rows", [X[:1], X[:3], np.ones((8, 2)), np.repeat(X[:3], 8, 0)]
)
def test_few_or_identical_rows(kind, rows):
    graph = kind(rows, 5)
    assert np.isfinite(graph.adjacency.data).all()
    assert len(rows) == 1 or (graph.adjacency.sum(axis=1) > 0).all()
    assert (graph.attach(rows[:1] + 0.1)[0].sum(axis=1) > 0).all()


@both_kinds
@pytest.mark.parametrize("fitted", [np.array, sparse.csr_array])
@pytest.mark.parametrize("asked", [np.array, sparse.csr_array])
def test_a_training_row_attaches_to_itself(kind, fitted, asked):
    weights, _ = kind(fitted(X), 5).attach(asked(X[[7, 3]] + 1e-12))
    assert_array_equal(weights.toarray(), np.eye(40)[[7, 3]])


@both_kinds
def test_a_far_row_attaches_to_nothing(kind):
    weights, _ = kind(X, 5).attach(X[:2] + np.array([[0.1], [100]]))
    assert (weights.sum(axis=1) > 0).tolist() == [True, False]


def test_a_kernel_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match='Use graph="knn"'):
        KernelGraph(np.zeros((1_000_000, 1)), 5)
