"""Networks whose links do not join like nodes."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import (
    ActiveLearner,
    AdaptiveSigmaQuery,
    GRFClassifier,
    StackedGRFClassifier,
)
from skgrf.graph import as_network
from skgrf.stack import ClassCombiner, Labels, link_members, measure_agreement

NODES = np.arange(400)
Y = NODES % 2


def network(chances, seed=0):
    links = np.triu(np.random.default_rng(seed).random((400, 400)) < chances, 1)
    return 1.0 * (links | links.T)


ACROSS = network(np.where(Y[:, None] == Y, 0.005, 0.15))
WITHIN = network(np.where(Y[:, None] == Y, 0.1, 0.005))
RANDOM = network(0.03)
NOISE = np.random.default_rng(1).normal(size=(400, 3))


def test_links_across_the_classes_predict_them_without_features():
    stack = StackedGRFClassifier(ACROSS).fit(NODES[:40], Y[:40])
    assert stack.score(NODES, Y) > 0.95
    assert stack.weights_["links"] > stack.weights_["field"]
    assert GRFClassifier(ACROSS).fit(NODES[:40], Y[:40]).score(NODES, Y) < 0.6


def test_a_class_that_the_neighbours_features_decide():
    y = 1 * (RANDOM @ NOISE[:, 0] > 0)
    model = StackedGRFClassifier(RANDOM, node_features=NOISE).fit(NODES[:80], y[:80])
    assert model.score(NODES, y) > 0.85
    assert max(model.weights_, key=model.weights_.get) == "neighbors"


def test_when_nothing_predicts_the_largest_class_is_the_answer():
    y = 1 * (NODES % 5 == 0)
    model = StackedGRFClassifier(RANDOM).fit(NODES[:100], y[:100])
    assert model.score(NODES[100:], y[100:]) > 0.78
    assert model.label_distributions_[100:, 1].mean() == pytest.approx(0.2, abs=0.07)


def test_left_out_shares_are_those_of_the_other_labels():
    y, weights = np.array([0, 0, 1, 2, 2, 2]), np.array([1, 2, 0.5, 1, 1, 3])
    labels = Labels(np.arange(6), np.eye(3)[y], y, np.arange(3), weights)
    shares = ClassCombiner(labels).terms(np.ones((6, 3)), None, np.arange(6))[1]
    for k in range(6):
        counts = np.bincount(np.delete(y, k), np.delete(weights, k), 3) + 1
        assert_allclose(np.exp(shares[k]), counts / counts.sum())


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_the_unit_of_the_links_does_not_matter(unit):
    ours, plain = (
        link_members(as_network(ACROSS * each).adjacency, NOISE) for each in (unit, 1)
    )
    assert_allclose(ours["links"].view.pool.data, plain["links"].view.pool.data)
    assert_allclose(ours["neighbors"].view.pool, plain["neighbors"].view.pool)


def first_picks(links, features=None):
    model = StackedGRFClassifier(links, node_features=features)
    return ActiveLearner(model).fit(NODES).query(10)


def test_hubs_come_first_unless_the_features_doubt_the_links():
    sizes = np.where(NODES < 20, 1, 0.25)
    links = network(sizes[:, None] * sizes * np.where(Y[:, None] == Y, 1, 0.85))
    features = Y[:, None] + 0.2 * NOISE
    assert measure_agreement(as_network(links), features).doubts_links
    assert (first_picks(links) < 20).all()
    assert (first_picks(links, features) < 20).sum() <= 2
    assert_array_equal(first_picks(links, features), first_picks(links, features))


def n_random_picks(links):
    class Checked(AdaptiveSigmaQuery):
        def best_candidate(self, state):
            best = super().best_candidate(state)
            assert best == self.scores(state).argmax()
            random.append(self._is_random(state))
            return best

    random = []
    learner = ActiveLearner(StackedGRFClassifier(links), Checked()).fit(NODES)
    learner.teach(NODES[:80], Y[:80]).query(10)
    assert abs(sum(random) - 10 * learner.estimator_.field_.random_share(False)) <= 1.5
    return sum(random)


def test_picks_turn_random_only_while_no_member_predicts():
    assert n_random_picks(WITHIN) == n_random_picks(ACROSS) == 0
    # Random links may seem to predict, by chance.
    assert np.mean([n_random_picks(network(0.03, seed)) for seed in range(6)]) > 2


def test_the_picks_leave_hubs_that_are_all_of_one_class():
    graph = nx.bipartite.gnmk_random_graph(400, 100, 2000, seed=0)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    nodes = np.array(graph)
    y = np.where(nodes < 400, "buyer", "seller")
    learner = ActiveLearner(StackedGRFClassifier(graph)).fit(nodes)
    learner.run(y.__getitem__, 60, batch_size=10, progress=False)
    assert learner.score(nodes, y) > 0.9


def test_a_network_as_x_is_refused_with_the_remedy():
    for graph in nx.path_graph("abc"), as_network(nx.path_graph(3)):
        with pytest.raises(ValueError, match="X is a network"):
            ActiveLearner().fit(graph)
