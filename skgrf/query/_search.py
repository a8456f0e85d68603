"""Active search: finding the rows of one class.

The constants are one setting for all data: see benchmarks/search for their choice.
"""

from typing import Any

import numpy as np
from scipy.special import logit

from skgrf._typing import Floats, Ints
from skgrf.grf import Field
from skgrf.query._base import QueryStrategy
from skgrf.query._search_target import target_code
from skgrf.query._sigma import SigmaOptimalQuery
from skgrf.query._state import QueryState

# The field's mean where no label reaches.
_PRIOR_MEAN = 0.05
# How many labelled neighbours weigh as much as the field's mean.
_VOTES = 15.0
# The power of the Σ-optimal gain.
_EXPLORATION = 0.05
# The power of the estimator's odds, where the graph has no weight.
_EVIDENCE = 2.0
# Probabilities are clipped to this, so that other factors can break their ties.
_FLOOR = 1e-6


class ActiveSearchQuery(QueryStrategy):
    """Pick the rows likeliest to be of one class, and explore where that pays.

    The score of node v is ``m_v * odds_v ** power * gain_v ** 0.05``. Here m is the
    field's mean for the target against all other classes, moved towards the labels of
    v's neighbours. The odds are the estimator's, and their power grows as far as it
    rests on features. The gain is `SigmaOptimalQuery`'s score, the exploring term of
    GP-SOPT (Ma, Huang and Schneider, 2015). As a factor it needs no scale for each
    graph. Until a target is seen, it picks central rows that are far from the labels.

    Within a batch only the gain follows the picks, so small batches find more. With
    ``delta=0``, every component of the graph gets one Σ-optimal pick first. A sequence
    scores the expected number of its positions that are of the class.

    Parameters
    ----------
    target : label, default=1
        The class to find, written as the labels are. The default also stands for True.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgrf import ActiveLearner, ActiveSearchQuery
    >>> X, y = load_digits(return_X_y=True)
    >>> learner = ActiveLearner(strategy=ActiveSearchQuery(8)).fit(X).teach(8, y[8])
    >>> learner = learner.run(lambda rows: y[rows], 20, batch_size=10, progress=False)
    >>> learner.strategy_.count_found(learner.labels_) > 15
    True
    """

    allows_lookahead = reads_class_names = True

    def __init__(self, target: Any = 1) -> None:
        self.target = target

    def count_found(self, labels: Any) -> int:
        """Return how many of `labels`, such as a learner's ``labels_``, are targets.

        Parameters
        ----------
        labels : array-like of shape (n_labeled,)
            A sequence's labels count once if any of them is the target.

        Returns
        -------
        n_found : int
        """
        return sum(self.target in np.ravel(each).tolist() for each in labels)

    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's chance of being a target, raised by what it tells."""
        relevance = self._relevance(state)
        gains = SigmaOptimalQuery().scores(state)
        if state.covariance.unanchored[state.nodes].any():
            return gains
        return relevance * (gains * self._novelty(state)) ** _EXPLORATION

    def best_candidate(self, state: QueryState) -> int:
        """Return the position of the best candidate, from few of the variances."""
        return self._best(state, self._relevance(state))

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Pick `n_rows` rows, each conditioned on those before."""
        if not n_rows or self._overrides_best(ActiveSearchQuery):
            return super().select_batch(state, n_rows)
        picks = np.empty(n_rows, np.intp)
        relevance = self._relevance(state)  # once, since it costs a fit
        for k in range(n_rows):
            position = self._best(state, relevance)
            picks[k], relevance = (
                state.candidates[position],
                np.delete(relevance, position),
            )
            state.assume(picks[k])
        return picks

    def _best(self, state: QueryState, relevance: Floats) -> int:
        covariance, nodes = state.covariance, state.nodes
        if covariance.unanchored[nodes].any():
            return SigmaOptimalQuery().best_candidate(state)
        # Raised to 1 / _EXPLORATION, the scores have the form that `best` takes.
        sums = covariance.sums()[nodes]
        numerators = (sums / sums.max()) ** 2 * self._novelty(state)
        numerators *= (relevance / relevance.max()) ** (1 / _EXPLORATION)
        return covariance.best(nodes, numerators, state.label_noise)

    def _relevance(self, state: QueryState) -> Floats:
        """Return the factors of each score that the taught labels alone decide."""
        code = target_code(self.target, state)
        if (positions := state.positions) is not None:
            if code is None:
                return np.ones(len(state.candidates))
            chances = positions.probabilities[:, code]
            counts = np.bincount(positions.rows, chances, state.n_rows)
            return np.add(counts[state.candidates], _FLOOR)
        means = _target_means(state.field, code)[state.nodes]
        if code is not None:
            means *= _evidence(state, code)
        return means

    def _novelty(self, state: QueryState) -> Floats | float:
        """Return the distances from the labels, given features and no target yet."""
        field, observed = state.field, np.flatnonzero(state.covariance.observed)
        seen = field.classes[field.counts > 0].tolist()
        if not seen or self.target in seen:
            return 1.0
        # Rare classes often lie far out, away from the hubs.
        distances = field.distances(observed)
        if distances is None or not distances[state.nodes].any():
            return 1.0
        return distances[state.nodes] / distances.max() + _FLOOR


def _target_means(field: Field, code: int | None) -> Floats:
    """Return each node's mean for the target's indicator, smoothed by neighbours."""
    labeled, weights = np.flatnonzero(field.codes >= 0), field.prior.weights
    if not len(labeled):
        return np.full(len(field.codes), _PRIOR_MEAN)
    means = _PRIOR_MEAN * (1 - field.means.sum(axis=1))
    if code is not None:
        means += field.means[:, code]
    # The field reacts too little to a label at a hub, and too much beside a leaf.
    links = weights[labeled].T / (weights.data.mean() if weights.nnz else 1.0)
    votes, voters = links @ (field.codes[labeled] == code), links.sum(axis=1)
    return np.maximum((_VOTES * means + votes) / (_VOTES + voters), _FLOOR)


def _evidence(state: QueryState, code: int) -> Floats | float:
    """Return the factor of each score that comes from other evidence than the graph."""
    field, nodes = state.field, state.nodes
    if field.is_graph_only:
        chances = state.probabilities[:, code]
        if np.array_equal(chances, state.conditioned_field.probabilities[nodes, code]):
            return 1.0
        graph_weight = 0.5  # they are another classifier's, which counts for half
    else:
        if not 0 < field.counts[code] < field.counts.sum():
            return 1.0
        field = _against_the_rest(field, code)
        chances, graph_weight = field.probabilities[nodes, 1], field.graph_weight
    logits = logit(chances.clip(_FLOOR, 1 - _FLOOR))
    return np.exp(_EVIDENCE * (1 - graph_weight) * logits)


def _against_the_rest(field: Field, code: int) -> Field:
    """Return the field with two classes: all the others as one, and then the target.

    Fitted to many classes, the stack spends its few labels on borders that do not
    matter here. The fixed order keeps its folds the same whatever the classes' names.
    """
    if len(field.classes) == 2 and code == 1:
        return field
    # The rest take the name of a real class, as a user's member may refer to that.
    rest = np.where(np.arange(len(field.classes)) == code, -1, field.counts).argmax()
    merged, codes = field.copy(), np.where(field.codes < 0, -1, field.codes == code)
    merged.set_labels(field.classes[[int(rest), code]], codes)
    return merged
