"""Breadth-first levels: a graph's shape, and an order that keeps neighbours close."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skgrf._runtime import HELPER, is_small, jit
from skgrf._typing import Ints
from skgrf.linalg._lanes import prefetch

# A graph with fewer entries fits in the CPU's cache, and needs no prefetching.
_CACHED_ENTRIES = 500_000


class Levels(NamedTuple):
    """A breadth-first search of each component. The first starts at the largest hub."""

    order: Ints  # the nodes as visited, component by component
    component_start: Ints  # where each component begins in `order`, and then its length
    depth: int  # the most levels in a component
    width: int  # the most nodes of one level that have several parents in the search


def search_levels(weights: csr_array) -> Levels:
    """Search a graph, in one pass over its edges."""
    hub = int(np.diff(weights.indptr).argmax())
    return Levels(*_search(weights.indptr, weights.indices, hub))


def find_components(weights: csr_array) -> tuple[Ints, Levels | None]:
    """Return the number of each node's component, and the levels if searched."""
    if is_small(weights.shape[0]):
        # The graph is symmetric, and the strong search needs no transpose.
        components = connected_components(weights, connection="strong")[1]
        return components.astype(np.intp), None
    levels = search_levels(weights)
    sizes, components = np.diff(levels.component_start), np.empty_like(levels.order)
    components[levels.order] = np.arange(len(sizes)).repeat(sizes)
    return components, levels


@jit(forceinline=True, **HELPER)
def read_ahead(
    indptr: Ints, indices: Ints, by_node: Ints, order: Ints, k: int, end: int
) -> None:
    """Prefetch, in three stages, for a visit of the nodes from ``order[k]`` on."""
    if k + 12 < end and len(indices) > _CACHED_ENTRIES:
        prefetch(indptr, order[k + 12], (0,))
        prefetch(indices, min(indptr[order[k + 8]], len(indices) - 1), (0,))
        for position in range(indptr[order[k + 4]], indptr[order[k + 4] + 1]):
            prefetch(by_node, indices[position], (0,))


@jit(nogil=True)
def _search(indptr: Ints, indices: Ints, hub: int) -> tuple[Ints, Ints, int, int]:
    n = len(indptr) - 1
    order, component_start = np.empty(n, np.int64), np.empty(n + 1, np.int64)
    level = np.empty(n, np.int32)
    for node in range(n):
        level[node] = -1
    head = tail = n_components = depth = width = 0
    for k in range(-1, n):
        root = hub if k < 0 else k
        if level[root] >= 0:
            continue
        component_start[n_components], order[tail], level[root] = tail, root, 0
        n_components += 1
        tail += 1
        current = count = 0
        while head < tail:
            read_ahead(indptr, indices, level, order, head, tail)
            node = order[head]
            head += 1
            if level[node] > current:
                current, count = current + 1, 0
            n_parents = 0
            for position in range(indptr[node], indptr[node + 1]):
                other = indices[position]
                if level[other] < 0:
                    level[other], order[tail] = current + 1, other
                    tail += 1
                n_parents += level[other] < current
            count += n_parents > 1
            depth, width = max(depth, current + 1), max(width, count)
    component_start[n_components] = n
    return order, component_start[: n_components + 1], depth, width
