"""Σ-optimality that turns to where the labels so far leave doubt."""

import numpy as np
from scipy.constants import golden

from skgrf._parameters import check_count
from skgrf._typing import Floats
from skgrf.grf import TargetField
from skgrf.query._base import QueryStrategy
from skgrf.query._sigma import SigmaOptimalQuery
from skgrf.query._state import QueryState
from skgrf.query._uncertainty import gini_impurity, margin_doubt
from skgrf.stack import unseen_share

# Added to every node's doubt, since a confident region may hold an unseen class.
_MIN_DOUBT = 0.02
# With hints, so is this times the chance of a class that no label has confirmed.
_UNCONFIRMED = 0.3
# Added to each variance, or a hub's tiny one would overstate what its label tells. The
# unit is a typical node's variance given its neighbours.
_SCATTER = 0.5
# The power of a row's distance from the labels, while these are all of one class.
_NOVELTY = 1.0
# The power of a row's own doubt in its score, where the graph has no weight.
_OWN_DOUBT = 2.0
# The same for a row of tags.
_TAG_DOUBT = 1.0
# As a network's weight falls from the first to the second, its part of a score fades.
_FULL_WEIGHT, _LEAST_WEIGHT = 0.5, 0.05
# Not a small number, which may well have made the user's data too.
_SEED = 2**31 - 1


class AdaptiveSigmaQuery(QueryStrategy):
    """Explore as `SigmaOptimalQuery` does, then weigh each node by the doubt about it.

    This is `ActiveLearner`'s default. The score of node v is
    ``(Σ_t C_vt u_t)² / (C_vv + label_noise + 0.5 / (beta * mean degree))``. At first u
    is 1. Then it is the Gini impurity of each node's probabilities, plus 0.02. So it
    seeks the centres of uncertain regions, where `UncertaintyQuery` seeks the most
    uncertain node, however isolated.

    With a `StackedGRFClassifier`, the score is also multiplied by a power of 1 less the
    node's own margin. That power grows as the field's weight falls, and as new classes
    stop turning up. So the picks follow the graph only as far as it predicts. While
    all the labels are of one class, the factor is the distance to the nearest of them.
    On a network, the stack takes some picks at random while no member predicts or the
    labels are alike, and the first ones if its nodes' features show that links hardly
    join like nodes.

    Hints raise u where they disagree with the graph and the labels, since they are
    pooled in the probabilities. It also gains 0.3 times the chance of a class that has
    no label.

    For tags, u is the summed variance of a node's tags, and multiplies its score too.
    For measurements it stays 1.

    Within a batch u stays as it is and C is conditioned on each pick. Small batches
    therefore make better use of the answers than large ones. With ``delta=0``, every
    component of the graph gets one Σ-optimal pick first.

    Parameters
    ----------
    n_explore : int, default=10
        u is 1 until this many labels have been taught. With a `GRFClassifier`, the
        picks until then are exactly those of `SigmaOptimalQuery`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgrf import ActiveLearner, AdaptiveSigmaQuery
    >>> X, y = load_digits(return_X_y=True)
    >>> learner = ActiveLearner(strategy=AdaptiveSigmaQuery()).fit(X)
    >>> learner.run(lambda rows: y[rows], 30, batch_size=5, progress=False)
    ActiveLearner(strategy=AdaptiveSigmaQuery())
    >>> learner.score(X, y) > 0.95
    True
    """

    allows_lookahead = True

    def __init__(self, n_explore: int = 10) -> None:
        self.n_explore = n_explore

    def scores(self, state: QueryState) -> Floats:
        """Return how much each candidate's label would lower the weighted risk."""
        covariance, nodes = state.covariance, state.nodes
        if covariance.unanchored[nodes].any():
            return SigmaOptimalQuery().scores(state)
        if self._is_random(state):
            return _random_scores(state)
        roots = self._root_gains(state)
        return roots**2 / (covariance.diagonal()[nodes] + self._noise(state))

    def best_candidate(self, state: QueryState) -> int:
        """Return the position of the best candidate, from few of the variances."""
        covariance, nodes = state.covariance, state.nodes
        if covariance.unanchored[nodes].any():
            return SigmaOptimalQuery().best_candidate(state)
        if self._is_random(state):
            return int(_random_scores(state).argmax())
        roots = self._root_gains(state)
        return covariance.best(nodes, (roots / roots.max()) ** 2, self._noise(state))

    def _is_random(self, state: QueryState) -> bool:
        """Tell whether this pick is one of the field's share of random ones."""
        check_count("n_explore", self.n_explore, 0)
        if state.target_field is not None:
            return False
        is_exploring = bool(state.field.counts.sum() < max(self.n_explore, 1))
        # Multiples of the golden ratio spread any share evenly over the picks.
        return len(state.labeled) * golden % 1 < state.field.random_share(is_exploring)

    def _noise(self, state: QueryState) -> float:
        prior = state.covariance.prior
        # The scatter would send the first picks to small, tight clusters. These cut the
        # graph so cleanly that balancing eases off, and one class takes all the rest.
        is_pure = state.target_field is None and state.field.is_graph_only
        if is_pure and state.field.counts.sum() < self.n_explore:
            return prior.noise
        return prior.noise + _SCATTER / (prior.beta * prior.mean_degree)

    def _root_gains(self, state: QueryState) -> Floats:
        """Return the root of the scores' numerators: ``C u``, for the pure field."""
        if state.target_field is not None:
            return self._root_gains_of_targets(state, state.target_field)
        field, covariance = state.field, state.covariance
        if field.counts.sum() < max(self.n_explore, 1):
            return covariance.sums()[state.nodes]
        doubt = gini_impurity(field.probabilities) + _MIN_DOUBT
        if field.uses_hints:
            doubt += _UNCONFIRMED * (field.probabilities @ (field.counts == 0))
        return covariance.weighted_sums(doubt)[state.nodes] * np.sqrt(
            _feature_factor(state)
        )

    def _root_gains_of_targets(self, state: QueryState, field: TargetField) -> Floats:
        covariance, nodes = state.covariance, state.nodes
        doubt = field.doubt if len(field.labeled) >= max(self.n_explore, 1) else None
        if doubt is None:
            return covariance.sums()[nodes]
        doubt = doubt + _MIN_DOUBT
        return covariance.weighted_sums(doubt)[nodes] * doubt[nodes] ** (_TAG_DOUBT / 2)


def _random_scores(state: QueryState) -> Floats:
    """Unlike ``state.random``, these leave the default picks the same in every run."""
    return np.random.default_rng(_SEED).random(state.n_rows)[state.candidates]


def _feature_factor(state: QueryState) -> Floats | float:
    """Return the factor of each score that comes from other evidence than the graph."""
    field, nodes = state.field, state.nodes
    if np.count_nonzero(field.class_sizes) == 1:
        # The hubs may all be of this class, and rare classes often lie far out.
        distances = field.distances(np.flatnonzero(state.covariance.observed))
        if distances is None or not distances[nodes].any():
            return 1.0
        return distances[nodes] ** _NOVELTY
    # Margins cannot see a class that has no label yet.
    power = _OWN_DOUBT * (1 - field.graph_weight) * (1 - unseen_share(field.counts))
    # A higher power ranks as a root of the graph's part would. A table keeps that part:
    # with no random picks, margins alone would circle a rare class's first label.
    if field.network is not None:
        power *= _FULL_WEIGHT / np.clip(field.graph_weight, _LEAST_WEIGHT, _FULL_WEIGHT)
    return (margin_doubt(field.probabilities)[nodes] + 1e-4) ** power if power else 1.0
