"""From the values at the nodes to those of rows of X."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.fields._classes import FAINT, label_shares


def uphold_labels(probabilities: Floats, codes: Ints) -> Floats:
    """Move an overruled node's probabilities half way to its label, which then wins."""
    labeled = np.flatnonzero(codes >= 0)
    overruled = labeled[probabilities[labeled].argmax(axis=1) != codes[labeled]]
    if len(overruled):
        probabilities = probabilities.copy()
        probabilities[overruled, codes[overruled]] += 1.01
        probabilities[overruled] /= 2.01
    return probabilities


def merge_copies(values: Floats, copies: Ints | None, labeled: Mask) -> Floats:
    """Give equal rows the mean of their labelled ones, or else of them all.

    `copies` holds the first node that equals each node, or is None if all differ.
    """
    if copies is None:
        return values
    n = len(copies)
    counted = labeled | (np.bincount(copies, labeled, n) == 0)[copies]
    shares = counted / np.bincount(copies, counted, n)[copies]
    return (csr_array((shares, (copies, np.arange(n))), shape=(n, n)) @ values)[copies]


def average(
    weights: csr_array, probabilities: Floats, unreached: Mask, counts: Ints
) -> tuple[Floats, Mask]:
    """Average the reached nodes by each row of `weights`, and mark rows with none.

    Those get the shares of the labels' `counts`.
    """
    weights = weights.copy()
    weights.data *= ~unreached[weights.indices]
    totals = weights.sum(axis=1)
    result = weights @ probabilities / np.maximum(totals, FAINT)[:, None]
    result[totals < FAINT] = label_shares(counts)
    return result, totals < FAINT


class Rows:
    """Rows of an X, by their `weights` to the nodes, and their features if any."""

    def __init__(self, weights: csr_array, copies: Ints | None, labeled: Ints) -> None:
        self._weights, self._copies = weights, copies
        self._is_labeled = np.zeros(weights.shape[1], bool)
        self._is_labeled[labeled] = True
        self.views: dict[str, Any] | None = None

    @property
    def nodes(self) -> Ints:
        """The nodes whose values `average` reads."""
        nodes = np.unique(self._weights.indices)
        if self._copies is None:
            return nodes
        return np.flatnonzero(np.isin(self._copies, self._copies[nodes]))

    def average(self, values: Floats, default: Any) -> Floats:
        """Return each row's mean of the nodes' `values`; `default` if it has none."""
        merged = merge_copies(values.astype(float), self._copies, self._is_labeled)
        totals = self._weights.sum(axis=1)[:, None]
        sums = self._weights @ merged
        return np.where(totals > 0, sums / np.where(totals > 0, totals, 1), default)

    def own(self, values: Floats) -> Floats:
        """Return the `values` of the labelled nodes that rows equal; else NaN."""
        weights = self._weights
        is_node = weights.sum(axis=1) > 0
        is_node[weights.tocoo().row[weights.data != 1]] = False
        known = self.average(self._is_labeled[:, None], 0.0) > 1 - 1e-9
        means = self.average(values, 0.0)
        return np.where(is_node[:, None] & known, means, np.nan)
