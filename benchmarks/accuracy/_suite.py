"""The suite score of skgrf's settings and of the peers."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from benchmarks.accuracy import _peers
from benchmarks.accuracy._protocol import PAPER, active_score, random_order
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
    """Score classifiers on the same random labels."""

    def ours(model: GRFClassifier | GRFClassifierCV) -> _peers.Predict:
        return lambda nodes, labels: model.fit(nodes, labels).transduction_

    predictors = {
        ("Default model", ""): ours(GRFClassifier(weights)),
        ("GRFClassifierCV", ""): ours(GRFClassifierCV(weights, solver="direct")),
        ("The paper's model", ""): ours(GRFClassifier(weights, **PAPER)),
    }
    for solver in ("conjugate_gradient", "gradient_descent"):
        predictors["GraphLearning Poisson", solver] = _peers.poisson(weights, solver)
    for alpha in (0.8, 0.9, 0.95):
        predictors["LabelSpreading", f"alpha {alpha}"] = _peers.label_spreading(
            weights, alpha
        )
    for (name, setting), predict in predictors.items():
        for draw in range(N_DRAWS):
            score = _peers.score_order(predict, random_order(y, draw), y)
            yield f"Random labels: {name}", setting, score


def peer_learners(weights: csr_array, y: np.ndarray) -> Scores:
    """Score GraphLearning's active learners, predicting by Poisson learning."""
    predict = _peers.poisson(weights)
    for name, order in _peers.graphlearning_orders(weights, y, n_trials=1):
        yield "GraphLearning active", name, _peers.score_order(predict, order, y)
