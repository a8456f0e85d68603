"""R² on the unlabelled rows, and the coverage of 90% intervals, beside baselines."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn import datasets
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.preprocessing import scale

from benchmarks._selection import Setting
from benchmarks.pools._protocol import BUDGETS, load_pool, pools_in
from benchmarks.tasks._run import show, start, tune
from skgrf import ActiveLearner, GRFRegressor, RandomQuery, SigmaOptimalQuery

N_DRAWS, N_ROWS = 5, 1500
BASELINES = {
    "ridge": RidgeCV(np.logspace(-2, 3, 11)),
    "trees": ExtraTreesRegressor(random_state=0),
}
METHODS = "default", "sigma", "random", *BASELINES
# One column of a pool, to be predicted from the others.
COLUMNS = {"vehicle": 0, "page_blocks": 4, "letter": 5, "trec6": 0}
GENERATED = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "friedman1": lambda: datasets.make_friedman1(N_ROWS, noise=1, random_state=0),
    "friedman3": lambda: datasets.make_friedman3(N_ROWS, noise=0.1, random_state=0),
    "swiss_roll": lambda: datasets.make_swiss_roll(N_ROWS, noise=0.5, random_state=0),
}
PROCESS = "skgrf.stack.members._gaussian_process."
NUMBERS = "skgrf.stack.combiners._numbers."
OTHERS: dict[str, tuple] = {
    PROCESS + "_LINEAR": (-2.5, 0.5),
    PROCESS + "_NOISE": (-4, -1.5),
    PROCESS + "_SHARPNESS": (-1.4, 0),
    PROCESS + "_COLUMN_SD": (0.35, 1.4),
    NUMBERS + "_FIELD_PRIOR": (0, 1.5),
    NUMBERS + "NumberCombiner.prior_strength": (3, 200),
    "skgrf.stack.features._features._CLIP": (100,),
    "without": ("ranks_process", "standard_process", "trees"),
}
# These change mainly the deviations.
OF_DEVIATIONS: dict[str, tuple] = {
    NUMBERS + "_NOISE_GRID": ((0,), (0, 1), (0, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 64)),
    NUMBERS + "_MIN_MISSED": (0, 4),
    PROCESS + "_MAX_CROSS_FITTED": (0, 300),
}


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the measurements."""
    if name in GENERATED:
        X, y = GENERATED[name]()
        return scale(X), y
    if name in COLUMNS:
        X = load_pool(folder / "pools", name)[0][:N_ROWS]
        return np.delete(X, COLUMNS[name], axis=1), X[:, COLUMNS[name]]
    with np.load(folder / "regression" / f"{name}.npz") as data:
        return data["X"].astype(float), data["y"].astype(float)


def stages(
    setting: Setting, X: np.ndarray, y: np.ndarray, seed: int
) -> Iterator[tuple]:
    """Yield the labelled rows, the predictions and their deviations at each budget."""
    if (method := setting["method"]) in BASELINES:
        for n in BUDGETS:
            rows = np.random.default_rng(seed).permutation(len(y))[:n]
            predicted = BASELINES[method].fit(X[rows], y[rows]).predict(X)
            yield rows, predicted, np.full(len(y), np.nan)
        return
    strategy = {"sigma": SigmaOptimalQuery(), "random": RandomQuery()}.get(method)
    learner = ActiveLearner(GRFRegressor(), strategy, random_state=seed).fit(X)
    learner.estimator_.field_.stack.members.pop(setting.get("without"), None)
    for n in BUDGETS:
        rows = learner.query(n - len(learner.labeled_))
        learner.teach(rows, y[rows])
        yield learner.labeled_, *learner.predict(X, return_std=True)


def measure(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the "score", and R² and the coverage by the number of labels."""
    (X, y), method, records = load(folder, name), setting["method"], []
    for seed in range(1 if method in ("default", "sigma") else N_DRAWS):
        figures = {}
        for rows, mean, std in stages(setting, X, y, seed):
            rest = np.delete(np.arange(len(y)), rows)
            ratios = abs(mean - y)[rest] / std[rest]
            figures[f"R² {len(rows)}"] = r2_score(y[rest], mean[rest])
            figures[f"coverage {len(rows)}"] = np.mean(ratios <= norm.ppf(0.95))
            densities = norm.logpdf(ratios) - np.log(std[rest] / y.std())
            figures[f"log density {len(rows)}"] = densities.mean()
        records.append(figures)
    means = pd.DataFrame(records).mean()
    density = means.filter(like="log density").mean()
    return {**means, "score": means.filter(like="R²").mean(), "log density": density}


def main() -> None:
    """Run the benchmark."""
    options, trials = start(__doc__, measure)
    real, more = pools_in(options.data / "regression"), [*GENERATED, *COLUMNS]
    if options.tune:
        tune(trials, OTHERS, real + more, {"method": "default"})
        tune(trials, OF_DEVIATIONS, real + more, {"method": "default"}, "log density")
        return
    settings = {method: {"method": method} for method in METHODS}
    for data in real, more:
        table = trials.table(settings, data, "score").T
        for n in BUDGETS:
            covered = trials.table(settings, data, f"coverage {n}")
            table[f"coverage {n}"] = covered.loc["default"]
        table["coverage, random labels"] = covered.loc["random"]
        table.loc["mean"] = table.mean()
        show(table)


if __name__ == "__main__":
    main()
