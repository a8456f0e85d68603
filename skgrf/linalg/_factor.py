"""Factorising a shifted Laplacian, and the diagonal of its inverse.

The factor is ``(I - M) D (I - M)ᵀ`` with M strictly lower triangular and M ≥ 0. Each
pivot is computed as its row's excess plus its remaining edges (Grassmann, Taksar and
Heyman, 1985), so nothing is ever subtracted. That keeps every entry accurate however
the weights are scaled, and makes the last pivot of a singular piece exactly zero.

The kernels also run on complex numbers, to differentiate by a complex step.
"""

import numpy as np
from numba import njit

from skgrf._typing import Floats, Ints
from skgrf.linalg._pattern import Pattern

# A panel goes through BLAS from this many entries and this width.
_BLAS_ENTRIES, _BLAS_WIDTH = 128, 3
# Lets sums use vector instructions, and keeps the meaning of infinity.
REORDER_SUMS = {"reassoc", "contract"}


@njit(cache=True, nogil=True)
def assemble(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    pattern: Pattern,
    values: np.ndarray,
    excess: np.ndarray,
) -> None:
    """Copy the edges to `values`. An edge to a clamped node becomes excess."""
    place = np.empty(len(excess), np.int64)
    for p in range(len(pattern.first) - 1):
        start = pattern.row_start[p]
        height = pattern.row_start[p + 1] - start
        for i in range(height):
            place[pattern.rows[start + i]] = i
        for j in range(pattern.first[p], pattern.first[p + 1]):
            if excess[j].real == np.inf:
                continue
            offset = pattern.value_start[p] + (j - pattern.first[p]) * height
            node = pattern.order[j]
            for position in range(indptr[node], indptr[node + 1]):
                i = pattern.column[indices[position]]
                if excess[i].real == np.inf:
                    excess[j] += weights[position]
                elif i > j:
                    values[offset + place[i]] = weights[position]


@njit(cache=True, inline="always")
def panel_of(pattern: Pattern, values: np.ndarray, p: int) -> tuple[np.ndarray, Ints]:
    """Return a panel's values, one column of the factor a row, and its row numbers."""
    rows = pattern.rows[pattern.row_start[p] : pattern.row_start[p + 1]]
    block = values[pattern.value_start[p] : pattern.value_start[p + 1]]
    return block.reshape((pattern.first[p + 1] - pattern.first[p], len(rows))), rows


@njit(cache=True, inline="always")
def is_regular(pivot: complex) -> bool:
    """Tell a pivot from those of clamped nodes and of singular pieces."""
    return 0 < pivot.real < np.inf


@njit(cache=True, nogil=True, fastmath=REORDER_SUMS)
def factorise(pattern: Pattern, values: np.ndarray, pivots: np.ndarray) -> None:
    """Turn the assembled `values` into M, and `pivots` from the excess into D."""
    places = np.empty(len(pivots), np.uint32)
    for p in range(len(pattern.first) - 1):
        block, rows = panel_of(pattern, values, p)
        width, height = block.shape
        for j in range(width):
            _eliminate(block, rows, pivots, j)
        use_blas = width >= _BLAS_WIDTH and block.size >= _BLAS_ENTRIES
        scaled = transposed = update = block
        if use_blas:
            transposed = _transpose(block)
            scaled = _transpose(block)
            for j in range(width):
                if is_regular(pivots[rows[j]]):
                    for i in range(width, height):
                        scaled[i, j] *= pivots[rows[j]]

        start = width
        while start < height:
            target = int(pattern.panel[rows[start]])
            ancestor, _ = panel_of(pattern, values, target)
            stop = _locate(pattern, target, rows, start, places)
            if use_blas:
                update = np.dot(scaled[start:stop], transposed[start:].T)
            for k in range(start, stop):
                into, where = ancestor[places[k]], places[k + 1 : height]
                if use_blas:
                    _scatter(into, where, 1.0, update[k - start, k + 1 - start :])
                    continue
                for j in range(width):
                    if block[j, k] != 0:
                        factor = block[j, k] * pivots[rows[j]]
                        _scatter(into, where, factor, block[j, k + 1 :])
            start = stop


@njit(cache=True, fastmath=REORDER_SUMS)
def _eliminate(block: np.ndarray, rows: Ints, pivots: np.ndarray, j: int) -> None:
    """Finish column `j` of a panel, and pass its excess on to its neighbours."""
    edges = block[j, j + 1 :]
    for k in range(j):
        if block[k, j] != 0:
            _add(edges, block[k, j] * pivots[rows[k]], block[k, j + 1 :])
    excess = pivot = pivots[rows[j]]
    for i in range(len(edges)):
        pivot += edges[i]
    pivots[rows[j]] = pivot
    if is_regular(pivot):
        for i in range(len(edges)):
            edges[i] /= pivot
        _scatter(pivots, rows[j + 1 :], excess, edges)


