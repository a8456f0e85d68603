"""Small graphs for tests."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse


def random_graph(sizes=(30,), density=0.1, seed=0, weighted=True):
    """Return connected components of the given sizes, with their nodes shuffled."""
    rng = np.random.default_rng(seed)
    blocks = []
    for size in sizes:
        edges = np.tril(rng.random((size, size)) < density, -1)
        for node in range(1, size):
            edges[node, rng.integers(node)] = True
        blocks.append(edges * (rng.uniform(0.2, 3, edges.shape) if weighted else 1.0))
    lower = sparse.block_diag([sparse.coo_array(b) for b in blocks]).toarray()
    order = rng.permutation(len(lower))
    return sparse.csr_array((lower + lower.T)[np.ix_(order, order)])


def path_graph(n):
    return sparse.diags_array([np.ones(n - 1)] * 2, offsets=[1, -1], format="csr")


def grid_graph(side):
    return sparse.csr_array(sparse.kronsum(path_graph(side), path_graph(side)))


def expander(n, degree=8, seed=0):
    """Return a connected graph whose factor fills in."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(n, size=(2, n * degree // 2))
    half = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n, n))
    return half + half.T + path_graph(n)


def social_graph(n, seed=0):
    """Return a connected graph with a few hubs, at the lowest numbers."""
    rng = np.random.default_rng(seed)
    later = np.tile(np.arange(1, n), 3)
    ends = later, (later * rng.random(len(later)) ** 2).astype(int)
    half = sparse.csr_array((rng.uniform(0.5, 2, len(later)), ends), shape=(n, n))
    return half + half.T


def core_with_chain(n_core, n_chain):
    """Return an expander with a path hanging from its last node."""
    core = sparse.block_diag([expander(n_core), sparse.csr_array((n_chain, n_chain))])
    return sparse.csr_array(core + path_graph(n_core + n_chain))


def graphs(max_size=12, max_components=3, min_size=1):
    """Draw weighted graphs for hypothesis."""
    return st.builds(
        random_graph,
        sizes=st.lists(
            st.integers(min_size, max_size), min_size=1, max_size=max_components
        ),
        density=st.sampled_from([0.0, 0.2, 0.9]),
        seed=st.integers(0, 10_000),
    )
