"""Predicting many dense rows with small trees, a split at a time.

Walking a row down a tree waits on every comparison. Trees grown on few labels are so
small that it is quicker to test every split on a tile of rows, in vector registers.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints

_TILE = 256
# In larger trees, a row's own path is too small a part of the splits.
MAX_NODES = 600


class PackedTrees(NamedTuple):
    """The nodes of all the trees, each parent before its children."""

    roots: Ints  # and the end
    columns: Ints  # that some split reads
    features: Ints  # positions in `columns`
    thresholds: np.ndarray
    left: Ints  # negative at a leaf
    right: Ints
    # The leaves' values, as the parts of a CSR matrix.
    indptr: Ints
    indices: Ints
    values: Floats


def pack(trees: list[Any]) -> PackedTrees:
    """Pack the ``tree_`` of scikit-learn's classifiers."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes])
    features, thresholds, left, right = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right")
    )
    is_leaf, shifts = left < 0, np.repeat(roots[:-1], sizes)
    columns, features = np.unique(np.maximum(features, 0), return_inverse=True)
    # Rounded down, so that single-precision rows fall on the same sides.
    single = thresholds.astype(np.float32)
    single = np.where(single > thresholds, np.nextafter(single, -np.inf), single)
    values = np.concatenate([tree.value[:, 0] for tree in trees])
    values[~is_leaf] = 0
    leaves = csr_array(values)
    return PackedTrees(
        roots,
        columns,
        features,
        single.astype(np.float32),
        np.where(is_leaf, -1, left + shifts).astype(np.int32),
        (right + shifts).astype(np.int32),
        leaves.indptr.astype(np.uint32),
        leaves.indices.astype(np.uint32),
        leaves.data,
    )


def add_up(trees: PackedTrees, rows: Floats, n_classes: int) -> Floats:
    """Return the sum of the trees' predictions, of shape (n_rows, n_classes)."""
    totals = np.zeros((n_classes, len(rows)))
    tile = np.zeros((len(trees.columns), _TILE), np.float32)
    rows = np.require(rows, np.float64, ["C", "W"])
    _add_up(trees, rows, tile, np.empty(_TILE, np.int32), totals)
    return totals.T


@jit(nogil=True, _nrt=False)
def _add_up(
    trees: PackedTrees, rows: Floats, tile: np.ndarray, at: Ints, totals: Floats
) -> None:
    roots, columns, features, thresholds, lefts, rights, indptr, indices, values = trees
    for start in range(0, len(rows), len(at)):
        size = min(len(at), len(rows) - start)
        for first in range(0, size, 16):  # a cache line of the tile at a time
            for j in range(len(columns)):
                for i in range(np.uint64(first), np.uint64(min(first + 16, size))):
                    value = rows[np.uint64(start) + i, np.uint64(columns[j])]
                    tile[j, i] = min(max(value, -1e38), 1e38)
        for tree in range(len(roots) - 1):
            for i in range(len(at)):
                at[i] = roots[tree]
            for node in range(roots[tree], roots[tree + 1]):
                left, right, own = lefts[node], rights[node], np.int32(node)
                feature, threshold = np.uint64(features[node]), thresholds[node]
                if left >= 0:
                    for i in range(len(at)):
                        child = left if tile[feature, i] <= threshold else right
                        here = at[i]
                        at[i] = here + (child - here) * np.int32(here == own)
            for i in range(size):
                leaf = np.uint32(at[i])
                for k in range(indptr[leaf], indptr[leaf + np.uint32(1)]):
                    totals[indices[k], np.uint64(start + i)] += values[k]
