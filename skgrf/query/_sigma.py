"""Σ-optimality."""

from skgrf._runtime import progress
from skgrf._typing import Floats, Ints
from skgrf.posterior import Covariance
from skgrf.query._risk import RiskQuery
from skgrf.query._state import QueryState


class SigmaOptimalQuery(RiskQuery):
    """Pick the row that most lowers the sum of all entries of the covariance.

    This is the exact greedy rule of Ma, Garnett and Schneider (2013). It favours the
    centres of large unexplored clusters. The picks depend on where the labels are and
    not on what they are, so a batch equals the same number of single picks.

    The score of node v is ``(Σ_t C_vt)² / (C_vv + label_noise)``, where t runs over
    the whole graph, also when the pool is smaller. With ``delta=0``, every component of
    the graph gets one pick first, the largest component first.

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
        diagonal, sums = covariance.diagonal()[nodes], covariance.sums()[nodes]
        return sums * (sums / (diagonal + covariance.prior.noise))

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Pick `n_rows` rows, each conditioned on those before."""
        if self._overrides_best(RiskQuery):
            return super().select_batch(state, n_rows)
        # The picks need only the covariance. Bypassing the state makes them three
        # times as fast on a small graph.
        picks: list[int] = []
        with progress("Picking", n_rows, "row") as advance:
            while (done := len(picks)) < n_rows:
                if not done:
                    covariance, nodes = state.covariance, state.nodes
                else:
                    covariance = covariance.copy() if done == 1 else covariance
                    covariance.observe(int(nodes[picks[-1]]))
                    run = covariance.observe_best_sums(nodes, n_rows - done - 1)
                    picks += run.tolist()
                picks.append(self._best_node(covariance, nodes))
                advance(len(picks) - done)
        return state.candidates[picks]

    def _best_gain(self, covariance: Covariance, nodes: Ints) -> int:
        return covariance.best_sum(nodes)

    def _unanchored_tiers(self, sizes: Ints) -> Ints:
        return sizes
