"""Passes over large per-node arrays, whose speed is limited by memory bandwidth."""

import math
import weakref
from collections import deque
from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from skgrf._runtime._jit import is_small, largest_small
from skgrf._runtime._progress import checkpoint
from skgrf._runtime._threads import in_threads, n_threads, one_blas_thread
from skgrf._typing import Floats, Ints

# A block of this many entries fits in a core's cache. Split only into many blocks.
_BLOCK_ENTRIES, _MIN_BLOCKS = 2**16, 32
# The sizes of array that `Buffers` recycles, and the most that it keeps unused.
_REUSED_ENTRIES, _MAX_SPARE = range(2**21, 2**25), 6
# docs/scaling.md lists what changes beyond so many nodes.
_LARGE = 20_000
_SAMPLED_ENTRIES, _MIN_SAMPLED = 2**20, 10_000

_lock = Lock()


def is_blocked(n_entries: int) -> bool:
    """Tell whether `in_blocks` splits an array of this size."""
    return n_entries > _MIN_BLOCKS * _BLOCK_ENTRIES


def in_blocks(
    function: Callable[[slice], Any], length: int, width: int, least: int = 0
) -> None:
    """Call `function` on slices that cover `length` rows of `width` entries each.

    The calls run on threads, and the slices do not depend on the number of threads.
    Each has at least `least` rows: by default, too many for `is_small`.
    """
    if not is_blocked(length * width):
        checkpoint()
        function(slice(0, length))
        return
    size = max(_BLOCK_ENTRIES // width, least or largest_small() + 1)
    n_blocks = max(length // size, 1)
    numbers = iter(range(n_blocks))

    def work(_: int) -> None:
        for k in numbers:  # one shared queue costs less than a task for each block
            checkpoint()
            function(slice(k * length // n_blocks, (k + 1) * length // n_blocks))

    with one_blas_thread:
        in_threads(work, range(n_threads()), n_threads())


def is_large(n_nodes: int) -> bool:
    """Tell whether a model may trade a little accuracy for time at this size."""
    return n_nodes > _LARGE


def least_like(n_nodes: int) -> int:
    """Return the size of a toy that calls the kernels of a graph of `n_nodes`."""
    if is_large(n_nodes):
        return _LARGE + 4
    return 4 if is_small(n_nodes) else largest_small() + 4


def sample_of(n_nodes: int, width: int) -> Ints | slice:
    """Return a fixed random choice of the nodes, or all if they are not many."""
    size = max(_SAMPLED_ENTRIES // width, _MIN_SAMPLED)
    if not is_large(n_nodes) or n_nodes <= size:
        return slice(None)
    return _draw(n_nodes, size)


@lru_cache(2)
def _draw(n_nodes: int, size: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(n_nodes, size, replace=False))


class Buffers:
    """Memory for arrays that every label replaces.

    The system hands a large array fresh pages, which costs several passes over it. So
    once nothing refers to an array from `empty`, a later one gets its memory.
    ``benchmarks/large_pools/buffers.py`` measures the gain.
    """

    def __init__(self) -> None:
        self._spare: deque[Floats] = deque(maxlen=_MAX_SPARE)

    def empty(self, *shape: int) -> Floats:
        """Do as ``np.empty`` does."""
        size = math.prod(shape)
        if size not in _REUSED_ENTRIES:
            return np.empty(shape)
        with _lock:
            for _ in range(len(self._spare)):
                if size <= len(memory := self._spare.popleft()) < 2 * size:
                    break
                self._spare.append(memory)
            else:  # room for more classes costs nothing until it is touched
                memory = np.empty(size + size // 2)
        # Through a memoryview, so that views refer to `array` and not to `memory`.
        array = np.frombuffer(memory.data, count=size)
        weakref.finalize(array, self._spare.append, memory)
        return array.reshape(shape)

    def __reduce__(self) -> tuple:
        return Buffers, ()
