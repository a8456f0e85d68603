"""Tags are merged one by one, and a person's misses and false alarms count for all."""

import numpy as np

from skgrf._typing import Floats
from skgrf.votes._classes import ClassConsensus
from skgrf.votes._consensus import Consensus, Votes


class TagConsensus(Consensus):
    """The values are indicators. A row is as certain as its least certain tag."""

    def __init__(
        self, votes: Votes, decided: Floats | None = None, guesses: Floats | None = None
    ) -> None:
        rows, people, marks = votes.sorted()
        n_tags = marks.shape[1]
        cells = (rows[:, None] * n_tags + np.arange(n_tags)).ravel()
        self._cells = ClassConsensus(
            Votes(cells, people.repeat(n_tags), marks.ravel().astype(np.intp)),
            2,
            None if decided is None else decided.ravel(),
            None if guesses is None else _both_ways(guesses),
        )
        self.values = self._cells.values.reshape(-1, n_tags)
        self.certainty = self._cells.certainty.reshape(-1, n_tags).min(axis=1)
        self.spread = self._cells.spread[:, 1].reshape(-1, n_tags)
        self.reliability = self._cells.reliability

    def gains(self, spread: Floats, person: int | None) -> Floats:
        gains = self._cells.gains(_both_ways(spread), person)
        return gains.reshape(spread.shape).sum(axis=1)


def _both_ways(probabilities: Floats) -> Floats:
    return np.c_[1 - probabilities.ravel(), probabilities.ravel()]
