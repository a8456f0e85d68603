"""Kernel ridge regression, with its left-out predictions."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skgrf._runtime import checkpoint, one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf.stack._kernel_rows import KernelRows

# The kernel is 1 + linear + _RBF * exp(-_GAMMA * distance²), on rows that are centred
# and scaled to a mean squared length of 1.
_RBF, _GAMMA, _RIDGE = 2.0, 1.0, 0.3
# With more labels than this, the function is a sum over this many of them.
_MAX_CENTRES = 1000
_ENTRIES_PER_PART = 2**20
# With fewer labels, numpy's and scipy's BLAS threads only wait for each other.
_THREADED_LABELS = 1000


class BaseRidge(ABC):
    """Kernel ridge regression through Nyström's features.

    It is exact while every labelled row is a centre.

    Attributes
    ----------
    left_out : ndarray of shape (n_labeled, n_columns)
        The prediction for each labelled row, from the targets of the others.
    """

    def predict(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_columns)."""
        return self._kernel_dot(rows, self._dual)

    @abstractmethod
    def _kernel(self, rows: Any) -> Floats:
        """Return the kernel between `rows` and the centres."""

    def _solve(self, rows: Any, targets: Floats, seed: int, ridge: float) -> None:
        with one_blas_thread if len(targets) < _THREADED_LABELS else nullcontext():
            self._whitener = self._choose_centres(rows, _MAX_CENTRES, seed)
            features = self._kernel_dot(rows, self._whitener)
            self._factor, coefficients, self._slack = _regress(features, targets, ridge)
            self._dual = self._whitener @ coefficients
            self.left_out = targets - (targets - features @ coefficients) / self._slack

    def _choose_centres(self, rows: Any, size: int, seed: int) -> Floats:
        """Set the centres, and return what turns `_kernel` into the features."""
        order = np.random.default_rng(seed).permutation(rows.shape[0])
        self._chosen = np.sort(order[:size])
        self._centres = rows[self._chosen]
        values, vectors = eigh(self._kernel(self._centres))
        kept = values > 1e-12 * values[-1]
        return vectors[:, kept] / np.sqrt(values[kept])

    def _kernel_dot(self, rows: Any, matrix: Floats) -> Floats:
        return self._by_parts(rows, lambda kernel: kernel @ matrix)

    def _by_parts(self, rows: Any, function: Callable[[Floats], Floats]) -> Floats:
        parts = gen_batches(rows.shape[0], _ENTRIES_PER_PART // self._centres.shape[0])
        results = []
        for part in parts:
            checkpoint()
            results.append(function(self._kernel(rows[part])))
        return np.vstack(results)


class _Points(NamedTuple):
    """Rows, and their squared distances from the origin and from the pool's mean."""

    rows: Any
    from_origin: Floats
    from_mean: Floats

    def take(self, which: Ints | slice) -> "_Points":
        return _Points(*(each[which] for each in self))


class KernelRidge(BaseRidge):
    """A model for labelled rows of a dense or sparse `pool`, which sets the scale."""

    def __init__(self, pool: Any) -> None:
        self._mean = np.asarray(pool.mean(axis=0)).ravel()
        self._pool = self._measure(pool)
        self._variance = float(self._pool.from_mean.mean()) or 1.0
        self._kept = KernelRows(*pool.shape)

    def fit(self, rows: Any, targets: Floats, seed: int) -> Self:
        """Fit to `targets` of shape (n_labeled, n_columns)."""
        self._solve(rows, targets, seed, _RIDGE)
        return self

    def on_pool(self, nodes: Ints) -> Callable[[slice], Floats]:
        """Return `predict` for blocks of the pool, whose `nodes` were fitted."""

        def kernel(centres: Ints, block: slice) -> Floats:
            return self._between(self._pool.take(centres), self._pool.take(block))

        return self._kept.product(kernel, nodes[self._chosen], self._dual)

    def _kernel(self, rows: Any) -> Floats:
        return self._between(self._measure(rows), self._measure(self._centres))

    def _measure(self, rows: Any) -> _Points:
        squares, mean = row_norms(rows, squared=True), self._mean
        from_mean = np.maximum(squares - 2 * (rows @ mean) + mean @ mean, 0)
        return _Points(rows, squares, from_mean)

    def _between(self, one: _Points, other: _Points) -> Floats:
        # Through distances, so that sparse rows need not be centred.
        products = safe_sparse_dot(one.rows, other.rows.T, dense_output=True)
        apart = one.from_origin[:, None] - 2 * products + other.from_origin
        apart = np.maximum(apart, 0) / self._variance
        lengths = (one.from_mean[:, None] + other.from_mean) / self._variance
        return 1 + (lengths - apart) / 2 + _RBF * np.exp(-_GAMMA * apart)


class RidgeClassifier:
    """`KernelRidge` on the classes' indicators, whose predictions become logits."""

    def __init__(self, pool: Any) -> None:
        self._ridge = KernelRidge(pool)

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        indicators = np.eye(codes.max() + 1)[codes]
        self._ridge = copy.copy(self._ridge).fit(rows, indicators, seed)
        self.left_out = _as_logits(self._ridge.left_out)
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        return _as_logits(self._ridge.predict(rows))

    def on_pool(self, nodes: Ints) -> Callable[[slice], Floats]:
        """Return `logits` for blocks of the pool, whose `nodes` were fitted."""
        predict = self._ridge.on_pool(nodes)
        return lambda block: _as_logits(predict(block))


class LinearRidge:
    """Ridge regression on standardised rows, with `fitted` and `left_out` values."""

    def fit(self, rows: Floats, targets: Floats) -> Self:
        """Fit to `targets` of shape (n_labeled, n_columns)."""
        features = np.c_[rows, np.ones(len(rows))]
        _, self._coefficients, slack = _regress(features, targets, 1.0)
        self.fitted = features @ self._coefficients
        self.left_out = targets - (targets - self.fitted) / slack
        return self

    def predict(self, rows: Floats) -> Floats:
        """Return an array of shape (n_rows, n_columns)."""
        return rows @ self._coefficients[:-1] + self._coefficients[-1]


def _regress(features: Floats, y: Floats, ridge: float) -> tuple[Any, Floats, Floats]:
    """Return the Gram matrix's factor, the coefficients, and 1 less the leverages."""
    factor = cho_factor(features.T @ features + ridge * np.eye(features.shape[1]))
    projector = cho_solve(factor, features.T)
    leverages = np.einsum("nm,mn->n", features, projector)[:, None]
    return factor, projector @ y, np.maximum(1 - leverages, 1e-12)


def _as_logits(indicators: Floats) -> Floats:
    # The clip keeps the linear term from being sure of an outlier.
    logits = indicators.clip(-0.5, 1.5)
    logits *= 3 + 2 * np.log(indicators.shape[1])
    return logits
