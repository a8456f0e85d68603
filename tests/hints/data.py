"""Pools with simulated hints."""

import numpy as np
from sklearn.datasets import make_blobs

NAMES = np.array(["cat", "dog", "emu"])


def blobs(n=240, spread=4.0):
    X, y = make_blobs(n, 5, centers=3, cluster_std=spread, random_state=0)
    return X, NAMES[y]


def guess(y, rate, seed=0):
    """Return the truth for this share of the rows, and for the rest any class."""
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(y)) < rate, y, rng.choice(np.unique(y), len(y)))


def first(y, n):
    return np.where(np.arange(len(y)) < n, y, None)
