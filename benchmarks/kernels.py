"""Time the hand-written kernels beside the plain code that could replace them.

The forms take turns on one thread, and each gets its shortest CPU time.
"""

import time
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import _plain_conjugate, _synthetic
from benchmarks.performance._measure import duration, row, table
from skgrf import KernelCRF
from skgrf.crf import _products
from skgrf.datasets import make_mixture_hmm
from skgrf.linalg import _iterative


def in_turns(*forms: Callable[[], np.ndarray], repeats: int = 5) -> list[float]:
    """Return each form's shortest CPU time, having checked that they agree."""
    first, *others = (form() for form in forms)  # this also compiles them
    for other in others:
        np.testing.assert_allclose(other, first, atol=1e-3 * np.abs(first).max())
    times = np.empty((repeats, len(forms)))
    for repeat, k in np.ndindex(times.shape):
        start = time.process_time()
        forms[k]()
        times[repeat, k] = time.process_time() - start
    return times.min(axis=0).tolist()


def report(task: str, ours: float, *plain: float) -> None:
    """Print our time beside that of the fastest plain form."""
    row(task, duration(ours), duration(min(plain)), f"{min(plain) / ours:.2f}")


def lanes() -> None:
    """Time conjugate gradients with `linalg._lanes` and in plain numba."""
    table("solve", "vector type", "plain numba", "ratio")
    plain = patch.object(
        _iterative, "iterate_gauss_seidel", _plain_conjugate.iterate_gauss_seidel
    )
    for name, n in ("power_law", 10_000), ("blobs", 20_000), ("power_law", 300_000):
        weights = getattr(_synthetic, name)(n)[0]
        solver = _iterative.IterativeSolver(weights, np.full(n, 0.01))
        for width in 1, 4, 8:
            solve = partial(solver.solve, np.eye(n, width))
            report(f"{name} {n}, {width} columns", *in_turns(solve, plain(solve)))


def products() -> None:
    """Time `crf._products` and BLAS, alone and within a fit."""
    table("task", "loops", "BLAS", "ratio")
    blas = patch.object(_products, "_FEW_OUTPUTS", 0)
    rng = np.random.default_rng(0)
    for dtype in np.float32, np.float64:
        features = rng.random((1000, 20_000)).astype(dtype)
        for k in 2, 3, 6:
            both = partial(_both_products, features, rng.random((1000, k)))
            times = in_turns(both, blas(both), partial(_transposed, *both.args))
            report(f"both products, {k} classes, {dtype.__name__}", *times)
    X, y = make_mixture_hmm(1000, 20, random_state=0)
    crf = KernelCRF(gamma=5, max_cliques=300, random_state=0)

    def fit() -> np.ndarray:
        return crf.fit(X, y).history_["risk"][-1:]

    report("a fit to 20,000 positions, 3 classes", *in_turns(fit, blas(fit), repeats=3))


def _both_products(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _products.correlate(features, _products.combine(features, weights))


def _transposed(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Multiply with the operands the other way round, which BLAS may prefer."""
    return ((features.T @ weights.astype(features.dtype)).T @ features.T).T


if __name__ == "__main__":
    with threadpool_limits(1), patch.object(_iterative, "n_threads", lambda: 1):
        lanes()
        print()
        products()
