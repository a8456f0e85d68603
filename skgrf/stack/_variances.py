"""Calibrating a model's variances by its left-out errors."""

import numpy as np

from skgrf._typing import Floats

# The noise that the model may have missed, as multiples of its median variance.
_FLOORS = np.array([0, 0.25, 1, 4, 16])


def fit_variances(errors: Floats, variances: Floats) -> tuple[float, float]:
    """Return the likeliest a and b for ``errors ~ N(0, a * variances + b)``.

    Picked rows are further from the other labels than most rows are, so they have
    larger errors. They have larger variances too, which is why a and b carry over.
    """
    is_known = np.isfinite(variances)
    if is_known.sum() < 2:
        return 0.0, float(np.mean(errors**2))
    squares, variances = errors[is_known] ** 2, variances[is_known]
    floors = _FLOORS * np.median(variances)
    totals = variances + floors[:, None]
    scales = (squares / totals).mean(axis=1)
    best = np.argmin(np.log(scales + 1e-300) + np.log(totals).mean(axis=1))
    # The variance of Student's t, since the scale is itself an estimate.
    slope = scales[best] * len(squares) / max(len(squares) - 3, 0.5)
    return float(slope), float(slope * floors[best])
