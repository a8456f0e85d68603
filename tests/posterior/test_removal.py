"""Taking a label away by an update equals never having had it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import ActiveLearner, GRFClassifier, graph_from_edges
from skgrf.graph import as_adjacency
from skgrf.posterior import Posterior, make_prior
from tests.graphs import random_graph, social_graph
from tests.posterior.targets import set_classes
from tests.posterior.test_posterior import assert_equals_dense

every_method = pytest.mark.parametrize("method", ["auto", "direct", "cg"])


@every_method
@given(
    delta=st.sampled_from([0, 0.05, "auto"]),
    noise=st.sampled_from([0, 1e-9, 0.3]),
    seed=st.integers(0, 99),
)
def test_labels_that_come_and_go_equal_dense(method, delta, noise, seed):
    graph, generator = as_adjacency(random_graph((25,))), np.random.default_rng(seed)
    posterior = Posterior(make_prior(graph, 2.5, delta, noise), method)
    solver = posterior.covariance.solver
    for _ in range(4):
        codes = np.full(25, -1)
        nodes = generator.choice(10, generator.integers(1, 8), replace=False)
        codes[nodes] = nodes % 3
        set_classes(posterior, codes, 3)
        assert_equals_dense(posterior, nodes, codes[nodes])
        if noise == 0.3 and delta:
            assert posterior.covariance.solver is solver


@every_method
def test_picks_after_undo_are_a_fresh_learners(method):
    graph, y = social_graph(400), np.arange(400) % 3
    learner = ActiveLearner(GRFClassifier(graph, solver=method)).fit(np.arange(400))
    solver = learner.estimator_.field_.covariance.solver
    for _ in range(3):
        for _ in range(3):
            learner.teach(rows := learner.query(2), y[rows])
        learner.query()
        learner.undo()
        learner.forget(learner.labeled_[0])
        fresh = ActiveLearner(GRFClassifier(graph, solver=method)).fit(np.arange(400))
        fresh.teach(learner.labeled_, y[learner.labeled_])
        assert_array_equal(learner.query(3), fresh.query(3))
    assert learner.estimator_.field_.covariance.solver is solver


@every_method
def test_tiny_means_keep_their_digits(method):
    path = graph_from_edges([(k, k + 1) for k in range(299)])
    model = GRFClassifier(path, delta=0.1, balance=None, solver=method)
    learner = ActiveLearner(model).fit(path.nodes).teach([0, 150, 299], [0, 0, 1])
    learner.predict_proba(path.nodes)
    learner.forget(150)
    expected = model.fit([0, 299], [0, 1]).predict_proba(path.nodes)
    assert_allclose(learner.predict_proba(path.nodes), expected, atol=1e-6)
