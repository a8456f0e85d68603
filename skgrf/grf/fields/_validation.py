"""Which labels decide the weights of a pool of models."""

import numpy as np

from skgrf._typing import Ints

# A left-out prediction costs a solve. So the weights rest on a sample of the labels:
# _WORK / n_nodes of them, within these limits.
_WORK, _MIN_JUDGED, _MAX_JUDGED = 2_000_000, 50, 400


def max_judged(n_nodes: int) -> int:
    """Return the most labels that decide the weights."""
    return min(max(_WORK // n_nodes, _MIN_JUDGED), _MAX_JUDGED)


def choose_judged(nodes: Ints, n_nodes: int, seed: int) -> Ints:
    """Return the sample, as ascending positions in `nodes`."""
    # By node, so that a new label changes the sample by one at most.
    ranks = np.random.default_rng(seed).random(n_nodes)
    return np.sort(np.argsort(ranks[nodes])[: max_judged(n_nodes)])
