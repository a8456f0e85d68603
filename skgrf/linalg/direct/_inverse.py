"""The diagonal of the inverse, by Takahashi's recurrence ``Z = D⁻¹ + Mᵀ Z``.

The recurrence needs Z only where the factor has entries. Like the factorisation, it
subtracts nothing and also runs on complex numbers.
"""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Ints
from skgrf.linalg.direct._factor import is_regular, is_wide
from skgrf.linalg.direct._pattern import Pattern
from skgrf.linalg.direct._spans import (
    ALLOCATING,
    FAST,
    INNER,
    add,
    dot,
    locate,
    transposed,
)


@jit(nogil=True, **FAST)
def invert(
    pattern: Pattern,
    values: np.ndarray,
    pivots: np.ndarray,
    inverse: np.ndarray,
    diagonal: np.ndarray,
    begin: int,
    end: int,
) -> None:
    """Fill in `inverse`, laid out like `values` and zero at first, and its `diagonal`.

    This does the panels from `begin` to `end`, once all later ones are done.
    """
    first, row_start = pattern.first, pattern.row_start
    places = np.empty(len(pivots), np.uint32)
    for p in range(end - 1, begin - 1, -1):
        width, height = first[p + 1] - first[p], row_start[p + 1] - row_start[p]
        base, stop = pattern.value_start[p], width
        # First the rows below the panel, times their part of the inverse.
        if is_wide(width, height):
            _multiply_wide(pattern, values, inverse, p, places)
        else:
            for k in range(width, height):
                if k == stop:
                    stop, target, stride = locate(pattern, p, k, places)
                known = target + np.int64(places[k]) * stride
                for j in range(width):
                    at = base + j * height
                    _multiply_row(values, inverse, at, known, places, k, height)
        for j in range(width - 1, -1, -1):
            at, count = base + j * height, height - j - 1
            for k in range(j + 1, width):
                later, below = base + k * height, height - width
                add(inverse, at + width, values[at + k], inverse, later + width, below)
                entry = dot(values, at + j + 1, inverse, later + j + 1, count)
                inverse[at + k] = inverse[later + j] = entry
            entry = dot(values, at + j + 1, inverse, at + j + 1, count)
            if is_regular(pivots[first[p] + j]):
                entry += 1 / pivots[first[p] + j]
            inverse[at + j] = diagonal[first[p] + j] = entry


@jit(**INNER)
def _multiply_row(
    values: np.ndarray,
    inverse: np.ndarray,
    at: int,
    known: int,
    places: Ints,
    k: int,
    height: int,
) -> None:
    """Apply row and column `k` of the symmetric part to the factor's column `at`."""
    factor = values[at + k]
    total = factor * inverse[known + np.int64(places[k])]
    for i in range(np.uint64(k + 1), np.uint64(height)):
        entry = inverse[np.uint64(known) + places[i]]
        total += values[np.uint64(at) + i] * entry
        inverse[np.uint64(at) + i] += factor * entry
    inverse[at + k] += total


@jit(**ALLOCATING)
def _multiply_wide(
    pattern: Pattern, values: np.ndarray, inverse: np.ndarray, p: int, places: Ints
) -> None:
    """Do as `_multiply_row` does, with two matrix products for each ancestor."""
    first, row_start, base = pattern.first, pattern.row_start, pattern.value_start[p]
    width, height = first[p + 1] - first[p], row_start[p + 1] - row_start[p]
    start, block = width, transposed(values, base, width, height)
    product = np.zeros(height * width, values.dtype)
    while start < height:
        stop, target, stride = locate(pattern, p, start, places)
        strip = np.empty((stop - start, height - start), values.dtype)
        for k in range(start, stop):
            known = target + np.int64(places[k]) * stride
            row = strip[k - start]
            for i in range(k - start):
                row[i] = 0
            for i in range(np.uint64(k), np.uint64(height)):
                row[i - np.uint64(start)] = inverse[np.uint64(known) + places[i]]
            row[k - start] /= 2  # both products count the diagonal
        down = np.dot(strip.T, block[start:stop]).ravel()
        across = np.dot(strip, block[start:]).ravel()
        add(product, start * width, 1.0, down, 0, len(down))
        add(product, start * width, 1.0, across, 0, len(across))
        start = stop
    for i in range(width, height):
        for j in range(width):
            inverse[base + j * height + i] = product[i * width + j]
