"""Running a compiled kernel on groups of examples at once."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skgrf._runtime import in_threads, n_threads
from skgrf._typing import Ints
from skgrf.inference._structure import Structure

T = TypeVar("T")

_MAX_GROUPS = 32
_WORK_PER_GROUP = 2**20  # about a millisecond, which pays for a thread


def over_examples(
    kernel: Callable[[Ints], T], structure: Structure, examples: Ints, cost: int
) -> list[T]:
    """Call `kernel` on groups of `examples`, given the work that a vertex costs.

    The groups do not depend on the number of threads, so neither does the rounding
    of a sum over them.
    """
    if not len(examples):
        return []
    if structure.n_vertices * cost < _WORK_PER_GROUP:
        return [kernel(examples)]
    work = np.cumsum(np.diff(structure.offsets)[examples]) * cost
    n_groups = min(_MAX_GROUPS, len(examples), work[-1] // _WORK_PER_GROUP + 1)
    cuts = np.searchsorted(work, np.arange(1, n_groups) * (work[-1] / n_groups))
    groups = np.split(examples, cuts)
    return in_threads(kernel, groups, n_threads())
