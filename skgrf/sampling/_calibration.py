"""Correcting a model's chances of error by the errors that were then found."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from skgrf._typing import Floats, Mask

_SUREST = 1e-4


class Calibration(NamedTuple):
    """Platt's scaling of the log-odds, with a Gaussian prior on its two numbers."""

    intercept: float
    slope: float
    spreads: tuple[float, float]  # their standard deviations

    def fit(self, chances: Floats, is_error: Mask) -> "Calibration":
        """Return the posterior's mode."""
        design = np.c_[np.ones(len(chances)), _log_odds(chances)]
        mean, precision = np.array(self[:2]), np.square(self.spreads) ** -1.0

        def loss(weights: Floats) -> tuple[float, Floats]:
            scores, pull = design @ weights, precision * (weights - mean)
            misfit = -log_expit(np.where(is_error, scores, -scores)).sum()
            gradient = design.T @ (expit(scores) - is_error)
            return misfit + pull @ (weights - mean) / 2, gradient + pull

        intercept, slope = minimize(loss, mean, jac=True, method="L-BFGS-B").x
        return self._replace(intercept=intercept, slope=max(slope, 0))

    def apply(self, chances: Floats) -> Floats:
        """Return the corrected chances, which are neither 0 nor 1."""
        corrected = expit(self.intercept + self.slope * _log_odds(chances))
        return corrected.clip(_SUREST**2, 1 - _SUREST)


def _log_odds(chances: Floats) -> Floats:
    return logit(np.clip(chances, _SUREST, 1 - _SUREST))
