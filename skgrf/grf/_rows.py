"""From the probabilities at the nodes to those of rows of X."""

import numpy as np
from scipy.sparse import csr_array

from skgrf._typing import Floats, Ints, Mask
from skgrf.grf._field import FAINT, label_shares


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
