"""The two matrix products that each step of training makes.

With few outputs BLAS spends most of its time repacking the large operand, so
these loops, which read it once, are several times faster.
"""

import numpy as np

from skgrf._jit import jit
from skgrf._typing import Floats

_FEW_OUTPUTS = 6
_LARGE = 2**21
_TILE = 2048


def combine(features: np.ndarray, weights: Floats) -> Floats:
    """Return ``features.T @ weights``, computed in the precision of `features`."""
    transposed = np.ascontiguousarray(weights.T, dtype=features.dtype)
    product = _combine if _is_thin(features, weights) else np.matmul
    return np.ascontiguousarray(product(transposed, features).T, dtype=np.float64)


def correlate(features: np.ndarray, residual: Floats) -> Floats:
    """Return ``features @ residual``, computed in the precision of `features`."""
    residual = without_subnormals(residual, features.dtype)
    if _is_thin(features, residual):
        return _correlate(features, np.ascontiguousarray(residual.T))
    return (features @ residual).astype(np.float64, copy=False)


def without_subnormals(values: Floats, dtype: np.dtype | type) -> np.ndarray:
    """Cast probabilities, rounding off those so small that they slow arithmetic."""
    rounded = values.astype(dtype)
    rounded += 1e-15
    rounded -= 1e-15
    return rounded


def _is_thin(features: np.ndarray, other: np.ndarray) -> bool:
    return other.shape[1] <= _FEW_OUTPUTS and features.size >= _LARGE


@jit(nogil=True, fastmath={"contract"})
def _combine(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    m, n = features.shape
    out = np.zeros((len(weights), n), dtype=features.dtype)
    for start in range(0, n, _TILE):
        tile = slice(start, start + _TILE)
        for j in range(0, m - 3, 4):
            a, b = features[j, tile], features[j + 1, tile]
            c, d = features[j + 2, tile], features[j + 3, tile]
            for k in range(len(weights)):
                total = out[k, tile]
                wa, wb = weights[k, j], weights[k, j + 1]
                wc, wd = weights[k, j + 2], weights[k, j + 3]
                for i in range(len(total)):
                    total[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for j in range(m - m % 4, m):
        for k in range(len(weights)):
            for i in range(n):
                out[k, i] += weights[k, j] * features[j, i]
    return out


@jit(nogil=True, fastmath={"reassoc", "contract"})
def _correlate(features: np.ndarray, residual: np.ndarray) -> Floats:
    m, n = features.shape
    out = np.zeros((m, len(residual)))
    for start in range(0, n, _TILE):
        tile = slice(start, start + _TILE)
        for j in range(m):
            row = features[j, tile]
            for k in range(len(residual)):
                other = residual[k, tile]
                total = features.dtype.type(0.0)
                for i in range(len(row)):
                    total += row[i] * other[i]
                out[j, k] += total
    return out
