"""Compiled extra trees for classes, on dense rows (Geurts, Ernst and Wehenkel 2006).

The stack grows a hundred trees on a few labels at every step. scikit-learn spends most
of that time on checking its input, and on a vector of all the classes at every node.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from skgrf._runtime import HELPER, checkpoint, jit
from skgrf._typing import Floats, Ints

# Values closer than this are equal, as in scikit-learn.
_EQUAL = 1e-7
# The columns of `Forest.nodes`. A leaf skips 0, and has a range of `Forest.codes`.
_SKIP, _COLUMN, _START, _STOP = range(4)


class Forest(NamedTuple):
    """Trees, whose nodes lie end to end.

    A row goes from a node to the one `_SKIP` further on, or to the next after that if
    its value in `_COLUMN` exceeds the node's threshold.
    """

    roots: Ints
    nodes: Ints
    thresholds: Floats
    codes: Ints  # the classes in the leaves
    shares: Floats  # of their leaf's weight

    def predict(self, rows: Floats, n_classes: int) -> Floats:
        """Return the classes' mean shares in the leaves that each row reaches."""
        checkpoint()
        votes = np.zeros((len(rows), n_classes))
        _vote(*self, np.require(rows, float, ["C", "W"]), votes)
        return votes


def grow_tree(
    rows: Floats,
    codes: Ints,
    weights: Floats,
    n_tried: int,
    least: float,
    rng: np.random.Generator,
) -> Forest:
    """Return one tree for the `rows` of positive weight, whose classes are `codes`.

    A split is the best by Gini's impurity of `n_tried` random ones, among those that
    leave a weight of `least` on each side.
    """
    # Every node keeps its rows sorted by class, so one class is summed at a time.
    order = np.flatnonzero(weights)
    order = order[codes[order].argsort(kind="stable")]
    nodes = np.zeros((2 * len(order), 4), np.int32)
    thresholds, shares = np.full(len(nodes), np.inf), np.zeros(len(order))
    values, sums = np.empty((len(order), n_tried)), np.empty((6, n_tried))
    work = np.arange(rows.shape[1]), np.empty_like(order), values, sums
    rows = np.require(rows, float, ["C", "W"])
    n = _grow(rows, codes, weights, least, rng, order, nodes, thresholds, shares, *work)
    return Forest(np.zeros(1, np.intp), nodes[:n], thresholds[:n], codes[order], shares)


def join(trees: list[Forest]) -> Forest:
    """Return the forest of single `trees`."""
    sizes = np.array([(len(tree.nodes), len(tree.codes)) for tree in trees])
    roots, firsts = (sizes.cumsum(axis=0) - sizes).T.copy()
    _, nodes, *rest = map(np.concatenate, zip(*trees, strict=True))
    nodes[:, _START:] += firsts.repeat(sizes[:, 0])[:, None]
    return Forest(roots, nodes, *rest)


@cache
def compile_kernels() -> None:
    """Compile or load the kernels, by growing a toy."""
    rng = np.random.default_rng(0)
    grow_tree(np.eye(2), np.arange(2), np.ones(2), 1, 0.5, rng).predict(np.eye(2), 2)


@jit(nogil=True, error_model="numpy")
def _grow(
    rows: Floats,
    codes: Ints,
    weights: Floats,
    least: float,
    rng: np.random.Generator,
    order: Ints,
    nodes: Ints,
    thresholds: Floats,
    shares: Floats,
    columns: Ints,
    spare: Ints,
    values: Floats,
    sums: Floats,
) -> int:
    """Fill `nodes`, `thresholds` and `shares`, and return the number of nodes."""
    nodes[0, _STOP], node, n_nodes = len(order), 0, 1
    while node < n_nodes:
        start, stop = nodes[node, _START], nodes[node, _STOP]
        own, best, n_drawn = order[start:stop], -1, 0
        is_pure = codes[own[0]] == codes[own[-1]]
        # Where all the columns tried are constant, others are drawn.
        while not is_pure and best < 0 and n_drawn < len(columns):
            tried = columns[n_drawn : n_drawn + values.shape[1]]
            for k in range(n_drawn, n_drawn + len(tried)):
                other = k + int(rng.random() * (len(columns) - k))
                columns[k], columns[other] = columns[other], columns[k]
                sums[0, k - n_drawn] = rng.random()
            n_drawn += len(tried)
            _draw_cuts(rows, own, tried, values, sums)
            best = _best_cut(own, codes, weights, least, len(tried), values, sums)
        if best >= 0:
            middle = start + _partition(own, values[:, best], sums[0, best], spare)
            nodes[node, _SKIP], nodes[node, _COLUMN] = n_nodes - node, tried[best]
            nodes[n_nodes, _START], nodes[n_nodes, _STOP] = start, middle
            nodes[n_nodes + 1, _START], nodes[n_nodes + 1, _STOP] = middle, stop
            thresholds[node], n_nodes = sums[0, best], n_nodes + 2
        elif is_pure:
            nodes[node, _STOP], shares[start] = start + 1, 1
        else:
            total = 0.0
            for row in own:
                total += weights[row]
            for k in range(start, stop):
                shares[k] = weights[order[k]] / total
        node += 1
    return n_nodes


