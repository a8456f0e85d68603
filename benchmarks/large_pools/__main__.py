"""Time the first query and a later step on a large pool of embeddings, beside peers.

The peers are Faiss's HNSW index and a logistic regression, on all cores. The regression
is timed as it comes, and tuned: its fit, too small for threads, then has only one.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import ThreadpoolController

from benchmarks._selection import patched
from benchmarks.large_pools._embeddings import embeddings
from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier

MODELS = {"field": GRFClassifier, "stack": StackedGRFClassifier}
N_FIRST, N_NEIGHBORS, N_CHECKED = 100, 10, 500


def timed(function: Callable, *arguments: Any) -> tuple[Any, np.ndarray]:
    """Return the result, and the seconds on the clock and of all the cores."""
    began = np.array([time.perf_counter(), time.process_time()])
    return function(*arguments), [time.perf_counter(), time.process_time()] - began


def hnsw(X: np.ndarray) -> np.ndarray:
    """Return each row and its neighbours, by Faiss's default breadths."""
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], 16)
    index.add(X)
    return index.search(X, N_NEIGHBORS + 1)[1]


def first_query(model: str, X: np.ndarray) -> ActiveLearner:
    """Return a learner that has made one pick."""
    learner = ActiveLearner(MODELS[model]("approximate_knn"), random_state=0).fit(X)
    learner.query()
    return learner


def steps(
    learner: ActiveLearner, X: np.ndarray, y: np.ndarray, n_steps: int
) -> np.ndarray:
    """Return the median times of a step and of both regressions, in turns."""

    def step(rows: np.ndarray) -> np.ndarray:
        return learner.teach(rows, y[rows]).query()

    def logistic(rows: np.ndarray, limit: int | None) -> None:
        with libraries.limit(limits=limit):
            model = LogisticRegression().fit(X[rows], y[rows])
        model.predict_proba(X)

    libraries = ThreadpoolController()
    learner.run(y.__getitem__, N_FIRST, batch_size=10, progress=False)
    rows, times = learner.query(), []
    for _ in range(n_steps):
        rows, own = timed(step, rows)
        times.append([own])
        for limit in None, 1:
            times[-1].append(timed(logistic, learner.labeled_, limit)[1])
            time.sleep(0.3)  # or BLAS's idle threads would spin into the next turn
    return np.median(times, axis=0)


def shortcuts(learner: ActiveLearner, y: np.ndarray) -> str:
    """Return the accuracy and log loss on the same labels, with and without them."""
    field, scores = learner.estimator_.field_.copy(), []
    is_known = np.isin(y, field.classes)
    for large in (20_000, np.inf):
        with patched({"skgrf._runtime._blocks._LARGE": large}):
            field.set_labels(field.classes, field.codes)
            probabilities = field.probabilities
        true = probabilities[is_known, np.searchsorted(field.classes, y[is_known])]
        accuracy = np.mean(field.classes[probabilities.argmax(axis=1)] == y)
        scores.append(f"{accuracy:.2%}, {-np.log(true).mean():.3f}")
    return " | ".join(scores)


def without_kernel_cache(learner: ActiveLearner) -> float:
    """Return how many times as long the stack's fit takes without its kernel rows."""
    field, seconds = learner.estimator_.field_.copy(), []

    def product(cache: Any, kernel: Callable, nodes: Any, matrix: Any) -> Callable:
        return lambda block: kernel(nodes, block).T @ matrix

    name = "skgrf.stack.members._kernel_rows.KernelRows.product"
    for setting in [{}, {name: product}] * 3:
        field.set_labels(field.classes, field.codes)
        with patched(setting):
            seconds.append(timed(lambda: field.probabilities)[1][1])
    return min(seconds[1::2]) / min(seconds[::2])


def show(what: str, own: np.ndarray, peer: np.ndarray) -> None:
    """Print a row of the table."""
    ratio, of_cpu = own / peer
    print(
        f"| {what} | {own[0]:.2f} | {peer[0]:.2f} | {ratio:.2f} | {of_cpu:.2f} |",
        flush=True,
    )


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with text/")
    parser.add_argument("--rows", type=int, default=100_000, help="in the pool")
    parser.add_argument("--steps", type=int, default=15, help="to time")
    parser.add_argument("--classes", type=int, default=77, help="to merge the 77 into")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument(
        "--accuracy", action="store_true", help="also without the shortcuts"
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # of many classes
    X, y = embeddings(options.data, options.rows)
    y %= options.classes
    first_query("stack", X[:3000])  # loads the kernels
    found, peer = timed(hnsw, X)
    exact = NearestNeighbors(n_neighbors=N_NEIGHBORS + 1).fit(X)
    true = exact.kneighbors(X[:N_CHECKED], return_distance=False)[:, 1:]
    recall = np.mean([np.isin(near, found[row]) for row, near in enumerate(true)])
    notes = [f"HNSW finds {recall:.1%} of the true neighbours."]
    print("| | skgrf, s | peer, s | ratio | ratio of CPU time |\n|---|---|---|---|---|")
    for model in options.models:
        learner, own = timed(first_query, model, X)
        show(f"first query, {model}", own, peer)
        step, plain, tuned = steps(learner, X, y, options.steps)
        show(f"step, {model}", step, plain)
        show(f"step, {model}, tuned peer", step, tuned)
        if model == "field":
            graph = learner.estimator_.graph_
            recall = (graph[np.arange(N_CHECKED)[:, None], true] > 0).mean()
            notes.append(f"The field's graph has {recall:.1%} of them.")
        if model == "stack":
            ratio = without_kernel_cache(learner)
            notes.append(
                f"Without the kernel cache, it takes {ratio:.1f} times the CPU."
            )
        if options.accuracy:
            scores = shortcuts(learner, y)
            notes.append(f"Accuracy and log loss, as is and exact: {model} | {scores}")
        del learner
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
