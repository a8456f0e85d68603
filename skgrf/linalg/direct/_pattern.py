"""Where a sparse factor's entries lie, before any of them is computed."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import jit
from skgrf._typing import Ints

# Wide enough for matrix products to run at full speed, and narrow enough that the
# plain loops inside a panel stay a small part of the work.
_MAX_WIDTH = 64


class Pattern(NamedTuple):
    """Columns of the factor, grouped into dense panels (supernodes) that share rows.

    Panel p covers columns ``first[p]:first[p + 1]``. Its rows are
    ``rows[row_start[p]:row_start[p + 1]]``, sorted, and begin with its own columns.
    Its values lie one column after another from ``value_start[p]``.
    """

    order: Ints  # the node of each column
    column: Ints  # the column of each node
    panel: Ints  # the panel of each column
    first: Ints
    row_start: Ints
    rows: Ints
    value_start: Ints


def analyse(weights: csr_array, order: Ints) -> Pattern:
    """Lay out the factor of a graph's Laplacian for an elimination order."""
    graph = weights.indptr, weights.indices
    parent = _elimination_tree(*graph, order, _invert(order))
    # A postorder has the same fill, and puts columns with the same rows side by side.
    position = _postorder(parent)
    previous = _invert(position)
    order = order[previous]
    parent = np.where(parent < 0, -1, position[parent])[previous]
    column = _invert(order)

    below = _count_below(*graph, order, column, parent)
    first = _split_into_panels(parent, below)
    widths = np.diff(first)
    heights = widths + below[first[1:] - 1]
    panel = np.repeat(np.arange(len(widths)), widths)
    row_start = np.concatenate(([0], np.cumsum(heights)))
    rows = _list_rows(*graph, order, column, parent, panel, first, row_start)
    value_start = np.concatenate(([0], np.cumsum(widths * heights)))
    return Pattern(order, column, panel, first, row_start, rows, value_start)


def _invert(permutation: Ints) -> Ints:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


@jit(nogil=True)
def _elimination_tree(indptr: Ints, indices: Ints, order: Ints, column: Ints) -> Ints:
    """Return the first row below the diagonal in each column, or -1."""
    parent = np.full(len(order), -1, np.int64)
    shortcut = np.full(len(order), -1, np.int64)
    for row, node in enumerate(order):
        for position in range(indptr[node], indptr[node + 1]):
            j = column[indices[position]]
            while 0 <= j < row:
                above, shortcut[j] = shortcut[j], row
                if above < 0:
                    parent[j] = row
                j = above
    return parent


@jit(nogil=True)
def _postorder(parent: Ints) -> Ints:
    """Return a new position for each column that makes every subtree contiguous."""
    n = len(parent)
    # The extra last entry, which -1 indexes, stands above all the roots.
    size = np.full(n + 1, 1, np.int64)
    for j in range(n):
        size[parent[j]] += size[j]
    free = np.full(n + 1, n - 1, np.int64)
    position = np.empty(n, np.int64)
    for j in range(n - 1, -1, -1):
        position[j] = free[parent[j]]
        free[parent[j]] -= size[j]
        free[j] = position[j] - 1
    return position


@jit(nogil=True)
def _count_below(
    indptr: Ints, indices: Ints, order: Ints, column: Ints, parent: Ints
) -> Ints:
    """Count each column's entries: a row fills the tree's paths from its edges up."""
    count = np.full(len(order), 0, np.int64)
    visited = np.full(len(order), -1, np.int64)
    for row, node in enumerate(order):
        for position in range(indptr[node], indptr[node + 1]):
            j = column[indices[position]]
            while j < row and visited[j] != row:
                visited[j] = row
                count[j] += 1
                j = parent[j]
    return count


@jit(nogil=True)
def _split_into_panels(parent: Ints, below: Ints) -> Ints:
    """Group chains of columns, storing up to one zero in eight for wider panels."""
    first = np.empty(len(parent) + 1, np.int64)
    n_panels = width = needed = 0
    for j in range(len(parent)):
        needed += below[j]
        width += 1
        stored = width * below[j] + width * (width - 1) // 2
        if (
            j == 0
            or parent[j - 1] != j
            or width > _MAX_WIDTH
            or 7 * stored > 8 * needed
        ):
            first[n_panels] = j
            n_panels += 1
            width, needed = 1, below[j]
    first[n_panels] = len(parent)
    return first[: n_panels + 1]


@jit(nogil=True)
def _list_rows(
    indptr: Ints,
    indices: Ints,
    order: Ints,
    column: Ints,
    parent: Ints,
    panel: Ints,
    first: Ints,
    row_start: Ints,
) -> Ints:
    # Unsigned, so that numba does not test each index for wrapping around.
    rows = np.empty(row_start[-1], np.uint32)
    end = row_start.copy()
    for row, node in enumerate(order):
        rows[end[panel[row]]] = row
        end[panel[row]] += 1
        for position in range(indptr[node], indptr[node + 1]):
            j = column[indices[position]]
            while j < row and rows[end[panel[j]] - 1] != row:
                p = panel[j]
                rows[end[p]] = row
                end[p] += 1
                j = parent[first[p + 1] - 1]
    return rows
