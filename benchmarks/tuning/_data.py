"""The suite, and the data sets outside it."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, make_blobs, make_moons
from sklearn.preprocessing import scale

from benchmarks._graphs import load_graph
from benchmarks._synthetic import social
from benchmarks.accuracy._protocol import SUITE

# Nodes, classes, homophily, mean degree and circles in a class.
SOCIAL = {
    "two_camps": (3000, 2, 0.3, 10, 1),
    "weak_ties": (3000, 4, 0.35, 12, 1),
    "sparse": (3000, 8, 0.5, 6, 1),
    "circles": (4000, 4, 0.7, 16, 8),
    "many_classes": (4000, 12, 0.6, 10, 3),
}
UNRELATED = {"unrelated_2": (2000, 2, 0, 10), "unrelated_6": (2000, 6, 0, 10)}
WHOLE = "cora", "citeseer"
HUBS = "facebook_pages"
BUNDLED = "digits", "breast_cancer"
UNEVEN = "uneven_moons", "uneven_blobs", "uneven_digits"
POOLS = "letter", "magic", "penbased", "satimage", "spambase", "vehicle"


class Data(NamedTuple):
    """The `graph` of a GRFClassifier, its pool, and every class number."""

    graph: Any
    X: Any
    y: np.ndarray


class Sources(NamedTuple):
    """The folder of graphs, and that of pools if there is one."""

    graphs: Path
    pools: Path | None

    @property
    def groups(self) -> dict[str, tuple[str, ...]]:
        """The names of the data sets to tune on, by kind."""
        tables = BUNDLED + (POOLS if self.pools else ())
        return {
            "suite": SUITE,
            "social": (*SOCIAL,),
            "whole": WHOLE,
            "tables": tables,
            "uneven": UNEVEN,
        }

    @cache  # noqa: B019
    def load(self, name: str) -> Data:
        """Return a data set. Any name that is not known is that of a pool."""
        if name in (models := SOCIAL | UNRELATED):
            weights, y = social(*models[name])
        elif name in (*SUITE, *WHOLE, HUBS):
            weights, y = load_graph(self.graphs / name, largest=name not in WHOLE)
        elif name in UNEVEN:
            return Data("knn", *_uneven(name))
        elif name == "digits":
            return Data("knn", *load_digits(return_X_y=True))
        elif name == "breast_cancer":
            X, y = load_breast_cancer(return_X_y=True)
            return Data("knn", scale(X), y)
        else:
            pool = np.load(self.pools / f"{name}.npz")
            y = np.unique(pool["y"], return_inverse=True)[1]
            return Data("knn", pool["X"].astype(float), y)
        return Data(weights, np.arange(len(y)), y)


def _uneven(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return well-separated classes of very different sizes."""
    if name == "uneven_moons":
        return make_moons((1350, 150), noise=0.12, random_state=0)
    if name == "uneven_blobs":
        return make_blobs([1200, 200, 70, 30], 4, cluster_std=2.5, random_state=0)
    X, y = load_digits(return_X_y=True)
    keep = np.random.default_rng(0).random(len(y)) < 0.75**y
    return X[keep], y[keep]
