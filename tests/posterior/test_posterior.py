import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import connected_components

from skgrf.graph import as_adjacency
from skgrf.posterior import Posterior, make_prior
from skgrf.posterior._graph_covariance import GraphCovariance
from tests import dense
from tests.graphs import grid_graph, random_graph
from tests.posterior.targets import set_classes

CLOSE = {"rtol": 1e-7, "atol": 1e-9}


@pytest.fixture(params=[(40,), (20, 12, 2, 1)], ids=["connected", "components"])
def graph(request):
    return as_adjacency(random_graph(request.param))


@pytest.fixture(params=[0, 0.05, "auto"], ids="delta={}".format)
def delta(request):
    return request.param


@pytest.fixture(params=[0, 0.3], ids="noise={}".format)
def prior(request, graph, delta):
    return make_prior(graph, 2.5, delta, request.param)


def labels_for(graph):
    """Return nodes that begin with one of each component, and their classes."""
    firsts = np.unique(connected_components(graph)[1], return_index=True)[1]
    nodes = np.r_[firsts, np.setdiff1d(np.arange(graph.shape[0]), firsts)[::4]]
    return nodes, np.arange(len(nodes)) % 3


def codes_of(graph, nodes, classes):
    codes = np.full(graph.shape[0], -1)
    codes[nodes] = classes
    return codes


def assert_equals_dense(posterior, nodes, classes):
    prior, covariance = posterior.prior, posterior.covariance
    Q = dense.precision(prior.weights, prior.beta, prior.delta)
    C = dense.covariance(Q, nodes, prior.noise)
    mean = dense.mean(Q, nodes, classes, 3, prior.noise)
    assert_allclose(posterior.mean, mean, **CLOSE)
    assert_allclose(covariance.dot(np.eye(len(C))), C, **CLOSE)
    assert_allclose(covariance.diagonal(), np.diag(C), **CLOSE)
    assert_allclose(covariance.sums(), C.sum(axis=1), **CLOSE)
    assert_allclose(covariance.squares(), (C**2).sum(axis=1), **CLOSE)


@pytest.mark.parametrize("method", ["auto", "direct", "cg"])
def test_sparse_equals_dense(graph, prior, method):
    nodes, classes = labels_for(graph)
    posterior = Posterior(prior, method)
    set_classes(posterior, codes_of(graph, nodes, classes), 3)
    assert_equals_dense(posterior, nodes, classes)


@pytest.mark.parametrize("method", ["auto", "direct", "cg"])
def test_an_update_equals_a_refit(graph, prior, method):
    nodes, classes = labels_for(graph)
    posterior = Posterior(prior, method)
    solver = posterior.covariance.solver
    for k in range(len(nodes)):
        set_classes(posterior, codes_of(graph, nodes[:k], classes[:k]), 3)
        covariance = posterior.covariance
        # Reading them makes the next label update them.
        covariance.diagonal(), covariance.sums(), covariance.squares()
        assert np.isfinite(posterior.mean).all()
    set_classes(posterior, codes_of(graph, nodes, classes), 3)
    assert_equals_dense(posterior, nodes, classes)
    assert posterior.covariance.solver is solver


def test_labels_can_change_and_go(graph, prior):
    nodes, classes = labels_for(graph)
    posterior = Posterior(prior)
    for nodes_now, classes_now in [
        (nodes, classes),
        (nodes, classes[::-1]),
        (nodes[:-2], classes[:-2]),
    ]:
        set_classes(posterior, codes_of(graph, nodes_now, classes_now), 3)
        assert_equals_dense(posterior, nodes_now, classes_now)


def test_a_unanchored_component_has_the_pseudo_inverse(graph):
    covariance = Posterior(make_prior(graph, 1, 0, 0)).covariance
    expected = np.diag(np.linalg.pinv(dense.laplacian(graph), hermitian=True))
    assert_allclose(covariance.centred_variances(), expected, **CLOSE)
    assert np.isinf(covariance.variances(np.arange(len(expected)))).all()


@pytest.mark.usefixtures("numpy_or_kernels")
def test_updates_do_not_drift_from_a_huge_prior_variance():
    graph = as_adjacency(grid_graph(8))
    covariance = Posterior(make_prior(graph, 1, 1e-14, 0)).covariance
    nodes = list(range(0, 64, 3))
    for node in nodes:
        covariance.diagonal(), covariance.sums(), covariance.squares()
        covariance.observe(node)
    C = dense.covariance(dense.precision(graph, delta=1e-14), nodes)
    assert_allclose(covariance.diagonal(), np.diag(C), rtol=1e-9, atol=1e-12)
    assert_allclose(covariance.sums(), C.sum(axis=1), rtol=1e-9, atol=1e-12)
    assert_allclose(covariance.squares(), (C**2).sum(axis=1), rtol=1e-9, atol=1e-12)


def test_an_interrupted_update_is_not_used(graph, prior, monkeypatch):
    nodes, classes = labels_for(graph)
    posterior = Posterior(prior)
    posterior.covariance.diagonal()
    set_classes(posterior, codes_of(graph, nodes, classes), 3)

    def interrupt(self, node, column, weight):
        self.solver.add_shift(node, 1.0)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(GraphCovariance, "observe", interrupt)
        with pytest.raises(KeyboardInterrupt):
            _ = posterior.covariance
    assert_equals_dense(posterior, nodes, classes)


@pytest.mark.parametrize("method", ["auto", "direct", "cg"])
@pytest.mark.parametrize("n_columns", [1, 4])
def test_real_targets_equal_dense(graph, prior, method, n_columns):
    nodes, _ = labels_for(graph)
    targets = np.random.default_rng(0).normal(-1, 3, (len(nodes), n_columns))
    Q = dense.precision(prior.weights, prior.beta, prior.delta)
    each = np.arange(len(nodes))  # a class for each node gives the map from the targets
    expected = dense.mean(Q, nodes, each, len(nodes), prior.noise) @ targets
    fresh, updated = Posterior(prior, method), Posterior(prior, method)
    fresh.set_targets(nodes, targets)
    assert_allclose(fresh.mean, expected, **CLOSE)
    for k in each + 1:
        updated.set_targets(nodes[:k], targets[:k])
        mean = updated.mean
    assert_allclose(mean, expected, **CLOSE)
