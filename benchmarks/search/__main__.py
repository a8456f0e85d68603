"""Print the share of the targets that a search finds, beside its rivals'."""

from itertools import product

import pandas as pd

from benchmarks._selection import Trials
from benchmarks.accuracy._protocol import SUITE
from benchmarks.search._measures import start
from benchmarks.search._protocol import pools_to_search

ON_POOLS = {
    "search": {},
    "search, true classes": {"classes": True},
    "search, field": {"model": "field"},
    "search, logistic": {"model": "logistic"},
    "greedy stack": {"method": "greedy"},
    "greedy field": {"method": "greedy", "model": "field"},
    "greedy logistic": {"method": "logistic"},
}
STARTS = {"starts": list(range(10))}
# A prior mean of None is the true share of the targets, which no user knows.
GP_SOPT = {
    f"GP-SOPT {alpha} {mean}": {"method": "GP-SOPT", "alpha": alpha, "mean": mean}
    | STARTS
    for alpha, mean in product((0, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2), (0.05, None))
}


def pools(trials: Trials, names: list[str]) -> pd.DataFrame:
    """Return the scores on the pools, and the mean CPU time of a search."""
    table = trials.table(ON_POOLS, names, "found").T
    table.loc["mean"] = table.mean()
    table.loc["seconds"] = trials.table(ON_POOLS, names, "seconds").mean(axis=1)
    return table


def graphs(trials: Trials, names: list[str]) -> pd.DataFrame:
    """Return the scores on the graphs, with GP-SOPT at its best single setting."""
    rivals = trials.table(GP_SOPT, SUITE, "found").mean(axis=1)
    print(rivals.round(3).to_string(), end="\n\n")
    best = rivals.idxmax()
    settings = {
        "search": STARTS,
        best: GP_SOPT[best],
        "greedy field": {"method": "greedy"} | STARTS,
    }
    table = trials.table(settings, SUITE, "found").T
    table.loc["mean"] = table.mean()
    by_start = pd.DataFrame(
        [trials.table(settings, SUITE, f"start {k}").mean(axis=1) for k in range(10)]
    )
    table.loc["error of the gap"] = by_start.sub(by_start["search"], axis=0).sem()
    table.loc["first start alone"] = by_start.iloc[0]
    return table


def first(trials: Trials, names: list[str]) -> pd.DataFrame:
    """Return the labels spent, from none, until the first target turns up."""
    results = {n: trials.result({"method": "first"}, n) for n in [*names, *SUITE]}
    table = pd.DataFrame(results).T
    table.loc["median"] = table.median()
    return table


def main() -> None:
    """Run the benchmark."""
    parts = {part.__name__: part for part in (pools, graphs, first)}
    options, trials = start(__doc__, list(parts))
    for name in options.parts:
        table = parts[name](trials, pools_to_search(options.pools))
        print(table.to_string(float_format="{:.3f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