@njit(cache=True, nogil=True, fastmath=REORDER_SUMS)
def invert_diagonal(
    pattern: Pattern, values: np.ndarray, pivots: np.ndarray, inverse: np.ndarray
) -> np.ndarray:
    """Return the inverse's diagonal by Takahashi's recurrence, ``Z = D⁻¹ + Mᵀ Z``.

    `inverse` is zeroed work space like `values`: the recurrence needs Z only where
    the factor has entries.
    """
    diagonal = np.zeros_like(pivots)
    places = np.empty(len(pivots), np.uint32)
    for p in range(len(pattern.first) - 2, -1, -1):
        block, rows = panel_of(pattern, values, p)
        result, _ = panel_of(pattern, inverse, p)
        width = len(block)
        if width >= _BLAS_WIDTH and block.size >= _BLAS_ENTRIES:
            _multiply_wide(pattern, inverse, block, rows, places, result)
        else:
            _multiply_narrow(pattern, inverse, block, rows, places, result)
        for j in range(width - 1, -1, -1):
            for k in range(j + 1, width):
                _add(result[j, width:], block[j, k], result[k, width:])
                result[j, k] = _dot(block[j, j + 1 :], result[k, j + 1 :])
                result[k, j] = result[j, k]
            result[j, j] = _dot(block[j, j + 1 :], result[j, j + 1 :])
            if is_regular(pivots[rows[j]]):
                result[j, j] += 1 / pivots[rows[j]]
            diagonal[rows[j]] = result[j, j]
    return diagonal


@njit(cache=True, fastmath=REORDER_SUMS)
def _multiply_narrow(
    pattern: Pattern,
    inverse: np.ndarray,
    block: np.ndarray,
    rows: Ints,
    places: Ints,
    result: np.ndarray,
) -> None:
    """Multiply the rows below a panel by their part of the inverse, into `result`."""
    width, height = block.shape
    start = width
    while start < height:
        target = int(pattern.panel[rows[start]])
        ancestor, _ = panel_of(pattern, inverse, target)
        stop = _locate(pattern, target, rows, start, places)
        for k in range(start, stop):
            known, where = ancestor[places[k]], places[k + 1 : height]
            for j in range(width):
                column, out = block[j, k + 1 :], result[j, k + 1 :]
                factor = block[j, k]
                total = factor * known[places[k]]
                for i in range(len(where)):
                    total += column[i] * known[where[i]]
                    out[i] += factor * known[where[i]]
                result[j, k] += total
        start = stop


@njit(cache=True, fastmath=REORDER_SUMS)
def _multiply_wide(
    pattern: Pattern,
    inverse: np.ndarray,
    block: np.ndarray,
    rows: Ints,
    places: Ints,
    result: np.ndarray,
) -> None:
    """Do as `_multiply_narrow` does, with two matrix products for each ancestor."""
    width, height = block.shape
    transposed = _transpose(block)
    product = np.zeros_like(transposed)
    start = width
    while start < height:
        target = int(pattern.panel[rows[start]])
        ancestor, _ = panel_of(pattern, inverse, target)
        stop = _locate(pattern, target, rows, start, places)
        strip = np.zeros((stop - start, height - start), inverse.dtype)
        for k in range(start, stop):
            known, where = ancestor[places[k]], places[k:height]
            out = strip[k - start, k - start :]
            for i in range(len(where)):
                out[i] = known[where[i]]
            out[0] /= 2  # both products count the diagonal
        down = np.dot(strip.T, transposed[start:stop])
        across = np.dot(strip, transposed[start:])
        _add(product[start:].ravel(), 1.0, down.ravel())
        _add(product[start:stop].ravel(), 1.0, across.ravel())
        start = stop
    for i in range(width, height):
        for j in range(width):
            result[j, i] = product[i, j]


@njit(cache=True)
def _locate(pattern: Pattern, target: int, rows: Ints, start: int, places: Ints) -> int:
    """Find `rows[start:]` in an ancestor panel; return where its own columns end."""
    theirs = pattern.rows[pattern.row_start[target] : pattern.row_start[target + 1]]
    stop = start
    while stop < len(rows) and rows[stop] < pattern.first[target + 1]:
        places[stop] = rows[stop] - pattern.first[target]
        stop += 1
    low = pattern.first[target + 1] - pattern.first[target]
    for i in range(stop, len(rows)):
        # Rows are distinct and sorted, which bounds the place from both sides.
        high = min(low + np.int64(rows[i]) - np.int64(theirs[low]), len(theirs) - 1)
        if theirs[high] == rows[i]:
            low = high
        while theirs[low] < rows[i]:
            middle = (low + high + 1) // 2
            if theirs[middle] <= rows[i]:
                low = middle
            else:
                high = middle - 1
        places[i] = low
        low += 1
    return stop


@njit(cache=True)
def _transpose(block: np.ndarray) -> np.ndarray:
    result = np.empty((block.shape[1], block.shape[0]), block.dtype)
    for i in range(block.shape[1]):
        for j in range(block.shape[0]):
            result[i, j] = block[j, i]
    return result


@njit(cache=True, fastmath=REORDER_SUMS)
def _add(into: np.ndarray, factor: complex, source: np.ndarray) -> None:
    for i in range(len(source)):
        into[i] += factor * source[i]


@njit(cache=True, fastmath=REORDER_SUMS)
def _scatter(
    into: np.ndarray, where: Ints, factor: complex, source: np.ndarray
) -> None:
    for i in range(len(where)):
        into[where[i]] += factor * source[i]


@njit(cache=True, fastmath=REORDER_SUMS)
def _dot(left: np.ndarray, right: np.ndarray) -> complex:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
