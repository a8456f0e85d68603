"""Graphs as people save them."""

from io import StringIO

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgrf import GRFClassifier, graph_from_edges
from skgrf.graph import as_network


def with_pandas(text, **options):
    return pd.read_csv(StringIO(text), **options)


def with_polars(text, **options):
    return pl.read_csv(StringIO(text), **options)


def as_text(text):
    return with_pandas(text, dtype=str, keep_default_na=False)


@pytest.fixture(params=[with_pandas, with_polars])
def read(request):
    return request.param


def links(graph):
    graph = as_network(graph)
    names, entries = graph.nodes.tolist(), graph.adjacency.todok().items()
    return {(names[i], names[j]): weight for (i, j), weight in entries if i < j}


PATH = ",1,2,3,4\n1,0,1,0,0\n2,1,0,1,0\n3,0,1,0,1\n4,0,0,1,0"


@pytest.mark.parametrize(
    "frame", [with_pandas(PATH, index_col=0), with_pandas(PATH), with_polars(PATH)]
)
def test_an_adjacency_keeps_its_numbered_nodes(frame):
    assert links(frame) == {(1, 2): 1, (2, 3): 1, (3, 4): 1}
    model = GRFClassifier(frame).fit([1, 4], ["left", "right"])
    assert model.predict([2, 3]).tolist() == ["left", "right"]


@pytest.mark.parametrize(
    "text",
    [
        "oak,elm,ash\n0,2,0\n2,0,1\n0,1,0",
        "oak,elm,ash,\n0,2,0,\n2,0,1,\n0,1,0,\n,,,",
        "tree,ash,oak,elm\noak,0,0,2\nelm,1,2,0\nash,0,0,1",
    ],
)
def test_an_adjacency_keeps_its_named_nodes(read, text):
    assert links(read(text)) == {("oak", "elm"): 2, ("elm", "ash"): 1}


def test_an_adjacency_without_names_is_numbered_from_zero():
    text, matrix = "0,2\n2,0", np.array([[0, 2], [2, 0]])
    for frame in [
        with_pandas(text, header=None),
        with_polars(text, has_header=False),
        pl.DataFrame(matrix),
        with_pandas(pd.DataFrame(matrix).to_csv(index=False)),
    ]:
        assert links(frame) == {(0, 1): 2}


def test_an_adjacency_whose_rows_and_columns_differ(read):
    text = ",a,b\na,0,1\nc,1,0"
    with pytest.raises(ValueError, match="no column is called 'c'"):
        as_network(read(text))
    with pytest.raises(ValueError, match=r"no column is called 'c'.*by position"):
        as_network(with_pandas(text, index_col=0))


@pytest.mark.parametrize("text", ["0,1,0\n1,0,1\n0,1,0", "a;b\n0;1\n1;0"])
def test_a_misread_adjacency_says_how_to_read_it(read, text):
    with pytest.raises(ValueError, match=r"square.*sep=.*header=None"):
        as_network(read(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,from,to\n100,3,4\n101,4,8", {(3, 4): 1, (4, 8): 1}),
        ("weight,to,from\n2,30,40", {(30, 40): 2}),
        ("from,to,type,weight\nu,v,road,2", {("u", "v"): 2}),
        ("Source,Target,Type,Label\nu,v,Undirected,", {("u", "v"): 1}),
        ("Source,Target,Type,Id,Label,Weight\nu,v,Directed,0,,3", {("u", "v"): 3}),
        (",SRC,DST\n0,u,v", {("u", "v"): 1}),
        ("from,to,weight\n,,\n3,4,2\n,,\n4,8,1\n,,", {(3, 4): 2, (4, 8): 1}),
        ("from,to\nu,v\n\n,\nv,w\n", {("u", "v"): 1, ("v", "w"): 1}),
    ],
)
def test_edge_tables(read, text, expected):
    assert links(graph_from_edges(read(text))) == expected
    in_text = {tuple(map(str, pair)): weight for pair, weight in expected.items()}
    assert links(graph_from_edges(as_text(text))) == in_text


def test_a_third_column_is_told_and_weight_settles_it(read):
    edges = read("src,dst,time\nu,v,1700000000")
    with pytest.warns(UserWarning, match=r"'time' is read as the weights.*weight=None"):
        assert links(graph_from_edges(edges)) == {("u", "v"): 1.7e9}
    assert links(graph_from_edges(edges, weight="time")) == {("u", "v"): 1.7e9}
    assert links(graph_from_edges(edges, weight=None)) == {("u", "v"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,caller,callee\n1,2,3", "'id' and 'caller' are read as the ends.*source="),
        ("from,to,year,calls\nu,v,1999,2", "'year', 'calls' with weight="),
        ("source,target,year\na,b,1999", "'year' is read as the weights"),
    ],
)
def test_a_guess_at_the_columns_is_told(read, text, message):
    with pytest.warns(UserWarning, match=message):
        graph_from_edges(read(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,4\n4,8\n8,9", "looks like an edge.*header=None"),
        ("ann,bob\nbob,cy", "looks like an edge"),
        ("ann,bob,2\ncy,di,1", "looks like an edge"),
        ("Ends,,Size\nfrom,to,weight\nu,v,1", "looks like a header.*skiprows="),
        ("from,to\nu,v\nfrom,to\nv,w", "repeats the header"),
        ("source,target\n042,x9\n051,042", "42 and '042'.*dtype=str"),
    ],
)
def test_a_table_that_looks_misread_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        graph_from_edges(read(text))


