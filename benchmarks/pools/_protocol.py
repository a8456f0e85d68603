"""How every method is scored on a pool of features."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

from benchmarks.accuracy._protocol import accuracy
from skgrf import ActiveLearner

BUDGETS, BATCH = (20, 50, 100, 200), 10
# The labelled rows, the classes, and every row's probabilities.
Stage = tuple[np.ndarray, np.ndarray, np.ndarray]


def pools_in(folder: Path) -> list[str]:
    """Return the NAME of each NAME.npz."""
    return [path.stem for path in sorted(folder.glob("*.npz"))]


def ringnorm() -> tuple[np.ndarray, np.ndarray]:
    """Return Breiman's two nested Gaussians, whose hubs are all of one class."""
    y = np.arange(2000) % 2
    X = np.random.default_rng(0).normal(size=(2000, 20))
    return np.where(y[:, None], 2 * X, X + 20**-0.5), y


def breast_cancer() -> tuple[np.ndarray, np.ndarray]:
    """Return scikit-learn's table, standardised."""
    X, y = load_breast_cancer(return_X_y=True)
    return scale(X), y


BUNDLED = {
    "digits": lambda: load_digits(return_X_y=True),
    "breast_cancer": breast_cancer,
    "ringnorm": ringnorm,
}


@lru_cache(1)
def load_pool(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the class numbers."""
    if name in BUNDLED:
        return BUNDLED[name]()
    with np.load(folder / f"{name}.npz") as data:
        return data["X"].astype(float), np.unique(data["y"], return_inverse=True)[1]


def learn(learner: ActiveLearner, X: Any, y: np.ndarray) -> Iterator[Stage]:
    """Run a learner from no label, and yield after one batch and at each budget."""
    learner.fit(X)
    for _ in range(BUDGETS[-1] // BATCH):
        rows = learner.query(BATCH)
        learner.teach(rows, y[rows])
        if len(learner.labeled_) in (BATCH, *BUDGETS):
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
        figures[f"found {n}"] = 100 * np.isin(np.unique(y), y[labeled]).mean()
    figures |= {f"pick {k}": row for k, row in enumerate(labeled)}
    figures["score"] = np.mean([figures[f"accuracy {n}"] for n in BUDGETS])
    return figures
