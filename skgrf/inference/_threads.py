"""Running a compiled kernel on groups of examples at once."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
import numpy as np

from skgrf._typing import Ints
from skgrf.inference._structure import Structure

T = TypeVar("T")

_MAX_GROUPS = 32
_WORK_PER_GROUP = 2**20  # about a millisecond, which pays for a thread


def over_examples(
    kernel: Callable[[Ints], T], structure: Structure, examples: Ints, cost: int
) -> list[T]:
    """Call `kernel` on groups of `examples`, given the work that a vertex costs.

    The kernels release the GIL. Unlike numba's own thread pools, plain threads are
    safe under `fork` and inside other threads. The groups do not depend on the
    number of threads, so neither does the rounding of a sum over them.
    """
    if not len(examples):
        return []
    work = np.cumsum(np.diff(structure.offsets)[examples]) * cost
    n_groups = min(_MAX_GROUPS, len(examples), work[-1] // _WORK_PER_GROUP + 1)
    cuts = np.searchsorted(work, np.arange(1, n_groups) * (work[-1] / n_groups))
    groups = np.split(examples, cuts)
    n_threads = min(n_groups, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if n_threads == 1:
        return [kernel(group) for group in groups]
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(kernel, groups))
