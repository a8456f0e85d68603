"""Running kernels that release the GIL side by side.

Threads are made for each call and none outlives it, so a process can fork safely.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import joblib
import numba

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def n_threads() -> int:
    """Return how many threads to use. joblib lowers it in its worker processes."""
    return min(numba.config.NUMBA_NUM_THREADS, joblib.cpu_count())  # type: ignore[attr-defined]


def in_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_workers: int
) -> list[Result]:
    """Return the result of each task."""
    if min(n_workers, len(tasks)) < 2:
        return [function(task) for task in tasks]
    pool = ThreadPoolExecutor(n_workers)
    try:
        return list(pool.map(function, tasks))
    finally:  # on Ctrl-C, without waiting for the rest
        pool.shutdown(wait=False, cancel_futures=True)
