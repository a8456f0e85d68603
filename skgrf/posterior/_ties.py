"""The one rule for ties, which every route to a pick follows."""

import numpy as np

from skgrf._typing import Floats

# Scores this close to the best, relative to it, differ only by rounding.
TIE = 1e-9


def first_best(scores: Floats) -> int:
    """Return the first position that ties with the highest score."""
    best = scores.max()
    return int(np.argmax(scores >= best * (1 - TIE if best > 0 else 1 + TIE)))
