"""A Gaussian process with a length scale for each column, chosen by the evidence."""

import copy
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances

from skgrf._runtime import require_memory
from skgrf._typing import Floats, Mask
from skgrf._warnings import warn
from skgrf.stack.features._features import View
from skgrf.stack.members._member import Labels, folds
from skgrf.stack.members._ridge import BaseRidge

# The prior means of the logarithms of: the variance of the linear term, of the Matérn
# term and of the noise, and the inverse of a length scale.
_LINEAR, _MATERN, _NOISE, _SHARPNESS = -1.0, 0.0, -2.5, -0.7
# Their standard deviations: of the variances, of the columns' mean sharpness, and of a
# column's about that mean.
_VARIANCE_SD, _COMMON_SD, _COLUMN_SD = 1.5, 1.0, 0.7
_BOUNDS = -9.0, 4.0
# The settings rest on at most this many labels.
_MAX_TUNED = 300
# Up to this many labels, they are chosen afresh for each fold that is left out.
_MAX_CROSS_FITTED = 150
# The covariance for picks has a rank within these limits, and about so many entries.
_MIN_RANK, _MAX_RANK, _MAX_ENTRIES = 64, 400, 40_000_000


class GaussianProcess(BaseRidge):
    """The kernel is 1 + linear + Matérn(3/2), for standardised rows and targets.

    scikit-learn's has no prior on the settings, without which 20 labels overfit them,
    and its gradient takes an n × n matrix for each column.

    Attributes
    ----------
    left_out_variances : ndarray of shape (n_labeled, 1)
        The variance of each left-out prediction.
    """

    def __init__(self, view: View) -> None:
        super().__init__(view)
        n_columns = view.pool.shape[1]
        self._prior = np.r_[_LINEAR, _MATERN, _NOISE, np.full(n_columns, _SHARPNESS)]
        self._settings = self._prior

    @property
    def noise(self) -> float:
        """The variance of a label."""
        return float(np.exp(self._settings[2]))

    def fit(self, labels: Labels, seed: int) -> None:
        self._fit(labels, seed, np.ones(len(labels.nodes), bool))
        if len(labels.nodes) > _MAX_CROSS_FITTED:
            return
        # Settings that have seen a label flatter its left-out prediction. The process
        # would get too much weight, and the intervals would be too narrow.
        for test in folds(np.zeros(len(labels.nodes), np.intp), seed):
            other = copy.copy(self)
            other._fit(labels, seed, ~test)
            self.left_out[test] = other.left_out[test]
            self.left_out_variances[test] = other.left_out_variances[test]

    def _fit(self, labels: Labels, seed: int, may_tune: Mask) -> None:
        rows, targets = self.view.pool[labels.nodes], labels.targets
        order = np.random.default_rng(seed).permutation(len(rows))
        tuned = order[may_tune[order]][:_MAX_TUNED]
        result = minimize(
            self._loss,
            self._prior,
            (rows[tuned], targets[tuned, 0], labels.weights[tuned]),
            "L-BFGS-B",
            jac=True,
            bounds=[_BOUNDS] * len(self._prior),
            options={"ftol": 1e-6},
        )
        # The search may also end at rounding error, which it reports as a failure.
        slack = np.abs(result.x - np.clip(result.x - result.jac, *_BOUNDS)).max()
        if not (result.success or slack < 0.1):
            message = f"The trend's length scales did not converge: {result.message}"
            warn(message, ConvergenceWarning)
        self._settings = result.x
        self._solve(rows, labels, seed, self.noise)
        slack = self._regression.slack * labels.weights[:, None]
        self.left_out_variances = self.noise / slack + self._missed(rows)

    def variances(self, rows: Floats) -> Floats:
        """Return the variance of a new label at each row, of shape (n_rows, 1)."""
        explained = self._in_batches(rows, self._explained)
        return np.maximum(self._prior_variances(rows) - explained, 0) + self.noise

    def prior_basis(self, seed: int) -> tuple[Floats, float]:
        """Return Φ, where ΦΦᵀ is about the pool's prior covariance, and the noise.

        The variance that Φ misses is counted as noise.
        """
        rows = self.view.pool
        rank = min(max(_MAX_ENTRIES // len(rows), _MIN_RANK), _MAX_RANK)
        require_memory(
            16 * rank * len(rows), "The trend's covariance", "Pick from fewer rows."
        )
        basis = self._kernel_dot(rows, self._choose_centres(rows, rank, seed))
        kept = np.einsum("nm,nm->", basis, basis) / len(rows)
        missed = max(float(self._prior_variances(rows).mean() - kept), 0.0)
        return basis, self.noise + missed

    def _explained(self, kernel: Floats) -> Floats:
        features = kernel @ self._whitener
        left = self.noise * cho_solve(self._regression.factor, features.T).T
        return np.einsum("nm,nm->n", features, features - left)[:, None]

    def _missed(self, rows: Floats) -> Floats:
        """Return the prior variance that the centres cannot express."""
        kept = self._in_batches(
            rows, lambda kernel: ((kernel @ self._whitener) ** 2).sum(1, keepdims=True)
        )
        return np.maximum(self._prior_variances(rows) - kept, 0)

    def _prior_variances(self, rows: Floats) -> Floats:
        linear, matern = np.exp(self._settings[:2])
        return 1 + linear * (rows**2).mean(axis=1, keepdims=True) + matern

    def _kernel(self, rows: Any) -> Floats:
        linear, matern, _ = _terms(rows, self._centres, self._settings)
        return 1 + linear + matern

    def _loss(
        self, settings: Floats, rows: Floats, y: Floats, weights: Floats
    ) -> tuple[float, Floats]:
        """Return minus the log posterior of the settings, and its gradient."""
        linear, matern, decay = _terms(rows, rows, settings)
        noise, identity = np.exp(settings[2]) / weights, np.eye(len(y))
        factor = cho_factor(1 + linear + matern + noise * identity)
        precision = cho_solve(factor, identity)
        dual = precision @ y
        slope = (precision - np.outer(dual, dual)) / 2  # of the loss, by the kernel
        points, pulls = _stretched(rows, settings), 2 * slope * decay
        gradient = np.r_[
            np.vdot(slope, linear),
            np.vdot(slope, matern),
            slope.diagonal() @ noise,
            ((pulls @ points) * points).sum(axis=0) - pulls.sum(axis=1) @ points**2,
        ]
        gap = settings - self._prior
        common = gap[3:].mean()
        pull = np.r_[
            gap[:3] / _VARIANCE_SD**2,
            (gap[3:] - common) / _COLUMN_SD**2 + common / _COMMON_SD**2 / rows.shape[1],
        ]
        loss = (y @ dual + gap @ pull) / 2 + np.log(factor[0].diagonal()).sum()
        return loss, gradient + pull


def _terms(rows: Floats, others: Floats, settings: Floats) -> tuple[Floats, ...]:
    """Return the linear term, the Matérn term, and the latter's exponential factor."""
    apart = euclidean_distances(
        *(_stretched(each, settings) for each in (rows, others))
    )
    decay = np.exp(settings[1] - apart)
    linear = np.exp(settings[0]) / rows.shape[1] * (rows @ others.T)
    return linear, (1 + apart) * decay, decay


def _stretched(rows: Floats, settings: Floats) -> Floats:
    return rows * (np.exp(settings[3:]) * np.sqrt(3 / rows.shape[1]))
