"""A label's weight divides its noise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skgrf.graph import as_adjacency
from skgrf.posterior import LeftOut, Posterior, make_prior
from tests import dense
from tests.graphs import random_graph

CLOSE = {"rtol": 1e-6, "atol": 1e-8}
GRAPH = as_adjacency(random_graph((24, 12)))
NODES = np.array([0, 30, 7, 25, 13, 3, 34, 20])
WEIGHTS = np.array([0.2, 5, 1, 0.01, 300, 2, 1, 0.5])
TARGETS = np.random.default_rng(0).normal(size=(8, 2))

pytestmark = [
    pytest.mark.parametrize("method", ["auto", "direct", "cg"]),
    pytest.mark.parametrize("delta", [0, "auto"]),
]


def twin(prior, kept, weights=WEIGHTS, level=0):
    """Return the mean and the covariance, given the `kept` labels."""
    precisions, Y = np.zeros(36), np.zeros((36, 2))
    precisions[NODES[kept]], Y[NODES] = weights[kept] / prior.noise, TARGETS - level
    Q = dense.precision(GRAPH, prior.beta, prior.delta)
    C = np.linalg.inv(Q + np.diag(precisions))
    return level + C @ (precisions[:, None] * Y), C


def assert_equals_twin(posterior, kept, weights=WEIGHTS):
    (mean, C), covariance = twin(posterior.prior, kept, weights), posterior.covariance
    assert_allclose(posterior.mean, mean, **CLOSE)
    assert_allclose(covariance.dot(np.eye(36)), C, **CLOSE)
    assert_allclose(covariance.diagonal(), np.diag(C), **CLOSE)
    assert_allclose(covariance.sums(), C.sum(axis=1), **CLOSE)
    assert_allclose(covariance.squares(), (C**2).sum(axis=1), **CLOSE)


def test_fits_and_updates_equal_the_dense_twin(method, delta):
    posterior = Posterior(make_prior(GRAPH, 2.5, delta, 0.3), method)
    covariance = posterior.covariance
    covariance.diagonal(), covariance.sums()  # so that the first labels update them
    for n in 2, 3, 4, 8:  # singly the means are updated, and at once solved afresh
        posterior.set_targets(NODES[:n], TARGETS[:n], WEIGHTS[:n])
        assert_equals_twin(posterior, slice(n))
        assert posterior.covariance is covariance
    posterior.set_targets(NODES, TARGETS, WEIGHTS[::-1])
    assert_equals_twin(posterior, slice(None), WEIGHTS[::-1])


def test_picks_follow_the_weights(method, delta):
    posterior = Posterior(make_prior(GRAPH, 2.5, delta, 0.3), method)
    posterior.covariance.most_central(np.arange(36))  # starts the lazy search
    for n in range(2, 9):
        posterior.set_targets(NODES[:n], TARGETS[:n], WEIGHTS[:n])
        rest, C = (
            np.delete(np.arange(36), NODES[:n]),
            twin(posterior.prior, slice(n))[1],
        )
        gains = C.sum(axis=1) ** 2 / (np.diag(C) + 0.3)
        assert posterior.covariance.best_sum(rest) == gains[rest].argmax()


def test_leaving_out_equals_the_dense_twin(method, delta):
    posterior = Posterior(make_prior(GRAPH, 2.5, delta, 0.3), method)
    posterior.set_targets(NODES, TARGETS, WEIGHTS)
    left_out = LeftOut(posterior, np.arange(8))
    means = left_out.means(posterior.labels.targets)
    for position, k in enumerate(NODES.argsort()):
        kept, node = np.arange(8) != k, NODES[k]
        level = np.average(TARGETS[kept], 0, WEIGHTS[kept])
        mean, C = twin(posterior.prior, kept, level=level)
        assert_allclose(means[position], mean[node], **CLOSE)
        variance = C[node, node] + 0.3 / WEIGHTS[k]
        assert_allclose(left_out.variances[position], variance, **CLOSE)
