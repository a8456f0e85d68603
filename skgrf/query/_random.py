"""The random baseline."""

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState


class RandomQuery(QueryStrategy):
    """Pick rows uniformly at random, in an order fixed by the learner's `random_state`.

    Examples
    --------
    >>> from skgrf import ActiveLearner, RandomQuery
    >>> learner = ActiveLearner(strategy=RandomQuery(), random_state=0)
    >>> sorted(learner.fit([[0.0], [1.0], [2.0]]).query(3).tolist())
    [0, 1, 2]
    """

    allows_lookahead = True

    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's random number."""
        return state.random

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Return the rows with the highest scores, which no pick changes."""
        return state.candidates[np.argsort(-self.scores(state), kind="stable")[:n_rows]]
