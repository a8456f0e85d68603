"""What the other labels predict at a labelled node, for any real targets."""

import numpy as np
from sklearn.utils import gen_batches

from skgrf._runtime import progress
from skgrf._typing import Floats, Ints
from skgrf.posterior._posterior import Posterior

# Entries of the influences that are solved for at once.
_BLOCK_ENTRIES = 2**22


class LeftOut:
    """The field at ``labeled[places]``, each without its own label, from a solve each.

    A label's influence flows out to the other labels, and leaks away through delta. By
    symmetry, those flows are the other labels' weights in its prediction, and their
    total is its precision. No term is subtracted, so no digit is lost.

    Attributes
    ----------
    variances : ndarray of shape (n_places,)
        Of the label, noise included. Infinite for the only label of a component with
        ``delta=0``.
    """

    def __init__(self, posterior: Posterior, labeled: Ints, places: Ints) -> None:
        prior, edges = posterior.prior, posterior.prior.weights[labeled]
        slack = 1 + (edges.sum(axis=1) + prior.delta[labeled]) / prior.label_shift
        flows, leaks = np.zeros((len(places), len(labeled))), np.zeros(len(places))
        size = max(_BLOCK_ENTRIES // len(prior.delta), 1)
        with progress("Leaving out", len(places), "label") as advance:
            for block in gen_batches(len(places), size):
                nodes = labeled[places[block]]
                influences = posterior.mean_given(nodes, np.eye(len(nodes)))
                flows[block] = (edges @ influences).T / slack
                leaks[block] = prior.delta @ influences
                advance(len(nodes))
        flows[np.arange(len(places)), places] = 0
        totals = flows.sum(axis=1) + leaks
        self._places = places
        self._weights = flows / np.where(totals > 0, totals, 1)[:, None]
        with np.errstate(divide="ignore", over="ignore"):
            self.variances: Floats = 1 / (prior.beta * totals)

    def means(self, targets: Floats) -> Floats:
        """Return the predictions, with the mean of the other `targets` as the level."""
        level = (targets.sum(axis=0) - targets[self._places]) / max(len(targets) - 1, 1)
        rest = 1 - self._weights.sum(axis=1, keepdims=True)
        return self._weights @ targets + rest * level
