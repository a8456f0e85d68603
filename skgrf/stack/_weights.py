"""The weights and offsets of a logarithmic opinion pool."""

import warnings

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning

from skgrf._runtime import one_blas_thread
from skgrf._typing import Floats, Ints

# The penalty on the squared distance of the weights from their prior values.
_PRIOR_STRENGTH = 4.0
# How far, in logarithms, the predicted class sizes move to the labels' smoothed shares.
_BALANCE, _PSEUDO_COUNT = 0.3, 10.0


@one_blas_thread
def fit_weights(logits: Floats, codes: Ints, prior: Floats) -> Floats:
    """Return the w ≥ 0 with the least penalised log loss of ``softmax(w @ logits)``.

    `logits` has the shape (n_members, n_rows, n_classes).
    """
    flat = logits.reshape(len(logits), -1)
    own = logits[:, np.arange(len(codes)), codes].sum(axis=1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_p = log_softmax((weights @ flat).reshape(logits.shape[1:]), axis=1)
        gap = weights - prior
        return (
            _PRIOR_STRENGTH * gap @ gap - log_p[np.arange(len(codes)), codes].sum(),
            2 * _PRIOR_STRENGTH * gap + flat @ np.exp(log_p).ravel() - own,
        )

    bounds, options = [(0, None)] * len(prior), {"ftol": 0, "gtol": 1e-7}
    result = minimize(loss, prior, jac=True, bounds=bounds, options=options)
    # The search ends at rounding error, which it may report as a failure.
    slack = np.abs(result.x - np.maximum(result.x - result.jac, 0)).max()
    if not slack < 1e-3 * (1 + len(codes)):
        warnings.warn(
            f"The members' weights did not converge: {result.message}",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result.x


@one_blas_thread
def fit_offsets(logits: Floats, counts: Ints) -> Floats:
    """Return a shift for each class that moves its size part of the way to `counts`.

    Otherwise a class with few labels wins few rows, and so is seldom asked about.
    """
    probabilities, offsets = softmax(logits, axis=1), np.zeros(len(counts))
    target = (counts + _PSEUDO_COUNT) / (counts + _PSEUDO_COUNT).sum()
    for _ in range(5):
        odds = np.exp(offsets)
        sizes = odds * ((1 / (probabilities @ odds)) @ probabilities) / len(logits)
        gaps = np.log(target / np.maximum(sizes, 1 / len(logits) ** 2))
        offsets += 0.7 * (_BALANCE * gaps - (1 - _BALANCE) * offsets)
    return offsets
