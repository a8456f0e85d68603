"""A small pool, and ways to look at a learner."""

import numpy as np

from skgrf import ActiveLearner, GRFClassifier
from tests.graphs import random_graph

GRAPH, POOL = random_graph((40,)), np.arange(40)
Y = np.array(["cat", "dog", "emu"])[POOL % 3]


def start(journal=None, y=None, **options):
    return ActiveLearner(GRFClassifier(GRAPH), journal=journal, **options).fit(POOL, y)


def snapshot(learner):
    """Return all that a user can see of a learner's state."""
    return {
        "labeled": learner.labeled_.tolist(),
        "labels": learner.labels_.tolist(),
        "classes": learner.classes_.tolist(),
        "skipped": learner.skipped_.tolist(),
        "history": learner.history_,
        "next": learner.query(3).tolist(),
    }
