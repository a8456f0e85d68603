"""What a certification's rounds and the present labels prove. No model is read."""

from functools import cached_property
from typing import Any

import numpy as np

from skgrf._typing import Ints, Mask
from skgrf.active._session import Session
from skgrf.active.certification._measures import measure_of
from skgrf.active.ledger import Freeze, Goal, Round
from skgrf.sampling import UNKNOWN, Wealth, log_factors


class Evidence:
    """A certification at one step of the ledger.

    Arrays go by the goal's rows, which may include some that have left the pool.
    """

    def __init__(self, session: Session, goal: Goal) -> None:
        ledger, self.goal = session.ledger, goal
        self.session, self.measure = session, measure_of(session, goal)
        self.steps = list(ledger.jobs[goal.number][1])
        self.rounds = [step for step in self.steps if isinstance(step, Round)]
        self.freezes = [step for step in self.steps if isinstance(step, Freeze)]
        self.rows = np.array(goal.rows)
        self._places = dict(zip(goal.rows, range(len(goal.rows)), strict=True))
        answered = [k for k in (*ledger.entries, *ledger.absent) if k in self._places]
        labels = {self._places[row]: ledger.label_of(row) for row in answered}
        self.labels = {k: label for k, label in labels.items() if label is not None}
        self.is_answered = self._mask(labels)  # labelled or skipped
        self.is_unknown = ~self._mask(self.labels)
        self.is_skipped = self.is_answered & self.is_unknown
        self.outcomes = list(map(self.measure.outcome, self.labels.values()))
        self.allowed = self.measure.allowed(self.outcomes)
        self.drawn = self.places([row for each in self.rounds for row in each.rows])
        self.is_drawn = self._mask(self.drawn)
        self._stakes = np.array([each.stake for each in self.rounds])
        sizes = np.array([len(each.rows) for each in self.rounds], np.intp)
        self._drawn_in = np.full(len(self.rows), len(sizes))
        self._drawn_in[self.drawn] = np.repeat(np.arange(len(sizes)), sizes)

    def places(self, rows: Any) -> Ints:
        """Return the positions of `rows` among the goal's."""
        return np.array([self._places[row] for row in rows], np.intp)

    @property
    def pending(self) -> Ints:
        """The positions of the rows that are drawn and wait for an answer."""
        return self.drawn[~self.is_answered[self.drawn]]

    @property
    def staked(self) -> float:
        """The sum of the rounds' stakes."""
        return float(self._stakes.sum())

    @cached_property
    def most_errors(self) -> int:
        """The most errors that can be left, at the goal's confidence."""
        alpha, wealths = 1 - self.goal.confidence, [self.wealth]
        # Pending rows count as errors, so the rounds before them may prove more.
        waiting = self._drawn_in[self.pending]
        waiting = waiting[self._stakes[waiting] > 0]
        if len(waiting):
            wealths.append(self._wealth_after(waiting.min()))
        return min(each.most_errors(self.is_unknown, alpha) for each in wealths)

    @property
    def is_done(self) -> bool:
        """Whether the promise holds."""
        return self.most_errors <= self.allowed

    @property
    def bound(self) -> float:
        """The least accuracy or recall, at the goal's confidence."""
        return self.measure.bound(self.outcomes, self.most_errors)

    def predictions(self, freeze: Freeze | None = None) -> list:
        """Return each row's frozen prediction: by default the latest, or else None."""
        if freeze is None and not self.freezes:
            return [None] * len(self.rows)
        freeze = freeze or self.freezes[-1]
        labels = [self.renamed(each, freeze.number) for each in freeze.labels]
        return [labels[k] for k in freeze.predictions]

    def renamed(self, label: Any, since: int) -> Any:
        """Return in the present names a label, or None, from before step `since`."""
        return None if label is None else self.session.ledger.renamed(label, since)

    @cached_property
    def wealth(self) -> Wealth:
        """That of all the rounds."""
        return self._wealth_after(len(self.rounds))

    def _wealth_after(self, n_rounds: int) -> Wealth:
        """Add up the first rounds' bets, each on the predictions of its time."""
        labels, predictions = self._encoded
        inclusion = np.ones(len(labels))
        inclusion[self.drawn] = [p for each in self.rounds for p in each.inclusion]
        later = [each.number for each in self.freezes[1:]]
        tested = np.searchsorted(later, [each.number for each in self.rounds])
        tested[n_rounds:] = -1
        won = [
            log_factors(self._stakes * (tested == k), self._drawn_in, inclusion)
            for k in range(len(predictions))
        ]
        return Wealth.of(labels, predictions, won)

    @cached_property
    def _encoded(self) -> tuple[Ints, list[Ints]]:
        """The labels and each set of predictions, as numbers that differ at errors."""
        numbers: dict[Any, int] = {}

        def encode(labels: Any) -> Ints:
            outcomes = map(self.measure.outcome, labels)
            return np.array([numbers.setdefault(e, len(numbers)) for e in outcomes])

        labels = np.full(len(self.rows), UNKNOWN)
        labels[list(self.labels)] = encode(self.labels.values())
        frozen: list = self.freezes or [None]
        return labels, [encode(self.predictions(e)) for e in frozen]

    def _mask(self, places: Any) -> Mask:
        mask = np.zeros(len(self.rows), bool)
        mask[list(places)] = True
        return mask
