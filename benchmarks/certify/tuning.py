"""Choose the constants of a certification's planner, leaving each pool out in turn.

Run ``python -m benchmarks.certify.tuning POOLS_FOLDER``. The stack learns each pool
once. Jobs then replay its predictions, so it learns nothing from their samples.
"""

import argparse
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks._selection import Setting, Trials, choose_without_each, gains, patched
from benchmarks.certify._protocol import ACCURACY, BATCH, POOLS, certify
from benchmarks.pools._protocol import load_pool
from skgrf import ActiveLearner, QueryState, QueryStrategy
from skgrf.sampling import Calibration

PLANNER = "skgrf.active.certification._planner."
MEASURES = "skgrf.active.certification._measures."
READY, CALIBRATION = MEASURES + "Accuracy.ready", MEASURES + "Accuracy.calibration"
SETTINGS: dict[str, Setting] = {
    "default": {},
    "ready 0.5": {READY: 0.5},
    "ready 0.9": {READY: 0.9},
    "unseen 0": {MEASURES + "Accuracy.unseen": 0.0},
    "slope 1.1": {CALIBRATION: Calibration(0.0, 1.1, (0.4, 0.3))},
    "aim 1": {PLANNER + "_AIM": 1.0},
    "hazard 3": {PLANNER + "_MAX_HAZARD": 3.0},
    "surprises 0.15": {PLANNER + "_SURPRISES": 0.15},
}
# The recording ends at this many expected errors per error allowed. The replay starts
# this many batches before the model first expects no more than twice those allowed.
_END, _LEAD = 0.45, 2


@cache
def record(folder: Path, name: str) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the picks of a job that never samples, and each batch's probabilities."""
    (X, y), stages = load_pool(folder, name), []
    learner = ActiveLearner(classes=np.unique(y), random_state=0).fit(X)
    job = learner.certify(accuracy=ACCURACY)
    with patched({READY: _END, PLANNER + "MIN_BATCH": BATCH}):
        while len(rows := job.query(BATCH)) and not job._evidence.staked:
            learner.teach(rows, y[rows])
            stages.append(learner.predict_proba(X).astype(np.float32))
    return learner.labeled_, stages


class Replay(ClassifierMixin, BaseEstimator):
    """Predicts row numbers as the stack did, after as many of its picks as it has."""

    def __init__(self, folder: Path, name: str) -> None:
        self.folder, self.name = folder, name

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Replay":
        """Find the last batch whose picks all have labels."""
        picks, stages = record(self.folder, self.name)
        n_picks = np.isin(picks, X).cumprod().sum()
        self.classes_ = np.unique(y)
        self.probabilities_ = stages[n_picks // BATCH - 1][:, self.classes_]
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return the recorded probabilities."""
        return self.probabilities_[X[:, 0]]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the likeliest classes."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class ReplayQuery(QueryStrategy):
    """Picks the recorded rows in their order, and then the most doubtful."""

    def __init__(self, picks: np.ndarray) -> None:
        self.picks = picks

    def scores(self, state: QueryState) -> np.ndarray:
        """Return scores above 1 for the recorded picks."""
        places = np.zeros(state.n_rows)
        places[self.picks] = np.arange(len(self.picks), 0, -1)
        return places[state.candidates] + 1 - state.probabilities.max(axis=1)

    def select_batch(self, state: QueryState, n_rows: int) -> np.ndarray:
        """Return the best rows."""
        return state.candidates[np.argsort(-self.scores(state))[:n_rows]]


def saving(folder: Path, n_seeds: int, setting: Setting, name: str) -> dict[str, Any]:
    """Return the mean share of the pool that no one labels."""
    y, (picks, stages) = load_pool(folder, name)[1], record(folder, name)
    doubts = np.array([np.sum(1 - each.max(axis=1)) for each in stages])
    n_before = np.sum(np.minimum.accumulate(doubts) > 2 * (1 - ACCURACY) * len(y))
    first, costs = picks[: BATCH * max(n_before - _LEAD, 1)], []
    with patched({MEASURES + "_SHORTLIST": len(y)}):
        for seed in range(n_seeds):
            learner = ActiveLearner(
                Replay(folder, name), ReplayQuery(picks), random_state=seed
            )
            learner.fit(np.arange(len(y))[:, None]).teach(first, y[first])
            costs.append(certify(learner, y)["cost"])
    return {"saving": 100 * (1 - np.mean(costs))}


def main() -> None:
    """Print each setting's gain on the default, and the cost with a pool left out."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache", type=Path, help="a file that keeps finished runs")
    options = parser.parse_args()
    trials = Trials(partial(saving, options.pools, options.seeds), options.cache)
    table = trials.table(SETTINGS, POOLS, "saving")
    print((100 - table).round(1).to_string(), gains(table).round(2), sep="\n\n")
    left_out = 100 - choose_without_each(table)["score"].mean()
    print(f"Cost {100 - table.iloc[0].mean():.1f}, or left out {left_out:.1f}")


if __name__ == "__main__":
    main()
