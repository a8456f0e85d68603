"""Weighing the field and the members by their left-out predictions."""

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from skgrf._runtime import one_blas_thread
from skgrf._typing import Floats, Ints
from skgrf._warnings import warn
from skgrf.stack.combiners._combiner import Combiner


@one_blas_thread
def fit_weights(
    combiner: Combiner, terms: Floats, sample: Ints, prior: Floats
) -> Floats:
    """Return the w ≥ 0 with the least loss plus ``prior_strength * |w - prior|²``.

    `terms` has the shape (n_terms, n_rows, n_columns), with a row for each of the
    combiner's labels in `sample`.
    """
    targets = combiner.labels.targets[sample]
    counts = combiner.labels.weights[sample, None]
    flat, strength = terms.reshape(len(terms), -1), combiner.prior_strength
    prior_scores = (prior @ flat).reshape(targets.shape)

    def free(weights: Floats) -> tuple[float, Floats]:
        scores, gap = (weights @ flat).reshape(targets.shape), weights - prior
        loss, slope = combiner.loss(scores, targets, counts, prior_scores)
        loss += strength * float(gap @ gap)
        return loss, flat @ slope.ravel() + 2 * strength * gap

    def normalised(weights: Floats) -> tuple[float, Floats]:
        # Only the direction of the weights counts, so a second term pins their sum.
        total = max(weights.sum(), 1e-12)
        loss, slope = free(weights / total)
        slope = (slope - slope @ weights / total) / total
        return loss + strength * (total - 1) ** 2, slope + 2 * strength * (total - 1)

    result = minimize(
        normalised if combiner.sums_to_one else free,
        prior,
        jac=True,
        bounds=[(0, None)] * len(prior),
        options={"ftol": 0, "gtol": 1e-7},
    )
    # The search ends at rounding error, which it may report as a failure.
    slack = np.abs(result.x - np.maximum(result.x - result.jac, 0)).max()
    if not slack < 1e-3 * (1 + counts.sum()):
        message = f"The members' weights did not converge: {result.message}"
        warn(message, ConvergenceWarning)
    return result.x / result.x.sum() if combiner.sums_to_one else result.x
