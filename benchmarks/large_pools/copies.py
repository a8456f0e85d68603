"""Time the first query on pools of repeated rows, at ten times the copies.

Each CPU time is the least of three, after a run that loads the kernels.
"""

import argparse
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier

MODELS = {"field": GRFClassifier, "stack": StackedGRFClassifier}
N_DISTINCT = 200
# Which distinct row each row is, given about how many copies there are in all.
POOLS: dict[str, Callable[[int], np.ndarray]] = {
    "one row alone": lambda n: np.zeros(n, int),
    "one row among 200": lambda n: np.r_[np.arange(N_DISTINCT), np.zeros(n, int)],
    "each of 200 rows": lambda n: np.arange(n) % N_DISTINCT,
}


def first_query(model: Any, X: Any) -> float:
    """Return the CPU seconds of a fit and a query."""
    began = time.process_time()
    ActiveLearner(model()).fit(X).query()
    return time.process_time() - began


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000, 100_000])
    sizes = parser.parse_args().rows
    rng = np.random.default_rng(0)
    forms = {
        "dense": rng.normal(size=(N_DISTINCT, 20)),
        "sparse": sparse.csr_array(rng.random((N_DISTINCT, 500)) < 0.02, dtype=float),
    }
    heads = " | ".join(f"{n:,} rows, s" for n in sizes)
    print(f"| copied | form | model | {heads} | largest ratio |")
    print("|---" * (len(sizes) + 4) + "|")
    for pool, rows in POOLS.items():
        for form, distinct in forms.items():
            for name, model in MODELS.items():
                pools = [distinct[rows(n)] for n in sizes]
                runs = [[first_query(model, X) for _ in range(4)] for X in pools]
                times = [min(each[1:]) for each in runs]
                ratio = max(more / less for less, more in pairwise(times))
                cells = " | ".join(f"{seconds:.3f}" for seconds in times)
                print(
                    f"| {pool} | {form} | {name} | {cells} | {ratio:.1f} |", flush=True
                )


if __name__ == "__main__":
    main()
