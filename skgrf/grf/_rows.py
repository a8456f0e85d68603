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
        rows = np.arange(len(result)).repeat(np.diff(self.weights.indptr))
        result[rows[self.weights.data != 1]] = False
        return result

    def without(self, nodes: Mask) -> "Rows":
        """Return the rows with no weight to the marked `nodes`."""
        if not nodes.any():
            return self
        weights = self.weights.copy()
        weights.data *= ~nodes[weights.indices]
        return self._replace(weights=weights)

    def average(self, values: Floats, default: Any) -> Floats:
        """Return each row's weighted mean of the nodes' `values`, or else `default`.

        A labelled node counts by its label's weight, relative to the mean one.
        """
        given, indices = self.label_weights, self.weights.indices
        data, at = self.weights.data.astype(float), np.flatnonzero(given[indices])
        data[at] *= given[indices[at]] * (given > 0).sum() / (given.sum() or 1)
        # Only the nodes in use and their copies, so that one row costs no pass.
        is_used, groups = np.zeros(len(given), bool), self.copies
        is_used[indices if groups is None else groups[indices]] = True
        nodes = np.flatnonzero(is_used if groups is None else is_used[groups])
        if groups is not None:
            groups = np.unique(groups[nodes], return_inverse=True)[1]
            groups = groups if groups.max(initial=-1) < len(nodes) - 1 else None
        parts = data, nodes.searchsorted(indices), self.weights.indptr
        weights = csr_array(parts, shape=(self.weights.shape[0], len(nodes)))
        sums = weights @ merge_copies(values[nodes], groups, given[nodes])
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

    `copies` holds a number that equal nodes share, or is None if all differ.
    """
    if copies is None:
        return values
    n = len(copies)
    counted = label_weights + (np.bincount(copies, label_weights, n) == 0)[copies]
    shares = counted / np.bincount(copies, counted, n)[copies]
    return (csr_array((shares, (copies, np.arange(n))), shape=(n, n)) @ values)[copies]
