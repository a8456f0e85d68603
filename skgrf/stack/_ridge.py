"""Kernel ridge regression on the classes' indicators, with its left-out predictions."""

from typing import Any, Self

import numpy as np
from scipy.linalg import eigh, solve
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from skgrf._typing import Floats, Ints

# The kernel is 1 + linear + _RBF * exp(-_GAMMA * distance²), on rows that are centred
# and scaled to a mean squared length of 1.
_RBF, _GAMMA, _RIDGE = 2.0, 1.0, 0.3
# With more labels than this, the function is a sum over this many of them.
_MAX_CENTRES = 1000
_ENTRIES_PER_PART = 2**20


class KernelRidge:
    """A model for labelled rows of `pool`, which is dense or sparse and sets the scale.

    Attributes
    ----------
    left_out : ndarray of shape (n_labeled, n_classes)
        The logits of each row of `fit`, from the labels of the others.
    """

    def __init__(self, pool: Any) -> None:
        self._mean = np.asarray(pool.mean(axis=0)).reshape(1, -1)
        self._variance = float(_squared_distances(pool, self._mean).mean()) or 1.0

    def fit(self, rows: Any, codes: Ints, seed: int) -> Self:
        """Fit to `rows`, among which each class from 0 up has a label."""
        order = np.random.default_rng(seed).permutation(len(codes))
        self._centres = rows[np.sort(order[:_MAX_CENTRES])]
        # Ridge regression on Nyström's features is exact when every row is a centre.
        values, vectors = eigh(self._kernel(self._centres))
        kept = values > 1e-12 * values[-1]
        whitener = vectors[:, kept] / np.sqrt(values[kept])
        features = self._kernel_dot(rows, whitener)
        gram = features.T @ features + _RIDGE * np.eye(kept.sum())
        projector = solve(gram, features.T, assume_a="pos")
        targets = np.eye(codes.max() + 1)[codes]
        coefficients = projector @ targets
        self._dual = whitener @ coefficients
        leverages = np.einsum("nm,mn->n", features, projector)[:, None]
        residuals = targets - features @ coefficients
        self.left_out = _as_logits(
            targets - residuals / np.maximum(1 - leverages, 1e-12)
        )
        return self

    def logits(self, rows: Any) -> Floats:
        """Return an array of shape (n_rows, n_classes)."""
        return _as_logits(self._kernel_dot(rows, self._dual))

    def _kernel_dot(self, rows: Any, matrix: Floats) -> Floats:
        parts = gen_batches(rows.shape[0], _ENTRIES_PER_PART // len(matrix))
        return np.vstack([self._kernel(rows[part]) @ matrix for part in parts])

    def _kernel(self, rows: Any) -> Floats:
        # Through distances, so that sparse rows need not be centred.
        apart = _squared_distances(rows, self._centres) / self._variance
        own, theirs = (
            _squared_distances(each, self._mean) / self._variance
            for each in (rows, self._centres)
        )
        return 1 + (own + theirs.T - apart) / 2 + _RBF * np.exp(-_GAMMA * apart)


def _squared_distances(rows: Any, others: Any) -> Floats:
    return euclidean_distances(rows, others, squared=True)


def _as_logits(indicators: Floats) -> Floats:
    # The clip keeps the linear term from being sure of an outlier.
    return (3 + 2 * np.log(indicators.shape[1])) * indicators.clip(-0.5, 1.5)
