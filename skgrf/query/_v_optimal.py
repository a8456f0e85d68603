"""V-optimality."""

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.field import Covariance, first_best
from skgrf.query._risk import RiskQuery


class VOptimalQuery(RiskQuery):
    """Pick the row that most lowers the sum of the posterior variances.

    This is the exact greedy rule of Ji and Han (2012). It goes to outlying nodes more
    than `SigmaOptimalQuery` does. A batch equals the same number of single picks.

    The score of node v is ``Σ_t C_vt² / (C_vv + label_noise)``, where t runs over the
    whole graph, also when the pool is smaller. With ``delta=0``, every piece of the
    graph gets one pick first, the tightest piece first.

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

    def _best_gain(self, covariance: Covariance, nodes: Ints) -> int:
        return first_best(self._gains(covariance, nodes))

    def _floating_tiers(self, sizes: Ints) -> Ints:
        return np.ones_like(sizes)
