"""The suite score of skgrf's settings and of the peers."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from benchmarks.accuracy import _peers
from benchmarks.accuracy._protocol import (
    PAPER,
    accuracy,
    active_score,
    random_order,
    with_mistakes,
)
from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFClassifierCV,
    SigmaOptimalQuery,
    UncertaintyQuery,
)

# A method, one of its settings, and a score.
Scores = Iterator[tuple[str, str, float]]
N_DRAWS = 10


def chosen_labels(weights: csr_array, y: np.ndarray) -> Scores:
    """Score skgrf's active learners."""
    default, paper = GRFClassifier(weights), GRFClassifier(weights, **PAPER)
    learners = {
        "All defaults": ActiveLearner(default),
        "Default model, Σ": ActiveLearner(default, SigmaOptimalQuery()),
        "Default model, margin": ActiveLearner(
            default, UncertaintyQuery(), random_state=0
        ),
        "The paper's model, Σ": ActiveLearner(paper, SigmaOptimalQuery()),
    }
    for name, learner in learners.items():
        yield name, "", active_score(learner, np.arange(len(y)), y)


def random_labels(weights: csr_array, y: np.ndarray) -> Scores:
    """Score skgrf's models on random labels."""
    for name, settings in ("Default model", {}), ("The paper's model", PAPER):
        yield from _on_draws(
            name, "", _predictor(GRFClassifier(weights, **settings)), y
        )


def peer_classifiers(weights: csr_array, y: np.ndarray) -> Scores:
    """Score the peers on the same random labels."""
    for solver in ("conjugate_gradient", "gradient_descent"):
        yield from _on_draws(
            "GraphLearning Poisson", solver, _peers.poisson(weights, solver), y
        )
    for alpha in (0.8, 0.9, 0.95):
        spreading = _peers.label_spreading(weights, alpha)
        yield from _on_draws("LabelSpreading", f"alpha {alpha}", spreading, y)


def searched(weights: csr_array, y: np.ndarray) -> Scores:
    """Score GRFClassifierCV and the defaults on 100 random labels, some wrong."""
    for wrong, draw in product((0.0, 0.2), range(3)):
        nodes = random_order(y, draw)
        labels = with_mistakes(y, wrong, draw)[nodes]
        for model in GRFClassifier(weights), GRFClassifierCV(weights):
            score = accuracy(model.fit(nodes, labels).transduction_, y, nodes)
            yield type(model).__name__, f"{wrong:.0%} wrong", score


def _predictor(model: GRFClassifier) -> _peers.Predict:
    return lambda nodes, labels: model.fit(nodes, labels).transduction_


def _on_draws(
    name: str, setting: str, predict: _peers.Predict, y: np.ndarray
) -> Scores:
    for draw in range(N_DRAWS):
        score = _peers.score_order(predict, random_order(y, draw), y)
        yield f"Random labels: {name}", setting, score


def peer_learners(weights: csr_array, y: np.ndarray) -> Scores:
    """Score GraphLearning's active learners, predicting by Poisson learning."""
    predict = _peers.poisson(weights)
    for name, order in _peers.graphlearning_orders(weights, y, n_trials=1):
        yield "GraphLearning active", name, _peers.score_order(predict, order, y)
