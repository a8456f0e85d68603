"""The whole citation networks, with their words."""

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer

from benchmarks.accuracy._protocol import BUDGETS, accuracy
from skgrf import ActiveLearner, StackedGRFClassifier
from skgrf.datasets import fetch_citeseer, fetch_cora

NETWORKS = {"cora": fetch_cora, "citeseer": fetch_citeseer}


def score_with_words(name: str, batch_size: int) -> float:
    """Return the stack's mean accuracy at the budgets of the suite."""
    data = NETWORKS[name]()
    X, y = np.arange(len(data.target)), data.target
    words = TfidfTransformer().fit_transform(data.features)
    learner = ActiveLearner(StackedGRFClassifier(data.graph, node_features=words))
    learner.fit(X)
    scores = []
    for budget in BUDGETS:
        n = budget - len(learner.labeled_)
        learner.run(y.__getitem__, n, batch_size=batch_size, progress=False)
        scores.append(accuracy(learner.predict(X), y, learner.labeled_))
    return float(np.mean(scores))
