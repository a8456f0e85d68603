import numpy as np
from hypothesis import given
from scipy import sparse
from scipy.sparse.linalg import splu

from skgrf.graph import as_adjacency
from skgrf.linalg._levels import search_levels
from skgrf.linalg.direct._ordering import order_nodes
from skgrf.linalg.direct._pattern import analyse
from tests import dense
from tests.graphs import expander, graphs, grid_graph, random_graph


def order_of(graph, max_entries=np.inf, max_flops=np.inf):
    graph = as_adjacency(graph)
    return order_nodes(graph, search_levels(graph), max_entries, max_flops)


def filled(graph, order):
    """Eliminate the nodes one by one, joining the neighbours of each."""
    edges = graph.toarray()[np.ix_(order, order)] != 0
    for j in range(len(edges)):
        edges[j + 1 :, j + 1 :] |= np.outer(edges[j + 1 :, j], edges[j + 1 :, j])
    return np.tril(edges, -1)


@given(graphs(max_size=40))
def test_the_pattern_holds_all_the_fill(graph):
    order = order_of(graph)
    assert sorted(order) == list(range(graph.shape[0]))

    pattern = analyse(as_adjacency(graph), order)
    fill = filled(graph, pattern.order)
    assert fill.sum() == filled(graph, order).sum()
    for j, p in enumerate(pattern.panel):
        rows = pattern.rows[pattern.row_start[p] : pattern.row_start[p + 1]]
        assert set(np.flatnonzero(fill[:, j])) <= set(rows)


def test_a_tree_has_no_fill():
    tree = random_graph((200,), density=0)
    assert filled(tree, order_of(tree)).sum() == 199


def test_the_fill_is_near_that_of_superlu():
    grid = grid_graph(22)
    matrix = sparse.csc_array(dense.precision(grid, delta=1))
    theirs = splu(matrix, "MMD_AT_PLUS_A").L.nnz - grid.shape[0]
    assert filled(grid, order_of(grid)).sum() < 1.15 * theirs


def test_it_gives_up_at_either_limit():
    graph = expander(500)
    assert order_of(graph, max_entries=5000.0) is None
    assert order_of(graph, max_flops=1e5) is None
