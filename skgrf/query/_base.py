"""The base class of the strategies, and the greedy loop that they share."""

from abc import ABC, abstractmethod

import numpy as np
from sklearn.base import BaseEstimator

from skgrf._typing import Floats, Ints
from skgrf.field import first_best
from skgrf.query._state import QueryState


class QueryStrategy(BaseEstimator, ABC):
    """The base class of query strategies. A subclass defines `scores`.

    The candidate with the highest score is picked, and ties go to the lowest row. For
    a batch, `scores` is called again after each pick, with that pick conditioned on.

    Examples
    --------
    >>> from skgrf import ActiveLearner, QueryStrategy
    >>> class LargestVariance(QueryStrategy):
    ...     def scores(self, state):
    ...         return state.variances
    >>> learner = ActiveLearner(strategy=LargestVariance())
    >>> learner.fit([[0.0], [1.0], [2.0], [3.0], [9.0]]).query().tolist()
    [4]
    """

    @abstractmethod
    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's utility, higher being better.

        Parameters
        ----------
        state : QueryState
            The pool, and what the model makes of it.

        Returns
        -------
        scores : ndarray of shape (n_candidates,)
        """

    def _select(self, state: QueryState, n_rows: int) -> Ints:
        """Pick `n_rows` greedily. There are at least that many candidates."""
        picks = np.empty(n_rows, np.intp)
        for k in range(n_rows):
            picks[k] = row = state.candidates[self._best(state)]
            state._assume(row)
        return picks

    def _best(self, state: QueryState) -> int:
        """Return the position among the candidates of the next pick."""
        return first_best(self._checked_scores(state))

    def _checked_scores(self, state: QueryState) -> Floats:
        scores = np.asarray(self.scores(state), dtype=np.float64)
        if scores.shape != state.candidates.shape or np.isnan(scores).any():
            raise ValueError(
                f"{type(self).__name__}.scores must return one number, not NaN, for "
                f"each of the {len(state.candidates)} rows in state.candidates. It "
                f"returned shape {scores.shape}, with {np.isnan(scores).sum()} NaN."
            )
        return scores
