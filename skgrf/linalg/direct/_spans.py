"""Loops over spans of flat arrays, for the kernels of the factor.

Most panels are tiny, and making a view costs more than the arithmetic on it, so these
take offsets: `to` in the output and `at` in the input.
They count in unsigned integers, which lets numba vectorise them.
"""

from typing import Any

import numpy as np

from skgrf._runtime import HELPER, jit
from skgrf._typing import Ints
from skgrf.linalg.direct._pattern import Pattern

# Sums may be reordered for vector instructions. Infinity keeps its meaning.
FAST: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
INNER = FAST | HELPER
ALLOCATING = INNER | {"_nrt": True}


@jit(**INNER)
def add(
    into: np.ndarray, to: int, factor: Any, source: np.ndarray, at: int, count: int
) -> None:
    """Do ``into[to:][:count] += factor * source[at:][:count]``."""
    for i in range(np.uint64(count)):
        into[np.uint64(to) + i] += factor * source[np.uint64(at) + i]


@jit(**INNER)
def dot(left: np.ndarray, on: int, right: np.ndarray, at: int, count: int) -> Any:
    """Return ``left[on:][:count] @ right[at:][:count]``."""
    total = 0.0
    for i in range(np.uint64(count)):
        total += left[np.uint64(on) + i] * right[np.uint64(at) + i]
    return total


@jit(**INNER)
def scatter(
    into: np.ndarray,
    to: int,
    places: Ints,
    start: int,
    stop: int,
    factor: Any,
    source: np.ndarray,
    at: int,
) -> None:
    """Do ``into[to + places[start:stop]] += factor * source[at:][start:stop]``.

    The places are distinct and sorted, and often contiguous.
    """
    count = stop - start
    if count > 8 and np.int64(places[stop - 1]) - np.int64(places[start]) < count:
        add(into, to + np.int64(places[start]), factor, source, at + start, count)
        return
    for i in range(np.uint64(start), np.uint64(stop)):
        into[np.uint64(to) + places[i]] += factor * source[np.uint64(at) + i]


@jit(**ALLOCATING)
def transposed(values: np.ndarray, at: int, width: int, height: int) -> np.ndarray:
    """Copy a panel to an array of shape (height, width)."""
    result = np.empty((height, width), values.dtype)
    for i in range(height):
        for j in range(width):
            result[i, j] = values[np.uint64(at + j * height + i)]
    return result


@jit(forceinline=True, **INNER)
def locate(pattern: Pattern, p: int, start: int, places: Ints) -> tuple[int, int, int]:
    """Write the `places` of panel p's rows, from `start` on, in a later panel.

    That is the panel with row `start` as a column. Return the first row that is not
    one of its columns, the offset of its values, and its height.
    """
    rows, own_rows = pattern.rows, pattern.row_start[p]
    height = pattern.row_start[p + 1] - own_rows
    target = pattern.panel[rows[own_rows + start]]
    low = target_rows = pattern.row_start[target]
    stop, end = start, pattern.row_start[target + 1]
    for i in range(start, height):
        row = rows[np.uint64(own_rows + i)]
        # Rows are distinct and sorted, which bounds the place from both sides.
        high: Any = min(low + np.int64(row) - np.int64(rows[np.uint64(low)]), end - 1)
        if rows[np.uint64(high)] == row:
            low = high
        while rows[np.uint64(low)] < row:
            middle = (low + high + 1) >> 1
            if rows[np.uint64(middle)] <= row:
                low = middle
            else:
                high = middle - 1
        places[np.uint64(i)] = low - target_rows
        low += 1
        stop += row < pattern.first[target + 1]
    return stop, pattern.value_start[target], end - target_rows
