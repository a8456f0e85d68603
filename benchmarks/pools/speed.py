"""Time whole runs on the pools and on Adult, beside logistic regression's.

Both sides may use all cores. The peer also runs on one, and its better time counts.
"""

import argparse
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.pools._protocol import Stage, judge, learn, load_pool, pools_in
from benchmarks.pools._rivals import CLASSIFIERS, by_margin, scaled
from benchmarks.pools.adult import encoded_adult
from skgrf import ActiveLearner, GRFClassifier


def seconds(stages: Iterator[Stage], y: np.ndarray) -> float:
    """Return the time on the clock."""
    began = time.perf_counter()
    judge(stages, y)
    return time.perf_counter() - began


def race(X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """Return each method's seconds."""
    peers, rows = [], scaled(X)
    for limit in None, 1:
        with threadpool_limits(limit):
            peers.append(seconds(by_margin(CLASSIFIERS["logistic"], rows, y), y))
    return {
        "stack": seconds(learn(ActiveLearner(), X, y), y),
        "field": seconds(learn(ActiveLearner(GRFClassifier()), X, y), y),
        "logistic": min(peers),
    }


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pools/ and tables/")
    folder = parser.parse_args().data
    warnings.simplefilter("ignore", UserWarning)  # the peer's, and of poor graphs
    pools = {
        name: load_pool(folder / "pools", name) for name in pools_in(folder / "pools")
    }
    for name in "letter", "trec6":  # load the kernels of both solvers
        race(*pools[name])
    table = pd.DataFrame({name: race(*pool) for name, pool in pools.items()}).T
    table.loc["mean"] = table.mean()
    table.loc["whole Adult"] = race(*encoded_adult(folder, 0))
    table["ratio"] = table["stack"] / table["logistic"]
    print(table.round(2))


if __name__ == "__main__":
    main()
