"""The semi-supervised kernel of a nearest-neighbour graph."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from skgrf._parameters import check_count, check_number, check_option
from skgrf._runtime import require_memory
from skgrf._typing import Floats, Ints, Matrix
from skgrf._warnings import warn
from skgrf.crf.kernels._gram import Columns, Gram
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import NeighborGraph
from skgrf.linalg import make_solver

# Up to this many entries, solved columns are kept for later rounds.
_CACHE_ENTRIES = 2**26
_SOLVE_ENTRIES = 2**23


class GraphKernel(BaseEstimator):
    """The kernel ``(beta * (L + delta * I))⁻¹`` of a graph over all positions.

    L is the Laplacian of the nearest-neighbour graph of every position passed to
    `KernelCRF.fit`, labelled or not. Two positions are then alike if the data are
    dense along a path between them. A new position takes the weighted mean of its
    neighbours' scores.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many neighbours each position is joined to.
    beta : float, default=0.1
        Larger values ask for smoother scores.
    delta : float, default=1e-4
        Smaller values let a label's influence reach further. Must be positive.
    weights : {"gaussian", "uniform"}, default="gaussian"
        "gaussian" weighs edges as `GRFClassifier` does. "uniform" gives each edge
        the weight 1, as Lafferty, Zhu and Liu (2004) do.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import GraphKernel, KernelCRF
    >>> X, truth = make_moons(300, noise=0.05, random_state=0)
    >>> y = np.where(np.arange(300) < 4, truth, -1)  # four labels
    >>> KernelCRF(GraphKernel()).fit(X, y).score(X, truth)
    1.0
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        beta: float = 0.1,
        delta: float = 1e-4,
        weights: str = "gaussian",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.beta = beta
        self.delta = delta
        self.weights = weights


class GraphGram(Gram):
    """A `GraphKernel` on all `inputs`, between the `training` rows of them."""

    def __init__(self, kernel: GraphKernel, inputs: Matrix, training: Ints) -> None:
        check_count("GraphKernel's n_neighbors", kernel.n_neighbors, 1)
        check_number("GraphKernel's beta", kernel.beta, positive=True)
        check_number("GraphKernel's delta", kernel.delta, positive=True)
        check_option("GraphKernel's weights", kernel.weights, ("gaussian", "uniform"))
        self.inputs, self._nodes, self._beta = inputs[training], training, kernel.beta
        self._graph = NeighborGraph(inputs.astype(np.float64), kernel.n_neighbors)
        self._n_nodes = inputs.shape[0]
        adjacency = self._graph.adjacency
        self._solver = make_solver(
            adjacency.sign() if kernel.weights == "uniform" else adjacency,
            np.full(self._n_nodes, kernel.delta),
            n_solves=min(len(training), 5000),
        )
        self._cache: dict[int, Floats] = {}

    def columns(self, centres: Ints, dtype: type = np.float64) -> Columns:
        require_memory(
            16.0 * len(centres) * len(self._nodes),
            f"Scoring {len(centres):,} cliques under a GraphKernel",
            "Lower n_candidates, batch_size or max_cliques.",
        )
        wanted = centres.tolist()
        if (len(self._cache) + len(wanted)) * len(self._nodes) > _CACHE_ENTRIES:
            self._cache = {c: self._cache[c] for c in wanted if c in self._cache}
        missing = [centre for centre in wanted if centre not in self._cache]
        step = max(_SOLVE_ENTRIES // self._n_nodes, 1)
        for start in range(0, len(missing), step):
            some = missing[start : start + step]
            solved = self._apply(np.array(some), np.eye(len(some)))[self._nodes]
            self._cache.update(zip(some, map(np.copy, solved.T), strict=True))
        block = np.array([self._cache[centre] for centre in wanted])
        return lambda rows: block[:, rows]

    def expansion(self, centres: Ints, coef: Floats) -> Callable[[Matrix], Floats]:
        return partial(_interpolate, self._graph, self._apply(centres, coef))

    def _apply(self, centres: Ints, coef: Floats) -> Floats:
        """Return the weighted sum of the centres' kernels, at every node."""
        sources = np.zeros((self._n_nodes, coef.shape[1]))
        sources[self._nodes[centres]] = coef
        return self._solver.solve(sources) / self._beta


def _interpolate(graph: NeighborGraph, values: Floats, inputs: Matrix) -> Floats:
    """Extend a function on the nodes of a graph to new inputs."""
    weights, _ = graph.attach(inputs.astype(np.float64))
    totals = weights.sum(axis=1)
    if not totals.all():
        warn(
            f"{np.sum(totals == 0)} of {len(totals)} inputs are far from all that the "
            "GraphKernel was fitted on, so their features say nothing of their labels. "
            "Include them, unlabelled, in fit.",
            UnreachedWarning,
        )
    return weights @ values / np.where(totals > 0, totals, 1)[:, None]
