"""A fill-reducing order that gives up as soon as the factor proves too large.

This is approximate minimum degree (Amestoy, Davis and Duff, 1996). The libraries
that offer it only do so as part of a factorisation that cannot be interrupted.

Eliminating a node makes its neighbours a clique. The clique is kept as a list under
the eliminated node's number, so the graph never grows. Each node's adjacency list
holds its cliques first and then its plain neighbours. Nodes with the same lists are
merged into one, whose weight counts them.
"""

import numpy as np
from numba import njit

from skgrf._typing import Ints

# The columns of the node table. One row a node keeps a visit within one cache line.
_START, _CLIQUES, _LENGTH, _WEIGHT, _DEGREE, _SEEN, _NEXT, _PREVIOUS = range(8)
_FOLLOWER, _LAST, _HASH, _SAME_HASH = range(8, 12)
# Once a node is eliminated, its row describes its clique.
_SIZE, _OUTSIDE = _DEGREE, _NEXT


@njit(cache=True, nogil=True)
def minimum_degree(
    indptr: Ints, indices: Ints, max_entries: float, max_flops: float
) -> tuple[Ints, bool]:
    """Return an elimination order, and whether its factor is within both limits."""
    n = len(indptr) - 1
    lists = np.empty(2 * len(indices) + n, np.int32)
    for k in range(len(indices)):
        lists[k] = indices[k]
    used = len(indices)
    nodes = np.full((n, 12), -1, np.int64)
    buckets = np.full(n + 1, -1, np.int64)
    order = np.empty(n, np.int64)
    n_ordinary = _initialise(indptr, nodes, buckets, order)
    by_hash = np.full(n, -1, np.int64)
    marks = np.full(n, -1, np.int64)

    done = lowest = 0
    entries = flops = 0.0
    while done < n_ordinary:
        while buckets[lowest] < 0:
            lowest += 1
        pivot = buckets[lowest]
        if used + n > len(lists):
            lists = np.concatenate((lists, np.empty(used // 2 + n, np.int32)))
        end = _form_clique(pivot, lists, used, nodes, buckets)
        clique = lists[used:end]
        _measure_overlaps(pivot, clique, lists, nodes)
        _prune_lists(pivot, clique, lists, nodes, by_hash)
        _merge_twins(clique, lists, nodes, by_hash, marks)

        width, node = 0, pivot
        while node >= 0:
            order[done + width] = node
            node = nodes[node, _FOLLOWER]
            width += 1
        done += width
        lowest = min(lowest, _requeue(pivot, clique, nodes, buckets, n_ordinary - done))
        nodes[pivot, _START] = used
        used += nodes[pivot, _LENGTH]

        height = float(nodes[pivot, _SIZE])
        entries += width * (height + width / 2)
        flops += width * (height * (height + width) + width * width / 3)
        if entries > max_entries or flops > max_flops:
            return order, False
    return order, True


@njit(cache=True)
def _initialise(indptr: Ints, nodes: Ints, buckets: Ints, order: Ints) -> int:
    """Queue the nodes by degree, put hubs last, and count the nodes that are not."""
    n = n_ordinary = len(order)
    for node in range(n):
        degree = indptr[node + 1] - indptr[node]
        nodes[node, _START] = indptr[node]
        nodes[node, _CLIQUES] = 0
        nodes[node, _LENGTH] = degree
        nodes[node, _LAST] = node
        # Scanning a hub's list for each of its neighbours would take quadratic time.
        if degree > 10 * np.sqrt(n):
            n_ordinary -= 1
            order[n_ordinary] = node
            nodes[node, _WEIGHT] = 0
        else:
            nodes[node, _WEIGHT] = 1
            _enqueue(node, degree, nodes, buckets)
    return n_ordinary


@njit(cache=True, inline="always")
def _enqueue(node: int, degree: int, nodes: Ints, buckets: Ints) -> None:
    head = buckets[degree]
    nodes[node, _DEGREE] = degree
    nodes[node, _NEXT] = head
    nodes[node, _PREVIOUS] = -1
    if head >= 0:
        nodes[head, _PREVIOUS] = node
    buckets[degree] = node


@njit(cache=True, inline="always")
def _dequeue(node: int, nodes: Ints, buckets: Ints) -> None:
    before, after = nodes[node, _PREVIOUS], nodes[node, _NEXT]
    if after >= 0:
        nodes[after, _PREVIOUS] = before
    if before >= 0:
        nodes[before, _NEXT] = after
    else:
        buckets[nodes[node, _DEGREE]] = after


@njit(cache=True, inline="always")
def _absorb(node: int, leader: int, nodes: Ints) -> None:
    """Have `node` be eliminated right after `leader`."""
    nodes[nodes[leader, _LAST], _FOLLOWER] = node
    nodes[leader, _LAST] = nodes[node, _LAST]
    nodes[node, _WEIGHT] = 0


@njit(cache=True)
def _form_clique(pivot: int, lists: Ints, end: int, nodes: Ints, buckets: Ints) -> int:
    """Append the pivot's neighbours to `lists`, and retire the cliques it was in."""
    _dequeue(pivot, nodes, buckets)
    nodes[pivot, _WEIGHT] = 0
    start, n_cliques = nodes[pivot, _START], nodes[pivot, _CLIQUES]
    for k in range(n_cliques + 1):
        if k < n_cliques:
            old = lists[start + k]
            first = nodes[old, _START]
            stop = first + nodes[old, _LENGTH]
            nodes[old, _LENGTH] = 0
        else:
            first, stop = start + n_cliques, start + nodes[pivot, _LENGTH]
        for position in range(first, stop):
            node = lists[position]
            if nodes[node, _WEIGHT] > 0 and nodes[node, _SEEN] != pivot:
                nodes[node, _SEEN] = pivot
                _dequeue(node, nodes, buckets)
                lists[end] = node
                end += 1
    return end


@njit(cache=True)
def _measure_overlaps(pivot: int, clique: Ints, lists: Ints, nodes: Ints) -> None:
    """Weigh the part of each touching clique that lies outside the new one."""
    for node in clique:
        start, weight = nodes[node, _START], nodes[node, _WEIGHT]
        for position in range(start, start + nodes[node, _CLIQUES]):
            other = lists[position]
            if nodes[other, _SEEN] != pivot:
                nodes[other, _SEEN] = pivot
                nodes[other, _OUTSIDE] = nodes[other, _SIZE]
            nodes[other, _OUTSIDE] -= weight


@njit(cache=True)
def _prune_lists(
    pivot: int, clique: Ints, lists: Ints, nodes: Ints, by_hash: Ints
) -> None:
    """Drop what the new clique covers, and bound each member's degree outside it."""
    for node in clique:
        start = kept = nodes[node, _START]
        middle = start + nodes[node, _CLIQUES]
        degree = checksum = 0
        for position in range(start, middle):
            other = lists[position]
            if nodes[other, _LENGTH] > 0 and nodes[other, _OUTSIDE] > 0:
                degree += nodes[other, _OUTSIDE]
                checksum += other
                lists[kept] = other
                kept += 1
        n_cliques = kept - start
        for position in range(middle, start + nodes[node, _LENGTH]):
            other = lists[position]
            if nodes[other, _WEIGHT] > 0 and nodes[other, _SEEN] != pivot:
                degree += nodes[other, _WEIGHT]
                checksum += other
                lists[kept] = other
                kept += 1
        if degree == 0:
            _absorb(node, pivot, nodes)
            continue
        # There is room: the pivot, or one of its cliques, has just been dropped.
        lists[kept] = lists[start + n_cliques]
        lists[start + n_cliques] = pivot
        nodes[node, _CLIQUES] = n_cliques + 1
        nodes[node, _LENGTH] = kept + 1 - start
        nodes[node, _DEGREE] = min(nodes[node, _DEGREE], degree)
        slot = checksum % len(by_hash)
        nodes[node, _HASH] = slot
        nodes[node, _SAME_HASH] = by_hash[slot]
        by_hash[slot] = node


@njit(cache=True)
def _merge_twins(
    clique: Ints, lists: Ints, nodes: Ints, by_hash: Ints, marks: Ints
) -> None:
    """Merge the members whose lists are the same."""
    for member in clique:
        if nodes[member, _WEIGHT] == 0:
            continue
        node = by_hash[nodes[member, _HASH]]
        by_hash[nodes[member, _HASH]] = -1
        while node >= 0 and nodes[node, _SAME_HASH] >= 0:
            if nodes[node, _WEIGHT] > 0:
                _merge_into(node, lists, nodes, marks)
            node = nodes[node, _SAME_HASH]


@njit(cache=True)
def _merge_into(node: int, lists: Ints, nodes: Ints, marks: Ints) -> None:
    start, length = nodes[node, _START], nodes[node, _LENGTH]
    for position in range(start, start + length):
        marks[lists[position]] = node
    other = nodes[node, _SAME_HASH]
    while other >= 0:
        if nodes[other, _WEIGHT] > 0 and nodes[other, _LENGTH] == length:
            position, stop = nodes[other, _START], nodes[other, _START] + length
            while position < stop and marks[lists[position]] == node:
                position += 1
            if position == stop:
                nodes[node, _WEIGHT] += nodes[other, _WEIGHT]
                _absorb(other, node, nodes)
        other = nodes[other, _SAME_HASH]
    for position in range(start, start + length):
        marks[lists[position]] = -1


@njit(cache=True)
def _requeue(pivot: int, clique: Ints, nodes: Ints, buckets: Ints, left: int) -> int:
    """Record the clique, queue its members again, and return their lowest degree."""
    size = length = 0
    for node in clique:
        if nodes[node, _WEIGHT] > 0:
            size += nodes[node, _WEIGHT]
            clique[length] = node
            length += 1
    nodes[pivot, _SIZE] = size
    nodes[pivot, _LENGTH] = length
    lowest = left
    for k in range(length):
        node = clique[k]
        degree = min(nodes[node, _DEGREE] + size, left) - nodes[node, _WEIGHT]
        _enqueue(node, degree, nodes, buckets)
        lowest = min(lowest, degree)
    return lowest
