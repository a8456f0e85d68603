"""A fill-reducing order: approximate minimum degree (Amestoy, Davis and Duff, 1996).

It gives up as soon as the factor proves too large. The libraries that offer minimum
degree only do so as part of a factorisation that cannot be interrupted.

Eliminating a node makes its neighbours a clique. The clique is kept as a list under
the eliminated node's number, so the graph never grows. Each node's adjacency list
holds its cliques first and then its plain neighbours. Nodes with the same lists are
merged into one, whose weight counts them.
"""

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import jit, progress
from skgrf._typing import Floats, Ints
from skgrf.linalg._levels import Levels
from skgrf.linalg.direct._spans import FAST, INNER

_WORK_PER_PART = 2e7
# Extrapolate the fill once the minimum degree passes this. Sooner is unreliable.
_PROJECT_FROM_DEGREE = 24
# The columns of the node table. One row a node keeps a visit within one cache line.
_START, _CLIQUES, _LENGTH, _WEIGHT, _DEGREE, _SEEN, _NEXT, _PREVIOUS = range(8)
_FOLLOWER, _LAST, _HASH, _SAME_HASH = range(8, 12)
# Once a node is eliminated, its row describes its clique.
_SIZE, _OUTSIDE = _DEGREE, _NEXT
_N_COLUMNS = 12
# The positions of the counters.
DONE, LEFT, USED, LOWEST, ENTRIES, FLOPS, WORK = range(7)


def order_nodes(
    weights: csr_array, levels: Levels, max_entries: float, max_flops: float
) -> Ints | None:
    """Return an elimination order, or None if its factor is past either limit."""
    degrees = np.diff(weights.indptr).astype(np.int64)
    order = np.empty(len(degrees), np.int64)
    n_peeled = _peel(weights.indptr, weights.indices, degrees, order)
    # Breadth first, so that neighbours are near each other in memory.
    rest = levels.order[degrees[levels.order] >= 0]
    is_hub = degrees[rest] > _hub_degree(degrees[rest])
    members, hubs = rest[~is_hub], rest[is_hub]
    rank = np.full(len(order), -1, np.int32)
    rank[members], rank[hubs] = np.arange(len(members)), len(members)
    limits = max_entries - len(hubs) ** 2 / 2, max_flops - len(hubs) ** 3 / 3
    found = _minimum_degree(weights, members, rank, levels.width, *limits)
    if found is None:
        return None
    return np.concatenate((order[:n_peeled], members[found], hubs))


def _hub_degree(degrees: Ints) -> float:
    """Return the degree above which a node goes last.

    Scanning a hub's list for each of its neighbours would take quadratic time. There
    are few enough hubs that their dense block is no larger than the graph.
    """
    most = int(2 * np.sqrt(len(degrees)))
    if most >= len(degrees):
        return np.inf
    return max(10 * degrees.mean(), np.partition(degrees, -most - 1)[-most - 1])


def _minimum_degree(
    weights: csr_array,
    members: Ints,
    rank: Ints,
    width: int,
    max_entries: float,
    max_flops: float,
) -> Ints | None:
    n = len(members)
    lists = np.empty(2 * weights.nnz + n, np.uint32)
    dtype = np.int32 if len(lists) < 2**31 else np.int64
    nodes = np.full((n, _N_COLUMNS), -1, dtype)
    buckets, marks = np.full((2, n + 1), -1, dtype)
    by_hash = np.full(1 << n.bit_length(), -1, dtype)
    order, counters, pause_at = np.empty(n, np.int64), np.zeros(7), np.full(7, np.inf)
    graph = weights.indptr, weights.indices
    counters[USED] = _initialise(*graph, members, rank, lists, nodes, buckets)
    pause_at[[LOWEST, ENTRIES, FLOPS]] = _PROJECT_FROM_DEGREE, max_entries, max_flops
    earlier = None
    with progress("Ordering", n, "node") as advance:
        while counters[DONE] < n:
            if counters[USED] + n > len(lists):
                lists = np.resize(lists, 2 * len(lists))
                nodes = nodes.astype(np.int64) if len(lists) >= 2**31 else nodes
            pause_at[USED] = len(lists) - n
            pause_at[WORK] = counters[WORK] + _WORK_PER_PART
            done = counters[DONE]
            eliminate(lists, nodes, buckets, by_hash, marks, order, counters, pause_at)
            advance(int(counters[DONE] - done))
            core = 0.0
            if counters[LOWEST] > pause_at[LOWEST]:
                if earlier is not None:
                    core = min(width, _project_core(earlier, counters)) / 2
                earlier, pause_at[LOWEST] = counters.copy(), 2 * counters[LOWEST]
            if (
                counters[ENTRIES] + core**2 / 2 > max_entries
                or counters[FLOPS] + core**3 / 3 > max_flops
            ):
                return None
    return order


def _project_core(earlier: Floats, now: Floats) -> float:
    """Guess the size of the dense block in which the elimination will end.

    The number of nodes left falls roughly as a power of their minimum degree: -1 on a
    planar graph, near 0 on a social one. Extrapolate to where the two are equal.
    """
    if not earlier[LEFT] or now[LEFT] <= now[LOWEST]:
        return 0.0
    power = np.log(earlier[LEFT] / now[LEFT]) / np.log(now[LOWEST] / earlier[LOWEST])
    return now[LOWEST] * (now[LEFT] / now[LOWEST]) ** (1 / (1 + power))


@jit(nogil=True, **FAST)
def _peel(indptr: Ints, indices: Ints, degrees: Ints, order: Ints) -> int:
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
def _initialise(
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
