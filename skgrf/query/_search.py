"""Active search: finding the rows of one class."""

from typing import Any

import numpy as np

from skgrf._typing import Floats
from skgrf.query._adaptive import AdaptiveSigmaQuery
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState


class ActiveSearchQuery(QueryStrategy):
    """Pick the rows likeliest to be of one class, and explore until one is seen.

    Parameters
    ----------
    target : label, default=1
        The class to find. The default also stands for True.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skgrf import ActiveLearner, ActiveSearchQuery
    >>> X, y = load_digits(return_X_y=True)
    >>> learner = ActiveLearner(strategy=ActiveSearchQuery(8)).fit(X)
    >>> learner = learner.run(lambda rows: y[rows], 50, batch_size=5, progress=False)
    >>> learner.strategy_.count_found(learner.labels_) > 25
    True
    """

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
        """Return each candidate's promise.

        Parameters
        ----------
        state : QueryState
            The pool, and what the model makes of it.

        Returns
        -------
        scores : ndarray of shape (n_candidates,)
        """
        classes, counts = state.classes.tolist(), state.field.counts
        if self.target not in classes or not counts[classes.index(self.target)]:
            return AdaptiveSigmaQuery().scores(state)
        return state.probabilities[:, classes.index(self.target)]