@jit(**HELPER, fastmath={"nnan", "nsz"})
def _draw_cuts(
    rows: Floats, own: Ints, tried: Ints, values: Floats, sums: Floats
) -> None:
    """Gather the `values`, and stretch the draws in ``sums[0]`` over their ranges."""
    cuts, lows, highs = sums[0], sums[1], sums[2]
    for i in range(len(own)):
        row = rows[own[i]]
        for k in range(len(tried)):
            values[i, k] = row[np.uint64(tried[k])]
    for k in range(len(tried)):
        lows[k] = highs[k] = values[0, k]
    for i in range(1, len(own)):
        for k in range(len(tried)):
            lows[k], highs[k] = min(lows[k], values[i, k]), max(highs[k], values[i, k])
    for k in range(len(tried)):
        span = highs[k] - lows[k]
        cuts[k] = lows[k] + cuts[k] * span if span > _EQUAL else highs[k]


@jit(**HELPER, error_model="numpy", fastmath={"contract"})
def _best_cut(
    own: Ints,
    codes: Ints,
    weights: Floats,
    least: float,
    n_tried: int,
    values: Floats,
    sums: Floats,
) -> int:
    """Return which of the cuts in ``sums[0]`` is purest, or -1 if none is allowed."""
    cuts, of_class, left, right = sums[0], sums[1], sums[2], sums[3]
    left_squares, right_squares, size = sums[4], sums[5], 0.0
    for k in range(n_tried):
        of_class[k] = left[k] = right[k] = left_squares[k] = right_squares[k] = 0
    for i in range(len(own)):
        weight = weights[own[i]]
        size += weight
        for k in range(n_tried):
            of_class[k] += weight if values[i, k] <= cuts[k] else 0.0
        if i + 1 == len(own) or codes[own[i + 1]] != codes[own[i]]:
            for k in range(n_tried):
                one, other, of_class[k] = of_class[k], size - of_class[k], 0
                left[k] += one
                right[k] += other
                left_squares[k] += one * one
                right_squares[k] += other * other
            size = 0.0
    best, highest = -1, -1.0
    for k in range(n_tried):
        purity = left_squares[k] / left[k] + right_squares[k] / right[k]
        if min(left[k], right[k]) >= least and purity > highest:
            best, highest = k, purity
    return best


@jit(**HELPER)
def _partition(own: Ints, values: Floats, cut: float, spare: Ints) -> int:
    """Move the rows up to `cut` to the front, in order, and return their number."""
    n_left = 0
    for i in range(len(own)):
        own[n_left] = spare[i - n_left] = own[i]
        n_left += values[i] <= cut
    for i in range(n_left, len(own)):
        own[i] = spare[i - n_left]
    return n_left


@jit(nogil=True)
def _vote(
    roots: Ints,
    nodes: Ints,
    thresholds: Floats,
    codes: Ints,
    shares: Floats,
    rows: Floats,
    votes: Floats,
) -> None:
    active, leaves = np.empty((2, len(roots)), np.uint64)
    for row in range(len(rows)):
        n_active, n_leaves = np.uint64(len(roots)), np.uint64(0)
        for tree in range(len(roots)):
            active[tree] = roots[tree]
        # All the trees descend in step and with no branch, so their loads overlap.
        while n_active:
            n_kept = np.uint64(0)
            for k in range(n_active):
                node = active[k]
                value = rows[row, np.uint64(nodes[node, _COLUMN])]
                skip = np.uint64(nodes[node, _SKIP] + (value > thresholds[node]))
                active[n_kept] = leaves[n_leaves] = node + skip
                n_kept += np.uint64(skip > 0)
                n_leaves += np.uint64(skip == 0)
            n_active = n_kept
        for leaf in leaves:
            for k in range(nodes[leaf, _START], nodes[leaf, _STOP]):
                votes[row, codes[k]] += shares[k] / len(roots)
