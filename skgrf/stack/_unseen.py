"""The doubt that left-out predictions cannot show while labels are few."""

import numpy as np

from skgrf._typing import Floats, Ints, Mask

# The share of the probability that is spread evenly is
# ((n_alone + _EXTRA_ALONE) / (n_labels + _EXTRA_LABELS)) ** _POWER.
_EXTRA_ALONE, _EXTRA_LABELS, _POWER = 8.0, 14.0, 2.5


def unseen_share(
    counts: Ints, extra_alone: float = 0, extra_labels: float = 0
) -> float:
    """Estimate the chance that a row is of a class that has no label yet.

    That is the share of the labels that are alone in their class (Good, 1953), here
    smoothed by two pseudo-counts.
    """
    return float((np.sum(counts == 1) + extra_alone) / (counts.sum() + extra_labels))


def allow_for_unseen(probabilities: Floats, counts: Ints, is_unseen: Mask) -> Floats:
    """Move the probabilities towards equal ones, which changes no prediction.

    `unseen_share` is too high for labels that were picked for being unlike the others,
    hence the power. A class that `is_unseen` gets at least what Laplace's rule of
    succession gives it.
    """
    n_labels, n_classes = counts.sum(), len(counts)
    share = unseen_share(counts, _EXTRA_ALONE, _EXTRA_LABELS) ** _POWER
    result = (1 - share) * probabilities
    result += share / n_classes
    if is_unseen.any():
        each = max(share / n_classes, 1 / (n_labels + n_classes))
        result[:, is_unseen] = 0
        result *= (1 - each * is_unseen.sum()) / result.sum(axis=1, keepdims=True)
        result[:, is_unseen] = each
    return result
