"""Running kernels that release the GIL side by side.

These are Python's threads, made for each call and joined before it returns. numba's
threading layers, of which some do not survive a fork, are never started.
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
        results = list(pool.map(function, tasks))
    except BaseException:  # Ctrl-C must not wait for the other tasks
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
    return results
