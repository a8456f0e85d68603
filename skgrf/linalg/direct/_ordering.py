"""A fill-reducing order that gives up as soon as the factor proves too large.

The libraries that offer minimum degree only do so as part of a factorisation that
cannot be interrupted.
"""

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import progress
from skgrf._typing import Floats, Ints
from skgrf.linalg._levels import Levels
from skgrf.linalg.direct._minimum_degree import (
    DONE,
    ENTRIES,
    FLOPS,
    LEFT,
    LOWEST,
    N_COLUMNS,
    USED,
    WORK,
    eliminate,
    initialise,
    peel,
)

_WORK_PER_PART = 2e7
# Extrapolate the fill once the minimum degree passes this. Sooner is unreliable.
_PROJECT_FROM_DEGREE = 24


def order_nodes(
    weights: csr_array, levels: Levels, max_entries: float, max_flops: float
) -> Ints | None:
    """Return an elimination order, or None if its factor is past either limit."""
    degrees = np.diff(weights.indptr).astype(np.int64)
    order = np.empty(len(degrees), np.int64)
    n_peeled = peel(weights.indptr, weights.indices, degrees, order)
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
    nodes = np.full((n, N_COLUMNS), -1, dtype)
    buckets, marks = np.full((2, n + 1), -1, dtype)
    by_hash = np.full(1 << n.bit_length(), -1, dtype)
    order, counters, pause_at = np.empty(n, np.int64), np.zeros(7), np.full(7, np.inf)
    graph = weights.indptr, weights.indices
    counters[USED] = initialise(*graph, members, rank, lists, nodes, buckets)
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