def test_a_header_among_the_rows_is_refused():
    rows = [["Source", "Target"], ["u", "v"]]
    with pytest.raises(ValueError, match="looks like a header"):
        graph_from_edges(rows)
    assert len(graph_from_edges(rows, source=0, target=1)) == 4


def test_a_file_with_no_header():
    text = "3,4,2\n4,8,1"
    for edges in with_pandas(text, header=None), with_polars(text, has_header=False):
        assert links(graph_from_edges(edges)) == {(3, 4): 2, (4, 8): 1}


def test_ids_read_as_text_are_kept():
    text = "source,target\n042,NA\n42,042"
    assert links(graph_from_edges(as_text(text))) == {
        ("042", "NA"): 1,
        ("042", "42"): 1,
    }
    with pytest.raises(ValueError, match=r"Edge 0 lacks.*keep_default_na=False"):
        graph_from_edges(with_pandas(text))


def test_messages_count_the_empty_rows():
    with pytest.raises(ValueError, match="Edge 2 lacks"):
        graph_from_edges(as_text("from,to\nu,v\n,\nw,"))
    with pytest.raises(ValueError, match="Edge 2, from 'v' to 'w', has weight nan"):
        graph_from_edges(as_text("from,to,weight\nu,v,1\n,,\nv,w,"))


@given(st.permutations(["id", "a", "b", "calls", "weight", "source"]))
def test_named_columns_are_taken_wherever_they_stand(order):
    row = {"id": 1, "a": 2, "b": 3, "calls": 4, "weight": 5, "source": "phone"}
    rows = [{name: row[name] for name in order}]
    for edges in rows, pd.DataFrame(rows), pl.DataFrame(rows):
        graph = graph_from_edges(edges, source="a", target="b", weight="calls")
        assert links(graph) == {(2, 3): 4}


def test_columns_without_names_are_chosen_by_position():
    graph = graph_from_edges(np.array([[9, 2, 3, 4]]), source=1, target=2, weight=3)
    assert links(graph) == {(2, 3): 4}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "4 columns: 'id', 'a', 'b', 'w'.*source= and target="),
        ({"source": "a"}, "both source= and target="),
        ({"source": "a", "target": "a"}, "two different columns"),
        ({"source": "a", "target": "B"}, "target='B' must name one column"),
        ({"source": "a", "target": "b", "weight": [2]}, "goes in weights="),
        ({"source": "a", "target": "b", "weights": "w"}, "pass weight='w'"),
    ],
)
def test_wrong_column_arguments(read, options, message):
    with pytest.raises(ValueError, match=message):
        graph_from_edges(read("id,a,b,w\n1,2,3,4"), **options)


MULTI = nx.MultiGraph([("u", "v"), ("v", "w")])


@pytest.mark.parametrize(
    "edges",
    [
        MULTI,
        MULTI.edges,
        MULTI.edges(),
        MULTI.edges(keys=True),
        MULTI.edges(data=True),
        MULTI.edges(keys=True, data=True),
        nx.MultiDiGraph(MULTI).edges,
        nx.to_pandas_edgelist(MULTI),
    ],
)
def test_the_keys_of_a_multigraph_are_not_weights(edges):
    assert links(graph_from_edges(edges)) == {("u", "v"): 1, ("v", "w"): 1}


def test_keys_in_a_list_are_refused():
    with pytest.raises(ValueError, match="multigraph's keys, pass weight=None"):
        graph_from_edges(list(MULTI.edges))
    assert len(links(graph_from_edges(list(MULTI.edges), weight=None))) == 2


@pytest.mark.parametrize("name", ["value", "Weight"])
def test_another_edge_attribute_is_told_and_can_be_chosen(name):
    graph = nx.Graph([("v", "u", {name: 3})])
    graph.add_node("alone")
    with pytest.warns(UserWarning, match=rf"\['{name}'\] with graph_from_edges"):
        assert links(graph) == {("v", "u"): 1}
    chosen = graph_from_edges(graph, weight=name)
    assert links(chosen) == {("v", "u"): 3}
    assert chosen.nodes.tolist() == ["v", "u", "alone"]
    assert links(graph_from_edges(graph, weight=None)) == {("v", "u"): 1}
    assert links(graph_from_edges(graph.edges(data=True), weight=name)) == {
        ("u", "v"): 3
    }
    with pytest.raises(ValueError, match="not an attribute of any edge"):
        graph_from_edges(graph, weight="cost")


@pytest.mark.parametrize("large", [2**53, 2**63, 2**64])
def test_large_ids_stay_apart(large):
    edges = [(large + 5, 1), (large + 6, 2)]
    text = "from,to\n" + "".join(f"{a},{b}\n" for a, b in edges)
    for table in edges, with_pandas(text), with_polars(text + ",\n"), nx.Graph(edges):
        graph = graph_from_edges(table)
        assert sorted(graph.nodes.tolist()) == [1, 2, large + 5, large + 6]
        model = GRFClassifier(graph).fit([1, large + 6], ["a", "b"])
        assert model.predict([large + 5, 2]).tolist() == ["a", "b"]


def test_ids_that_were_rounded_on_reading_are_refused():
    with pytest.raises(ValueError, match=r"too large to be exact.*dtype=str"):
        graph_from_edges(with_pandas(f"from,to\n{2**60 + 1},1\n,\n{2**60 + 2},2"))
