"""Leaving labels out with no pass over all the nodes for each."""

import numpy as np

from skgrf._runtime import in_blocks
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.balance._balance import Balance

# The expected size of the sample.
_N_SAMPLED = 2500


def draw_by_variance(
    mean: Floats, seen: Mask, reached: Mask, balance: Balance
) -> tuple[Ints, Floats]:
    """Return a sample of the reached nodes, and their importance weights.

    Much of a class's variance can lie in the few nodes around its labels. So half of a
    node's chance follows its part in the variances.
    """
    n, parts = len(reached), np.empty(len(reached))
    precisions = 1 / (balance.variance + 1e-16)

    def measure(block: slice) -> None:
        gaps = mean[seen, block]
        gaps *= 1 / np.maximum(gaps.sum(axis=0), 1e-290)
        gaps -= balance.level[:, None]
        parts[block] = precisions @ np.square(gaps, out=gaps)

    in_blocks(measure, n, len(precisions))
    parts = reached * (1 + parts / len(precisions))
    chances = np.minimum(_N_SAMPLED * parts / parts.sum(), 1)
    # By node, so that a new label changes the sample little.
    nodes = np.flatnonzero(np.random.default_rng(0).random(n) < chances)
    return nodes, 1 / chances[nodes]
