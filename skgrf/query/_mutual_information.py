"""Mutual information between the labelled nodes and the rest."""

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import is_small, require_memory
from skgrf._typing import Floats, Ints
from skgrf.linalg import make_solver
from skgrf.posterior import Covariance
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState


class MutualInformationQuery(QueryStrategy):
    """Pick the row that the labels explain least and the unlabelled nodes explain most.

    This is the greedy rule of Krause, Singh and Guestrin (2008). The score is the
    variance of a node's label given the labels, over its variance given all the other
    unlabelled nodes. Without label noise, half its logarithm is the gain in mutual
    information. It favours hubs, and needs the variance of every node, so it suits
    graphs that the direct solver can factorise.

    With ``delta=0``, every component of the graph that has an edge gets one pick first.

    Examples
    --------
    >>> from skgrf import ActiveLearner, GRFClassifier, MutualInformationQuery
    >>> from skgrf import graph_from_edges
    >>> star = graph_from_edges([(k, 5) for k in range(5)])
    >>> learner = ActiveLearner(GRFClassifier(star), MutualInformationQuery())
    >>> learner.fit(star.nodes).query().tolist()
    [5]
    """

    allows_lookahead = True

    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's ratio of variances."""
        covariance, nodes = state.covariance, state.nodes
        if not covariance.is_of_graph:
            raise TypeError(
                "MutualInformationQuery needs a graph's covariance, and GRFRegressor "
                "picks the rows of a table by its trend's. Use VOptimalQuery."
            )
        prior, unanchored = covariance.prior, covariance.unanchored[nodes]
        precision = _precision_given_unlabeled(covariance, nodes)
        precision /= 1 + prior.noise * precision
        scores = (covariance.diagonal()[nodes] + prior.noise) * precision
        # As delta → 0, an unanchored node's variance tends to 1 / (delta * component
        # size).
        ranks = unanchored * precision / prior.component_sizes[nodes]
        scores[unanchored] = 1
        if ranks.any():
            scores += 2 * scores.max() * np.where(ranks > 0, 1 + ranks / ranks.max(), 0)
        return scores


def _precision_given_unlabeled(covariance: Covariance, nodes: Ints) -> Floats:
    """Return ``Q_vv - Q_vl Q_ll⁻¹ Q_lv``: the labelled nodes are summed out."""
    prior, labeled = covariance.prior, np.flatnonzero(covariance.observed)
    precision = prior.weights @ np.ones(len(prior.delta)) + prior.delta
    if len(labeled):
        require_memory(
            24 * len(labeled) ** 2,
            f"MutualInformationQuery with {len(labeled):,} labels",
            "Use another strategy.",
        )
        edges = prior.weights[labeled]
        outward = edges @ (~covariance.observed).astype(float) + prior.delta[labeled]
        method = "auto" if is_small(len(labeled)) else "direct"  # a factor either way
        solver = make_solver(edges[:, labeled], outward, method)
        inverse = solver.solve(np.eye(len(labeled)))
        precision -= (csr_array(inverse) @ edges).multiply(edges).sum(axis=0)
    return prior.beta * np.maximum(precision[nodes], 0)
