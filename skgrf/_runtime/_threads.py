"""Running kernels that release the GIL side by side.

These are Python's threads, made for each call and joined before it returns. numba's
threading layers, of which some do not survive a fork, are never started.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

import joblib
import numba
from threadpoolctl import OpenBLASController, ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")


@cache
def n_threads() -> int:
    """Return how many threads to use. joblib lowers it in its worker processes."""
    return min(numba.config.NUMBA_NUM_THREADS, joblib.cpu_count())  # type: ignore[attr-defined]


class _OneBlasThread(ContextDecorator):
    """Keeps BLAS from starting threads for products too small to gain from them.

    On a busy machine, they would take many times longer. The limit belongs to the
    process, so the last thread to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._n_inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_inside:
                with _from_any_thread():
                    self._limit = _blas().limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if not self._n_inside:
                with _from_any_thread():
                    self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _from_any_thread() -> Iterator[None]:
    """Undo threadpoolctl's rule, from 3.8, that only the first thread sets limits."""
    free = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    free(force=True)
    yield
    free(force=True)


def in_threads(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_workers: int
) -> list[Result]:
    """Return the result of each task."""
    if min(n_workers, len(tasks)) < 2:
        return [function(task) for task in tasks]
    pool, context = ThreadPoolExecutor(n_workers), copy_context()
    try:
        results = list(pool.map(lambda task: context.copy().run(function, task), tasks))
    except BaseException:  # Ctrl-C must not wait for the other tasks
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
    return results
