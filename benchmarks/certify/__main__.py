"""The share of a pool that is labelled before it is certified 95% right at 0.9.

Run ``python -m benchmarks.certify DATA_FOLDER``.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from benchmarks._selection import Setting, Trials
from benchmarks.certify._protocol import ACCURACY, CONFIDENCE, POOLS, certify
from benchmarks.certify._rivals import audit_and_accept, pac_labelling
from benchmarks.hints._data import load
from benchmarks.pools._protocol import load_pool
from benchmarks.pools._rivals import scaled
from skgrf import ActiveLearner

METHODS = "certify", "logistic regression", "audit and accept"
HINTED = "llm_misinfo", "llm_politeness"
PAC_SIZES, PAC_REPEATS = (50, 100, 150, 200, 300, 400, 600), 200


def on_pool(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Run one method with one seed."""
    (X, y), seed = load_pool(folder / "pools", name), setting["seed"]
    # The picks are the same for every seed, unless the rows are.
    order = np.random.default_rng(seed).permutation(len(y))
    X, y, estimator = X[order], y[order], None
    if setting["method"] == "audit and accept":
        return {"cost": audit_and_accept(X, y, ACCURACY, CONFIDENCE, seed) / len(y)}
    if setting["method"] == "logistic regression":
        X, estimator = scaled(X), LogisticRegression(max_iter=1000)
    return certify(ActiveLearner(estimator, random_state=seed).fit(X), y)


def with_hints(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Run one method with one seed. PAC labelling gets its best size of sample."""
    data, rng = load(folder, name), np.random.default_rng(setting["seed"])
    if setting["method"] == "PAC labelling":
        pac: Any = partial(
            pac_labelling, data.votes.argmax(axis=1) != data.y, data.votes.max(axis=1)
        )
        costs = [
            np.mean([pac(n, ACCURACY, CONFIDENCE, rng) for _ in range(PAC_REPEATS)])
            for n in PAC_SIZES
        ]
        return {"cost": min(costs) / len(data.y)}
    data = data.take(rng.permutation(len(data.y)))
    learner = ActiveLearner(random_state=setting["seed"]).fit(data.X, **data.hints)
    return certify(learner, data.y)


def report(trials: Trials, methods: Any, names: Any, n_seeds: int) -> None:
    """Print the mean costs, and what else is known of the first method's jobs."""
    settings = {
        (e, k): {"method": e, "seed": k} for e in methods for k in range(n_seeds)
    }
    costs = trials.table(settings, names, "cost").groupby(lambda key: key[0]).mean()
    own = {key: each for key, each in settings.items() if key[0] == "certify"}
    for figure in ("accuracy", "broken", "forecast's error") if own else ():
        costs.loc[figure] = trials.table(own, names, figure).mean()
    table = pd.concat([costs, costs.mean(axis=1).rename("mean")], axis=1)
    print((100 * table.T).round(1).to_string(), end="\n\n", flush=True)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with pools/ and hints/")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", choices=["pools", "hints"])
    parser.add_argument("--pools", nargs="+", choices=POOLS, default=POOLS)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--cache", type=Path, help="a file that keeps finished runs")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    if options.only != "hints":
        trials = Trials(partial(on_pool, options.data), options.cache)
        report(trials, options.methods, options.pools, options.seeds)
    if options.only != "pools":
        trials = Trials(partial(with_hints, options.data), options.cache)
        report(trials, ("certify", "PAC labelling"), HINTED, options.seeds)


if __name__ == "__main__":
    main()
