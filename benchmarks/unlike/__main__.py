"""Print the accuracy on networks whose links join unlike nodes. See README.md."""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

from benchmarks._selection import Setting, Trials, choose_without_each
from benchmarks.pools._protocol import BATCH, BUDGETS, judge
from benchmarks.pools._rivals import CLASSIFIERS, by_margin
from benchmarks.unlike._data import NAMES, load, view
from skgrf import ActiveLearner, StackedGRFClassifier

METHODS: dict[str, Setting] = {
    "stack": {},
    "stack, no features": {"method": "links"},
    "largest class": {"method": "largest"},
    **{
        f"{method}, {kind}": {"method": method, "view": kind}
        for method, kind in [
            ("logistic", "features"),
            ("logistic", "rows"),
            ("logistic", "wide"),
            ("trees", "wide"),
        ]
    },
}
# The other values of each constant. The first of each turns its part off.
OTHERS: dict[str, tuple] = {
    "skgrf.stack.combiners._classes._SHARES_PRIOR": (0,),
    "skgrf.query._adaptive._FULL_WEIGHT": (0.05,),
    "skgrf.grf.fields._stacked._ENOUGH_WEIGHT": (1e-9,),
    "skgrf.stack.features._graphs.Agreement.doubts_links": (False,),
}


def run(folder: Path, setting: Setting, name: str) -> dict[str, float]:
    """Return the "score" of the setting's "method", which by default is the stack."""
    seed, method = setting["seed"], setting.get("method", "stack")
    links, X, y = load(folder, name, seed)
    known = np.flatnonzero(y >= 0)
    if method == "largest":
        return {"score": 100 * np.bincount(y[known]).max() / len(known)}
    if method in CLASSIFIERS:
        rows, model = view(setting["view"], links, X)[known], clone(CLASSIFIERS[method])
        stages = by_margin(model, rows, y[known], first=np.arange(BATCH))
        return {"score": judge(stages, y[known])["score"]}
    features = None if method == "links" else sparse.csr_array(X)
    stack = StackedGRFClassifier(links, node_features=features, random_state=seed)
    learner = ActiveLearner(stack).fit(np.arange(len(y))).skip(np.flatnonzero(y < 0))
    scores = []
    for budget in BUDGETS:
        n = budget - len(learner.labeled_)
        learner.run(y.__getitem__, n, batch_size=BATCH, progress=False)
        rest = np.setdiff1d(known, learner.labeled_)
        scores.append(100 * np.mean(learner.predict(rest) == y[rest]))
    return {"score": float(np.mean(scores))}


def over_seeds(trials: Trials, settings: dict, n_seeds: int) -> pd.DataFrame:
    """Return each setting's mean score on each network."""
    seeded = [
        {k: each | {"seed": seed} for k, each in settings.items()}
        for seed in range(n_seeds)
    ]
    return sum(trials.table(each, NAMES, "score") for each in seeded) / n_seeds


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with unlike/")
    parser.add_argument("--cache", type=Path, help="a file that lets a run resume")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tune", action="store_true", help="vary the constants")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of nodes that no label reaches
    trials = Trials(partial(run, options.data), options.cache)
    if not options.tune:
        table = over_seeds(trials, METHODS, options.seeds)
        print(table.assign(mean=table.mean(axis=1)).round(1).to_string())
        return
    chosen: dict[str, dict] = {name: {} for name in NAMES}
    for key, values in OTHERS.items():
        settings = {"default": {}} | {value: {key: value} for value in values}
        table = over_seeds(trials, settings, options.seeds)
        print(key, table.assign(mean=table.mean(axis=1)).round(1), sep="\n", flush=True)
        for name, value in choose_without_each(table)["choice"].items():
            chosen[name] |= {} if value == "default" else {key: value}
    for name, setting in chosen.items():
        runs = (
            trials.result(setting | {"seed": s}, name) for s in range(options.seeds)
        )
        score = np.mean([each["score"] for each in runs])
        print(f"{name}: {score:.1f} with the others' choices, {setting}")


if __name__ == "__main__":
    main()
