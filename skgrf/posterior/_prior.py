"""The Gaussian random field before any label."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from skgrf._parameters import is_auto
from skgrf._typing import Floats, Ints
from skgrf.linalg import Levels, find_components

# Both in units of degree, so that the scale of the weights does not matter.
_AUTO_DELTA = 0.005
_AUTO_NOISE = 0.4


@dataclass(frozen=True)
class Prior:
    """The precision ``beta * (L + diag(delta))``, and the variance of a label.

    Attributes
    ----------
    weights : scipy.sparse.csr_array of shape (n_nodes, n_nodes)
        The graph, whose Laplacian is L.
    components : ndarray of shape (n_nodes,)
        The number of each node's connected component.
    mean_degree : float
        The mean of the weights' row sums, or 1 if there is no edge.
    beta : float
    delta : ndarray of shape (n_nodes,)
    noise : float
        The variance of a label.
    """

    weights: csr_array
    components: Ints
    mean_degree: float
    beta: float
    delta: Floats
    noise: float
    _levels: Levels | None = field(default=None, repr=False)  # a breadth-first search's

    @property
    def component_sizes(self) -> Ints:
        """The size of each node's component."""
        return np.bincount(self.components)[self.components]

    @property
    def label_shift(self) -> float:
        """What one label adds to the diagonal of ``L + diag(delta)``."""
        return 1 / self.beta / self.noise if self.noise else np.inf


def make_prior(
    weights: csr_array, beta: float, delta: float | str, label_noise: float | str
) -> Prior:
    """Resolve the "auto" settings for a graph."""
    components, levels = find_components(weights)
    degrees = weights.sum(axis=1)
    typical = degrees.mean() or 1.0
    if is_auto(delta):
        # A component's common level has variance 1 / sum(delta). The second term keeps
        # that near one ordinary node's, or small components would draw all the queries.
        shifts = _AUTO_DELTA * degrees + typical / np.bincount(components)[components]
    else:
        shifts = np.full(len(components), float(delta))
    noise = _AUTO_NOISE / typical if is_auto(label_noise) else label_noise
    return Prior(
        weights, components, float(typical), float(beta), shifts, float(noise), levels
    )
