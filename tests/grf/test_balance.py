import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import make_blobs

from skgrf import GRFClassifier
from skgrf.graph import as_adjacency
from skgrf.grf.balance._conductance import mean_conductances, winners
from skgrf.grf.balance._passes import logits, moments
from skgrf.grf.balance._smoothing import Smoother
from skgrf.stack import match_sizes
from tests.graphs import expander, graphs, random_graph


@given(graphs())
def test_the_cuts_equal_their_definitions(numpy_or_kernels, graph):
    graph, rng = as_adjacency(graph), np.random.default_rng(0)
    shares, (slope, offset) = rng.random((3, graph.shape[0])), rng.random((2, 3))
    reached = shares[0] > 0.1
    classes = winners(shares, slope, offset, reached)
    best = (slope * shares.T + offset).argmax(axis=1)
    assert_array_equal(classes, np.where(reached, best, -1))

    W, labellings = graph.toarray(), (classes, winners(shares, offset, slope, reached))
    results = mean_conductances(*labellings, graph.indptr, graph.indices, graph.data, 3)
    for labelling, result in zip(labellings, results, strict=True):
        members = [labelling == k for k in range(3)]
        leaving = [W[m][:, ~m].sum() / W[m].sum() if W[m].any() else 1 for m in members]
        assert result == pytest.approx(np.mean(leaving))


@given(graphs())
def test_the_passes_equal_their_definitions(numpy_or_kernels, graph):
    graph, rng = as_adjacency(graph), np.random.default_rng(0)
    mean, target = rng.random((3, graph.shape[0])), rng.random(3)
    mass = (np.arange(graph.shape[0]) % 3 < 2).astype(float)
    some = mean[:, mass > 0]
    assert_allclose(moments(mean, mass), [some.mean(1), some.var(1)], atol=1e-15)

    raw = (target * mean.T - target).T
    assert_allclose(logits(mean, target, -target), raw - raw.max(0), atol=1e-15)

    moves = np.zeros(3)
    for _ in range(4):
        sizes = softmax(np.log(some.T) + moves, axis=1).sum(axis=0)
        moves += 0.9 * np.log(target / (sizes + 1e-3)) - 0.2 * moves
    assert_allclose(match_sizes(mean, mass, target, 0.9, 0.2, 4), moves)

    inverse = 1 / np.maximum(graph.sum(axis=1), 1e-9)
    step = inverse[:, None] * graph.toarray()
    sources, visits = next(Smoother(graph).visits(np.array([0])))
    assert_allclose(np.bincount(sources, visits, len(step)), (step + step @ step)[0])


def test_balancing_undoes_a_collapse():
    halves = sparse.block_diag([expander(400), expander(400, seed=1)])
    graph, y = halves + expander(800, degree=1, seed=2), np.arange(800) >= 400
    known = [10, 50, 90, 130, 500, 600]
    plain, balanced = (
        GRFClassifier(graph, balance=balance).fit(known, y[known]).score(range(800), y)
        for balance in (None, "auto")
    )
    assert plain < 0.6
    assert balanced > 0.9


def test_a_rare_class_labelled_as_often_as_a_common_one_stays_rare():
    X, y = make_blobs([950, 50], centers=[[0] * 5, [2] * 5], random_state=1)
    partial = np.full(1000, -1)
    for label in 0, 1:
        partial[np.flatnonzero(y == label)[:3]] = label
    assert GRFClassifier().fit(X, partial).score(X, y) > 0.9


def test_clusters_that_are_well_apart_are_not_balanced_into_doubt():
    X, y = make_blobs([950, 40, 10], 5, cluster_std=0.5, random_state=0)
    partial, known = np.full(1000, -1), np.unique(y, return_index=True)[1]
    partial[known] = y[known]
    probabilities = GRFClassifier().fit(X, partial).label_distributions_
    assert probabilities[np.arange(1000), y].mean() > 0.9


def test_the_order_of_nodes_and_classes_does_not_matter():
    graph, order = random_graph((40,)), np.random.default_rng(0).permutation(40)
    known, labels = np.arange(6), np.array([0, 1, 2, 0, 0, 1])
    original = GRFClassifier(graph).fit(order[known], labels).label_distributions_
    moved = GRFClassifier(graph[order][:, order]).fit(known, 2 - labels)
    assert_allclose(moved.label_distributions_[:, ::-1], original[order], atol=1e-9)


@pytest.mark.parametrize("names", [[1, 2, 0], [2, 1, 0], [0, 2, 1]])
def test_nor_does_it_where_classes_tie(numpy_or_kernels, names):
    path = sparse.diags_array([np.ones(4)] * 2, offsets=[1, -1])
    grid, known = sparse.kronsum(path, path), [1, 9, 15]
    original, renamed = (
        GRFClassifier(grid).fit(known, labels).label_distributions_
        for labels in ([0, 1, 2], names)
    )
    assert_allclose(renamed[:, names], original, atol=1e-9)
