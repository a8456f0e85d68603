"""Time conjugate gradients with the vector type of `linalg._lanes` and in plain numba.

The two take turns on one thread, and each gets its shortest CPU time.
"""

import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import _synthetic
from benchmarks.performance import _plain_conjugate
from benchmarks.performance._measure import duration, row, table
from skgrf.linalg.iterative import _solver

GRAPHS = ("power_law", 10_000), ("blobs", 20_000), ("power_law", 300_000)


def in_turns(*forms: Callable[[], np.ndarray], repeats: int = 5) -> list[float]:
    """Return each form's shortest CPU time, having checked that they agree."""
    first, *others = (form() for form in forms)  # this also compiles them
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-9 * np.abs(first).max())
    times = np.empty((repeats, len(forms)))
    for repeat, k in np.ndindex(times.shape):
        start = time.process_time()
        forms[k]()
        times[repeat, k] = time.process_time() - start
    return times.min(axis=0).tolist()


def main() -> None:
    """Print both times for each graph and each width of block."""
    table("graph", "columns", "vector type", "plain numba", "ratio")
    as_plain = patch.object(
        _solver, "iterate_gauss_seidel", _plain_conjugate.iterate_gauss_seidel
    )
    for name, n in GRAPHS:
        weights = getattr(_synthetic, name)(n)[0]
        solver = _solver.IterativeSolver(weights, np.full(n, 0.01))
        for width in 1, 4, 8:
            solve = partial(solver.solve, np.eye(n, width))
            ours, plain = in_turns(solve, as_plain(solve))
            ratio = f"{plain / ours:.2f}"
            row(f"{name} {n}", width, duration(ours), duration(plain), ratio)


if __name__ == "__main__":
    with patch.object(_solver, "n_threads", lambda: 1):
        main()
