"""Print the merge scores on real crowds, and what votes buy a simulated team."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks._selection import Trials
from benchmarks.crowds._cost import step_seconds
from benchmarks.crowds._merging import METHODS, SETS, merge_score
from benchmarks.crowds._teams import ERRORS, measure
from benchmarks.pools._protocol import pools_in


def merging(options: argparse.Namespace) -> pd.DataFrame:
    """Return each method's score on each set."""
    scores = {
        name: {
            key: merge_score(options.data / "crowds", name, method)
            for key, method in METHODS.items()
        }
        for name in SETS
    }
    table = pd.DataFrame(scores)
    return table.assign(mean=table.mean(axis=1, skipna=False))


def teams(options: argparse.Namespace) -> pd.DataFrame:
    """Return each pool's figures, with votes and without, as means over the seeds."""
    trials = Trials(partial(measure, options.data / "pools"), options.cache)
    lines = {}
    for name in options.pools or pools_in(options.data / "pools"):
        for seed in options.seeds:
            plain, votes = (
                trials.result({"way": way, "seed": seed, **options.extra}, name)
                for way in ("plain", "votes")
            )
            line = {"plain": plain["accuracy"], "votes": votes["accuracy"]}
            line["gain"] = votes["accuracy"] - plain["accuracy"]
            line["gain on the pool"] = votes["pool"] - plain["pool"]
            others = "second opinions", "worst last", *ERRORS
            lines[name, seed] = line | {key: votes[key] for key in others}
    table = pd.DataFrame(lines).T.groupby(level=0).mean()
    table.loc["mean"], table.loc["standard error"] = table.mean(), table.sem()
    return table


def cost(options: argparse.Namespace) -> pd.DataFrame:
    """Return a step's seconds by the size of the pool."""
    return pd.DataFrame({n: step_seconds(n) for n in (3_000, 30_000)}).T


PARTS = {"merging": merging, "teams": teams, "cost": cost}


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with crowds/ and pools/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--pools", nargs="+", help="only these pools")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--cache", type=Path, help="a file of finished runs")
    parser.add_argument(
        "--faultless",
        dest="extra",
        action="store_const",
        const={"faultless": True},
        default={},
        help="no one is ever wrong",
    )
    options = parser.parse_args()
    for part in options.parts:
        table = PARTS[part](options)
        print(table.to_string(float_format="{:.1f}".format), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
