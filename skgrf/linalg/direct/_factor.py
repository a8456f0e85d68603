"""Factorising a shifted Laplacian.

The factor is ``(I - M) D (I - M)ᵀ`` with M strictly lower triangular and M ≥ 0. Each
pivot is computed as its row's excess plus its remaining edges (Grassmann, Taksar and
Heyman, 1985), so nothing is ever subtracted. That keeps every entry accurate however
the weights are scaled, and makes the last pivot of a singular component exactly zero.

A row's excess is its sum: what its diagonal entry has beyond the weights of its edges.
The kernels also run on complex numbers, to differentiate by a complex step.
"""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.linalg.direct._pattern import Pattern
from skgrf.linalg.direct._spans import (
    ALLOCATING,
    FAST,
    INNER,
    add,
    locate,
    scatter,
    transposed,
)


@jit(nogil=True)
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


@jit(inline="always")
def is_regular(pivot: complex) -> bool:
    """Tell a pivot from those of clamped nodes and of singular components."""
    return 0 < pivot.real < np.inf


@jit(inline="always")
def is_wide(width: int, height: int) -> bool:
    """Tell whether a panel is worth a call to BLAS."""
    return width >= 3 and width * height >= 128


@jit(nogil=True, **FAST)
def factorise(
    pattern: Pattern, values: np.ndarray, pivots: np.ndarray, begin: int, end: int
) -> None:
    """Turn the assembled `values` into M, and `pivots` from the excess into D.

    This does the panels from `begin` to `end`, once all earlier ones are done.
    """
    _, _, _, first, row_start, rows, value_start = pattern
    places = np.empty(len(pivots), np.uint32)
    for p in range(begin, end):
        width, height = first[p + 1] - first[p], row_start[p + 1] - row_start[p]
        base = value_start[p]
        _eliminate(values, base, width, height, rows, row_start[p], pivots)
        if is_wide(width, height):
            _update_wide(pattern, values, pivots, p, places)
            continue
        stop = width
        for k in range(width, height - 1):
            if k == stop:
                stop, target, stride = locate(pattern, p, k, places)
            to = target + np.int64(places[k]) * stride
            for j in range(width):
                at = base + j * height
                if values[at + k] != 0:
                    factor = values[at + k] * pivots[first[p] + j]
                    scatter(values, to, places, k + 1, height, factor, values, at)


@jit(**INNER)
def _eliminate(
    values: np.ndarray,
    base: int,
    width: int,
    height: int,
    rows: Ints,
    own_rows: int,
    pivots: np.ndarray,
) -> None:
    """Finish the columns of a panel, and pass their excess on to their neighbours."""
    for j in range(width):
        edges, count = base + j * height + j + 1, height - j - 1
        for k in range(j):
            at = base + k * height + j
            if values[at] != 0:
                factor = values[at] * pivots[rows[own_rows + k]]
                add(values, edges, factor, values, at + 1, count)
        excess = pivot = pivots[rows[own_rows + j]]
        for i in range(np.uint64(edges), np.uint64(edges + count)):
            pivot += values[i]
        pivots[rows[own_rows + j]] = pivot
        if is_regular(pivot):
            for i in range(np.uint64(count)):
                values[np.uint64(edges) + i] /= pivot
                row = rows[np.uint64(own_rows + j + 1) + i]
                pivots[row] += excess * values[np.uint64(edges) + i]


@jit(**ALLOCATING)
def _update_wide(
    pattern: Pattern, values: np.ndarray, pivots: np.ndarray, p: int, places: Ints
) -> None:
    """Add a panel's fill to its ancestors, with one matrix product for each."""
    first, row_start = pattern.first, pattern.row_start
    width, height = first[p + 1] - first[p], row_start[p + 1] - row_start[p]
    start, block = width, transposed(values, pattern.value_start[p], width, height)
    while start < height:
        stop, target, stride = locate(pattern, p, start, places)
        scaled = np.empty((stop - start, width), values.dtype)
        for j in range(width):
            pivot = pivots[first[p] + j] if is_regular(pivots[first[p] + j]) else 0
            for k in range(start, stop):
                scaled[k - start, j] = block[k, j] * pivot
        update = np.dot(scaled, block[start:].T).ravel()
        for k in range(start, stop):
            to = target + np.int64(places[k]) * stride
            at = (k - start) * (height - start) - start
            scatter(values, to, places, k + 1, height, 1.0, update, at)
        start = stop
