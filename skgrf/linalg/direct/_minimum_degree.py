"""The kernels of approximate minimum degree (Amestoy, Davis and Duff, 1996).

Eliminating a node makes its neighbours a clique. The clique is kept as a list under
the eliminated node's number, so the graph never grows. Each node's adjacency list
holds its cliques first and then its plain neighbours. Nodes with the same lists are
merged into one, whose weight counts them.
"""

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.linalg.direct._spans import FAST, INNER

# The columns of the node table. One row a node keeps a visit within one cache line.
_START, _CLIQUES, _LENGTH, _WEIGHT, _DEGREE, _SEEN, _NEXT, _PREVIOUS = range(8)
_FOLLOWER, _LAST, _HASH, _SAME_HASH = range(8, 12)
# Once a node is eliminated, its row describes its clique.
_SIZE, _OUTSIDE = _DEGREE, _NEXT
N_COLUMNS = 12
# The positions of the counters.
DONE, LEFT, USED, LOWEST, ENTRIES, FLOPS, WORK = range(7)


@jit(nogil=True, **FAST)
def peel(indptr: Ints, indices: Ints, degrees: Ints, order: Ints) -> int:
    """Put first the trees that hang from the graph, which cause no fill. Count them.

    Their `degrees` become -1, and the others' no longer count them.
    """
    done = 0
    for node in range(len(order)):
        while 0 <= degrees[node] <= 1:
            order[done], degrees[node] = node, -1
            done += 1
            for position in range(indptr[node], indptr[node + 1]):
                if degrees[indices[position]] >= 0:
                    node = indices[position]
                    degrees[node] -= 1
                    break
    return done


@jit(nogil=True, **FAST)
def initialise(
    indptr: Ints,
    indices: Ints,
    members: Ints,
    rank: Ints,
    lists: Ints,
    nodes: Ints,
    buckets: Ints,
) -> int:
    """Queue `members` by degree, numbered by `rank`. Return the length of `lists`.

    A rank of -1 is eliminated already, and a higher one than a member's comes last.
    """
    used = 0
    for node in range(len(members)):
        nodes[node, _START], nodes[node, _CLIQUES] = used, 0
        nodes[node, _WEIGHT], nodes[node, _LAST] = 1, node
        degree = 0
        for position in range(indptr[members[node]], indptr[members[node] + 1]):
            other = rank[indices[position]]
            degree += other >= 0
            if 0 <= other < len(members):
                lists[used] = other
                used += 1
        nodes[node, _LENGTH] = used - nodes[node, _START]
        _enqueue(node, min(degree, len(members)), nodes, buckets)
    return used


@jit(nogil=True, **FAST)
def eliminate(
    lists: Ints,
    nodes: Ints,
    buckets: Ints,
    by_hash: Ints,
    marks: Ints,
    order: Ints,
    counters: Floats,
    pause_at: Floats,
) -> None:
    """Extend `order` until it is whole, or a counter passes its `pause_at`."""
    done, used, lowest = int(counters[DONE]), int(counters[USED]), int(counters[LOWEST])
    while done < len(order):
        while buckets[lowest] < 0:
            lowest += 1
        counters[USED], counters[LOWEST] = used, lowest
        for k in range(len(counters)):
            if counters[k] > pause_at[k]:
                return
        pivot = np.uint32(buckets[lowest])
        end = _form_clique(pivot, lists, used, nodes, buckets)
        _measure_overlaps(pivot, used, end, lists, nodes)
        counters[WORK] += _prune_lists(pivot, used, end, lists, nodes, by_hash)
        _merge_indistinguishable(used, end, lists, nodes, by_hash, marks)

        width, node = 0, np.int64(pivot)
        while node >= 0:
            order[done + width] = node
            node = nodes[node, _FOLLOWER]
            width += 1
        done += width
        left = len(order) - done
        lowest = min(lowest, _requeue(pivot, used, end, lists, nodes, buckets, left))
        used += nodes[pivot, _LENGTH]

        height = float(nodes[pivot, _SIZE])
        counters[DONE], counters[LEFT] = done, left
        counters[ENTRIES] += width * (height + width / 2)
        counters[FLOPS] += width * (height * (height + width) + width * width / 3)


@jit(forceinline=True, **INNER)
def _enqueue(node: int, degree: int, nodes: Ints, buckets: Ints) -> None:
    head = buckets[degree]
    nodes[node, _DEGREE] = degree
    nodes[node, _NEXT] = head
    nodes[node, _PREVIOUS] = -1
    if head >= 0:
        nodes[head, _PREVIOUS] = node
    buckets[degree] = node


@jit(forceinline=True, **INNER)
def _dequeue(node: int, nodes: Ints, buckets: Ints) -> None:
    before, after = nodes[node, _PREVIOUS], nodes[node, _NEXT]
    if after >= 0:
        nodes[after, _PREVIOUS] = before
    if before >= 0:
        nodes[before, _NEXT] = after
    else:
        buckets[nodes[node, _DEGREE]] = after


