"""How every method is scored on a pool of features."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.accuracy._protocol import accuracy
from skgrf import ActiveLearner

BUDGETS, BATCH = (20, 50, 100, 200), 10
# The labelled rows, the classes, and every row's probabilities.
Stage = tuple[np.ndarray, np.ndarray, np.ndarray]
Method = Callable[[Any, np.ndarray], Iterator[Stage]]


def pools_in(*folders: Path) -> dict[str, Path]:
    """Return each NAME.npz by its name."""
    return {p.stem: p for folder in folders for p in sorted(folder.glob("*.npz"))}


@cache
def load_pool(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the class numbers."""
    with np.load(path) as data:
        return data["X"].astype(float), np.unique(data["y"], return_inverse=True)[1]


def learn(learner: ActiveLearner, X: Any, y: np.ndarray) -> Iterator[Stage]:
    """Run a learner from no label, and yield after each batch."""
    learner.fit(X)
    for _ in range(BUDGETS[-1] // BATCH):
        rows = learner.query(BATCH)
        learner.teach(rows, y[rows])
        yield learner.labeled_, learner.classes_, learner.predict_proba(X)


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """Return the top label's calibration error over ten bins of equal mass."""
    bins = np.array_split(np.argsort(confidence, kind="stable"), 10)
    gaps = [confidence[each].sum() - is_right[each].sum() for each in bins]
    return float(np.abs(gaps).sum() / len(confidence))


def judge(stages: Iterator[Stage], y: np.ndarray) -> dict[str, float]:
    """Return the "score", and more by the number of labels, on the unlabelled rows."""
    figures = {}
    for labeled, classes, probabilities in stages:
        n, predicted = len(labeled), classes[probabilities.argmax(axis=1)]
        rest = np.delete(np.arange(len(y)), labeled)
        figures[f"accuracy {n}"] = accuracy(predicted, y, labeled)
        figures[f"calibration {n}"] = calibration_error(
            probabilities.max(axis=1)[rest], (predicted == y)[rest]
        )
        figures[f"confidence {n}"] = 100 * probabilities.max(axis=1)[rest].mean()
        figures[f"found {n}"] = 100 * np.isin(np.unique(y), y[labeled]).mean()
    figures["score"] = np.mean([figures[f"accuracy {n}"] for n in BUDGETS])
    return figures
