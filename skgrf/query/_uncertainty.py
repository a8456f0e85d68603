"""Uncertainty sampling."""

import numpy as np
from scipy.special import entr

from skgrf._parameters import check_option
from skgrf._typing import Floats
from skgrf.query._base import QueryStrategy
from skgrf.query._state import QueryState


def gini_impurity(probabilities: Floats) -> Floats:
    """Return the chance that two draws from each row's probabilities differ."""
    return np.maximum(1 - np.einsum("nk,nk->n", probabilities, probabilities), 0)


def margin_doubt(probabilities: Floats) -> Floats:
    """Return 1 less the gap between each row's two highest probabilities."""
    first, second = np.zeros((2, len(probabilities)))
    for column in probabilities.T:  # much faster than a partition of each row
        np.maximum(second, np.minimum(first, column), out=second)
        np.maximum(first, column, out=first)
    return 1 - (first - second)


_MEASURES = {
    "margin": margin_doubt,
    "entropy": lambda probabilities: entr(probabilities).sum(axis=1),
    "least_confident": lambda probabilities: 1 - probabilities.max(axis=1),
}


class UncertaintyQuery(QueryStrategy):
    """Pick the row whose class is least certain.

    It refines the borders between known classes, and is slow to find new ones. While
    all rows look alike, as before a second class is seen, it picks at random. Copies
    of a row that is labelled, or already in the batch, come after all other rows.

    Parameters
    ----------
    measure : {"margin", "entropy", "least_confident"}, default="margin"
        The score: 1 less the gap between the two highest probabilities, their entropy
        in nats, or 1 less the highest probability.

    Examples
    --------
    >>> from skgrf import ActiveLearner, GRFClassifier, UncertaintyQuery
    >>> from skgrf import graph_from_edges
    >>> path = graph_from_edges([(k, k + 1) for k in range(8)])
    >>> learner = ActiveLearner(GRFClassifier(path), UncertaintyQuery())
    >>> learner.fit(path.nodes).teach([0, 8], ["a", "b"]).query().tolist()
    [4]
    """

    allows_lookahead = True

    def __init__(self, measure: str = "margin") -> None:
        self.measure = measure

    def scores(self, state: QueryState) -> Floats:
        """Return each candidate's uncertainty, negative if it has a labelled copy."""
        check_option("measure", self.measure, _MEASURES)
        probabilities = state.probabilities
        is_flat = np.ptp(probabilities, axis=0).max() < 1e-9
        doubt = state.random if is_flat else _MEASURES[self.measure](probabilities)
        # Rounding must not decide between rows that are certain.
        doubt = np.where(doubt < 1e-12, 0, doubt)
        n_copies = state.n_labeled_copies
        # No measure exceeds the number of classes.
        return doubt - n_copies * (probabilities.shape[1] + 1)
