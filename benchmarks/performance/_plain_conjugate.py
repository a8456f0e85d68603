"""The Gauss-Seidel kernel of conjugate gradients in plain numba, with no `_lanes`.

The width is a compile-time constant and indices are unsigned, so the compiler is free
to unroll and vectorise every loop over the right-hand sides.
"""

from typing import Any

import numpy as np
from numba import njit

from skgrf._typing import Floats
from skgrf.linalg._lanes import Width
from skgrf.linalg.iterative._conjugate import (
    _ALPHA,
    _BETA,
    _NEW,
    RESIDUAL,
    Rows,
    _advance,
    _divide,
)

_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy"}


@njit(inline="always", **_OPTIONS)
def _gather(total: Floats, rows: Rows, i: int, x: Floats, width: Width) -> None:
    size = np.uint64(len(width))
    for k in range(rows.start[i], rows.start[i + 1]):
        value, first = rows.values[k], np.uint64(rows.indices[k]) * size
        for lane in range(size):
            total[lane] += value * x[first + lane]


@njit(nogil=True, **_OPTIONS)
def iterate_gauss_seidel(
    lower: Rows,
    upper: Rows,
    diagonal: Floats,
    reciprocal: Floats,
    solution: Floats,
    work: Floats,
    scalars: Floats,
    width: Width,
    tolerance: float,
    steps: tuple[int, int],
) -> bool:
    """Do as the kernel of this name in `skgrf.linalg.iterative._conjugate` does."""
    x, r, p, t = solution.ravel(), work[0].ravel(), work[1].ravel(), work[2].ravel()
    n, size = len(diagonal), np.uint64(len(width))
    row, total = np.empty(len(width)), np.zeros(len(width))
    if steps[0] == 0:
        for i in range(n):
            first = np.uint64(i) * size
            for lane in range(size):
                row[lane] = r[first + lane]
            _gather(row, lower, i, r, width)
            d, inverse = diagonal[i], reciprocal[i]
            for lane in range(size):
                r[first + lane] = ri = row[lane] * inverse
                total[lane] += d * ri * ri
        scalars[_NEW] = total
        if _advance(scalars, tolerance):
            return True
    for _ in range(steps[0], steps[1]):
        beta, total[:] = scalars[_BETA].copy(), 0
        for i in range(n - 1, -1, -1):
            first, d, inverse = np.uint64(i) * size, diagonal[i], reciprocal[i]
            for lane in range(size):
                at = first + lane
                p[at] = row[lane] = d * r[at] + beta[lane] * p[at]
            _gather(row, upper, i, t, width)
            for lane in range(size):
                t[first + lane] = ti = row[lane] * inverse
                total[lane] += ti * (2 * p[first + lane] - d * ti)
        scalars[_NEW] = total
        _divide(scalars, _ALPHA, RESIDUAL, _NEW)
        alpha, total[:] = scalars[_ALPHA].copy(), 0
        for i in range(n):
            first, d, inverse = np.uint64(i) * size, diagonal[i], reciprocal[i]
            for lane in range(size):
                row[lane] = p[first + lane] - d * t[first + lane]
            _gather(row, lower, i, t, width)
            for lane in range(size):
                at = first + lane
                ti, ui = t[at], row[lane] * inverse
                ri = r[at] - alpha[lane] * (ti + ui)
                t[at], r[at] = ui, ri
                x[at] += alpha[lane] * ti
                total[lane] += d * ri * ri
        scalars[_NEW] = total
        if _advance(scalars, tolerance):
            return True
    return False
