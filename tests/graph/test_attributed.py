import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from skgrf import graph_from_edges, graph_with_features
from skgrf.graph import NeighborGraph
from tests.graphs import random_graph

LINKS = random_graph((20, 9, 1))
FEATURES = np.random.default_rng(0).normal(size=(30, 6))


def combined(graph=LINKS, features=FEATURES, **options):
    return graph_with_features(graph, features, **options).adjacency.toarray()


def test_it_equals_its_definition():
    walk = LINKS.toarray() + LINKS.data.mean() * np.eye(30)
    walk /= walk.sum(axis=1, keepdims=True)
    similar = NeighborGraph(walk @ walk @ FEATURES, 4).adjacency
    expected = LINKS + 3 * similar * LINKS.sum() / similar.sum()
    result = combined(n_neighbors=4, feature_weight=3, metric="euclidean")
    assert_allclose(result, expected.toarray())


@pytest.mark.parametrize("n_components", [3, 32])
def test_units_and_storage_do_not_matter(n_components):
    result = combined(
        100 * LINKS, sparse.csr_array(7 * FEATURES), n_components=n_components
    )
    assert_allclose(result, 100 * combined(n_components=n_components))


def test_a_frame_is_matched_by_its_index():
    names = [f"n{k}" for k in range(30)]
    edges = [(names[i], names[j], w) for (i, j), w in LINKS.todok().items()]
    graph, frame = graph_from_edges(edges, nodes=names), pd.DataFrame(FEATURES, names)
    assert_allclose(combined(graph, frame.sample(frac=1, random_state=0)), combined())
    assert graph_with_features(graph, frame).nodes.tolist() == names
    with pytest.raises(ValueError, match="index of features"):
        combined(graph, frame.reset_index(drop=True))


def test_a_network_with_no_link():
    assert combined(sparse.csr_array((30, 30))).sum(axis=1).min() > 0


def test_the_features_must_cover_the_nodes():
    with pytest.raises(ValueError, match="30 nodes and features has 29"):
        combined(features=FEATURES[1:])
