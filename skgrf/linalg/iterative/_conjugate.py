"""Preconditioned conjugate gradients on ``A = D - W``, several columns at once.

Each kernel advances every column of a block by a few iterations and returns, so that
the caller can check progress and handle Ctrl-C. A clamped node has 0 for both its
diagonal entry and the reciprocal, which keeps it at zero throughout.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import HELPER, jit
from skgrf._typing import Floats, Ints
from skgrf.linalg._lanes import Width, broadcast, load, prefetch, store
from skgrf.linalg._levels import read_ahead

# The rows of the table of scalars, which has a column for each right-hand side: the
# squared residual, its target, the step sizes α and β, and the latest inner product.
RESIDUAL, GOAL, _ALPHA, _BETA, _NEW = range(5)
N_SCALARS = 5
# How many entries ahead to prefetch. Without it, a sweep of a large graph waits for
# memory.
_PREFETCH = 48


class Rows(NamedTuple):
    """A sparse matrix by rows. Unsigned, so numba does not test for wrapping around."""

    start: Ints
    indices: Ints
    values: Floats


def split_triangles(weights: csr_array, order: Ints) -> tuple[Rows, Rows]:
    """Return the lower and upper triangle of the graph renumbered by `order`."""
    n, half = len(order), weights.nnz // 2
    lower, upper = (
        Rows(np.zeros(n + 1, np.uint64), np.empty(half, np.uint32), np.empty(half))
        for _ in range(2)
    )
    rank = np.empty(n, np.uint32)
    rank[order] = np.arange(n)
    _split(weights.indptr, weights.indices, weights.data, order, rank, lower, upper)
    return lower, upper


@jit(nogil=True)
def _split(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    order: Ints,
    rank: Ints,
    lower: Rows,
    upper: Rows,
) -> None:
    below = above = 0
    for i in range(len(order)):
        read_ahead(indptr, indices, rank, order, i, len(order))
        if i + 8 < len(order) and indptr[order[i + 8]] < len(weights):
            prefetch(weights, indptr[order[i + 8]], (0,))
        for position in range(indptr[order[i]], indptr[order[i] + 1]):
            j = rank[indices[position]]
            # Within bounds even if the graph is not symmetric after all.
            if j < i and below < len(lower.values):
                lower.indices[below], lower.values[below] = j, weights[position]
                below += 1
            elif j > i and above < len(upper.values):
                upper.indices[above], upper.values[above] = j, weights[position]
                above += 1
        lower.start[i + 1], upper.start[i + 1] = below, above


@jit(nogil=True)
def pack(rhs: Floats, rank: Ints, reciprocal: Floats, block: Floats) -> Floats:
    """Copy each row of `rhs` to a lane, scaled so that no square underflows.

    Return the scales, after which the largest entry of ``D^(-1/2) rhs`` is 1.
    """
    scales = np.empty(len(rhs))
    for lane in range(len(rhs)):
        scales[lane] = 1e-300
    for node in range(len(rank)):
        root = np.sqrt(reciprocal[rank[node]])
        for lane in range(len(rhs)):
            scales[lane] = max(scales[lane], abs(rhs[lane, node]) * root)
    for node in range(len(rank)):
        for lane in range(len(rhs)):
            if rhs[lane, node] != 0 and reciprocal[rank[node]] != 0:
                block[rank[node], lane] = rhs[lane, node] / scales[lane]
    return scales


@jit(nogil=True)
def unpack(
    block: Floats, rank: Ints, diagonal: Floats, scales: Floats, solution: Floats
) -> float:
    """Undo `pack`, and return the largest entry of ``D^(1/2) block``."""
    largest = 0.0
    for node in range(len(rank)):
        for lane in range(len(solution)):
            entry = block[rank[node], lane]
            solution[lane, node] = entry * scales[lane]
            largest = max(largest, entry * entry * diagonal[rank[node]])
    return np.sqrt(largest)


@jit(forceinline=True, **HELPER)
def _gather(total: Any, rows: Rows, i: int, x: Floats, width: Width, ahead: int) -> Any:
    """Return ``total + rows[i] @ x``, and prefetch for the entry `ahead` of each."""
    for k in range(rows.start[i], rows.start[i + 1]):
        later = k + np.uint64(ahead)  # a negative one wraps round to past the end
        if later < np.uint64(len(rows.indices)):
            prefetch(x, rows.indices[later], width)
        weight = broadcast(rows.values[k], width)
        total = total + weight * load(x, rows.indices[k], width)
    return total


@jit(**HELPER)
def _divide(scalars: Floats, into: int, above: int, below: int) -> None:
    """Divide two rows, with 0 for a column that has converged or broken down."""
    for lane in range(scalars.shape[1]):
        top, bottom = scalars[above, lane], scalars[below, lane]
        is_active = scalars[RESIDUAL, lane] > scalars[GOAL, lane] and bottom > 0
        scalars[into, lane] = top / bottom if is_active else 0


@jit(**HELPER)
def _advance(scalars: Floats, tolerance: float) -> bool:
    """Take in the new squared residuals, and tell whether all are small enough."""
    _divide(scalars, _BETA, _NEW, RESIDUAL)
    done = True
    for lane in range(scalars.shape[1]):
        scalars[RESIDUAL, lane] = scalars[_NEW, lane]
        if scalars[GOAL, lane] == 0:
            scalars[GOAL, lane] = tolerance**2 * scalars[_NEW, lane]
        done &= scalars[RESIDUAL, lane] <= scalars[GOAL, lane]
    return done


@jit(nogil=True)
def iterate_gauss_seidel(
    lower: Rows,
    upper: Rows,
    diagonal: Floats,
    reciprocal: Floats,
    x: Floats,
    work: Floats,
    scalars: Floats,
    width: Width,
    tolerance: float,
    steps: tuple[int, int],
) -> bool:
    """Iterate with symmetric Gauss-Seidel as the preconditioner.

    In Eisenstat's (1981) form it costs no more than the product with A alone: the
    system is ``(D - lower)⁻¹ A (D - upper)⁻¹``, scaled by D. At first ``work[0]``
    holds the right-hand side, and the other two vectors and the solution `x` are 0.
    """
    r, p, t = work[0], work[1], work[2]
    n, zero = len(diagonal), broadcast(0.0, width)
    if steps[0] == 0:
        total = zero
        for i in range(n):
            ri = _gather(load(r, i, width), lower, i, r, width, _PREFETCH)
            ri = ri * broadcast(reciprocal[i], width)
            store(r, i, ri)
            total = total + broadcast(diagonal[i], width) * ri * ri
        store(scalars, _NEW, total)
        if _advance(scalars, tolerance):
            return True
    for _ in range(steps[0], steps[1]):
        beta, total = load(scalars, _BETA, width), zero
        for i in range(n - 1, -1, -1):
            d = broadcast(diagonal[i], width)
            pi = d * load(r, i, width) + beta * load(p, i, width)
            ti = _gather(pi, upper, i, t, width, -_PREFETCH)
            ti = ti * broadcast(reciprocal[i], width)
            store(p, i, pi)
            store(t, i, ti)
            total = total + ti * (pi + pi - d * ti)
        store(scalars, _NEW, total)
        _divide(scalars, _ALPHA, RESIDUAL, _NEW)
        alpha, total = load(scalars, _ALPHA, width), zero
        for i in range(n):
            d, ti = broadcast(diagonal[i], width), load(t, i, width)
            ui = _gather(load(p, i, width) - d * ti, lower, i, t, width, _PREFETCH)
            ui = ui * broadcast(reciprocal[i], width)
            ri = load(r, i, width) - alpha * (ti + ui)
            store(t, i, ui)
            store(r, i, ri)
            store(x, i, load(x, i, width) + alpha * ti)
            total = total + d * ri * ri
        store(scalars, _NEW, total)
        if _advance(scalars, tolerance):
            return True
    return False


class SampledFactor(NamedTuple):
    """An approximate ``(I - M) D (I - M)ᵀ``. Row k of `columns` is for ``order[k]``."""

    order: Ints
    columns: Rows
    reciprocal: Floats  # of D, by node


@jit(nogil=True)
def iterate_factored(
    lower: Rows,
    upper: Rows,
    diagonal: Floats,
    factor: SampledFactor,
    x: Floats,
    work: Floats,
    scalars: Floats,
    width: Width,
    tolerance: float,
    steps: tuple[int, int],
) -> bool:
    """Iterate as `iterate_gauss_seidel` does, with a factor as the preconditioner."""
    r, p, t = work[0], work[1], work[2]
    n, zero = len(diagonal), broadcast(0.0, width)
    order, columns, reciprocal = factor
    for _ in range(steps[0], steps[1]):
        for i in range(n):
            store(t, i, load(r, i, width) if diagonal[i] else zero)
        total = zero
        for k in range(n):
            ti = load(t, order[k], width)
            for position in range(columns.start[k], columns.start[k + 1]):
                j, multiplier = columns.indices[position], columns.values[position]
                store(t, j, load(t, j, width) + broadcast(multiplier, width) * ti)
            scaled = ti * broadcast(reciprocal[order[k]], width)
            store(t, order[k], scaled)
            total = total + ti * scaled
        store(scalars, _NEW, total)
        if _advance(scalars, tolerance):
            return True
        for k in range(n - 1, -1, -1):
            ti = _gather(load(t, order[k], width), columns, k, t, width, -_PREFETCH)
            store(t, order[k], ti)
        beta, total = load(scalars, _BETA, width), zero
        for i in range(n):
            pi = load(t, i, width) + beta * load(p, i, width)
            store(p, i, pi if diagonal[i] else zero)
        for i in range(n):
            pi = load(p, i, width)
            pulled = _gather(zero, lower, i, p, width, _PREFETCH)
            pulled = _gather(pulled, upper, i, p, width, _PREFETCH)
            ti = broadcast(diagonal[i], width) * pi - pulled
            store(t, i, ti)
            total = total + pi * ti
        store(scalars, _NEW, total)
        _divide(scalars, _ALPHA, RESIDUAL, _NEW)
        alpha = load(scalars, _ALPHA, width)
        for i in range(n):
            store(x, i, load(x, i, width) + alpha * load(p, i, width))
            store(r, i, load(r, i, width) - alpha * load(t, i, width))
    return False
