"""From the fields' means to class probabilities."""

import numpy as np
from scipy.special import softmax

from skgrf._typing import Floats, Ints

_PRIOR_WEIGHT = 0.03
_SHARPNESS = 6.0


def balanced_probabilities(shares: Floats, counts: Ints) -> Floats:
    """Rank each class by how far it stands above its own level across the graph.

    With few labels the harmonic `shares`, of shape (n_nodes, n_classes), are nearly
    constant, and the class with the highest level would win almost everywhere.
    """
    centred = shares - shares.mean(axis=0)
    spread = np.sqrt((centred**2).mean(axis=0)) + 1e-9
    scores = centred / np.sqrt(spread * np.linalg.norm(spread))
    return softmax(_SHARPNESS * (scores + _PRIOR_WEIGHT * np.log(counts)), axis=1)
