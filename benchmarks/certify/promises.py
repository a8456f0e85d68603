"""How often a certification breaks its promise, on pools that are made to break it.

Run ``python -m benchmarks.certify.promises``.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from skgrf import ActiveLearner, Certification, UncertaintyQuery

N_ROWS, N_TAUGHT, ALLOWED = 400, 100, 20  # the errors that an accuracy of 0.95 allows
N_PLAIN = 40  # targets, of which a recall of 0.9 allows 4 more to be missed
CONFIDENCE, BATCH = 0.9, 50


class Stubborn(ClassifierMixin, BaseEstimator):
    """Takes its one column as the chance of class 1, whatever it is taught."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Stubborn":
        """Learn nothing."""
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the column's chances."""
        return np.c_[1 - X[:, 0], X[:, 0]]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the likelier class."""
        return 1 * (X[:, 0] > 0.5)


def accuracy_pool(case: str, rng: np.random.Generator) -> tuple[Any, Any, dict]:
    """Return X, y and the goal. The model has more errors than the goal allows."""
    chances = expit(rng.normal(-4, 1.5, N_ROWS).clip(max=-0.1))
    chances[:N_TAUGHT] = rng.random(N_TAUGHT)
    y, untaught = 1 * (chances > 0.5), np.arange(N_TAUGHT, N_ROWS)
    if case == "sure and wrong":
        chances[untaught] = 0.001
        y[rng.choice(untaught, 2 * ALLOWED, replace=False)] = 1
    else:  # one error too many, where the model least expects them
        y[untaught[chances[untaught].argsort()[: ALLOWED + 1]]] = 1
    return chances[:, None], y, {"accuracy": 0.95}


def recall_pool(case: str, rng: np.random.Generator) -> tuple[Any, Any, dict]:
    """Return X, y and the goal. Too many targets lie far from all the others."""
    chances = np.r_[rng.uniform(0.9, 1, N_PLAIN), rng.uniform(0, 0.3, N_ROWS - N_PLAIN)]
    y = 1 * (chances > 0.5)
    hidden = N_TAUGHT + chances[N_TAUGHT:].argsort()
    y[hidden[::20][: 10 if case == "sure and wrong" else 5]] = 1
    return chances[:, None], y, {"recall": 0.9, "target": 1}


def steadily(learner: ActiveLearner, X: Any, y: Any, rng: Any) -> Certification:
    """Answer every row, and stop at the first moment that the job is done."""
    job = learner.certifications_[-1]
    while len(rows := job.query(BATCH)):
        for part in np.array_split(rows, min(len(rows), 3)):
            if not job.done:
                learner.teach(part, y[part])
    return job


def erratically(learner: ActiveLearner, X: Any, y: Any, rng: Any) -> Certification:
    """Skip some of the model's errors, leave batches half done, undo and restart."""
    while not (job := learner.certifications_[-1]).done:
        try:
            rows = job.query(BATCH)
        except ValueError:  # too many are skipped
            rows = learner.skipped_
            learner.teach(rows, y[rows])
            continue
        rows = rows[: rng.integers(len(rows) // 2, len(rows) + 1) + 1]
        skips = (y[rows] == 1) & (rng.random(len(rows)) < 0.5)
        learner.skip(rows[skips]).teach(rows[~skips], y[rows[~skips]])
        if not job.done and rng.random() < 0.1:
            learner.undo()
        if rng.random() < 0.2:
            learner.close()
            learner = clone(learner).fit(X)
    return job


POOLS: dict[str, Callable] = {"accuracy": accuracy_pool, "recall": recall_pool}
CASES: dict[str, Callable] = {
    "just below the goal": steadily,
    "sure and wrong": steadily,
    "skips, undoes, restarts": erratically,
}


def is_broken(measure: str, case: str, seed: int) -> bool:
    """Run one job."""
    rng = np.random.default_rng(seed)
    X, y, goal = POOLS[measure](case, rng)
    with tempfile.TemporaryDirectory() as folder:
        journal = Path(folder, "labels.jsonl") if CASES[case] is erratically else None
        learner = ActiveLearner(
            Stubborn(), UncertaintyQuery(), journal=journal, random_state=seed
        ).fit(X)
        learner.teach(range(N_TAUGHT), y[:N_TAUGHT]).certify(
            **goal, confidence=CONFIDENCE
        )
        results = CASES[case](learner, X, y, rng).results()
    if measure == "accuracy":
        return np.sum(results["label"] != y) > ALLOWED
    return 10 * y[results["source"] == "taught"].sum() < 9 * y.sum()


def main() -> None:
    """Print the share of broken promises, which may be up to 10%."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=340, help="for each line")
    n_jobs, lines = parser.parse_args().jobs, {}
    for measure in POOLS:
        for k, case in enumerate(CASES):
            seeds = range(k * n_jobs, (k + 1) * n_jobs)
            n_broken = sum(is_broken(measure, case, seed) for seed in seeds)
            interval = binomtest(int(n_broken), n_jobs).proportion_ci()
            lines[measure, case] = n_broken / n_jobs, *interval
    table = pd.DataFrame(lines, ["broken", "lower", "upper"]).T
    print((100 * table).round(1))


if __name__ == "__main__":
    main()
