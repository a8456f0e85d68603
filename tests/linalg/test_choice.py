from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from scipy import sparse

from skgrf.graph import as_adjacency
from skgrf.linalg import _choice, make_solver
from skgrf.linalg._levels import search_levels
from skgrf.linalg.direct import _ordering
from skgrf.linalg.direct._ordering import ENTRIES
from tests.graphs import core_with_chain, expander, grid_graph, random_graph

SOCIAL = as_adjacency(expander(20_000))


def route(graph, n_solves):
    return make_solver(
        as_adjacency(graph), np.ones(graph.shape[0]), "auto", n_solves
    ).name


def set_free_memory(monkeypatch, n_bytes):
    little = SimpleNamespace(available=n_bytes)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: little)


@pytest.mark.parametrize("n_solves", [1, 1000])
def test_auto_factorises_unless_the_factor_fills_in(n_solves):
    assert route(random_graph((300,), density=0.01), n_solves) == "direct"
    assert route(grid_graph(120), n_solves) == "direct"
    assert route(SOCIAL, n_solves) == "cg"
    assert route(core_with_chain(20_000, 20_000), n_solves) == "cg"


def test_many_solves_pay_for_a_factor_that_one_would_not():
    graph = expander(4000)
    assert (route(graph, 1), route(graph, 10_000)) == ("cg", "direct")


def test_weak_links_call_for_a_factor():
    graph = expander(4000).tolil()
    graph[0, 1] = graph[1, 0] = 1e-30
    assert route(graph, 100) == "direct"


def test_a_wide_graph_is_not_even_ordered(monkeypatch):
    monkeypatch.delattr(_choice, "order_nodes")
    assert route(SOCIAL, 1) == "cg"


def test_a_graph_is_not_ordered_for_a_small_gain(monkeypatch):
    graph = sparse.block_diag([grid_graph(15)] * 40)
    assert route(graph, 1000) == "direct"
    monkeypatch.delattr(_choice, "order_nodes")
    assert route(graph, 1) == "cg"


def test_a_few_hubs_are_not_mistaken_for_a_core(monkeypatch):
    set_free_memory(monkeypatch, 1e7)
    ties = sparse.csr_array(np.ones((3, 30_000)))
    graph = as_adjacency(sparse.block_array([[None, ties], [ties.T, None]]))
    assert make_solver(graph, np.ones(30_003), "direct").name == "direct"


def test_a_factor_that_cannot_fit_is_refused_early(monkeypatch):
    set_free_memory(monkeypatch, 1e7)
    seen, eliminate = [], _ordering.eliminate

    def watch(*args):
        eliminate(*args)
        seen.append(args[-2][ENTRIES])

    monkeypatch.setattr(_ordering, "eliminate", watch)
    with pytest.raises(MemoryError, match='solver="cg"'):
        make_solver(SOCIAL, np.ones(20_000), "direct")
    assert 20 * seen[-1] < 0.5 * 1e7


def test_auto_passes_over_a_factor_that_cannot_fit(monkeypatch):
    set_free_memory(monkeypatch, 1e6)
    assert route(grid_graph(120), 1000) == "cg"


def test_levels_cover_each_component_in_turn():
    graph = as_adjacency(sparse.block_diag([grid_graph(3), grid_graph(5), [[0]]]))
    levels = search_levels(graph)
    components = np.split(levels.order, levels.component_start[1:-1])
    assert [sorted(component) for component in components] == [
        [*range(9)],
        [*range(9, 34)],
        [34],
    ]
    assert (levels.depth, levels.width) == (9, 4)
