"""The coverage of 90% intervals on a raw table with about as many columns as labels."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from skrub import tabular_pipeline

from benchmarks._selection import Setting
from benchmarks.tasks._run import show, start
from benchmarks.tasks.regression import NUMBERS, PROCESS
from skgrf import ActiveLearner, GRFRegressor, RandomQuery

N_LABELS, N_SEEDS = 40, 10
SETTINGS: dict[str, Setting] = {
    "default": {},
    "random labels": {"random": True},
    "no least noise": {NUMBERS + "_MIN_MISSED": 0},
    "nor folds": {NUMBERS + "_MIN_MISSED": 0, PROCESS + "_MAX_CROSS_FITTED": 0},
}


def measure(folder: Path, setting: Setting, seed: str) -> dict[str, float]:
    """Return the share of the unlabelled cars whose mpg is within its interval."""
    cars = pd.read_csv(folder / "tables" / "mpg.csv")
    y, model = cars.pop("mpg").to_numpy(), tabular_pipeline(GRFRegressor())
    strategy = RandomQuery() if setting.get("random") else None
    learner = ActiveLearner(model, strategy, random_state=int(seed)).fit(cars)
    rows = learner.query(N_LABELS)
    mean, std = learner.teach(rows, y[rows]).predict(cars, return_std=True)
    return {"coverage": np.delete(abs(mean - y) <= norm.ppf(0.95) * std, rows).mean()}


def main() -> None:
    """Run the benchmark."""
    trials = start(__doc__, measure)[1]
    table = trials.table(SETTINGS, map(str, range(N_SEEDS)), "coverage")
    show(table.assign(mean=table.mean(axis=1)))


if __name__ == "__main__":
    main()
