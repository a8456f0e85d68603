"""alpha="auto" against each fixed alpha, on a few noisy sequences."""

import argparse
import time
from itertools import product

import numpy as np
from scipy.signal import lfilter

from benchmarks._selection import patched
from benchmarks.crf._data import Data
from skgrf import KernelCRF

ALPHAS = 0.03, 0.1, 0.3, 1, 3, 10
LENGTH, N_STATES, N_SENSORS, N_TEST = 40, 4, 6, 40
CASES = list(product([5, 15], [(1, 0), (2, 0), (1.5, 0.7)]))


def sensors(n: int, noise: float, memory: float, seed: int) -> Data:
    """Draw states that last ten steps on average, read with autoregressive noise."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(N_STATES, N_SENSORS))
    jumps = rng.integers(1, N_STATES, (n, LENGTH)) * (rng.random((n, LENGTH)) < 0.1)
    states = (jumps.cumsum(axis=1) + rng.integers(N_STATES, size=(n, 1))) % N_STATES
    shocks = rng.normal(0, noise, (n, LENGTH, N_SENSORS))
    errors = lfilter([(1 - memory**2) ** 0.5], [1, -memory], shocks, axis=1)
    return list(means[states] + errors), list(states)


def accuracy(alpha: float | str, case: tuple, seeds: range) -> tuple[float, float]:
    """Return the mean accuracy over some draws, and the CPU time of the fits."""
    n, (noise, memory) = case
    scores, seconds = [], 0.0
    for seed in seeds:
        X, y = sensors(n + N_TEST, noise, memory, seed)
        start = time.process_time()
        crf = KernelCRF(alpha=alpha, random_state=0).fit(X[:n], y[:n])
        seconds += time.process_time() - start
        scores.append(100 * crf.score(X[n:], y[n:]))
    return float(np.mean(scores)), seconds


def choose_folds() -> None:
    """Print the accuracy of each number of folds, on draws that `main` does not use."""
    for n_folds in 3, 5, 8:
        with patched({"skgrf.crf.cliques._penalty._N_FOLDS": n_folds}):
            results = np.array([accuracy("auto", c, range(100, 108)) for c in CASES])
        scores, seconds = results.T
        print(
            n_folds, scores.round(1), f"{scores.mean():.2f}", f"{seconds.sum():.0f} s"
        )


def main() -> None:
    """Print the mean accuracy of ten draws, and the cost of choosing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", action="store_true", help="choose their number")
    if parser.parse_args().folds:
        choose_folds()
        return
    print(f"sequences, (noise, memory): auto, then alpha = {ALPHAS}")
    for case in CASES:
        results = [accuracy(alpha, case, range(10)) for alpha in ["auto", *ALPHAS]]
        scores, seconds = np.transpose(results)
        ratio = f"{seconds[0] / seconds[2]:.1f} times the time of 0.1"
        print(case, scores.round(1), ratio, flush=True)


if __name__ == "__main__":
    main()
