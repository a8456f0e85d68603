"""What the strategies that reduce a risk of the covariance share."""

from abc import abstractmethod

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.posterior import Covariance
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState


class RiskQuery(QueryStrategy):
    """Score a candidate by how much its label lowers a risk.

    On an unanchored component that drop is infinite. Such candidates get finite scores
    above all others, in the order that they have in the limit as delta → 0.
    """

    allows_lookahead = True

    def scores(self, state: QueryState) -> Floats:
        """Return how much each candidate's label would lower the risk."""
        covariance, nodes = state.covariance, state.nodes
        unanchored = covariance.unanchored[nodes]
        if not unanchored.any():
            return self._gains(covariance, nodes)
        scores = np.zeros(len(nodes))
        if not unanchored.all():
            scores[~unanchored] = self._gains(covariance, nodes[~unanchored])
        ranks = self._rank_unanchored(covariance, nodes[unanchored])
        scores[unanchored] = (scores.max() or 1.0) * (2 + ranks)
        return scores

    def best_candidate(self, state: QueryState) -> int:
        """Return the position of the best candidate, from few of the variances."""
        return self._best_node(state.covariance, state.nodes)

    def _best_node(self, covariance: Covariance, nodes: Ints) -> int:
        if not (covariance.unanchored.any() and covariance.unanchored[nodes].any()):
            return self._best_gain(covariance, nodes)
        unanchored = np.flatnonzero(covariance.unanchored[nodes])
        sizes = covariance.prior.component_sizes[nodes[unanchored]]
        tiers = self._unanchored_tiers(sizes)
        unanchored = unanchored[tiers == tiers.max()]
        return int(unanchored[covariance.most_central(nodes[unanchored])])

    def _rank_unanchored(self, covariance: Covariance, nodes: Ints) -> Floats:
        """Order by `_unanchored_tiers`, then by the least risk that is left."""
        sizes = covariance.prior.component_sizes[nodes]
        left = sizes * (covariance.centred_variances()[nodes] + covariance.prior.noise)
        _, tiers = np.unique(self._unanchored_tiers(sizes), return_inverse=True)
        least = np.full(tiers.max() + 1, np.inf)
        np.minimum.at(least, tiers, left)
        closeness = np.divide(
            least[tiers], left, out=np.ones(len(left)), where=left > 0
        )
        return closeness + 2.0 * tiers

    @abstractmethod
    def _gains(self, covariance: Covariance, nodes: Ints) -> Floats:
        """Return the drop in risk for nodes that are not unanchored."""

    @abstractmethod
    def _best_gain(self, covariance: Covariance, nodes: Ints) -> int:
        """Return the position of the highest of `_gains`, maybe from a few of them."""

    @abstractmethod
    def _unanchored_tiers(self, sizes: Ints) -> Ints:
        """Return the factor of 1 / delta in the drop, from the component's size."""
