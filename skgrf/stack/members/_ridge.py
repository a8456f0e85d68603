"""Ridge regressions, whose left-out predictions come in closed form."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky
from scipy.linalg.lapack import dpstrf, dtrtri
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skgrf._runtime import checkpoint, one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf.stack.features._features import Features, View
from skgrf.stack.members._kernel_rows import KernelRows
from skgrf.stack.members._member import Labels, Member

# With more labels than this, the function is a sum over this many of them.
_MAX_CENTRES = 1000
_BATCH_ENTRIES = 2**20
# With fewer labels, numpy's and scipy's BLAS threads only wait for each other.
_THREADED_LABELS = 1000


class BaseRidge(Member):
    """Kernel ridge regression through Nyström's features.

    It is exact while every labelled row is a centre.
    """

    def predict(self, rows: Any) -> Floats:
        return self._kernel_dot(rows, self._dual)

    @abstractmethod
    def _kernel(self, rows: Any) -> Floats:
        """Return the kernel between `rows` and the centres."""

    def _solve(self, rows: Any, labels: Labels, seed: int, ridge: float) -> None:
        with _threads_for(labels):
            self._whitener = self._choose_centres(rows, _MAX_CENTRES, seed)
            features = self._kernel_dot(rows, self._whitener)
            self._regression = _regress(features, labels, ridge)
            self._dual = self._whitener @ self._regression.coefficients
            self.left_out = self._regression.left_out

    def _choose_centres(self, rows: Any, size: int, seed: int) -> Floats:
        """Set the centres, and return what turns `_kernel` into the features."""
        order = np.random.default_rng(seed).permutation(rows.shape[0])
        self._chosen = np.sort(order[:size])
        self._centres = rows[self._chosen]
        # Cholesky's factor with pivoting passes over centres that repeat others.
        kernel = self._kernel(self._centres)
        root, pivots, rank, _ = dpstrf(kernel, 1e-10 * kernel.diagonal().max())
        whitener = np.zeros((len(kernel), rank))
        whitener[pivots[:rank] - 1] = dtrtri(np.triu(root[:rank, :rank]))[0]
        return whitener

    def _kernel_dot(self, rows: Any, matrix: Floats) -> Floats:
        return self._in_batches(rows, lambda kernel: kernel @ matrix)

    def _in_batches(self, rows: Any, function: Callable[[Floats], Floats]) -> Floats:
        size, results = _BATCH_ENTRIES // self._centres.shape[0], []
        for start in range(0, rows.shape[0], size):
            checkpoint()
            results.append(function(self._kernel(rows[start : start + size])))
        return np.vstack(results)


class _Points(NamedTuple):
    """Rows, and their squared distances from the origin and from the pool's mean."""

    rows: Any
    from_origin: Floats
    from_mean: Floats

    def take(self, which: Ints | slice) -> "_Points":
        return _Points(*(each[which] for each in self))


class KernelRidge(BaseRidge):
    """Ridge regression with the kernel ``1 + linear + rbf * exp(-gamma * distance²)``.

    The rows may be sparse. They count as centred, with a mean squared length of 1.
    """

    rbf, gamma, ridge = 2.0, 1.0, 0.3

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self._mean = np.asarray(view.pool.mean(axis=0)).ravel()
        _, *self._squares = pool = self._measure(view.pool)
        self._variance = float(pool.from_mean.mean()) or 1.0
        self._kept = KernelRows(*view.pool.shape)

    def fit(self, labels: Labels, seed: int) -> None:
        rows = self.view.pool[labels.nodes]
        vars(self).pop("_measured_centres", None)
        if len(labels.nodes) > _MAX_CENTRES:
            self._solve(rows, labels, seed, self.ridge)
            self._centre_nodes = labels.nodes[self._chosen]
            return
        self._centres, self._centre_nodes = rows, labels.nodes
        with _threads_for(labels):
            kernel = self._kernel(rows)
            self._dual, self.left_out = _regress_dual(kernel, labels, self.ridge)

    def node_predictor(self) -> Callable[[slice], Floats]:
        pool = _Points(self.view.pool, *self._squares)

        def kernel(centres: Ints, block: slice) -> Floats:
            return self._between(pool.take(centres), pool.take(block))

        return self._kept.product(kernel, self._centre_nodes, self._dual)

    def _kernel(self, rows: Any) -> Floats:
        return self._between(self._measure(rows), self._measured_centres)

    @cached_property
    def _measured_centres(self) -> _Points:
        return self._measure(self._centres)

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
        return 1 + (lengths - apart) / 2 + self.rbf * np.exp(-self.gamma * apart)


def kernel_ridges(features: Features) -> dict[str, Member]:
    """Return a member for each of three views, by name."""
    return {
        "ridge": KernelRidge(features.centred),
        "leading_ridge": KernelRidge(features.leading),
        "whitened_ridge": KernelRidge(features.whitened),
    }


class LinearRidge(Member):
    """Ridge regression on dense, standardised rows."""

    def fit(self, labels: Labels, seed: int) -> None:
        rows = self.view.pool[labels.nodes]
        regression = _regress(np.c_[rows, np.ones(len(rows))], labels, 1.0)
        self._coefficients, self.left_out = regression.coefficients, regression.left_out

    def predict(self, rows: Floats) -> Floats:
        return rows @ self._coefficients[:-1] + self._coefficients[-1]


class _Regression(NamedTuple):
    factor: Any  # Cholesky's, of the penalised Gram matrix
    coefficients: Floats
    slack: Floats  # 1 less each row's leverage
    left_out: Floats


def _regress(features: Floats, labels: Labels, ridge: float) -> _Regression:
    y, weights = labels.targets, labels.weights
    scaled = features * np.sqrt(weights)[:, None]
    factor = cho_factor(scaled.T @ scaled + ridge * np.eye(features.shape[1]))
    projector = cho_solve(factor, features.T) * weights
    slack = np.maximum(1 - np.einsum("nm,mn->n", features, projector)[:, None], 1e-12)
    coefficients = projector @ y
    left_out = y - (y - features @ coefficients) / slack
    return _Regression(factor, coefficients, slack, left_out)


def _regress_dual(kernel: Floats, labels: Labels, ridge: float) -> tuple[Floats, ...]:
    """Return the dual coefficients and the left-out predictions, with no features."""
    root = dtrtri(cholesky(kernel + np.diag(ridge / labels.weights)))[0]
    dual = root @ (root.T @ labels.targets)
    return dual, labels.targets - dual / row_norms(root, squared=True)[:, None]


def _threads_for(labels: Labels) -> Any:
    return one_blas_thread if len(labels.nodes) < _THREADED_LABELS else nullcontext()
