"""Time exact Σ-optimal picks beside GraphLearning's dense form, and their memory."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian

from benchmarks._graphs import load_graph, parser_with_graphs
from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery

# GraphLearning inverts the matrix, so it needs delta > 0. The noise is its default.
DELTA, NOISE = 0.01, 0.01


def our_picks(weights: csr_array, n_picks: int, **settings: float) -> list[int]:
    """Pick from nothing but the weights."""
    learner = ActiveLearner(GRFClassifier(weights, **settings), SigmaOptimalQuery())
    return learner.fit(np.arange(weights.shape[0])).query(n_picks).tolist()


def dense_picks(weights: csr_array, n_picks: int) -> list[int]:
    """Pick with GraphLearning's acquisition function alone, skipping its refits."""
    from graphlearning.active_learning import sigma_opt

    n = weights.shape[0]
    precision = laplacian(weights).toarray() + DELTA * np.eye(n)
    acquisition = sigma_opt(inv(precision, overwrite_a=True), gamma2=NOISE)
    picks: list[int] = []
    for _ in range(n_picks):
        candidates = np.delete(np.arange(n), picks)
        picks.append(int(candidates[acquisition.compute(None, candidates).argmax()]))
        acquisition.update(picks[-1:], None)
    return picks


def fastest(run: Callable[[], list[int]], repeats: int) -> tuple[float, list[int]]:
    """Return the shortest time of several runs, and the picks."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        picks = run()
        times.append(time.perf_counter() - start)
    return min(times), picks


def compare(folder: Path) -> None:
    """Print both times for 50 picks."""
    weights, _ = load_graph(folder)
    settings = {"delta": DELTA, "label_noise": NOISE}
    our_picks(weights, 2, **settings)  # compiles
    ours, picks = fastest(lambda: our_picks(weights, 50, **settings), 3)
    theirs, their_picks = fastest(lambda: dense_picks(weights, 50), 3)
    print(
        f"{folder.name}, 50 picks: skgrf {ours * 1e3:.1f} ms, GraphLearning "
        f"{theirs:.2f} s, {theirs / ours:.0f}x, same picks: {picks == their_picks}"
    )


def measure_memory(folder: Path) -> str:
    """Describe the time and the peak memory of this process for 100 picks."""
    weights, _ = load_graph(folder)
    our_picks(weights[:50][:, :50], 2)  # loads the compiled code
    seconds, _ = fastest(lambda: our_picks(weights, 100, delta=0, label_noise=0), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return f"{folder.name}, 100 picks: {seconds:.2f} s, peak {peak / 1e6:.0f} MB"


def main() -> None:
    """Run the benchmark."""
    graphs = parser_with_graphs(__doc__).parse_args().graphs
    for name in ("pubmed", "road_usa"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(fresh.submit(measure_memory, graphs / name).result())
    compare(graphs / "cora_paper")


if __name__ == "__main__":
    main()
