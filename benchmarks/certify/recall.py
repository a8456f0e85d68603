"""The share of a pool that is read before 95% recall is certified at 0.95.

Run ``python -m benchmarks.certify.recall DATA_FOLDER``.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.certify._rivals import greedy_with_buscar
from benchmarks.search._data import SCREENING, load
from skgrf import ActiveLearner

RECALL, CONFIDENCE, BATCH = 0.95, 0.95, 25


def start(is_target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one target and nine other rows."""
    targets, others = np.flatnonzero(is_target), np.flatnonzero(~is_target)
    return np.r_[rng.choice(targets, 1), rng.choice(others, 9, replace=False)]


def certified(X: Any, is_target: np.ndarray, first: np.ndarray, seed: int) -> Any:
    """Return the rows that a certification reads."""
    learner = ActiveLearner(random_state=seed).fit(X).teach(first, is_target[first])
    job = learner.certify(recall=RECALL, target=True, confidence=CONFIDENCE)
    job.run(is_target.__getitem__, batch_size=BATCH, progress=False)
    return learner.labeled_


def with_hidden_targets(X: Any, is_target: np.ndarray) -> np.ndarray:
    """Add a tenth more targets: the rows that are least like the others.

    They stand for studies that use other words, or have no abstract.
    """
    likeness = X @ np.asarray(X[is_target].mean(axis=0)).ravel()
    likeness[is_target] = np.inf
    more = is_target.copy()
    more[likeness.argsort(kind="stable")[: is_target.sum() // 10]] = True
    return more


def main() -> None:
    """Print each side's cost, and how often it broke its promise."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds screening/")
    parser.add_argument("--starts", type=int, default=3)
    options, runs = parser.parse_args(), []
    for name in SCREENING:
        X, _, real = load(options.data, options.data, name)
        for seed in range(options.starts):
            first = start(real, np.random.default_rng(seed))
            cases = {"as it is": real, "hidden": with_hidden_targets(X, real)}
            for case, y in cases.items():
                read = {
                    "certify": certified(X, y, first, seed),
                    "buscarpy": greedy_with_buscar(
                        X, y, first, RECALL, CONFIDENCE, BATCH
                    ),
                }
                runs += [
                    (
                        case,
                        name,
                        method,
                        len(rows) / len(y),
                        y[rows].sum() < RECALL * y.sum(),
                    )
                    for method, rows in read.items()
                ]
    table = pd.DataFrame(runs, columns=["case", "set", "method", "read", "broken"])
    table = table.pivot_table(["read", "broken"], ["case", "set"], "method")
    print(
        (100 * table).round(1), (100 * table.groupby("case").mean()).round(1), sep="\n"
    )


if __name__ == "__main__":
    main()
