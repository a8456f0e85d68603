"""The main job, on real data."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer

from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery, graph_with_features
from skgrf.datasets import fetch_citeseer, fetch_cora
from tests.real_data import fetch_or_skip


def accuracy_at(n_labels, learner, X, y):
    learner.run(y.__getitem__, n_labels - len(learner.labeled_), progress=False)
    rest = np.delete(np.arange(len(y)), learner.labeled_)
    return 100 * learner.score(X[rest], y[rest])


def test_the_papers_curve_on_cora():
    cora = fetch_or_skip(fetch_cora, subset="paper")
    X, y = np.arange(2485), cora.target
    model = GRFClassifier(cora.graph, delta=0, label_noise=0, balance=None)
    curves = []
    for first in np.random.default_rng(0).choice(X, 24, replace=False):
        learner = (
            ActiveLearner(model, SigmaOptimalQuery()).fit(X).teach(first, y[first])
        )
        curves.append([accuracy_at(n, learner, X, y) for n in (10, 20, 50)])
    assert np.mean(curves, axis=0) == pytest.approx([64, 70, 74], abs=1.5)


@pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
@pytest.mark.parametrize("strategy", [None, SigmaOptimalQuery()])
def test_the_defaults_on_the_whole_of_cora(strategy):
    cora = fetch_or_skip(fetch_cora)
    X = np.arange(2708)
    learner = ActiveLearner(GRFClassifier(cora.graph), strategy).fit(X)
    assert accuracy_at(50, learner, X, cora.target) >= 70


@pytest.mark.parametrize("strategy", [None, SigmaOptimalQuery()])
def test_the_defaults_on_digits(strategy):
    X, y = load_digits(return_X_y=True)
    assert accuracy_at(50, ActiveLearner(strategy=strategy).fit(X), X, y) >= 95


def test_the_default_strategy_beats_sigma_on_cora():
    cora = fetch_or_skip(fetch_cora, subset="paper")
    X, model = np.arange(2485), GRFClassifier(cora.graph)
    default, sigma = (
        accuracy_at(100, ActiveLearner(model, strategy).fit(X), X, cora.target)
        for strategy in (None, SigmaOptimalQuery())
    )
    assert default > sigma


@pytest.mark.parametrize(("fetcher", "least"), [(fetch_cora, 74), (fetch_citeseer, 62)])
def test_links_and_features_together(fetcher, least):
    data = fetch_or_skip(fetcher)
    features = TfidfTransformer().fit_transform(data.features)
    graph = graph_with_features(data.graph, features)
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes)
    curve = [
        accuracy_at(n, learner, graph.nodes, data.target) for n in (10, 20, 50, 100)
    ]
    assert np.mean(curve) >= least
