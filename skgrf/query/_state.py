"""What a strategy may know when it picks."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.field import Covariance
from skgrf.grf import Predictor


class QueryState:
    """The pool as a strategy sees it. `ActiveLearner` makes one for each query.

    Within a batch, the rows picked so far count as labelled, with their predicted
    classes. Nothing is computed until it is read. Treat the arrays as read-only.

    Attributes
    ----------
    X : array-like
        The pool, as given to `ActiveLearner.fit`.
    candidates : ndarray of shape (n_candidates,)
        The rows that may be picked, in ascending order: neither labelled nor skipped.
    labeled : ndarray of shape (n_labeled,)
        The labelled rows.
    """

    def __init__(
        self,
        X: Any,
        candidates: Ints,
        labeled: Ints,
        field: Callable[[], Predictor],
        nodes: Ints,
        seed: int,
        own_probabilities: Callable[[Ints], Floats] | None = None,
    ) -> None:
        self.X = X
        self.candidates = candidates
        self.labeled = labeled
        self._nodes_of_rows = nodes
        self._seed = seed
        self._assumed: list[int] = []
        self._field = field
        self._own_probabilities = own_probabilities
        self._first_candidates = candidates
        # The learner's own serve until a pick has to be conditioned on. Most strategies
        # read only one of the two, so each is copied when it is first needed.
        self._own_predictor: Predictor | None = None
        self._own_covariance: Covariance | None = None

    @property
    def probabilities(self) -> Floats:
        """Class probabilities, of shape (n_candidates, n_classes).

        Until a class is known, there is one column of ones. They are the estimator's,
        and only a `GRFClassifier`'s follow the picks within a batch. A sequence gets
        the mean over its positions of the marginals in descending order.
        """
        if self._own_probabilities is not None:
            places = np.searchsorted(self._first_candidates, self.candidates)
            return self._first_probabilities[places]
        if not len(self._shared.classes):
            return np.ones((len(self.candidates), 1))
        return self._predictor.probabilities[self._nodes]

    @property
    def variances(self) -> Floats:
        """The field's posterior variances, of shape (n_candidates,)."""
        return self._covariance.variances(self._nodes)

    @property
    def random(self) -> Floats:
        """A number in [0, 1) for each candidate, fixed by the learner's seed."""
        draws = np.random.default_rng(self._seed).random(len(self._nodes_of_rows))
        return draws[self.candidates]

    @cached_property
    def _first_probabilities(self) -> Floats:
        assert self._own_probabilities is not None
        return self._own_probabilities(self._first_candidates)

    @cached_property
    def _shared(self) -> Predictor:
        """The learner's field. For some estimators, reading it builds a graph."""
        return self._field()

    @property
    def _nodes(self) -> Ints:
        """The node of each candidate."""
        return self._nodes_of_rows[self.candidates]

    @property
    def _covariance(self) -> Covariance:
        if not self._assumed:
            return self._shared.posterior.covariance
        if self._own_covariance is None:
            self._own_covariance = self._shared.posterior.covariance.copy()
        for node in self._unconditioned(self._own_covariance.observed):
            self._own_covariance.observe(node)
        return self._own_covariance

    @property
    def _predictor(self) -> Predictor:
        if not self._assumed:
            return self._shared
        if self._own_predictor is None:
            self._own_predictor = self._shared.copy()
        predictor = self._own_predictor
        for node in self._unconditioned(predictor.posterior.codes >= 0):
            codes = predictor.posterior.codes.copy()
            codes[node] = predictor.probabilities[node].argmax()
            predictor.set_labels(predictor.classes, codes)
        return predictor

    def _unconditioned(self, observed: np.ndarray) -> list[int]:
        start = len(self._assumed)
        while start and not observed[self._assumed[start - 1]]:
            start -= 1
        return self._assumed[start:]

    def _assume(self, row: int) -> None:
        """Treat `row` as labelled for the rest of the batch."""
        self.candidates = self.candidates[self.candidates != row]
        self.labeled = np.append(self.labeled, row)
        self._assumed.append(int(self._nodes_of_rows[row]))
