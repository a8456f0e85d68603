"""Fit time beside CRFsuite, and how time and memory grow with the data.

The race with SVC is in `paper`. The peers use one thread. For a like comparison,
run with OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and NUMBA_NUM_THREADS set to 1.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np

from benchmarks.crf._data import ocr_split
from benchmarks.crf._models import Result, chosen, crfsuite, kernel_crf, warm_up
from skgrf import KernelCRF
from skgrf.datasets import make_mixture_hmm

SCALING_CLIQUES = 200


def show(name: str, result: Result, peer: Result) -> None:
    """Print a result, with its time as a share of the peer's."""
    print(
        f"{name:28} accuracy {result.accuracy:5.2f}%  {result.seconds:6.2f} s  "
        f"{result.seconds / peer.seconds:5.3f} of the peer's time",
        flush=True,
    )


def letters() -> None:
    """Race CRFsuite, also stopped early, on the large OCR split."""
    split = ocr_split("ocr_large")
    peer = crfsuite(*split)
    show("CRFsuite", peer, peer)
    show("CRFsuite, 50 iterations", crfsuite(*split, max_iterations=50), peer)
    settings = chosen("ocr_large", "raw") | {"tol": 1e-3}
    for selection, size in product(["greedy", "random"], [50, 100]):
        result = kernel_crf(*split, max_cliques=size, selection=selection, **settings)
        show(f"KernelCRF, {size} {selection}", result, peer)


def measure(n_positions: int) -> tuple[float, float, int]:
    """Return the seconds, the peak GB of this process, and the cliques of one fit."""
    warm_up()
    X, y = make_mixture_hmm(n_positions // 100, 100, random_state=0)
    # With two features alone, a few dozen cliques would span all the others.
    rng = np.random.default_rng(0)
    X = [np.hstack([x, rng.normal(0, 0.4, (len(x), 18))]) for x in X]
    crf = KernelCRF(alpha=0.1, max_cliques=SCALING_CLIQUES, tol=1e-6, random_state=0)
    start = time.perf_counter()
    crf.fit(X, y)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, peak * unit / 1e9, len(crf.cliques_)


def scaling() -> None:
    """Fit ten times the positions at a fixed budget, each in a new process."""
    before = np.nan
    for n in 10**4, 10**5, 10**6:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, peak, n_cliques = pool.submit(measure, n).result()
        print(
            f"{n:9,} positions  {n_cliques} cliques  {seconds:6.2f} s  "
            f"{seconds / before:4.1f} times the last  {peak:.2f} GB",
            flush=True,
        )
        before = seconds


def main() -> None:
    """Run the parts named."""
    parts = {"scaling": scaling, "ocr": letters}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    warm_up()
    for name in parser.parse_args().only:
        print(f"\n{name}", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
