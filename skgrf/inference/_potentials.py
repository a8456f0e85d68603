"""Preparing log-potentials for inference, and the form of its results."""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints, Mask

# While the entries of the tables are within a factor exp(200) of one another,
# whatever underflows in a product is negligible beside what remains.
_MAX_RANGE = 200.0


class Marginals(NamedTuple):
    """The log-partition of each example, and its gradient in the potentials.

    Kernels get these as `out`. They write their examples' parts, and add to `edge`.
    """

    log_partition: Floats
    vertex: Floats  # shaped as `unary`
    edge: Floats  # shaped as `pairwise`: summed over the edges that share a table
    converged: Mask  # for each example


def clamp(unary: Floats, labels: Ints) -> Floats:
    """Forbid all but the given label at each vertex whose label is not negative."""
    labels = labels[:, None]
    allowed = (labels < 0) | (labels == np.arange(unary.shape[1]))
    return np.where(allowed, unary, -np.inf)


def as_contiguous(unary: Floats, pairwise: Floats) -> tuple[Floats, Floats]:
    """Convert to the one array type for which the kernels are compiled."""
    unary = np.ascontiguousarray(unary, dtype=np.float64)
    if not len(pairwise):
        return unary, np.zeros((1, *pairwise.shape[1:]))
    return unary, np.ascontiguousarray(pairwise, dtype=np.float64)


def exponentiate(pairwise: Floats) -> tuple[Floats, float] | None:
    """Return ``exp(pairwise - shift)`` and the shift, or None if that is unsafe."""
    shift, lowest = pairwise.max(), pairwise.min()
    if lowest == -np.inf:
        lowest = pairwise.min(where=pairwise > lowest, initial=shift)
    if shift == -np.inf or shift - lowest > _MAX_RANGE:
        return None
    tables = pairwise - shift
    return np.exp(tables, out=tables), shift


def centre_tables(
    edges: Ints, unary: Floats, pairwise: Floats
) -> tuple[Floats, Floats]:
    """Move the tables' row and column means into the unary potentials.

    The distribution stays the same. Belief propagation then starts from the same
    beliefs, whether a label's bias was in the unary or the pairwise potentials.
    """
    rows = pairwise.mean(axis=2)
    columns = pairwise.mean(axis=1) - rows.mean(axis=1, keepdims=True)
    unary = unary.copy()
    np.add.at(unary, edges[:, 0], rows)
    np.add.at(unary, edges[:, 1], columns)
    return unary, pairwise - rows[:, :, None] - columns[:, None, :]
