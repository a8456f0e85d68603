"""Rules that say when more labels are no longer worth their price."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from skgrf._parameters import check_count, check_number
from skgrf.active._base import BaseLearner, session_of
from skgrf.query import ActiveSearchQuery

Rule = Callable[[Any], bool]


def as_rules(stop: Any) -> list[Rule]:
    """Return a `stop` argument as a list."""
    rules = list(stop) if isinstance(stop, list | tuple) else [stop]
    rules = [rule for rule in rules if rule is not None]
    for rule in rules:
        if not callable(rule) or isinstance(rule, type):
            raise TypeError(
                "stop must be a rule such as StablePredictionsStop(), a function from "
                f"the learner to True or False, or a list of these, not {rule!r}."
            )
    return rules


def first_to_stop(rules: list[Rule], learner: Any) -> Rule | None:
    """Return the first rule that says stop. All are asked, so that all keep track."""
    return next(iter([rule for rule in rules if rule(learner)]), None)


class _WindowStop(ABC):
    """Compare a measure of the learner with its values over the last few labels."""

    def __init__(self, tol: float, window: int) -> None:
        check_number("tol", tol)
        check_count("window", window, 1)
        self.tol, self.window = tol, window
        self._owner: object = None
        self._measures: dict[int, Any] = {}  # by the number of labels

    def __repr__(self) -> str:
        return f"{type(self).__name__}(tol={self.tol}, window={self.window})"

    def __call__(self, learner: BaseLearner) -> bool:
        """Take note of the learner, and tell whether it should stop."""
        if isinstance(getattr(learner, "strategy_", None), ActiveSearchQuery):
            raise ValueError(
                f"{type(self).__name__} cannot end a search: it may say stop while "
                "every pick is a target. Give a budget, or a function such as "
                "lambda learner: learner.strategy_.count_found(learner.labels_) >= 50."
            )
        n_labels, owner = len(learner.labeled_), session_of(learner).ledger
        # Measures of another session, or of labels since undone, say nothing.
        measures = self._measures if owner is self._owner else {}
        measures = {n: value for n, value in measures.items() if n < n_labels}
        start = max((n for n in measures if n <= n_labels - self.window), default=-1)
        earlier = {n: value for n, value in measures.items() if n >= start}
        now = self._measure(learner)
        self._owner = owner
        self._measures = {} if now is None else earlier | {n_labels: now}
        if now is None or start < 0:
            return False
        changes = (self._change(learner, then, now) for then in earlier.values())
        return all(change <= self.tol for change in changes)

    @abstractmethod
    def _measure(self, learner: BaseLearner) -> Any:
        """Return the measure, or None if it has no meaning yet."""

    @abstractmethod
    def _change(self, learner: BaseLearner, then: Any, now: Any) -> float:
        """Return the change between two measures, as a share."""


class RiskReductionStop(_WindowStop):
    """Stop when the last few labels have hardly lowered the risk.

    The risk is that of Σ-optimality, the sum of all entries of the posterior
    covariance. It says how well the labels cover the graph, whatever they are. The
    accuracy is measured by `ActiveLearner.audit`. A search refuses this rule.

    Parameters
    ----------
    tol : float, default=0.1
        Stop when the risk has fallen by at most this share of it.
    window : int, default=10
        Over how many labels. The rule must see that many before it can stop.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner, GRFClassifier, RiskReductionStop
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> learner = ActiveLearner(GRFClassifier()).fit(X)
    >>> rule = RiskReductionStop(tol=0.3)
    >>> learner.run(lambda rows: y[rows], stop=rule, progress=False).stopped_by_
    RiskReductionStop(tol=0.3, window=10)
    """

    def __init__(self, tol: float = 0.1, window: int = 10) -> None:
        super().__init__(tol, window)

    def _measure(self, learner: BaseLearner) -> float | None:
        model = session_of(learner).model
        covariance = model.field().covariance
        if covariance.unanchored[model.nodes].any():  # the risk is infinite
            return None
        # An unanchored component that holds no row of the pool can never be helped.
        ones = (~covariance.unanchored).astype(float)
        return float(ones @ covariance.dot(ones))

    def _change(self, learner: BaseLearner, then: float, now: float) -> float:
        return 1 - now / then if then else 0.0


class StablePredictionsStop(_WindowStop):
    """Stop when the last few labels have hardly changed the predictions on the pool.

    It never stops while all labels are alike. From two different ones on, the estimator
    must be able to predict. Stable predictions need not be right: the accuracy is
    measured by `ActiveLearner.audit`. A search refuses this rule.

    Parameters
    ----------
    tol : float, default=0.01
        Stop when at most this share of the predictions differs from what it was at
        each point of the window. For a regression, when the mean squared change is at
        most this share of the predictions' variance.
    window : int, default=10
        Over how many labels. The rule must see that many before it can stop.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from skgrf import ActiveLearner, StablePredictionsStop
    >>> X, y = make_moons(300, noise=0.05, random_state=0)
    >>> learner = ActiveLearner().fit(X)
    >>> _ = learner.run(y.__getitem__, stop=StablePredictionsStop(), progress=False)
    >>> len(learner.labeled_) < 20, learner.score(X, y)
    (True, 1.0)
    """

    def __init__(self, tol: float = 0.01, window: int = 10) -> None:
        super().__init__(tol, window)

    def _measure(self, learner: BaseLearner) -> np.ndarray | None:
        model = session_of(learner).model
        return model.guesses(np.arange(model.n_rows)) if model.labels_differ else None

    def _change(self, learner: BaseLearner, then: np.ndarray, now: np.ndarray) -> float:
        return session_of(learner).kind.change(then, now)
