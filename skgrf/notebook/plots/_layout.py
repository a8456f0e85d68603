"""Places on the page for a graph's nodes."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import shortest_path
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, smacof
from sklearn.preprocessing import normalize

from skgrf._typing import Floats

_MAX_SMALL = 300
_MAX_NODES = 20_000


def lay_out(weights: csr_array) -> Floats:
    """Return positions of shape (n_nodes, 2), the same each time."""
    n_nodes = weights.shape[0]
    if n_nodes > _MAX_NODES:
        raise ValueError(
            f"Laying out {n_nodes:,} nodes would take too long; the limit is "
            f"{_MAX_NODES:,}. Pass positions, such as two principal components."
        )
    if n_nodes < 3:
        return np.c_[np.arange(n_nodes), np.zeros(n_nodes)]
    return _by_hops(weights) if n_nodes <= _MAX_SMALL else _by_diffusion(weights)


def _by_hops(weights: csr_array) -> Floats:
    """Make distances on the page match the numbers of edges between nodes."""
    hops = shortest_path(weights, unweighted=True)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    pca = PCA(2, svd_solver="full").set_output(transform="default")
    start = pca.fit_transform(hops)
    # Nodes with the same neighbours would never part.
    start += np.random.default_rng(0).normal(0, 0.01, start.shape)
    return smacof(hops, init=start, n_init=1, eps=1e-6)[0]


def _by_diffusion(weights: csr_array) -> Floats:
    """Keep together the nodes from which random walks go to the same places."""
    degrees = weights.sum(axis=1)
    walk = diags_array(1 / np.where(degrees > 0, degrees, 1)) @ weights
    signals = np.random.default_rng(0).normal(size=(len(degrees), 32))
    for _ in range(20):
        signals = (signals + walk @ signals) / 2
    embedding = TSNE(max_iter=400, angle=0.8, random_state=0)
    embedding.set_output(transform="default")
    return embedding.fit_transform(normalize(signals)).astype(float)
