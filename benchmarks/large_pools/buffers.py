"""Time a step with and without `Buffers`, which reuses the memory of large arrays.

The two take turns on one learner, and each gets its median CPU time.
"""

import time

import numpy as np
from sklearn.datasets import make_blobs

from benchmarks._selection import patched
from skgrf import ActiveLearner, GRFClassifier
from skgrf.graph import NeighborGraph

N_NODES = 100_000
SETTINGS = {}, {"skgrf._runtime._blocks._REUSED_ENTRIES": range(0)}


def step(learner: ActiveLearner, y: np.ndarray) -> float:
    """Return the CPU seconds of a query and its answer."""
    began = time.process_time()
    rows = learner.query()
    learner.teach(rows, y[rows])
    return time.process_time() - began


def main() -> None:
    """Print the time without reuse over the time with it."""
    for n_classes in 30, 100:
        X, y = make_blobs(N_NODES, centers=n_classes, cluster_std=1.5, random_state=0)
        model = GRFClassifier(NeighborGraph(X, 5).adjacency)
        learner = ActiveLearner(model, random_state=0).fit(np.arange(N_NODES))
        rows = np.union1d(np.unique(y, return_index=True)[1], range(200))
        learner.teach(rows, y[rows])
        times: tuple[list, list] = [], []
        for turn in range(10):
            with patched(SETTINGS[turn % 2]):
                times[turn % 2].extend([step(learner, y) for _ in range(5)][1:])
        reused, fresh = np.median(times, axis=1)
        print(f"{n_classes} classes: {fresh / reused:.2f} times {reused:.2f} s")


if __name__ == "__main__":
    main()
