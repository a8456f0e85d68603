"""A fitted stack's size and speed, and what a small model of its `results` loses."""

import argparse
import pickle
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks.pools._protocol import load_pool
from benchmarks.pools._rivals import CLASSIFIERS, scaled
from skgrf import ActiveLearner

POOLS, N_POOL, N_LABELS = ("banking77", "trec6", "adult", "letter"), 2400, 200


def seconds_a_row(model: Any, X: np.ndarray) -> float:
    """Return the CPU time of predicting one row at a time."""
    began = time.process_time()
    for row in X:
        model.predict_proba(row[None])
    return (time.process_time() - began) / len(X)


def main() -> None:
    """Print the table as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pools", type=Path, help="a folder of NAME.npz")
    folder = parser.parse_args().pools
    warnings.simplefilter("ignore", UserWarning)  # of many classes
    print("| pool | size | first prediction (s) | one row | stack | results | labels |")
    for name in POOLS:
        X, y = load_pool(folder, name)
        (pool, new), truth = np.split(scaled(X), [N_POOL]), y[N_POOL:]
        learner = ActiveLearner(random_state=0).fit(pool)
        learner.run(y.__getitem__, N_LABELS, batch_size=20, progress=False)
        saved, rows = pickle.dumps(learner.estimator_), learner.labeled_
        stack = pickle.loads(saved)
        first = seconds_a_row(stack, new[:1])
        small = clone(CLASSIFIERS["logistic"]).fit(pool, learner.results()["label"])
        plain = clone(small).fit(pool[rows], y[rows])
        own, peer = (seconds_a_row(model, new[:100]) for model in (stack, small))
        scores = [
            f"{100 * each.score(new, truth):.1f}" for each in (stack, small, plain)
        ]
        size = f"{len(saved) / pool.size / 4:.1f} ({len(saved) / 1e6:.1f} MB)"
        cells = name, size, f"{first:.2f}", f"{own / peer:.0f} ({1e3 * own:.1f} ms)"
        print("|", " | ".join([*cells, *scores]), "|", flush=True)


if __name__ == "__main__":
    main()
