import hashlib

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from scipy.sparse.csgraph import connected_components

from skgrf.datasets import _networks, fetch_citeseer, fetch_cora, fetch_dblp
from tests import dense
from tests.graphs import random_graph
from tests.real_data import fetch_or_skip


@pytest.mark.parametrize(
    ("fetcher", "options", "nodes", "edges", "classes", "components"),
    [
        (fetch_cora, {}, 2708, 5278, 7, 78),
        (fetch_cora, {"subset": "paper"}, 2485, 5069, 7, 1),
        (fetch_citeseer, {}, 3312, 4536, 6, 438),
        (fetch_citeseer, {"subset": "paper"}, 2109, 3665, 6, 1),
        (fetch_dblp, {}, 1711, 2898, 4, 1),
    ],
)
def test_the_graphs(fetcher, options, nodes, edges, classes, components):
    data = fetch_or_skip(fetcher, **options)
    assert data.target.shape == (nodes,)
    assert data.graph.nnz == 2 * edges
    assert np.unique(data.target).tolist() == list(range(classes))
    assert connected_components(data.graph)[0] == components
    source, target = data.graph.nonzero()
    assert (data.target[source] == data.target[target]).mean() > 0.7


@pytest.mark.parametrize(
    ("fetcher", "shape"), [(fetch_cora, (2708, 1433)), (fetch_citeseer, (3312, 3703))]
)
def test_the_features(fetcher, shape):
    data = fetch_or_skip(fetcher)
    assert data.features.shape == shape
    assert len(set(data.node_names)) == shape[0]


def test_a_weighted_file_in_the_layout_of_dblp(tmp_path, monkeypatch):
    graph, target, path = random_graph(), np.arange(30) % 4, tmp_path / "DBLP.mat"
    laplacian = sparse.csc_matrix(dense.laplacian(graph))
    savemat(path, {"Laplacian": laplacian, "labels": np.eye(4)[target].T})
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    monkeypatch.setitem(_networks._CHECKSUMS, "DBLP.mat", checksum)
    data = fetch_dblp(data_home=tmp_path, download_if_missing=False)
    assert_array_equal(data.graph.toarray(), graph.toarray())
    assert_array_equal(data.target, target)


def test_an_unknown_subset():
    with pytest.raises(ValueError, match='"whole" or "paper"'):
        fetch_cora(subset="largest", download_if_missing=False)
