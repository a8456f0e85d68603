"""alpha="auto" against each fixed alpha, on a few noisy sequences."""

import time
from itertools import product

import numpy as np
from scipy.signal import lfilter

from benchmarks.crf._data import Data
from skgrf import KernelCRF

ALPHAS = 0.03, 0.1, 0.3, 1, 3, 10
LENGTH, N_STATES, N_SENSORS, N_TEST = 40, 4, 6, 40


def sensors(n: int, noise: float, memory: float, seed: int) -> Data:
    """Draw states that last ten steps on average, read with autoregressive noise."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(N_STATES, N_SENSORS))
    jumps = rng.integers(1, N_STATES, (n, LENGTH)) * (rng.random((n, LENGTH)) < 0.1)
    states = (jumps.cumsum(axis=1) + rng.integers(N_STATES, size=(n, 1))) % N_STATES
    shocks = rng.normal(0, noise, (n, LENGTH, N_SENSORS))
    errors = lfilter([(1 - memory**2) ** 0.5], [1, -memory], shocks, axis=1)
    return list(means[states] + errors), list(states)


def main() -> None:
    """Print the mean accuracy of five draws, and the cost of choosing."""
    print(f"sequences noise memory  auto, then alpha = {ALPHAS}")
    for n, (noise, memory) in product([5, 15], [(1, 0), (2, 0), (1.5, 0.7)]):
        scores, seconds = np.zeros((2, 1 + len(ALPHAS)))
        for seed, (i, alpha) in product(range(5), enumerate(["auto", *ALPHAS])):
            X, y = sensors(n + N_TEST, noise, memory, seed)
            start = time.process_time()
            crf = KernelCRF(alpha=alpha, random_state=0).fit(X[:n], y[:n])
            seconds[i] += time.process_time() - start
            scores[i] += 20 * crf.score(X[n:], y[n:])
        print(
            f"{n:9} {noise:5} {memory:6} ",
            *(f"{score:.1f}" for score in scores),
            f" {seconds[0] / seconds[2]:.1f} times the time of 0.1",
            flush=True,
        )


if __name__ == "__main__":
    main()
