"""V-optimality."""

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.posterior import Covariance, first_best
from skgrf.query._risk import RiskQuery

# Where the scores are estimates, this many of the best are scored exactly.
_SHORTLIST = 16


class VOptimalQuery(RiskQuery):
    """Pick the row that most lowers the sum of the posterior variances.

    This is the exact greedy rule of Ji and Han (2012). It goes to outlying nodes more
    than `SigmaOptimalQuery` does. A batch equals the same number of single picks.

    The score of node v is ``Σ_t C_vt² / (C_vv + label_noise)``, where t runs over the
    whole graph, also when the pool is smaller. With ``delta=0``, every component of the
    graph gets one pick first, the tightest component first.

    On a large graph with no factor, the scores are estimated, with an
    `~skgrf.exceptions.EstimateWarning`. The pick is then the best of the 16 highest.

    Examples
    --------
    >>> from skgrf import ActiveLearner, GRFClassifier, VOptimalQuery
    >>> from skgrf import graph_from_edges
    >>> path = graph_from_edges([(k, k + 1) for k in range(8)])
    >>> learner = ActiveLearner(GRFClassifier(path, delta=0), VOptimalQuery())
    >>> learner.fit(path.nodes).query(3).tolist()
    [4, 1, 7]
    """

    def _gains(self, covariance: Covariance, nodes: Ints) -> Floats:
        squares, diagonal = covariance.squares()[nodes], covariance.diagonal()[nodes]
        return squares / (diagonal + covariance.prior.noise)

    def _best_node(self, covariance: Covariance, nodes: Ints) -> int:
        if covariance.unanchored.any():  # the squares are wanted only later
            covariance.compile_squares()
        return super()._best_node(covariance, nodes)

    def _best_gain(self, covariance: Covariance, nodes: Ints) -> int:
        gains = self._gains(covariance, nodes)
        if not covariance.squares_are_estimates:
            return first_best(gains)
        shortlist = np.sort(np.argsort(-gains, kind="stable")[:_SHORTLIST])
        units = np.zeros((len(covariance.observed), len(shortlist)))
        entries = nodes[shortlist], np.arange(len(shortlist))
        units[entries] = 1
        columns = covariance.dot(units)
        exact = (columns**2).sum(axis=0) / (columns[entries] + covariance.prior.noise)
        return int(shortlist[first_best(exact)])

    def _unanchored_tiers(self, sizes: Ints) -> Ints:
        return np.ones_like(sizes)
