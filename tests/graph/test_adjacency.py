import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from skgrf.graph import as_adjacency, as_network, locate
from tests.graphs import graphs, random_graph

WEIGHTS = np.ceil(random_graph((8,)).toarray())
FORMS = [np.array, np.ndarray.tolist, sparse.csr_matrix, sparse.coo_matrix]
FORMS += [sparse.csr_array, sparse.csc_array, sparse.coo_array, sparse.lil_array]
FORMS += [sparse.dok_array, sparse.bsr_array, sparse.dia_array]


def dense_of(graph):
    return as_network(graph).adjacency.toarray()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1"])
def test_every_form_gives_the_same_graph_and_is_left_alone(form, dtype):
    looped = (WEIGHTS + 2 * np.eye(8)).astype(dtype)
    given = form(looped)
    assert_array_equal(dense_of(given), WEIGHTS)
    assert_array_equal(given.toarray() if sparse.issparse(given) else given, looped)


@pytest.mark.parametrize("dtype", [bool, np.float16, object])
def test_dtypes_that_scipy_lacks(dtype):
    assert_array_equal(dense_of((WEIGHTS > 0).astype(dtype)), WEIGHTS > 0)


def test_stored_zeros_are_no_edges_and_repeats_add_up():
    data = np.array([200, 200, 200, 200, 0, 0], np.uint8)
    given = sparse.coo_array((data, ([0, 0, 1, 1, 1, 2], [1, 1, 0, 0, 2, 1])))
    assert as_network(given).adjacency.data.tolist() == [400, 400]
    assert given.nnz == 6


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
def test_a_bad_weight_is_named(bad, form):
    weights = WEIGHTS.copy()
    weights[5, 2] = bad
    with pytest.raises(ValueError, match=rf"weight at \(5, 2\) is {bad}"):
        as_network(form(weights))


def test_a_bad_weight_is_named_by_its_nodes():
    with pytest.raises(ValueError, match=r"weight at \('a', 'b'\) is -2"):
        as_network(nx.Graph([("a", "b", {"weight": -2})]))


@pytest.mark.parametrize("graph", [np.ones((3, 2)), np.ones(3), 5, nx.Graph()])
def test_the_adjacency_must_be_square(graph):
    with pytest.raises(ValueError, match=r"must be square.*graph_from_edges"):
        as_network(graph)


@pytest.mark.parametrize("form", [np.array, lambda a: nx.DiGraph(np.array(a))])
def test_a_directed_graph_takes_the_larger_weight(form):
    with pytest.warns(UserWarning, match="directed: 2 pairs"):
        result = dense_of(form([[0, 1, 0], [3, 0, 2], [0, 0, 0]]))
    assert_array_equal(result, [[0, 3, 0], [3, 0, 2], [0, 2, 0]])


def test_a_table_of_edges_is_pointed_to_its_function():
    with pytest.raises(ValueError, match="graph_from_edges"):
        as_network(pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}))


def test_rounding_does_not_count_as_direction():
    result = dense_of([[0, 1], [1 + 1e-12, 0]])
    assert_array_equal(result, result.T)


def test_a_square_frame_names_its_nodes():
    frame = pd.DataFrame(WEIGHTS, index=list("hgfedcba"), columns=list("hgfedcba"))
    network = as_network(frame[sorted(frame.columns)])
    assert_array_equal(network.adjacency.toarray(), WEIGHTS)
    assert locate(network, ["a", "h"]).tolist() == [7, 0]


@pytest.mark.parametrize(
    "ids",
    [
        [2, 0],
        [[2], [0]],
        np.array([[2.0], [0.0]]),
        np.array([2, 0], np.uint8),
        pd.Series([2, 0], dtype="Int64"),
        pd.DataFrame({"id": [2, 0]}),
        range(2, -1, -2),
    ],
)
def test_forms_of_node_ids(ids):
    assert locate(as_network(WEIGHTS), ids).tolist() == [2, 0]


def test_any_hashable_is_a_node_id():
    graph = nx.Graph([((0, 1), "a"), ("a", 7)])
    assert locate(as_network(graph), [7, (0, 1), "a"]).tolist() == [2, 0, 1]
    assert locate(as_network(graph), graph.nodes).tolist() == [0, 1, 2]


@pytest.mark.parametrize("stranger", [8, -1, 1.5, np.nan, None, "x"])
def test_an_unknown_node_is_named(stranger):
    with pytest.raises(ValueError, match=f"Row 1 of X is {stranger!r}, which is not"):
        locate(as_network(WEIGHTS), [0, stranger])


@pytest.mark.parametrize(
    ("X", "hint"),
    [(WEIGHTS, "knn"), (sparse.csr_array(WEIGHTS), "knn"), (WEIGHTS[0] > 0, "mask")],
)
def test_what_is_not_node_ids(X, hint):
    with pytest.raises(ValueError, match=hint):
        locate(as_network(WEIGHTS), X)


@given(graph=graphs(min_size=2), data=st.data())
def test_any_asymmetry_is_found(numpy_or_kernels, graph, data):
    dense = graph.toarray()
    assert_array_equal(as_adjacency(dense).toarray(), dense)
    edges = np.argwhere(dense).tolist()
    for i, j in data.draw(st.lists(st.sampled_from(edges), min_size=1, max_size=4)):
        dense[i, j] = data.draw(st.sampled_from([0, np.nextafter(dense[i, j], 9), 1]))
    with warnings.catch_warnings(action="ignore"):
        assert_array_equal(as_adjacency(dense).toarray(), np.maximum(dense, dense.T))
