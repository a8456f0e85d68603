"""Features add edges to a network only if linked nodes are alike in them."""

import numpy as np
import pytest

from skgrf import StackedGRFClassifier

RANDOM = np.random.default_rng(0)
Y = np.arange(300) % 3
LINKS = np.triu(RANDOM.random((300, 300)) < np.where(Y[:, None] == Y, 0.08, 0.01), 1)
LINKS = 1.0 * (LINKS | LINKS.T)
NOISE = RANDOM.normal(size=(300, 3))
SIGNAL = 3 * np.eye(3)[Y] + NOISE


def fit(links, features, n_labels):
    model = StackedGRFClassifier(links, node_features=features)
    return model.fit(np.arange(n_labels), Y[:n_labels])


@pytest.mark.parametrize("unit", [1, 1e6])
def test_noise_adds_no_edge_and_does_little_harm(unit):
    plain, noisy = (fit(LINKS, each, 15) for each in (None, NOISE * [1, 1, unit]))
    assert (noisy.graph_ != plain.graph_).nnz == 0
    assert noisy.score(range(300), Y) >= plain.score(range(300), Y) - 0.02


def test_features_that_follow_the_links_add_edges():
    assert fit(LINKS, SIGNAL, 15).graph_.nnz > np.count_nonzero(LINKS)


def test_features_earn_their_weight_where_the_links_say_nothing():
    order = np.random.default_rng(1).permutation(300)
    assert fit(LINKS[order][:, order], SIGNAL, 30).score(range(300), Y) > 0.9
