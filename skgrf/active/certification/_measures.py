"""What a certification counts as an error, and how the model looks for errors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from math import floor
from typing import Any, NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf._values import plain, show
from skgrf.active._session import Session
from skgrf.active.ledger import Goal
from skgrf.labels import matching
from skgrf.query import (
    ActiveSearchQuery,
    QueryState,
    QueryStrategy,
    RandomQuery,
    UncertaintyQuery,
)
from skgrf.sampling import Calibration

# Once there are this many labels, the strategy chooses among as many rows with the
# narrowest margins. So each pick is also likely to correct an error.
_SHORTLIST = 100


class Opinion(NamedTuple):
    """What the present model makes of some rows."""

    guesses: list  # the label that each would be left with
    doubts: Callable[[list], Floats]  # the chances that such labels are errors


class Measure(ABC):
    """Accuracy or recall. Each allows a number of errors among the unlabelled rows."""

    calibration: Calibration  # before any answer
    # The model's errors that may be left when sampling starts, per error allowed.
    ready: float
    # A model with n labels is also taken to be wrong on this many n-ths of the pool,
    # where it has seen no label and suspects nothing.
    unseen = 0.0
    freezes = True  # whether it tests the model's predictions
    allows_more = False  # whether labels can raise the number of errors allowed

    def __init__(self, session: Session, goal: Goal) -> None:
        self.session, self.goal = session, goal
        # As a float, 1 - 0.9 is a little less than 0.1.
        self._share = Fraction(str(goal.share))

    @abstractmethod
    def outcome(self, label: Any) -> Any:
        """Return something hashable, which differs where a prediction is an error."""

    @abstractmethod
    def allowed(self, outcomes: list) -> int:
        """Return how many errors may be left, given the labelled rows' `outcomes`."""

    @abstractmethod
    def bound(self, outcomes: list, n_errors: int) -> float:
        """Return the accuracy or recall if `n_errors` are left."""

    @abstractmethod
    def strategy(self, own: QueryStrategy) -> QueryStrategy:
        """Return what picks the rows that teach, given the learner's `own`."""

    @abstractmethod
    def opinion(self, state: QueryState, strategy: QueryStrategy) -> Opinion:
        """Ask the model about the candidates of `state`."""

    def obstacle(self) -> str | None:
        """Say why the goal does not fit the labels, if it does not."""
        return None

    def shortlist(self, state: QueryState, n_rows: int) -> Ints:
        """Return the candidates among which `n_rows` are to be picked."""
        return state.candidates


class Accuracy(Measure):
    """An error is a row whose predicted class, or set of tags, is wrong."""

    calibration, ready = Calibration(0.0, 1.5, (0.4, 0.3)), 0.7
    unseen = 1.0

    def outcome(self, label: Any) -> Any:
        return frozenset(label) if isinstance(label, list) else label

    def allowed(self, outcomes: list) -> int:
        return floor((1 - self._share) * len(self.goal.rows))

    def bound(self, outcomes: list, n_errors: int) -> float:
        return 1 - n_errors / len(self.goal.rows)

    def strategy(self, own: QueryStrategy) -> QueryStrategy:
        is_search = isinstance(own, ActiveSearchQuery)
        return self.session.model.default_strategy() if is_search else own

    def opinion(self, state: QueryState, strategy: QueryStrategy) -> Opinion:
        model, kind, rows = self.session.model, self.session.kind, state.candidates
        n_labels, classes = len(state.labeled), self.session.answers.classes
        if not (n_labels or model.labels_differ):
            return Opinion([None] * len(rows), lambda _: np.full(len(rows), 0.5))
        guesses = plain(list(model.guesses(rows)))
        if not model.labels_differ:  # Laplace's rule of succession
            return Opinion(guesses, lambda _: np.full(len(rows), 1 / (n_labels + 2)))
        chances = model.chances(rows)

        def doubts(labels: list) -> Floats:
            columns = {each: k for k, each in enumerate(classes.tolist())}
            # A last column stands for any class that the model no longer has.
            marks = np.zeros((len(rows), len(classes) + 1), bool)
            for row, label in enumerate(labels):
                names = [None] if label is None else kind.classes_in(label)
                marks[row, [columns.get(each, -1) for each in names]] = True
            others = 1 if kind.one_class_a_row else 1 - chances
            right = np.where(marks[:, :-1], chances, others).prod(axis=1)
            return 1 - right * ~marks[:, -1]

        return Opinion(guesses, doubts)

    def shortlist(self, state: QueryState, n_rows: int) -> Ints:
        has_margins = (
            self.session.kind.one_class_a_row and self.session.model.labels_differ
        )
        if len(state.labeled) < _SHORTLIST or not has_margins:
            return state.candidates
        order = np.argsort(-UncertaintyQuery().scores(state), kind="stable")
        return np.sort(state.candidates[order[: max(_SHORTLIST, 4 * n_rows)]])


class Recall(Measure):
    """An error is a target that no one has labelled: the prediction is "no target"."""

    calibration, ready = Calibration(0.0, 1.3, (1.5, 0.5)), 0.7
    freezes, allows_more = False, True

    @cached_property
    def target(self) -> Any:
        """The class to find, under its present name."""
        return self.session.ledger.renamed(self.goal.target, self.goal.number)

    def outcome(self, label: Any) -> bool:
        return bool(label == self.target)

    def allowed(self, outcomes: list) -> int:
        return floor(sum(outcomes) * (1 - self._share) / self._share)

    def bound(self, outcomes: list, n_errors: int) -> float:
        n_found = sum(outcomes)
        return n_found / (n_found + n_errors) if n_errors else 1.0

    def obstacle(self) -> str | None:
        # Any recall holds of a misspelt target, since no row has it.
        known, target = self.session.known, self.target
        is_text = {isinstance(each, str) for each in (*known.classes, target)}
        may_turn_up = len(known.classes) < 2 and len(is_text) < 2 and not known.fixed
        if target in known.classes or (
            may_turn_up and not matching(target, known.classes)
        ):
            return None
        return (
            f"The target {show(target)} is not one of the classes, {[*known.classes]}. "
            "Call certify with one of them as it is written there. If it has yet to "
            "turn up, teach an example, or list it in the learner's classes."
        )

    def strategy(self, own: QueryStrategy) -> QueryStrategy:
        # These are the strategies for a pool of which no graph can be built.
        is_graphless = isinstance(own, UncertaintyQuery | RandomQuery)
        if is_graphless and self.session.model.probabilities is not None:
            return _LikeliestTarget(self.target)
        return ActiveSearchQuery(self.target)

    def opinion(self, state: QueryState, strategy: QueryStrategy) -> Opinion:
        n_rows = len(state.candidates)
        chances = np.full(n_rows, 1 / (len(state.labeled) + 2))
        if self.session.counts.get(self.target):
            chances = strategy.scores(state)
        return Opinion([None] * n_rows, lambda _: chances)


class _LikeliestTarget(QueryStrategy):
    """A search by the estimator's own probabilities, at random until it has any."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def scores(self, state: QueryState) -> Floats:
        classes = state.classes.tolist()
        if self.target not in classes or len(classes) < 2:
            return state.random
        return state.probabilities[:, classes.index(self.target)]


def measure_of(session: Session, goal: Goal) -> Measure:
    """Return the measure that `goal` names."""
    return {"accuracy": Accuracy, "recall": Recall}[goal.measure](session, goal)
