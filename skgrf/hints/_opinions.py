"""What the hints say of each node, before any label."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from skgrf._typing import Floats
from skgrf.hints._table import Hints

# Personalised PageRank: the chance of following one more edge, and the most steps.
_DAMPING, _N_STEPS = 0.75, 15
# How much of a source's overall leaning to a class is taken for its bias.
_CENTRING = 0.8
# A graph has too few edges to judge by if three standard errors of a correlation exceed
# this.
_MAX_CHANCE = 0.1


class Opinions:
    """The `hints` of a graph's nodes, as numbers for each of the `classes`.

    Attributes
    ----------
    votes : csr_array of shape (n_nodes, n_sources * n_classes)
        Each source's strengths, divided by how many have an opinion of that node.
    means : ndarray of shape (n_sources * n_classes,)
        The part of each column's mean that counts as bias.
    own : ndarray of shape (n_nodes, n_classes)
        The sum of the sources' votes, less their bias. Each row sums to 0.
    spread : ndarray of shape (n_nodes, n_classes)
        `own`, smoothed over the graph.
    nearby : ndarray of shape (n_nodes, n_classes)
        The mean of `spread` over each node's neighbours.
    shares : ndarray of shape (n_classes,)
        Each class's share of the nodes, going by the hints.
    is_reached : ndarray of shape (n_nodes,)
        The nodes that have a hint, or are near one.
    autocorrelation : float
        Of `own` between neighbours, from 0 to 1. Where the hints follow the graph,
        the classes tend to as well.
    is_doubted : bool
        Whether neighbours' hints are as unrelated as those of shuffled rows would be.
    """

    def __init__(self, hints: Hints, classes: list, weights: csr_array) -> None:
        self.hints, self.classes = hints, classes
        self.shape = len(hints.sources), len(classes)
        self.votes = self.votes_of(hints)
        self.means = _CENTRING * self.votes.mean(axis=0)
        total = self.votes @ np.tile(np.eye(len(classes)), (len(hints.sources), 1))
        self.shares = _shares(total)
        self.own = contrasts(total - self.means.reshape(self.shape).sum(axis=0))
        walk = normalize(weights, "l1")
        self.spread, self.is_reached = self.own, total.any(axis=1)
        for _ in range(_N_STEPS):
            self.spread = (1 - _DAMPING) * self.own + _DAMPING * (walk @ self.spread)
            self.is_reached |= walk @ self.is_reached > 0
        self.nearby = walk @ self.spread
        centred = self.own - self.own.mean(axis=0)
        agreement = np.vdot(centred, walk @ centred) / (
            np.vdot(centred, centred) + 1e-9
        )
        self.autocorrelation = float(np.clip(agreement, 0, 1))
        variances = np.square(centred).sum(axis=0) + 1e-9
        spread = np.linalg.norm(variances) / variances.sum()
        chance = 3 * spread * np.sqrt(2 * walk.data @ walk.data) / len(centred)
        self.is_doubted = bool(abs(agreement) < chance < _MAX_CHANCE)

    def votes_of(self, hints: Hints) -> csr_array:
        """Return `votes` for any rows of the same sources."""
        votes = hints.strengths(self.classes)
        by_source = np.eye(self.shape[0]).repeat(self.shape[1], axis=0)
        n_voters = (votes @ csr_array(by_source) > 0).sum(axis=1)
        votes.data /= n_voters.repeat(np.diff(votes.indptr))
        return votes


def _shares(votes: Floats) -> Floats:
    """Nodes with no hint go to the classes that none names, as with rules for spam."""
    sums, coverage = votes.sum(axis=0), votes.any(axis=1).mean()
    if np.count_nonzero(sums) == 1:  # a weak hint then speaks for the other classes
        coverage = min(sums.sum() / len(votes), 1)
    rest = sums == 0 if not sums.all() else np.ones(len(sums))
    return coverage * sums / (sums.sum() or 1.0) + (1 - coverage) * rest / rest.sum()


def contrasts(values: Floats) -> Floats:
    """Centre the last axis, of classes. A lone class stands against all others."""
    return values - values.sum(axis=-1, keepdims=True) / max(values.shape[-1], 2)
