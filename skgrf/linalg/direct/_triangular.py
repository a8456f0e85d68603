"""Solving with a finished factor, and updating it."""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats
from skgrf.linalg.direct._factor import is_regular
from skgrf.linalg.direct._pattern import Pattern
from skgrf.linalg.direct._spans import FAST, INNER


@jit(nogil=True, **FAST)
def substitute(pattern: Pattern, values: Floats, pivots: Floats, x: Floats) -> None:
    """Overwrite the right-hand side `x`, given in node order, with the solution."""
    n = len(x)
    work, dense = np.empty(n), np.empty(n)
    for j in range(n):
        work[j] = x[pattern.order[j]]
    _forward(pattern, values, work, dense, np.int64(0), len(pattern.first) - 1)
    for j in range(n):
        work[j] = work[j] / pivots[j] if is_regular(pivots[j]) else 0.0
    _backward(pattern, values, work, dense)
    for j in range(n):
        x[pattern.order[j]] = work[j]


@jit(nogil=True, **FAST)
def substitute_unit(
    pattern: Pattern, values: Floats, pivots: Floats, node: int
) -> Floats:
    """Return a column of the inverse. The forward pass follows one path."""
    n, rows = len(pivots), pattern.rows
    work, dense = np.empty(n), np.empty(n)
    for j in range(n):
        work[j] = 0.0
    j = pattern.column[node]
    work[j] = 1.0
    while True:
        p = pattern.panel[j]
        _forward(pattern, values, work, dense, p, p + 1)
        for k in range(pattern.first[p], pattern.first[p + 1]):
            work[k] = work[k] / pivots[k] if is_regular(pivots[k]) else 0.0
        below = pattern.row_start[p] + pattern.first[p + 1] - pattern.first[p]
        if below == pattern.row_start[p + 1]:
            break
        j = rows[below]
    _backward(pattern, values, work, dense)
    for j in range(n):
        dense[np.uint64(pattern.order[j])] = work[j]
    return dense


# The loops below count in unsigned integers, so that numba can vectorise them.
_ONE = np.uint64(1)


@jit(**INNER)
def _forward(
    pattern: Pattern, values: Floats, x: Floats, dense: Floats, begin: int, end: int
) -> None:
    rows = pattern.rows
    for p in range(begin, end):
        first, start = np.uint64(pattern.first[p]), np.uint64(pattern.row_start[p])
        width = np.uint64(pattern.first[p + 1]) - first
        height = np.uint64(pattern.row_start[p + 1]) - start
        offset = np.uint64(pattern.value_start[p])
        if width == _ONE:
            known = x[first]
            if known != 0:  # a unit vector's solution is zero off one path of the tree
                for i in range(_ONE, height):
                    x[rows[start + i]] += values[offset + i] * known
            continue
        touched = False
        for j in range(width):
            touched |= x[first + j] != 0
        if not touched:
            continue
        for i in range(height):
            dense[i] = x[rows[start + i]]
        for j in range(width):
            known = dense[j]
            for i in range(j + _ONE, height):
                dense[i] += values[offset + j * height + i] * known
        for i in range(height):
            x[rows[start + i]] = dense[i]


@jit(**INNER)
def _backward(pattern: Pattern, values: Floats, x: Floats, dense: Floats) -> None:
    rows = pattern.rows
    for p in range(len(pattern.first) - 2, -1, -1):
        first, start = np.uint64(pattern.first[p]), np.uint64(pattern.row_start[p])
        width = np.uint64(pattern.first[p + 1]) - first
        height = np.uint64(pattern.row_start[p + 1]) - start
        offset = np.uint64(pattern.value_start[p])
        if width == _ONE:
            total = x[first]
            for i in range(_ONE, height):
                total += values[offset + i] * x[rows[start + i]]
            x[first] = total
            continue
        for i in range(height):
            dense[i] = x[rows[start + i]]
        for step in range(width):
            j = width - _ONE - step
            total = dense[j]
            for i in range(j + _ONE, height):
                total += values[offset + j * height + i] * dense[i]
            dense[j] = x[first + j] = total


@jit(nogil=True, **FAST)
def raise_diagonal(
    pattern: Pattern, values: Floats, pivots: Floats, node: int, amount: float
) -> None:
    """Update the factor for `amount` more on one diagonal entry; infinity clamps.

    This is method C1 of Gill, Golub, Murray and Saunders (1974). It adds no entries
    and touches only the columns between the node and the root of its tree.
    """
    spike, dense = np.zeros(len(pivots)), np.empty(len(pivots))
    j = pattern.column[node]
    spike[j] = 1.0
    while True:
        p = pattern.panel[j]
        rows = pattern.rows[pattern.row_start[p] : pattern.row_start[p + 1]]
        width, height = pattern.first[p + 1] - pattern.first[p], len(rows)
        for i in range(height):
            dense[i] = spike[rows[i]]
        for k in range(j - pattern.first[p], width):
            old, lead = pivots[rows[k]], dense[k]
            if lead == 0 or old == np.inf:
                continue
            new = pivots[rows[k]] = old + amount * lead * lead
            if old == 0:
                return
            if amount == np.inf:
                gain, amount = 1.0, old
            else:
                gain, amount = amount * lead / new, amount * (old / new)
            keep = old / new
            offset = pattern.value_start[p] + k * height
            column, tail = values[offset + k + 1 : offset + height], dense[k + 1 :]
            for i in range(len(column)):
                entry = column[i]
                column[i] = keep * entry - gain * tail[i]
                tail[i] += lead * entry
        if width == height:
            return
        for i in range(width, height):
            spike[rows[i]] = dense[i]
        j = rows[width]
