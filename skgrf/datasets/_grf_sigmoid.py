"""Labels drawn from a Gaussian random field."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import Bunch, check_random_state

from skgrf._parameters import check_number
from skgrf.graph import as_network
from skgrf.linalg import make_solver


def make_grf_sigmoid(
    graph: Any,
    *,
    beta: float = 0.01,
    delta: float = 0.05,
    random_state: int | np.random.RandomState | None = None,
) -> Bunch:
    """Draw binary labels for a graph's nodes from the GRF-sigmoid model.

    A field f is drawn from the Gaussian with the precision ``beta * (L + delta * I)``,
    and each node is 1 with the probability ``sigmoid(f)``. The draw is exact and costs
    one sparse solve. The defaults are those of Ma, Garnett and Schneider (2013).

    Parameters
    ----------
    graph : adjacency or graph
        A square matrix, a networkx graph or the result of `skgrf.graph_from_edges`.
    beta : float, default=0.01
        A smaller value makes the field stronger, and so the labels less noisy.
    delta : float, default=0.05
        A smaller value makes the regions of one class larger. It must be above 0.
    random_state : int, RandomState instance or None, default=None
        Seeds the draw.

    Returns
    -------
    data : sklearn.utils.Bunch
        ``target``, 0 or 1, and ``field``, both of shape (n_nodes,).

    Examples
    --------
    >>> from skgrf import graph_from_edges
    >>> from skgrf.datasets import make_grf_sigmoid
    >>> path = graph_from_edges([(k, k + 1) for k in range(99)])
    >>> make_grf_sigmoid(path, random_state=0).target.shape
    (100,)
    """
    check_number("beta", beta, positive=True)
    check_number("delta", delta, positive=True)
    weights, rng = as_network(graph).adjacency, check_random_state(random_state)
    n, edges = weights.shape[0], sparse.triu(weights, format="coo")

    # Independent flows along the edges and into the nodes have the covariance
    # A = L + delta I, so solving for them gives the covariance A⁻¹ A A⁻¹.
    flows = np.sqrt(edges.data) * rng.standard_normal(edges.nnz)
    sources = np.sqrt(delta) * rng.standard_normal(n)
    sources += np.bincount(edges.row, flows, n) - np.bincount(edges.col, flows, n)
    field = make_solver(weights, np.full(n, delta)).solve(sources) / np.sqrt(beta)
    return Bunch(target=(rng.random_sample(n) < expit(field)).astype(int), field=field)
