"""Seeded graphs of any size."""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skgrf.graph import NeighborGraph


def _undirected(sources: np.ndarray, targets: np.ndarray, n: int) -> csr_array:
    keep = sources != targets
    ends = sources[keep].astype(np.int32), targets[keep].astype(np.int32)
    half = csr_array((np.ones(keep.sum()), ends), shape=(n, n))
    return ((half + half.T) > 0).astype(np.float64)


def power_law(n: int, n_blocks: int = 10) -> tuple[csr_array, np.ndarray]:
    """Return a connected block model with 5n edges and degrees of exponent 2.5.

    Four edges in five stay in their block. The nodes are in random order.
    """
    rng = np.random.default_rng(0)
    size, m = n // n_blocks, 4 * n
    appeal = np.arange(1, size + 1) ** (-1 / 1.5)
    ranks = rng.choice(size, (2, m), p=appeal / appeal.sum())
    home = rng.integers(n_blocks, size=m)
    away = np.where(rng.random(m) < 0.8, home, rng.integers(n_blocks, size=m))
    # Each node also joins an earlier one of its block, and the blocks form a chain.
    later = np.arange(1, n)
    earlier = later - n_blocks * (1 + rng.integers(np.maximum(later // n_blocks, 1)))
    earlier[: n_blocks - 1] = later[: n_blocks - 1] - 1
    names = rng.permutation(n)
    sources = names[np.r_[ranks[0] * n_blocks + home, later]]
    targets = names[np.r_[ranks[1] * n_blocks + away, earlier]]
    return _undirected(sources, targets, n), np.argsort(names) % n_blocks


def square(n: int) -> tuple[csr_array, np.ndarray]:
    """Return the 10-NN graph of random points in a square, and their quadrants."""
    points = np.random.default_rng(0).random((n, 2))
    neighbors = KDTree(points).query(points, 11)[1]
    graph = _undirected(np.repeat(np.arange(n), 11), neighbors.ravel(), n)
    return graph, (points > 0.5) @ np.array([1, 2])


def blobs(n: int) -> tuple[csr_array, np.ndarray]:
    """Return the weighted 10-NN graph of ten overlapping Gaussians in 8 dimensions."""
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=n)
    points = 1.5 * rng.normal(size=(10, 8))[labels] + rng.normal(size=(n, 8))
    return NeighborGraph(points, 10).adjacency, labels


def core_with_chains(n: int, n_chains: int = 20) -> tuple[csr_array, np.ndarray]:
    """Return a power-law graph of n / 2 nodes, with chains hanging from it."""
    core, labels = power_law(n // 2)
    edges = sparse.triu(core).tocoo()
    links = np.arange(n // 2, n).reshape(n_chains, -1)
    before = np.column_stack([np.arange(n_chains), links[:, :-1]])
    graph = _undirected(
        np.r_[edges.row, links.ravel()], np.r_[edges.col, before.ravel()], n
    )
    return graph, np.r_[labels, np.repeat(labels[:n_chains], links.shape[1])]


def social(
    n: int, n_classes: int, homophily: float, mean_degree: float, n_circles: int = 1
) -> tuple[csr_array, np.ndarray]:
    """Return the largest component of a degree-corrected block model.

    The k-th class has a size in proportion to 1 / k, and is split into `n_circles`. An
    edge stays in its circle with probability `homophily`, and else ends anywhere. So
    with 0, the links ignore the classes.
    """
    rng = np.random.default_rng([n, n_classes])
    sizes = 1 / np.arange(1, n_classes + 1)
    labels = rng.choice(n_classes, n, p=sizes / sizes.sum())
    circles = labels * n_circles + rng.integers(n_circles, size=n)
    appeal = np.minimum(1 + rng.pareto(1.8, n), np.sqrt(n))
    m = int(n * mean_degree / 2)
    sources, targets = rng.choice(n, (2, m), p=appeal / appeal.sum())
    stays = rng.random(m) < homophily
    for circle in np.unique(circles):
        members = np.flatnonzero(circles == circle)
        inside = stays & (circles[sources] == circle)
        shares = appeal[members] / appeal[members].sum()
        targets[inside] = rng.choice(members, inside.sum(), p=shares)
    graph = _undirected(sources, targets, n)
    components = connected_components(graph)[1]
    keep = np.flatnonzero(components == np.bincount(components).argmax())
    return graph[keep][:, keep], labels[keep]
