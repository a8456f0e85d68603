import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skgrf.graph import as_adjacency
from skgrf.posterior import Posterior, make_prior
from tests.graphs import grid_graph
from tests.posterior.targets import set_classes


@pytest.mark.parametrize(("delta", "noise"), [(0, 0), ("auto", "auto")])
def test_5000_labels_neither_drift_nor_grow(delta, noise):
    prior = make_prior(as_adjacency(grid_graph(75)), 1, delta, noise)
    posterior, codes, sizes = Posterior(prior, "direct"), np.full(75**2, -1), []
    for k, node in enumerate(np.random.default_rng(0).permutation(75**2)[:4999]):
        codes = codes.copy()
        codes[node] = k % 2
        set_classes(posterior, codes, 2)
        covariance = posterior.covariance
        running = posterior.mean, covariance.diagonal(), covariance.sums()
        if k in (10, 4998):
            labels = 4 * 8 * (k + 1)  # a node, a weight and two targets each
            sizes.append(len(pickle.dumps(posterior)) - labels)
    assert sizes[1] < 1.001 * sizes[0]

    fresh = Posterior(prior, "direct")
    set_classes(fresh, codes, 2)
    expected = fresh.mean, fresh.covariance.diagonal(), fresh.covariance.sums()
    for values, truth in zip(running, expected, strict=True):
        assert_allclose(values, truth, rtol=1e-8, atol=1e-10)
