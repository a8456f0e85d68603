"""A bet against there being many errors left, which may be watched at every step.

In each round every item that is left is drawn by a toss of its own, with a probability
that may depend on all that has been seen. Each error multiplies the wealth: by
``exp(stake)`` if it is not drawn, and if it is, by the factor that makes the mean 1. So
wherever the errors lie, the wealth is a martingale that starts at 1, and by Ville's
inequality it ever reaches 1 / alpha with probability at most alpha.
"""

from typing import NamedTuple

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.sampling._frozen import UNKNOWN


def log_factors(stakes: Floats, drawn_in: Ints, inclusion: Floats) -> Floats:
    """Return what each item has added to the log-wealth, if it is an error.

    `drawn_in` is the round that drew it, or ``len(stakes)`` if none has, and
    `inclusion` the probability with which it did.
    """
    stakes = np.r_[stakes, 0]
    before = stakes.cumsum() - stakes
    lost = np.expm1(stakes[drawn_in]) * (1 - inclusion) / inclusion
    return before[drawn_in] + np.log1p(-lost)


class Wealth(NamedTuple):
    """What can be said of the log-wealth while some labels are unknown."""

    least: float  # if the last predictions are right for every unknown item
    factors: Floats  # what each item adds to that if it is unknown, and an error

    @classmethod
    def of(cls, labels: Ints, predictions: list[Ints], won: list[Floats]) -> "Wealth":
        """Add up the bets on sets of `predictions`, which have `won` log-factors.

        Where an earlier prediction differs from the last, an `UNKNOWN` label is taken
        to be whichever does more harm.
        """
        is_known, least, factors = labels != UNKNOWN, 0.0, np.zeros(len(labels))
        for predicted, each in zip(predictions, won, strict=True):
            is_same = predicted == predictions[-1]
            least += each[is_known & (predicted != labels)].sum()
            least += np.minimum(each[~is_known & ~is_same], 0).sum()
            factors += np.where(is_same, each, 0)
        return cls(float(least), factors)

    def floors(self, unknown: Mask) -> Floats:
        """Return the least log-wealth if at least 0, 1, … `unknown` items are errors.

        The errors are put wherever they do most harm, so it does not matter why an
        item is unknown.
        """
        totals = self.least + np.r_[0, np.sort(self.factors[unknown]).cumsum()]
        return np.minimum.accumulate(totals[::-1])[::-1]

    def most_errors(self, unknown: Mask, alpha: float) -> int:
        """Bound the errors among the `unknown` items, at every step at once."""
        return int(np.count_nonzero(self.floors(unknown)[1:] < -np.log(alpha)))
