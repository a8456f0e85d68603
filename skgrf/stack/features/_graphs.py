"""Adding edges between nodes that are alike in their features' main directions."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from skgrf._typing import Floats, Ints
from skgrf.graph import (
    ExactIndex,
    NeighborGraph,
    Network,
    Origin,
    TableGraph,
    add_neighbors,
    as_adjacency,
)
from skgrf.stack.features._features import Features, principal_axes

# Wide features are reduced to the first number before smoothing, and the second after.
_N_BEFORE, _N_AFTER = 256, 64
# Personalised PageRank: the chance of following a link, and the number of steps.
_DAMPING, _N_STEPS = 0.75, 10
# Components after about this many are faded out: in a network, and in a wide table.
_N_STRONG_SMOOTHED, _N_STRONG = 8, 24
# The total weight of a wide table's new edges, as a multiple of its old ones'.
_LEADING_WEIGHT = 2.0
# The edges that each node gains, and their total weight as a multiple of the links'.
_N_NEIGHBORS, _FEATURE_WEIGHT = 30, 2.0
# Where links join like nodes, their features have at least this correlation.
_MIN_CORRELATION = 0.1


def smooth_features(network: Network, features: Any) -> Floats:
    """Return the features' main directions, smoothed over the links."""
    links = network.adjacency
    points = _components(Origin(features).centre(features), _N_BEFORE)
    if points.shape[1] <= _N_AFTER:
        return _smooth(points, links)
    points = _components(normalize(_smooth(normalize(points), links)), _N_AFTER)
    return _directions(points, _N_STRONG_SMOOTHED)


class Agreement(NamedTuple):
    """The `correlation` of linked nodes' features, and what `chance` could give.

    A graph with too few links to judge by raises neither doubt.
    """

    correlation: float
    chance: float

    @property
    def doubts_features(self) -> bool:
        """Whether they follow the links no better than noise would."""
        return self._is_weak and self.correlation <= self.chance

    @property
    def doubts_links(self) -> bool:
        """Whether the features are no noise, and yet linked nodes are hardly alike."""
        return self._is_weak and self.correlation > self.chance

    @property
    def _is_weak(self) -> bool:
        return self.correlation + self.chance < _MIN_CORRELATION


def measure_agreement(network: Network, features: Any) -> Agreement:
    """Tell how alike linked nodes are in their features. This takes no label."""
    links = network.adjacency
    if not links.nnz:
        return Agreement(0.0, 1.0)
    points = _components(Origin(features).centre(features), _N_AFTER)
    degrees = links.sum(axis=1)
    points = points - degrees @ points / degrees.sum()
    variances = degrees @ points**2
    if not variances.any():
        return Agreement(0.0, 0.0)
    correlation = np.vdot(points, links @ points) / variances.sum()
    # Three standard errors, were the features dealt out to the nodes at random.
    chance = 3 * np.linalg.norm(variances) / variances.sum() / np.sqrt(links.nnz / 2)
    return Agreement(float(correlation), float(chance))


def join_features(network: Network, smoothed: Floats) -> Network:
    """Return the network with edges between like nodes."""
    return add_neighbors(network, smoothed, _N_NEIGHBORS, _FEATURE_WEIGHT)


def denoise(
    weights: csr_array,
    features: Features,
    copies: Ints | None,
    n_neighbors: int,
    index: type[ExactIndex],
) -> csr_array:
    """Blend a wide table's neighbour graph with that of its principal components.

    Among wide rows, noise decides who is nearest, and a few hubs are everyone's
    neighbours. The result has the total weight of `weights`, so delta keeps its scale.
    """
    if not features.is_wide or not weights.nnz or not _LEADING_WEIGHT:
        return weights
    points = _directions(features.components().pool, _N_STRONG)
    points[weights.sum(axis=1) == 0] = 0  # blank rows stay without an edge
    if copies is not None:  # copies stay equal despite rounding
        points = points[copies]
    leading = TableGraph(
        points, lambda rows: NeighborGraph(rows, n_neighbors, index), n_neighbors
    ).adjacency
    scale = _LEADING_WEIGHT * weights.sum() / (leading.sum() or 1.0)
    return as_adjacency((weights + scale * leading) / (1 + _LEADING_WEIGHT))


def _directions(components: Floats, n_strong: int) -> Floats:
    """Fade out the later components, and drop the rows' noisy lengths."""
    ranks = np.arange(components.shape[1])
    return normalize(components / np.sqrt(1 + (ranks / n_strong) ** 2))


def _components(X: Any, n_components: int) -> Floats:
    return principal_axes(X, n_components)[0](X)


def _smooth(points: Floats, links: csr_array) -> Floats:
    # A node counts as one of its own neighbours, with a typical link's weight.
    own = links.data.mean() if links.nnz else 1.0
    totals, smoothed = (links.sum(axis=1) + own)[:, None], points
    for _ in range(_N_STEPS):
        step = (links @ smoothed + own * smoothed) / totals
        smoothed = _DAMPING * step + (1 - _DAMPING) * points
    return smoothed
