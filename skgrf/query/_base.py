"""The base class of the strategies, and the greedy loop that they share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skgrf._typing import Floats, Ints
from skgrf.posterior import first_best
from skgrf.query._state import QueryState


class QueryStrategy(BaseEstimator, ABC):
    """The base class of query strategies. A subclass defines `scores`.

    The candidate with the highest score is picked, and ties go to the lowest row. For
    a batch, `scores` is called again after each pick, with that pick conditioned on.

    Attributes
    ----------
    allows_lookahead : bool
        Whether the widget may run a copy of the strategy in a thread, to prepare the
        next pick. It is False here, and True for the built-in strategies.
    reads_class_names : bool
        Whether the picks depend on what the classes are called, or on their order. If
        not, one prepared pick serves for any new class.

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

    allows_lookahead = False
    reads_class_names = False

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

    def best_candidate(self, state: QueryState) -> int:
        """Return the position in ``state.candidates`` of the highest of `scores`.

        Override it where the best can be found without all the scores, as
        `Covariance.best` does.

        Parameters
        ----------
        state : QueryState
            The pool, with at least one candidate.

        Returns
        -------
        position : int
        """
        return first_best(checked_scores(self, state))

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Pick rows one after another, each conditioned on those before.

        Parameters
        ----------
        state : QueryState
            The pool, which this may change.
        n_rows : int
            How many. There are at least that many candidates.

        Returns
        -------
        rows : ndarray of shape (n_rows,)
        """
        picks = np.empty(n_rows, np.intp)
        for k in range(n_rows):
            picks[k] = row = state.candidates[self.best_candidate(state)]
            state.assume(row)
        return picks

    def _overrides_best(self, parent: Any) -> bool:
        """Tell whether a subclass picks otherwise, and so must skip a shortcut."""
        return self.__class__.best_candidate is not parent.best_candidate

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # A parent's `best_candidate` would ignore the new scores.
        if "scores" in vars(cls) and "best_candidate" not in vars(cls):
            cls.best_candidate = QueryStrategy.best_candidate  # type: ignore[method-assign]


def checked_scores(strategy: QueryStrategy, state: QueryState) -> Floats:
    """Return a strategy's scores, or raise if they are not one number a candidate."""
    scores = np.asarray(strategy.scores(state), dtype=np.float64)
    if scores.shape != state.candidates.shape or np.isnan(scores).any():
        raise ValueError(
            f"{type(strategy).__name__}.scores must return one number, not NaN, for "
            f"each of the {len(state.candidates)} rows in state.candidates. It "
            f"returned shape {scores.shape}, with {np.isnan(scores).sum()} NaN. With "
            "delta=0, variances are infinite in a component that has no label."
        )
    return scores
