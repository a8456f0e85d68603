"""The synthetic sequences of Lafferty, Zhu and Liu (2004).

The paper gives the form of each model; the sizes and constants are this package's.
"""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from skgrf._typing import Floats, Ints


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
