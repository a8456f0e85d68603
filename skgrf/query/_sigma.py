"""Σ-optimality."""

from skgrf._typing import Floats, Ints
from skgrf.field import Covariance
from skgrf.query._risk import RiskQuery


class SigmaOptimalQuery(RiskQuery):
    """Pick the row that most lowers the sum of all entries of the covariance.

    This is the exact greedy rule of Ma, Garnett and Schneider (2013). It favours the
    centres of large unexplored clusters. The picks depend on where the labels are and
    not on what they are, so a batch equals the same number of single picks.

    The score of node v is ``(Σ_t C_vt)² / (C_vv + label_noise)``, where t runs over
    the whole graph, also when the pool is smaller. With ``delta=0``, every piece of
    the graph gets one pick first, the largest piece first.

    Examples
    --------
    >>> from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery
    >>> from skgrf import graph_from_edges
    >>> path = graph_from_edges([(k, k + 1) for k in range(8)])
    >>> learner = ActiveLearner(GRFClassifier(path, delta=0), SigmaOptimalQuery())
    >>> learner.fit(path.nodes).query(3).tolist()
    [4, 1, 7]
    """

    def _gains(self, covariance: Covariance, nodes: Ints) -> Floats:
        sums, diagonal = covariance.sums()[nodes], covariance.diagonal()[nodes]
        return sums * (sums / (diagonal + covariance.prior.noise))

    def _best_gain(self, covariance: Covariance, nodes: Ints) -> int:
        sums = covariance.sums()[nodes]
        # Scaled first, so that the squares stay in range for weights of any size.
        return covariance.best(nodes, (sums / sums.max()) ** 2, covariance.prior.noise)

    def _floating_tiers(self, sizes: Ints) -> Ints:
        return sizes
