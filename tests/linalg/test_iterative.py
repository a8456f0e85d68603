import multiprocessing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from skgrf.graph import as_adjacency
from skgrf.linalg import IterativeSolver, make_solver
from skgrf.linalg.iterative import _solver
from skgrf.linalg.iterative._conjugate import split_triangles
from skgrf.linalg.iterative._sampled_factor import sample_factor
from tests import dense
from tests.graphs import (
    core_with_chain,
    expander,
    graphs,
    grid_graph,
    path_graph,
    random_graph,
)
from tests.linalg.test_solvers import GRAPHS, assert_inverts, dense_inverse


@pytest.fixture
def stalled(monkeypatch):
    """Make Gauss-Seidel give up at once."""
    monkeypatch.setattr(_solver, "_PATIENCE", 1)
    monkeypatch.setattr(_solver, "_STEPS", 1)


def count_steps(monkeypatch, kernel):
    calls, iterate = [], getattr(_solver, kernel)
    monkeypatch.setattr(_solver, "_STEPS", 1)
    monkeypatch.setattr(_solver, kernel, lambda *a: calls.append(1) or iterate(*a))
    return calls


def grounded(graph):
    return as_adjacency(graph), np.r_[np.inf, np.zeros(graph.shape[0] - 1)]


def multiplied_out(graph, shift):
    n = len(shift)
    factor = sample_factor(split_triangles(graph, np.arange(n))[1], shift)
    start, indices, values = factor.columns
    M = np.zeros((n, n))
    M[:, factor.order] = sparse.csr_array(
        (values, indices.astype(int), start.astype(int)), (n, n)
    ).T.toarray()
    return (np.eye(n) - M) / factor.reciprocal @ (np.eye(n) - M).T


@pytest.mark.parametrize("n_columns", [1, 2, 4, 5, 8, 9, 37])
def test_threads_and_blocks_of_any_width_equal_dense(n_columns, monkeypatch):
    monkeypatch.setattr(_solver, "_THREADED_ENTRIES", 0)
    monkeypatch.setattr(_solver, "n_threads", lambda: 3)
    graph, shift = grounded(random_graph((60,)))
    scales = np.logspace(-200, 200, n_columns)
    rhs = np.random.default_rng(0).random((60, n_columns))
    rhs[:, 1:2] = 0
    solution = IterativeSolver(graph, shift).solve(rhs * scales)
    assert_allclose(solution / scales, dense_inverse(graph, shift) @ rhs, rtol=1e-9)


@pytest.mark.parametrize("name", GRAPHS)
def test_the_sampled_factor_leads_to_the_dense_inverse(name, stalled):
    graph = as_adjacency(GRAPHS[name])
    solver = IterativeSolver(graph, np.full(graph.shape[0], 0.05))
    solver.column(0)
    solver.add_shift(1, np.inf), solver.add_shift(2, 5.0)  # which it does not know of
    assert_inverts(solver, dense_inverse(graph, solver.shift))


def test_a_label_frees_the_node_that_grounded_its_component(stalled):
    graph = as_adjacency(grid_graph(6))
    solver = IterativeSolver(graph, np.zeros(36))
    solver.column(0)
    solver.add_shift(35, 2.0)
    assert_inverts(solver, dense_inverse(graph, solver.shift))


@given(graph=graphs(max_size=30), shift=st.sampled_from([1e-3, 1.0]))
def test_sampling_keeps_the_row_sums(graph, shift):
    product = multiplied_out(as_adjacency(graph), np.full(graph.shape[0], shift))
    assert_allclose(product.sum(axis=1), shift, rtol=1e-8)


def test_sampling_is_exact_on_a_tree():
    tree = as_adjacency(random_graph((80,), density=0))
    product = multiplied_out(tree, np.full(80, 0.1))
    assert_allclose(product, dense.precision(tree, delta=0.1), atol=1e-12)


def test_a_social_graph_takes_few_steps(monkeypatch):
    steps = count_steps(monkeypatch, "iterate_gauss_seidel")
    IterativeSolver(*grounded(expander(5000))).column(9)
    assert len(steps) < 30


@pytest.mark.parametrize("graph", [grid_graph(150), core_with_chain(2000, 5000)])
def test_meshes_and_chains_take_few_steps_once_it_stalls(graph, monkeypatch):
    wasted = count_steps(monkeypatch, "iterate_gauss_seidel")
    steps = count_steps(monkeypatch, "iterate_factored")
    ones = np.ones(graph.shape[0])
    solution = IterativeSolver(*grounded(graph)).solve(ones)
    assert_allclose(solution, make_solver(*grounded(graph), "direct").solve(ones), 1e-7)
    assert len(wasted) < 150
    assert 0 < len(steps) < 60


def test_running_out_of_steps_is_reported(stalled, monkeypatch):
    monkeypatch.setattr(_solver, "_MAX_ITERATIONS", 2)
    with pytest.warns(ConvergenceWarning, match='solver="direct"'):
        IterativeSolver(*grounded(grid_graph(20))).column(399)


def test_a_system_too_ill_conditioned_for_doubles_is_reported():
    solver = IterativeSolver(as_adjacency(grid_graph(5)), np.full(25, 1e-15))
    with pytest.warns(ConvergenceWarning):
        solver.column(3)


def test_faint_entries_get_all_their_digits():
    graph, shift = as_adjacency(core_with_chain(100, 400)), np.full(500, 0.5)
    rhs = np.eye(500, 2)
    solver = IterativeSolver(graph, shift)
    solution = np.maximum(solver.solve(rhs), 0)
    solver.sharpen(solution, rhs.any(axis=1))
    expected = make_solver(graph, shift, "direct").solve(rhs)
    assert expected.min() < 1e-100
    assert_allclose(solution, expected, rtol=1e-4)


def _solve_path():
    return IterativeSolver(*grounded(path_graph(30))).solve(np.eye(30))


@pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"
)
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_process_can_fork_after_threads_ran(monkeypatch):
    monkeypatch.setattr(_solver, "_THREADED_ENTRIES", 0)
    monkeypatch.setattr(_solver, "n_threads", lambda: 2)
    here = _solve_path()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(_solve_path).get(60), here)
