"""From the values at the nodes to those of rows of X."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.fields._classes import FAINT


class Rows(NamedTuple):
    """Rows of an X, by their `weights` to the nodes, and the nodes' `copies`.

    `familiarity` is 1 for a row like those of the pool, and 0 for one far from them.
    """

    weights: csr_array
    copies: Ints | None
    label_weights: Floats  # by node
    familiarity: Floats | float = 1.0

    @property
    def is_isolated(self) -> Mask:
        """The rows with no weight to any node."""
        return self.weights.sum(axis=1) < FAINT

    @property
    def is_node(self) -> Mask:
        """The rows that are nodes, and not just near some."""
        result = ~self.is_isolated
        result[self.weights.tocoo().row[self.weights.data != 1]] = False
        return result

    def without(self, nodes: Mask) -> "Rows":
        """Return the rows with no weight to the marked `nodes`."""
        weights = self.weights.copy()
        weights.data *= ~nodes[weights.indices]
        return self._replace(weights=weights)

    def average(self, values: Floats, default: Any) -> Floats:
        """Return each row's weighted mean of the nodes' `values`, or else `default`.

        A labelled node counts by its label's weight, relative to the mean one.
        """
        weights, given = self.weights.copy(), self.label_weights
        at = np.flatnonzero(given[weights.indices])
        weights.data[at] *= (
            given[weights.indices[at]] * (given > 0).sum() / (given.sum() or 1)
        )
        sums = weights @ merge_copies(values, self.copies, given)
        result = sums / np.maximum(weights.sum(axis=1), FAINT)[:, None]
        result[self.is_isolated] = default
        return result

    def fade(self, probabilities: Floats, shares: Floats) -> Floats:
        """Move new rows' probabilities to the `shares`, as they leave the pool behind.

        The members are weighted and calibrated on the pool, so no label vouches for
        what they say elsewhere.
        """
        kept = np.where(self.is_node, 1.0, self.familiarity)[:, None]
        return kept * probabilities + (1 - kept) * shares


def merge_copies(values: Floats, copies: Ints | None, label_weights: Floats) -> Floats:
    """Give equal nodes the weighted mean of their labelled ones, or else of them all.

    `copies` holds the first node that equals each node, or is None if all differ.
    """
    if copies is None:
        return values
    n = len(copies)
    counted = label_weights + (np.bincount(copies, label_weights, n) == 0)[copies]
    shares = counted / np.bincount(copies, counted, n)[copies]
    return (csr_array((shares, (copies, np.arange(n))), shape=(n, n)) @ values)[copies]
