"""One run of one method on one data set, as `Trials` asks for it."""

import argparse
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from benchmarks._selection import Setting, Trials
from benchmarks.accuracy._protocol import accuracy
from benchmarks.hints._data import Data, load
from benchmarks.pools._protocol import calibration_error
from skgrf import ActiveLearner, GRFClassifier

BUDGETS, BATCH = (10, 20, 50, 100, 200), 10
# The length of the hints as extra columns, and their weight as extra labels.
_COLUMN_SCALE, _LABEL_WEIGHT = 0.4, 0.05
# The labelled rows, the classes, and every row's probabilities.
Stage = tuple[np.ndarray, np.ndarray, np.ndarray]


def learn(estimator: Any, X: Any, y: np.ndarray, **hints: Any) -> Iterator[Stage]:
    """Run a learner, and yield at each budget, and with hints at the start."""
    learner = ActiveLearner(estimator, random_state=0).fit(X, **hints)
    for budget in (0,) * bool(hints) + BUDGETS:
        n = budget - len(learner.labeled_)
        learner.run(y.__getitem__, n, batch_size=BATCH, progress=False)
        yield learner.labeled_, learner.classes_, learner.predict_proba(X)


def alone(data: Data) -> float:
    """Return the accuracy of the hints' vote, with ties broken at random."""
    is_best = data.votes == data.votes.max(axis=1, keepdims=True)
    return 100 * np.mean(is_best[np.arange(len(data.y)), data.y] / is_best.sum(axis=1))


def as_columns(data: Data) -> Iterator[Stage]:
    """Run the learner with the hints as more features."""
    columns = _COLUMN_SCALE * normalize(data.votes - data.votes.mean(axis=0))
    return learn(None, np.c_[data.features, columns], data.y)


def as_weak_labels(data: Data) -> Iterator[Stage]:
    """Fit a logistic regression to the hints as light labels, and pick by margin."""
    X = data.features - data.features.mean(axis=0)
    y, weights = data.votes.argmax(axis=1), _LABEL_WEIGHT * data.votes.any(axis=1)
    labeled = np.empty(0, np.intp)
    while True:
        model = LogisticRegression(C=100, max_iter=1000).fit(X, y, weights)
        probabilities = model.predict_proba(X)
        if len(labeled) in (0, *BUDGETS):
            yield labeled, model.classes_, probabilities
        if len(labeled) == BUDGETS[-1]:
            return
        margins = np.ptp(np.sort(probabilities, axis=1)[:, -2:], axis=1)
        margins[labeled] = np.inf
        labeled = np.r_[labeled, np.argsort(margins)[:BATCH]]
        y[labeled], weights[labeled] = data.y[labeled], 1


METHODS = {
    "hints": lambda data: learn(data.estimator(), data.X, data.y, **data.hints),
    "no hints": lambda data: learn(data.estimator(), data.X, data.y),
    "as columns": as_columns,
    "as weak labels": as_weak_labels,
    "field, hints": lambda data: learn(GRFClassifier(), data.X, data.y, **data.hints),
    "field, no hints": lambda data: learn(GRFClassifier(), data.X, data.y),
}


def judge(stages: Iterator[Stage], y: np.ndarray) -> dict[str, float]:
    """Return the "score", and more by the number of labels, on the unlabelled rows."""
    figures = {}
    for labeled, classes, probabilities in stages:
        n, predicted = len(labeled), classes[probabilities.argmax(axis=1)]
        figures[f"accuracy {n}"] = accuracy(predicted, y, labeled)
        figures[f"calibration {n}"] = calibration_error(
            np.delete(probabilities.max(axis=1), labeled),
            np.delete(predicted == y, labeled),
        )
        figures[f"found {n}"] = 100 * np.isin(np.unique(y), y[labeled]).mean()
    figures |= {f"pick {k}": row for k, row in enumerate(labeled)}
    figures["score"] = np.mean([figures[f"accuracy {n}"] for n in BUDGETS])
    return figures


def run(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Start from no label with the setting's "method", which by default is ours."""
    data, began = load(folder, name), time.process_time()
    figures = judge(METHODS[setting.get("method", "hints")](data), data.y)
    return figures | {"seconds": time.process_time() - began}


def start(
    description: str | None, parts: list[str]
) -> tuple[argparse.Namespace, Trials]:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder with hints/ and graphs/cora/")
    parser.add_argument("--cache", type=Path, help="a file that lets a run resume")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # the rivals', and of poor graphs
    return options, Trials(partial(run, options.data), options.cache)
