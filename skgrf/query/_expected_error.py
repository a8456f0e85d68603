"""Expected error reduction."""

import numpy as np

from skgrf._parameters import check_count
from skgrf._runtime import compiled_if_large, jit, progress
from skgrf._typing import Floats, Ints
from skgrf.grf import Field
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState
from skgrf.query._uncertainty import gini_impurity


class ExpectedErrorQuery(QueryStrategy):
    """Pick the row whose label is expected to make the predictions most confident.

    This is the rule of Zhu, Lafferty and Ghahramani (2003). The score is the expected
    rise, over the candidate's class, in the sum of every node's highest posterior mean.
    The look-ahead is exact and in closed form. It still costs one solve for each
    candidate and pick, so limit the candidates above a few thousand rows. Until a
    second class is seen, it picks at random.

    Parameters
    ----------
    max_candidates : int, default=None
        Look ahead for this many rows only: those with the highest product of their own
        Gini impurity and their covariance with everyone's. The others score ``-inf``.
        By default, look ahead for all.

    Examples
    --------
    >>> from skgrf import ActiveLearner, ExpectedErrorQuery, GRFClassifier
    >>> from skgrf import graph_from_edges
    >>> path = graph_from_edges([(k, k + 1) for k in range(3)])
    >>> model = GRFClassifier(path, delta=0, label_noise=0, balance=None)
    >>> learner = ActiveLearner(model, ExpectedErrorQuery())
    >>> learner.fit(path.nodes).teach([0, 3], ["a", "b"]).scores().round(2).tolist()
    [-inf, 0.33, 0.33, -inf]
    """

    allows_lookahead = True

    def __init__(self, max_candidates: int | None = None) -> None:
        self.max_candidates = max_candidates

    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's expected rise in confidence."""
        if self.max_candidates is not None:
            check_count("max_candidates", self.max_candidates, 1)
        if np.count_nonzero(state.field.counts) < 2:
            zeros = np.zeros((1, len(state.field.codes)))
            _rises(zeros, zeros[0], zeros[0], 0)  # to compile it with the first query
            return state.random
        field, nodes = state.conditioned_field, state.nodes
        covariance, probabilities = field.covariance, field.probabilities
        mean = np.ascontiguousarray(field.means.T)
        before = mean.max(axis=0)

        scores = np.full(len(nodes), -np.inf)
        shortlist = self._shortlist(field, nodes)
        with progress("Looking ahead", len(shortlist), "row") as advance:
            for k, node in zip(shortlist, nodes[shortlist].tolist(), strict=True):
                influence = covariance.influence(node, covariance.column(node))
                scores[k] = _rises(mean, before, influence, node) @ probabilities[node]
                advance(1)
        # Sums of rounding error must not decide between candidates that change nothing.
        return np.where(np.abs(scores) < 1e-9, 0, scores)

    def _shortlist(self, field: Field, nodes: Ints) -> Ints:
        if self.max_candidates is None or self.max_candidates >= len(nodes):
            return np.arange(len(nodes))
        covariance, impurity = field.covariance, gini_impurity(field.probabilities)
        gains = np.where(
            covariance.unanchored, np.inf, impurity * covariance.dot(impurity)
        )
        return np.argsort(-gains[nodes], kind="stable")[: self.max_candidates]


@jit(nogil=True, fastmath={"reassoc", "nnan", "nsz"})
def _rises_kernel(mean: Floats, before: Floats, influence: Floats, node: int) -> Floats:
    n_classes, n = mean.shape
    highest = np.zeros(n)
    for k in range(n_classes):
        own = mean[k, node]
        for t in range(n):
            highest[t] = max(highest[t], mean[k, t] - influence[t] * own)
    rises = np.empty(n_classes)
    for k in range(n_classes):
        surprise, total = 1 - mean[k, node], 0.0
        for t in range(n):
            total += max(highest[t], mean[k, t] + influence[t] * surprise) - before[t]
        rises[k] = total
    return rises


@compiled_if_large(_rises_kernel)
def _rises(mean: Floats, before: Floats, influence: Floats, node: int) -> Floats:
    """Return the rise in the sum of the highest means, for each class of `node`.

    Any label first takes ``influence * mean[:, node]`` from every class, and then adds
    `influence` to its own. So one pass finds the highest without it, for all classes.
    """
    without = mean - mean[:, [node]] * influence
    highest = without.max(axis=0, initial=0)
    return (np.maximum(highest, without + influence) - before).sum(axis=1)
