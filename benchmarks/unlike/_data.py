"""The networks, and the rivals' views of them."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize, scale

from benchmarks.pools._rivals import scaled
from skgrf.graph import as_network

NAMES = "actor", "amherst41", "chameleon_filtered", "minesweeper"


def load(
    folder: Path, name: str, seed: int
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Return the links, features and classes, in a random order. -1 is unknown."""
    with np.load(folder / "unlike" / f"{name}.npz") as data:
        edges, X, y = data["edges"], data["features"], data["y"]
    links = sparse.csr_array((np.ones(len(edges)), edges.T), (len(y), len(y)))
    # The seed 0 laid minesweeper's mines.
    order = np.random.default_rng(seed + 1).permutation(len(y))
    links = as_network(links + links.T).adjacency[order][:, order]
    return links, X[order].astype(float), y[order].astype(int)


def view(kind: str, links: sparse.csr_array, X: np.ndarray) -> np.ndarray:
    """Return the "features", the adjacency "rows", or the "wide" view of both."""
    if kind == "features":
        return scaled(X)
    if kind == "rows":
        return 4 * normalize(links)
    steps = normalize(links, "l1")
    vectors = TruncatedSVD(64, random_state=0).fit_transform(steps)
    degrees = scale(np.log1p(links.sum(axis=1)))
    return np.c_[scaled(X), scaled(steps @ X), scaled(vectors), degrees]
