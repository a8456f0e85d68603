"""Print the default learner's accuracy on pools of features, beside its rivals'."""

import pandas as pd

from benchmarks._selection import Trials
from benchmarks.pools._links import NETWORKS
from benchmarks.pools._measures import start
from benchmarks.pools._protocol import BATCH, BUDGETS, pools_in
from benchmarks.pools._rivals import CLASSIFIERS, STRATEGIES

METHODS = {"stack": {}} | {m: {"method": m} for m in ("field", "logistic", "trees")}


def scores(trials: Trials, pools: list[str]) -> pd.DataFrame:
    """Return the pool scores, and the stack's lead over the best of the others."""
    table = trials.table(METHODS, pools, "score").T
    table["lead"] = table["stack"] - table.drop(columns="stack").max(axis=1)
    table.loc["mean"] = table.mean()
    return table


def details(trials: Trials, pools: list[str]) -> pd.DataFrame:
    """Return the mean accuracy, calibration error and classes found."""
    kinds = "accuracy", "calibration", "found"
    figures = [f"{kind} {n}" for kind in kinds for n in (BATCH, *BUDGETS)]
    return pd.DataFrame(
        {
            figure: trials.table(METHODS, pools, figure).mean(axis=1)
            for figure in figures
        }
    ).T


def activeml(trials: Trials, pools: list[str]) -> pd.DataFrame:
    """Return the scores of scikit-activeml's strategies with each classifier."""
    settings = {name: {"method": name} for name in STRATEGIES}
    table = pd.concat({k: trials.table(settings, pools, k) for k in CLASSIFIERS}).T
    table["best"] = table.max(axis=1)
    table.loc["mean"] = table.mean()
    return table


def links(trials: Trials, pools: list[str]) -> pd.DataFrame:
    """Return the stack's scores on the citation networks with their words."""
    return trials.table({"one label at a time": {"batch_size": 1}}, NETWORKS, "score")


def main() -> None:
    """Run the benchmark."""
    parts = {part.__name__: part for part in (scores, details, activeml, links)}
    options, trials = start(__doc__, list(parts))
    for name in options.parts:
        table = parts[name](trials, pools_in(options.pools))
        print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
