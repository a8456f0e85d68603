"""Active search: finding the rows of one class."""

from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.posterior import first_best
from skgrf.query._base import QueryStrategy
from skgrf.query._search_chances import (
    FLOOR,
    combined_chances,
    graph_chances,
    hinted_chances,
)
from skgrf.query._search_target import target_code
from skgrf.query._sigma import SigmaOptimalQuery
from skgrf.query._state import QueryState

# The power of the Σ-optimal gain, chosen by benchmarks/search/tuning.py.
_EXPLORATION = 0.05
# The labels in a turn of the hints, or of exploring, until a target is seen.
_TURN = 10


class ActiveSearchQuery(QueryStrategy):
    """Pick the rows likeliest to be of one class, and explore where that pays.

    The search has its own model of the target against all other classes: a Gaussian
    process on the features, the field on the graph, or, in a network with features,
    both, weighted by how well each predicts the labels. `GRFClassifier` offers it the
    graph alone. The odds of a classifier from another library count too.

    On a graph, a row's chance is multiplied by ``gain ** 0.05``. The gain is
    `SigmaOptimalQuery`'s score, the exploring term of GP-SOPT (Ma, Huang and Schneider,
    2015). As a factor it needs no scale for each graph. Until a target is seen, every
    search picks central rows that are far from the labels. With hints it starts from
    the rows that they point to, and until a target is seen, takes turns of ten labels
    at that and at exploring.

    Within a batch only the gain follows the picks, so small batches find more. With
    ``delta=0``, exploring starts with one Σ-optimal pick in every component. A sequence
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
        chances, explores = self._chances(state)
        if not explores:
            return chances
        gains = SigmaOptimalQuery().scores(state)
        if state.covariance.unanchored[state.nodes].any():
            return gains
        return chances * (gains * self._remoteness(state)) ** _EXPLORATION

    def best_candidate(self, state: QueryState) -> int:
        """Return the position of the best candidate, from few of the variances."""
        return self._best(state, *self._chances(state))

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Pick `n_rows` rows, each conditioned on those before."""
        if not n_rows or self._overrides_best(ActiveSearchQuery):
            return super().select_batch(state, n_rows)
        picks = np.empty(n_rows, np.intp)
        chances, explores = self._chances(state)  # once, since it costs a fit
        for k in range(n_rows):
            position = self._best(state, chances, explores)
            picks[k], chances = state.candidates[position], np.delete(chances, position)
            state.assume(picks[k])
        return picks

    def _best(self, state: QueryState, chances: Floats, explores: bool) -> int:
        if not explores:
            return first_best(chances)
        covariance, nodes = state.covariance, state.nodes
        if covariance.unanchored[nodes].any():
            return SigmaOptimalQuery().best_candidate(state)
        # Raised to 1 / _EXPLORATION, the scores have the form that `best` takes.
        sums = covariance.sums()[nodes]
        numerators = (sums / sums.max()) ** 2 * self._remoteness(state)
        numerators *= (chances / chances.max()) ** (1 / _EXPLORATION)
        return covariance.best(nodes, numerators, state.label_noise)

    def _chances(self, state: QueryState) -> tuple[Floats, bool]:
        """Return what the taught labels say of each row, and if the gain counts too."""
        code = target_code(self.target, state)
        if (positions := state.positions) is not None:
            if code is None:
                return np.ones(len(state.candidates)), True
            chances = positions.probabilities[:, code]
            counts = np.bincount(positions.rows, chances, state.n_rows)
            return np.add(counts[state.candidates], FLOOR), True
        field, nodes = state.field, state.nodes
        if code is None:
            return graph_chances(field, code)[nodes], True
        # Misses cannot tell useless hints from a rare target, so exploring takes turns.
        is_their_turn = field.counts[code] or field.counts.sum() // _TURN % 2 == 0
        has_hints = field.trust is not None and is_their_turn
        if (
            not (field.counts[code] or has_hints)
            or (features := state.features) is None
        ):
            chances = (hinted_chances if has_hints else graph_chances)(field, code)
            return chances[nodes] * _odds(state, code), True
        chances = combined_chances(field, code, features)[nodes]
        return chances * _odds(state, code), field.network is not None

    def _remoteness(self, state: QueryState) -> Floats | float:
        """Return the distances from the labels, given features and no target yet."""
        field, observed = state.field, np.flatnonzero(state.covariance.observed)
        seen = field.classes[field.counts > 0].tolist()
        if not seen or self.target in seen:
            return 1.0
        # Rare classes often lie far out, away from the hubs.
        distances = field.distances(observed)
        if distances is None or not distances[state.nodes].any():
            return 1.0
        return distances[state.nodes] / distances.max() + FLOOR


def _odds(state: QueryState, code: int) -> Floats | float:
    """Return the estimator's odds, to the power of the share that is its own."""
    field = state.field
    if field.features is not None:  # the stack knows no more than the search does
        return 1.0
    chances, power = state.probabilities[:, code], 1 - field.graph_weight
    of_field = state.conditioned_field.probabilities[state.nodes, code]
    if not np.array_equal(chances, of_field):
        power = 0.5  # they are another classifier's, which counts for half
    chances = chances.clip(FLOOR, 1 - FLOOR)
    return (chances / (1 - chances)) ** power
