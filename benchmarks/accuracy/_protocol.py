"""How every method is scored."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skgrf import ActiveLearner

SUITE = (
    "cora_paper",
    "citeseer_paper",
    "polblogs",
    "pubmed",
    "lastfm_asia",
    "amazon_photo",
    "coauthor_cs",
)
BUDGETS = (10, 20, 50, 100)
PAPER: dict[str, Any] = {"delta": 0, "label_noise": 0, "balance": None}


def accuracy(predicted: np.ndarray, y: np.ndarray, labeled: Any) -> float:
    """Return the percentage of the unlabelled nodes that are right."""
    return 100 * float(np.delete(predicted == y, labeled).mean())


def random_order(y: np.ndarray, draw: int) -> np.ndarray:
    """Return the nodes that every method gets as its random labels."""
    return np.random.default_rng(draw).permutation(len(y))[: BUDGETS[-1]]


def with_mistakes(y: np.ndarray, rate: float, draw: int) -> np.ndarray:
    """Return the labels with some of them replaced by another class."""
    rng, n_classes = np.random.default_rng(draw), y.max() + 1
    return (
        y + (rng.random(len(y)) < rate) * rng.integers(1, n_classes, len(y))
    ) % n_classes


def at_budgets(learner: ActiveLearner, answers: np.ndarray) -> Iterator[int]:
    """Run a fitted learner, pausing at each budget."""
    for budget in BUDGETS:
        learner.run(answers.__getitem__, budget - len(learner.labeled_), progress=False)
        yield budget


def active_score(
    learner: ActiveLearner, X: Any, y: np.ndarray, answers: np.ndarray | None = None
) -> float:
    """Start from no label, and return the mean accuracy over the budgets."""
    pauses = at_budgets(learner.fit(X), y if answers is None else answers)
    return np.mean([accuracy(learner.predict(X), y, learner.labeled_) for _ in pauses])
