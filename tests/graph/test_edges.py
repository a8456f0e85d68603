from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skgrf import graph_from_edges

ROWS = [("b", "a", 2.0), ("b", "c", 0.5)]
FRAME = pd.DataFrame(ROWS, columns=["source", "target", "weight"])
EXPECTED = [[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]]


@pytest.mark.parametrize(
    "edges",
    [
        ROWS,
        np.array(ROWS),
        FRAME,
        FRAME[["weight", "target", "source"]],
        FRAME.assign(year=1999).rename(columns=str.title),
        pd.read_csv(StringIO(FRAME.set_axis(["u", "v", "weight"], axis=1).to_csv())),
        FRAME.set_axis(["from", "to", "Weight"], axis=1),
        FRAME.astype({"source": "category", "weight": "Float64"}),
        [*ROWS, ("a", "b", 2.0), ("c", "b", 0.5), ("a", "a", 9.0), ROWS[0]],
    ],
)
def test_forms_of_the_table(edges):
    graph = graph_from_edges(edges)
    assert graph.nodes.tolist() == ["a", "b", "c"]
    assert_array_equal(graph.adjacency.toarray(), EXPECTED)


def test_a_leading_column_is_neither_an_end_nor_a_weight():
    graph = graph_from_edges(pd.DataFrame({"id": [7], "source": [10], "target": [20]}))
    assert graph.nodes.tolist() == [10, 20]
    assert graph.adjacency.data.tolist() == [1, 1]


@pytest.mark.parametrize("header", [list("uvw"), ["from", "to", "strength"]])
def test_a_third_column_of_another_name_is_the_weight(header):
    with pytest.warns(UserWarning, match=f"'{header[2]}' is read as the weights"):
        graph = graph_from_edges(FRAME.set_axis(header, axis=1))
    assert_array_equal(graph.adjacency.toarray(), EXPECTED)


def test_weights_given_apart():
    graph = graph_from_edges(FRAME[["source", "target"]], weights=FRAME["weight"])
    assert_array_equal(graph.adjacency.toarray(), EXPECTED)


def test_integer_ids_survive_a_column_of_weights():
    big = 2**60
    frame = pd.DataFrame({"a": [big + 1], "b": [big], "weight": [0.5]})
    assert graph_from_edges(frame).nodes.tolist() == [big, big + 1]
    assert graph_from_edges(np.array([[10, 3, 0.5]])).nodes.dtype.kind == "i"


def test_nodes_give_the_order_and_keep_isolated_ones():
    graph = graph_from_edges(ROWS, nodes=["z", "c", "b", "a"])
    assert graph.adjacency.sum(axis=1).tolist() == [0, 0.5, 2.5, 2]
    assert graph_from_edges([], nodes=["z"]).adjacency.shape == (1, 1)


NAMES = st.sampled_from([0, 1, 7, "a", "b", (0, 1), frozenset("x")])


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1))
def test_it_equals_a_set_of_pairs(edges):
    graph = graph_from_edges(edges)
    names = graph.nodes.tolist()
    pairs = {frozenset(edge) for edge in edges}
    expected = [[a != b and {a, b} in pairs for b in names] for a in names]
    assert set(names) == set().union(*pairs)
    assert_array_equal(graph.adjacency.toarray(), expected)


def test_conflicting_weights_warn_and_keep_the_largest():
    with pytest.warns(UserWarning, match="more than one weight, such as edge 2"):
        graph = graph_from_edges([*ROWS, ("a", "b", 1.0)])
    assert_array_equal(graph.adjacency.toarray(), EXPECTED)


def test_a_number_beside_its_text_is_refused_unless_nodes_lists_both():
    with pytest.raises(ValueError, match="1 and '1' would be two different nodes"):
        graph_from_edges(pd.DataFrame({"a": [1, 2], "b": ["x", "1"]}))
    assert len(graph_from_edges([(1, "1"), ("", 1)], nodes=[1, "1", ""])) == 3


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([("a", "b", -1)], {}, "Edge 0, from 'a' to 'b', has weight -1"),
        ([ROWS[0], ("a", "c", None)], {}, "Edge 1, from 'a' to 'c', has weight nan"),
        ([("a", "b", "friend")], {}, "Weights must be numbers.*friend"),
        ([("a", "b"), ("a", None)], {}, "Edge 1 lacks"),
        (np.array([[0, 1], [np.nan, 1]]), {}, "Edge 1 lacks"),
        ([("a", "b"), ROWS[0]], {}, "Edge 1 is"),
        ("edges.csv", {}, "pandas"),
        (np.zeros((2, 5)), {}, "5 columns"),
        ([], {}, "empty"),
        (np.empty((0, 2)), {}, "empty"),
        (ROWS, {"weights": [1, 2]}, "not both"),
        ([("a", "b")], {"weights": [1, 2]}, r"1 edges, but weights has shape \(2,\)"),
        (ROWS, {"nodes": ["a", "b"]}, "Edge 1 names 'c'"),
        (ROWS, {"nodes": list("abca")}, "lists 'a' twice"),
    ],
)
def test_bad_tables(edges, options, message):
    with pytest.raises(ValueError, match=message):
        graph_from_edges(edges, **options)


def test_spaces_after_the_commas_are_refused():
    with pytest.raises(ValueError, match=r"' b' and 'b' .*skipinitialspace"):
        graph_from_edges(pd.read_csv(StringIO("source,target\na, b\nb, c")))


def read_text(text, **options):
    return pd.read_csv(StringIO(text), dtype=str, keep_default_na=False, **options)


@pytest.mark.parametrize("lines", ["a,b,1\nb,c,2", "7,8,1\n7,9,2", "a,c,1\nb,c,2"])
def test_a_header_that_is_shorter_than_the_lines_is_refused(lines):
    text = f"source,target\n{lines}"
    with pytest.raises(ValueError, match="looks like the sources"):
        graph_from_edges(read_text(text))
    graph = graph_from_edges(read_text(text, header=0, names=list(FRAME)))
    assert (len(graph.nodes), graph.adjacency.max()) == (3, 2)


@pytest.mark.parametrize(
    "text", [",source,target\n0,1,2\n1,0,2", "id,source,target\ne1,a,b\ne2,b,c"]
)
def test_a_saved_index_is_not_taken_for_the_sources(text):
    edges = read_text(text, index_col=0)
    assert len(graph_from_edges(edges).nodes) == 3


def test_a_file_that_starts_with_comments_is_told_the_remedy():
    text = "# Directed graph\n0\t1\n1\t2"
    with pytest.raises(ValueError, match="comment='#'"):
        graph_from_edges(read_text(text))
    edges = read_text(text, sep="\t", comment="#", header=None)
    assert graph_from_edges(edges).nodes.tolist() == ["0", "1", "2"]
