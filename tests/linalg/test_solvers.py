import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgrf.graph import as_adjacency
from skgrf.linalg import make_solver
from tests import dense
from tests.graphs import graphs, grid_graph, path_graph, random_graph

# On graphs this small, "auto" is the banded factor.
METHODS = ["auto", "direct", "cg"]
STAR = sparse.csr_array(np.pad(np.ones((1, 299)), ((0, 299), (1, 0))))
GRAPHS = {
    "components": random_graph((25, 9, 2, 1)),
    "grid": grid_graph(15),
    "wide panels": random_graph((260,), density=0.04),
    "complete": random_graph((140,), density=1),
    "hub": STAR + STAR.T + path_graph(300),
    "no edges": sparse.csr_array((3, 3)),
}


def dense_inverse(graph, shift):
    clamped = np.isinf(shift)
    Q = dense.precision(graph, delta=np.where(clamped, 0, shift))
    return dense.covariance(Q, np.flatnonzero(clamped))


def assert_inverts(solver, inverse):
    rhs = np.random.default_rng(0).normal(size=(len(inverse), 3))
    close = {"rtol": 1e-8, "atol": 1e-9}
    assert_allclose(solver.solve(rhs), inverse @ rhs, **close)
    assert_allclose(solver.solve(rhs[:, 0]), inverse @ rhs[:, 0], **close)
    assert_allclose(solver.inverse_diagonal(), np.diag(inverse), **close)
    assert_allclose(solver.squared_inverse_diagonal(), (inverse**2).sum(1), **close)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", GRAPHS)
def test_sparse_equals_dense(name, method):
    graph = as_adjacency(GRAPHS[name])
    shift = np.random.default_rng(0).uniform(0.01, 0.2, graph.shape[0])
    shift[1::17] = np.inf
    assert_inverts(make_solver(graph, shift, method), dense_inverse(graph, shift))


@pytest.mark.parametrize("method", ["auto", "direct"])
@pytest.mark.parametrize("name", GRAPHS)
def test_an_updated_factor_equals_dense(name, method):
    graph = as_adjacency(GRAPHS[name])
    rng = np.random.default_rng(0)
    solver = make_solver(graph, np.full(graph.shape[0], 0.05), method)
    solver.column(0)
    for k, node in enumerate(rng.permutation(graph.shape[0])[:120].tolist()):
        solver.add_shift(node, np.inf if k % 2 else 3.0)
    assert_inverts(solver, dense_inverse(graph, solver.shift))


@pytest.mark.parametrize("method", METHODS)
@given(graph=graphs(), amount=st.sampled_from([0.1, 1e6, np.inf]))
def test_singular_components(graph, amount, method):
    graph, L = as_adjacency(graph), dense.laplacian(graph)
    solver = make_solver(graph, np.zeros(len(L)), method)
    G = solver.solve(np.eye(len(L)))
    assert_allclose(L @ G @ L, L, atol=1e-8)
    assert_allclose(G, G.T, atol=1e-8)
    assert_allclose(solver.inverse_diagonal(), np.diag(G), atol=1e-8)

    for node in np.unique(connected_components(graph)[1], return_index=True)[1]:
        solver.add_shift(int(node), amount)
    assert_inverts(solver, dense_inverse(graph, solver.shift))


@pytest.mark.parametrize("method", METHODS)
def test_a_copy_is_independent(method):
    solver = make_solver(as_adjacency(random_graph()), np.full(30, 0.1), method)
    before = solver.column(0)
    solver.copy().add_shift(3, np.inf)
    assert_array_equal(solver.column(0), before)


@pytest.mark.parametrize("method", METHODS)
def test_a_zero_right_hand_side(method):
    solver = make_solver(as_adjacency(random_graph()), np.full(30, 0.1), method)
    assert not solver.solve(np.zeros(30)).any()


@pytest.mark.parametrize("method", ["auto", "direct"])
def test_the_factor_is_accurate_for_weights_of_any_scale(method):
    # On a path clamped at one end, a variance is the sum of the resistances to it.
    weights = 10.0 ** np.random.default_rng(0).uniform(-40, 40, 249)
    graph = as_adjacency(sparse.diags_array([weights] * 2, offsets=[1, -1]))
    shift = np.r_[np.inf, np.zeros(249)]
    variances = make_solver(graph, shift, method).inverse_diagonal()
    assert_allclose(variances[1:], np.cumsum(1 / weights), rtol=1e-12)
