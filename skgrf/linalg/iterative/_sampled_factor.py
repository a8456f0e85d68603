"""Approximate elimination (Kyng and Sachdeva, 2016), a preconditioner for any graph.

Eliminating a node joins all its neighbours. Here a random tree with the same expected
weights stands in for that clique, so the graph only ever loses edges. Chains and
trees are eliminated exactly, and nothing is subtracted.

Edge e is the half-edges 2e and 2e + 1, each in the linked list of the node it leaves.
"""

import numpy as np

from skgrf._runtime import HELPER, jit
from skgrf._typing import Floats, Ints
from skgrf.linalg.iterative._conjugate import Rows, SampledFactor

# Multiples of the golden ratio fill [0, 1) more evenly than random draws, with no seed.
_GOLDEN = 0.6180339887498949


def sample_factor(upper: Rows, shift: Floats) -> SampledFactor:
    """Factorise ``L + diag(shift)`` approximately, given the graph's upper triangle."""
    n, excess = len(shift), shift.copy()
    halves = np.empty((2 * len(upper.values), 2), np.int64)  # target, next
    nodes = np.tile([-1, 0, -1], (n, 1))  # first half-edge, degree, place in a star
    weights = upper.values.copy()
    _link(upper, excess, halves, nodes)

    order, start = np.empty(n, np.uint32), np.zeros(n + 1, np.uint64)
    reciprocal = np.zeros(n)
    indices, values = np.empty(0, np.uint32), np.empty(0)
    # Reverse breadth-first order, which eliminates a tree in one pass.
    left, limit = np.arange(n)[::-1].copy(), 2
    while len(left):
        done = n - len(left)
        room = int(start[done]) + min(limit * len(left), len(halves))
        if room > len(values):
            indices, values = np.resize(indices, room), np.resize(values, room)
        factor = SampledFactor(order, Rows(start, indices, values), reciprocal)
        n_left = _eliminate(left, limit, halves, nodes, weights, excess, factor)
        if n_left > 0.9 * len(left):
            limit += 1 + limit // 4
        left = left[:n_left]
    size = int(start[n])
    columns = Rows(start, indices[:size].copy(), values[:size].copy())
    return SampledFactor(order, columns, reciprocal)


_TARGET, _NEXT = range(2)
_FIRST, _DEGREE, _PLACE = range(3)


@jit(inline="always")
def _attach(half: int, node: int, target: int, halves: Ints, nodes: Ints) -> None:
    halves[half, _TARGET], halves[half, _NEXT] = target, nodes[node, _FIRST]
    nodes[node, _FIRST] = half
    nodes[node, _DEGREE] += 1


@jit(nogil=True)
def _link(upper: Rows, excess: Floats, halves: Ints, nodes: Ints) -> None:
    """List each node's edges. An edge to a clamped node becomes excess."""
    for i in range(len(excess)):
        for edge in range(np.int64(upper.start[i]), np.int64(upper.start[i + 1])):
            j = upper.indices[edge]
            if excess[i] == np.inf or excess[j] == np.inf:
                excess[i] += upper.values[edge]
                excess[j] += upper.values[edge]
            else:
                _attach(2 * edge, i, j, halves, nodes)
                _attach(2 * edge + 1, j, i, halves, nodes)


@jit(nogil=True)
def _eliminate(
    left: Ints,
    limit: int,
    halves: Ints,
    nodes: Ints,
    weights: Floats,
    excess: Floats,
    factor: SampledFactor,
) -> int:
    """Eliminate nodes of degree up to `limit`. Keep and count the rest in `left`."""
    order, columns, reciprocal = factor
    star, tails = np.empty(limit, np.int64), np.empty(limit + 1)
    done, kept, draw = len(order) - len(left), 0, 0.5
    for node in left:
        used = np.int64(columns.start[done])
        if nodes[node, _DEGREE] > min(limit, len(columns.values) - used):
            left[kept] = node
            kept += 1
            continue
        size = _collect(node, halves, nodes, weights, star)
        tails[size] = 0
        for k in range(size - 1, -1, -1):
            tails[k] = tails[k + 1] + weights[star[k] // 2]
        pivot = tails[0] + excess[node]
        reciprocal[node] = 1 / pivot if pivot else 0
        for k in range(size):
            half = star[k]
            other, multiplier = halves[half, _TARGET], weights[half // 2] / pivot
            columns.indices[used + k], columns.values[used + k] = other, multiplier
            excess[other] += multiplier * excess[node]
            # The edge to `node` is reused, for one to a heavier neighbour.
            weights[half // 2] = multiplier * tails[k + 1]
            if weights[half // 2] == 0:
                nodes[other, _DEGREE] -= 1
                continue
            draw = (draw + _GOLDEN) % 1
            chosen = size - 1
            while chosen > k + 1 and tails[chosen] < draw * tails[k + 1]:
                chosen -= 1
            partner = halves[star[chosen], _TARGET]
            halves[half ^ 1, _TARGET] = partner
            _attach(half, partner, other, halves, nodes)
        order[done], columns.start[done + 1] = node, used + size
        done += 1
    return kept


@jit(**HELPER)
def _collect(node: int, halves: Ints, nodes: Ints, weights: Floats, star: Ints) -> int:
    """List a node's half-edges in `star`, lightest first, merging parallel ones."""
    size, half = 0, nodes[node, _FIRST]
    while half >= 0:
        other = halves[half, _TARGET]
        if weights[half // 2] > 0:
            if nodes[other, _PLACE] < 0:
                nodes[other, _PLACE] = star[size] = half
                size += 1
            else:
                weights[nodes[other, _PLACE] // 2] += weights[half // 2]
                weights[half // 2] = 0
                nodes[other, _DEGREE] -= 1
        half = halves[half, _NEXT]
    for k in range(size):
        half, place = star[k], k
        nodes[halves[half, _TARGET], _PLACE] = -1
        while place and weights[star[place - 1] // 2] > weights[half // 2]:
            star[place] = star[place - 1]
            place -= 1
        star[place] = half
    return size
