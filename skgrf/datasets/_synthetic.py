"""Labels drawn from a Gaussian random field, and sequences from hidden Markov models.

Lafferty, Zhu and Liu (2004) give the form of the sequences' models; the sizes and
constants are this package's.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.utils import Bunch, check_random_state, check_scalar

from skgrf._parameters import check_number
from skgrf._typing import Floats, Ints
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


def make_galaxy(
    n_sequences: int = 100,
    length: int = 20,
    *,
    stay: float = 0.9,
    noise: float = 0.08,
    random_state: Any = None,
) -> tuple[list[Floats], list[Ints]]:
    """Generate chains whose two hidden states each emit one arm of a spiral galaxy.

    The arms start in a shared core, where only the chain can tell them apart, and
    wind one and a half turns out to a radius of 3.

    Parameters
    ----------
    n_sequences : int, default=100
    length : int, default=20
        The number of positions in each sequence.
    stay : float, default=0.9
        The probability that a position has the state of the one before.
    noise : float, default=0.08
        The standard deviation of a point about its arm.
    random_state : int, RandomState or None, default=None

    Returns
    -------
    X : list of ndarray of shape (length, 2)
    y : list of ndarray of shape (length,)
        The states, 0 or 1.

    Examples
    --------
    >>> from skgrf.datasets import make_galaxy
    >>> X, y = make_galaxy(random_state=0)
    >>> len(X), X[0].shape, y[0].shape
    (100, (20, 2), (20,))
    """
    rng = check_random_state(random_state)
    states = _markov_chains(n_sequences, length, 2, stay, rng)
    radius = rng.uniform(0, 3, states.shape)
    return _emit(radius, np.pi * (radius + states), noise, rng), list(states)


def make_mixture_hmm(
    n_sequences: int = 100,
    length: int = 20,
    *,
    stay: float = 0.9,
    noise: float = 0.4,
    random_state: Any = None,
) -> tuple[list[Floats], list[Ints]]:
    """Generate chains whose three hidden states each emit a mixture of two Gaussians.

    The six means are the corners of a hexagon of radius 1. Each state owns two
    opposite corners, so no linear boundary is of any use.

    Parameters
    ----------
    n_sequences : int, default=100
    length : int, default=20
        The number of positions in each sequence.
    stay : float, default=0.9
        The probability that a position has the state of the one before.
    noise : float, default=0.4
        The standard deviation of each Gaussian.
    random_state : int, RandomState or None, default=None

    Returns
    -------
    X : list of ndarray of shape (length, 2)
    y : list of ndarray of shape (length,)
        The states, 0, 1 or 2.

    Examples
    --------
    >>> from skgrf.datasets import make_mixture_hmm
    >>> X, y = make_mixture_hmm(5, 8, random_state=0)
    >>> len(X), X[0].shape, y[0].shape
    (5, (8, 2), (8,))
    """
    rng = check_random_state(random_state)
    states = _markov_chains(n_sequences, length, 3, stay, rng)
    corner = states + 3 * rng.randint(2, size=states.shape)
    return _emit(1.0, corner * np.pi / 3, noise, rng), list(states)


def _markov_chains(
    n_sequences: int,
    length: int,
    n_states: int,
    stay: float,
    rng: np.random.RandomState,
) -> Ints:
    check_scalar(n_sequences, "n_sequences", Integral, min_val=1)
    check_scalar(length, "length", Integral, min_val=1)
    check_scalar(stay, "stay", Real, min_val=0, max_val=1)
    shape = n_sequences, length
    moves = rng.randint(1, n_states, shape) * (rng.random_sample(shape) >= stay)
    moves[:, 0] = rng.randint(n_states, size=n_sequences)
    return moves.cumsum(axis=1) % n_states


def _emit(
    radius: Floats | float, angle: Floats, noise: float, rng: np.random.RandomState
) -> list[Floats]:
    check_scalar(noise, "noise", Real, min_val=0)
    means = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1)
    return list(rng.normal(means, noise))