@jit(forceinline=True, **INNER)
def _absorb(node: int, leader: int, nodes: Ints) -> None:
    """Have `node` be eliminated right after `leader`."""
    nodes[nodes[leader, _LAST], _FOLLOWER] = node
    nodes[leader, _LAST] = nodes[node, _LAST]
    nodes[node, _WEIGHT] = 0


@jit(**INNER)
def _form_clique(pivot: int, lists: Ints, end: int, nodes: Ints, buckets: Ints) -> int:
    """Append the pivot's neighbours to `lists`, and delete the cliques it was in."""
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
            node = lists[np.uint64(position)]
            if nodes[node, _WEIGHT] > 0 and nodes[node, _SEEN] != pivot:
                nodes[node, _SEEN] = pivot
                _dequeue(node, nodes, buckets)
                lists[end] = node
                end += 1
    return end


@jit(**INNER)
def _measure_overlaps(
    pivot: int, begin: int, end: int, lists: Ints, nodes: Ints
) -> None:
    """Weigh the part of each touching clique that lies outside the new one."""
    for place in range(begin, end):
        node = lists[place]
        start, weight = nodes[node, _START], nodes[node, _WEIGHT]
        for position in range(start, start + nodes[node, _CLIQUES]):
            other = lists[np.uint64(position)]
            if nodes[other, _SEEN] != pivot:
                nodes[other, _SEEN] = pivot
                nodes[other, _OUTSIDE] = nodes[other, _SIZE]
            nodes[other, _OUTSIDE] -= weight


@jit(**INNER)
def _prune_lists(
    pivot: int, begin: int, end: int, lists: Ints, nodes: Ints, by_hash: Ints
) -> int:
    """Drop what the new clique covers, and bound each member's degree outside it.

    Return how many entries were read.
    """
    work = 0
    for place in range(begin, end):
        node = lists[place]
        start = kept = nodes[node, _START]
        middle = start + nodes[node, _CLIQUES]
        degree = checksum = 0
        work += nodes[node, _LENGTH]
        for position in range(start, middle):
            other = lists[np.uint64(position)]
            if nodes[other, _LENGTH] > 0 and nodes[other, _OUTSIDE] > 0:
                degree += nodes[other, _OUTSIDE]
                checksum += other
                lists[kept] = other
                kept += 1
        n_cliques = kept - start
        for position in range(middle, start + nodes[node, _LENGTH]):
            other = lists[np.uint64(position)]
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
        slot = checksum & (len(by_hash) - 1)
        nodes[node, _HASH] = slot
        nodes[node, _SAME_HASH] = by_hash[slot]
        by_hash[slot] = node
    return work


@jit(**INNER)
def _merge_indistinguishable(
    begin: int, end: int, lists: Ints, nodes: Ints, by_hash: Ints, marks: Ints
) -> None:
    """Merge the members whose lists are the same."""
    for place in range(begin, end):
        member = lists[place]
        if nodes[member, _WEIGHT] == 0:
            continue
        node = by_hash[nodes[member, _HASH]]
        by_hash[nodes[member, _HASH]] = -1
        while node >= 0 and nodes[node, _SAME_HASH] >= 0:
            if nodes[node, _WEIGHT] > 0:
                _merge_into(node, lists, nodes, marks)
            node = nodes[node, _SAME_HASH]


@jit(**INNER)
def _merge_into(node: int, lists: Ints, nodes: Ints, marks: Ints) -> None:
    start, length = nodes[node, _START], nodes[node, _LENGTH]
    for position in range(start, start + length):
        marks[lists[np.uint64(position)]] = node
    other = nodes[node, _SAME_HASH]
    while other >= 0:
        if nodes[other, _WEIGHT] > 0 and nodes[other, _LENGTH] == length:
            position, stop = nodes[other, _START], nodes[other, _START] + length
            while position < stop and marks[lists[np.uint64(position)]] == node:
                position += 1
            if position == stop:
                nodes[node, _WEIGHT] += nodes[other, _WEIGHT]
                _absorb(other, node, nodes)
        other = nodes[other, _SAME_HASH]
    for position in range(start, start + length):
        marks[lists[np.uint64(position)]] = -1


@jit(**INNER)
def _requeue(
    pivot: int, begin: int, end: int, lists: Ints, nodes: Ints, buckets: Ints, left: int
) -> int:
    """Record the clique, queue its members again, and return their lowest degree."""
    size = length = 0
    for place in range(begin, end):
        node = lists[place]
        if nodes[node, _WEIGHT] > 0:
            size += nodes[node, _WEIGHT]
            lists[begin + length] = node
            length += 1
    nodes[pivot, _START], nodes[pivot, _SIZE] = begin, size
    nodes[pivot, _LENGTH] = length
    lowest = left
    for k in range(length):
        node = lists[begin + k]
        degree = min(nodes[node, _DEGREE] + size, left) - nodes[node, _WEIGHT]
        _enqueue(node, degree, nodes, buckets)
        lowest = min(lowest, degree)
    return lowest
