"""Making one graph and one embedding of a network and its nodes' features."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from skgrf._typing import Floats
from skgrf.graph import Network, Origin, add_neighbors
from skgrf.stack._views import principal_axes

# Wide features are reduced to the first number before smoothing, and the second after.
_N_BEFORE, _N_AFTER = 256, 64
# Personalised PageRank: the chance of following a link, and the number of steps.
_DAMPING, _N_STEPS = 0.75, 10
# Components after about this many are faded out.
_N_STRONG = 8
# The edges that each node gains, and their total weight as a multiple of the links'.
_N_NEIGHBORS, _FEATURE_WEIGHT = 30, 2.0


def join_features(network: Network, features: Any) -> tuple[Network, Floats]:
    """Return the network with edges between like nodes, and the points compared."""
    links = network.adjacency
    points = _components(Origin(features).centre(features), _N_BEFORE)
    if points.shape[1] <= _N_AFTER:
        points = _smooth(points, links)
    else:
        # The length of a wide row says more about its noise than about its class.
        points = _components(normalize(_smooth(normalize(points), links)), _N_AFTER)
        ranks = np.arange(points.shape[1])
        points = normalize(points / np.sqrt(1 + (ranks / _N_STRONG) ** 2))
    return add_neighbors(network, points, _N_NEIGHBORS, _FEATURE_WEIGHT), points


def _components(X: Any, n_components: int) -> Floats:
    mean, axes, _ = principal_axes(X, n_components)
    return X @ axes - mean @ axes


def _smooth(points: Floats, links: csr_array) -> Floats:
    # A node counts as one of its own neighbours, with a typical link's weight.
    own = links.data.mean() if links.nnz else 1.0
    totals, smoothed = (links.sum(axis=1) + own)[:, None], points
    for _ in range(_N_STEPS):
        step = (links @ smoothed + own * smoothed) / totals
        smoothed = _DAMPING * step + (1 - _DAMPING) * points
    return smoothed
