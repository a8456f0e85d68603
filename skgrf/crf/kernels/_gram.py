"""Kernels between training cliques, computed a block at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skgrf._typing import Floats, Ints, Matrix
from skgrf.graph import centred, find_origin

Rows = slice | Ints
# Maps training rows to the block of shape (n_centres, n_rows).
Columns = Callable[[Rows], np.ndarray]

_BLOCK_ENTRIES = 2**20
# Single precision loses about 1e-7 * gamma * |x|² of an RBF kernel's value, so it is
# used only up to this gamma * |x|².
_SINGLE_PRECISION_RADIUS = 8.0


def blocks(n_rows: int, n_centres: int) -> Iterator[slice]:
    """Cut the rows into slices whose kernel block stays in cache."""
    size = max(_BLOCK_ENTRIES // max(n_centres, 1), 512)
    return (slice(start, start + size) for start in range(0, n_rows, size))


class Gram(ABC):
    """The kernel matrix of the training cliques, which is never formed whole."""

    inputs: Matrix
    # Whether single precision keeps what matters of the kernel's values.
    allows_single = False
    # Whether a copy with only some of the `inputs` is the same kernel on those.
    allows_subsets = False

    @abstractmethod
    def columns(self, centres: Ints, dtype: type = np.float64) -> Columns:
        """Return the kernel between `centres` and any training rows."""

    @abstractmethod
    def expansion(self, centres: Ints, coef: Floats) -> Callable[[Matrix], Floats]:
        """Return the function ``x ↦ Σ coef[j] k(centres[j], x)`` of any input."""


class FeatureGram(Gram):
    """A kernel that is a function of two matrices of inputs."""

    allows_subsets = True

    def __init__(self, inputs: Matrix, kernel: Callable[..., Matrix]) -> None:
        self.inputs, self.kernel = inputs, kernel

    def columns(self, centres: Ints, dtype: type = np.float64) -> Columns:
        fixed = self.inputs[centres]
        return lambda rows: _evaluate(self.kernel, fixed, self.inputs[rows])

    def expansion(self, centres: Ints, coef: Floats) -> Callable[[Matrix], Floats]:
        return partial(_sum_kernels, self.kernel, self.inputs[centres], coef)


class LinearGram(FeatureGram):
    """The linear kernel about an origin."""

    def __init__(self, inputs: Matrix, origin: Floats) -> None:
        super().__init__(inputs, partial(_centred_linear, origin=origin))
        self.origin = origin

    def expansion(self, centres: Ints, coef: Floats) -> "LinearScores":
        weights = centred(self.inputs[centres], self.origin).T @ coef
        return LinearScores(weights, self.origin)


class RBFGram(FeatureGram):
    """The RBF kernel, as one matrix product and one exponential."""

    allows_single = True

    def __init__(self, inputs: Matrix, gamma: float) -> None:
        super().__init__(inputs, partial(_rbf, gamma=gamma))
        self.gamma = gamma
        self.origin = find_origin(inputs)
        radius = max(
            row_norms(centred(inputs[rows], self.origin), squared=True).mean()
            for rows in blocks(*inputs.shape)
        )
        self._single_suffices = (
            gamma * radius <= _SINGLE_PRECISION_RADIUS and 1e-20 < gamma < 1e20
        )

    def columns(self, centres: Ints, dtype: type = np.float64) -> Columns:
        working = dtype if self._single_suffices else np.float64
        fixed = centred(self.inputs[centres], self.origin, working)

        def block(rows: Rows) -> np.ndarray:
            points = centred(self.inputs[rows], self.origin, working)
            return _centred_rbf(fixed, points, self.gamma).astype(dtype, copy=False)

        return block


class LinearScores:
    """The function ``x ↦ (x - origin) @ weights``."""

    def __init__(self, weights: Floats, origin: Floats) -> None:
        self.weights, self.offset = weights, -origin @ weights

    def __call__(self, inputs: Matrix) -> Floats:
        return inputs @ self.weights + self.offset

    def at(self, features: Ints, old_column: Ints) -> Floats:
        """Return the weights of features, given their columns here or -1."""
        old = old_column[features]
        return self.weights[old] * (old >= 0)[:, None]


def _sum_kernels(
    kernel: Callable[..., Matrix], centres: Matrix, coef: Floats, inputs: Matrix
) -> Floats:
    values = np.empty((inputs.shape[0], coef.shape[1]))
    for rows in blocks(len(values), len(coef)):
        values[rows] = _evaluate(kernel, centres, inputs[rows]).T @ coef
    return values


def _evaluate(kernel: Callable[..., Matrix], a: Matrix, b: Matrix) -> Floats:
    if sparse.issparse(a) != sparse.issparse(b):
        b = sparse.csr_array(b) if sparse.issparse(a) else b.toarray()
    block = kernel(_operand(a), _operand(b))
    block = np.asarray(block.toarray() if sparse.issparse(block) else block, float)
    if block.shape != (a.shape[0], b.shape[0]):
        raise ValueError(
            f"The kernel returned shape {block.shape} for {a.shape[0]} and "
            f"{b.shape[0]} rows. A callable kernel takes two matrices A and B and "
            "returns an array of shape (len(A), len(B))."
        )
    if not np.isfinite(block).all():
        raise ValueError(
            "The kernel returned NaN or infinity. Scale the features, or change the "
            "kernel's parameters."
        )
    return block


def _operand(points: Matrix) -> Matrix:
    """Copy to float64, with the 32-bit indices that `laplacian_kernel` requires."""
    points = points.astype(np.float64)
    if sparse.issparse(points) and max(points.shape[1], points.nnz) < 2**31:
        points.indices = points.indices.astype(np.int32, copy=False)
        points.indptr = points.indptr.astype(np.int32, copy=False)
    return points


def _centred_linear(a: Matrix, b: Matrix, origin: Floats) -> Floats:
    return safe_sparse_dot(centred(a, origin), centred(b, origin).T, dense_output=True)


def _rbf(a: Matrix, b: Matrix, gamma: float) -> Floats:
    origin = find_origin(a)
    return _centred_rbf(centred(a, origin), centred(b, origin), gamma)


def _centred_rbf(a: Matrix, b: Matrix, gamma: float) -> np.ndarray:
    block = safe_sparse_dot(a * (2 * gamma), b.T, dense_output=True)
    block -= gamma * row_norms(a, squared=True)[:, None]
    block -= gamma * row_norms(b, squared=True)
    # Smaller values would leave subnormal numbers, which slow products severalfold.
    np.clip(block, -30.0 if block.dtype == np.float32 else -300.0, 0.0, out=block)
    return np.exp(block, out=block)
