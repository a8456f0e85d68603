"""The cheapest way for a `Wealth` to grow by a given amount, if the model is right.

Time runs from 0 to 1, while `stake` is bet at an even rate. Each item is drawn at a
rate of its own, its hazard. A high hazard costs labels, but an error that is drawn at
it loses little. The plan affects the cost alone, and never the guarantee.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from skgrf._typing import Floats

# The share of the wealth that a drawn error loses. At 0 an item is drawn for certain.
_LOSSES = np.r_[0, np.geomspace(0.003, 0.5, 24), 1 - np.geomspace(0.4, 0.01, 8)]
# The stakes to try, in units of the one that would do if there were no error.
_STAKES = np.geomspace(0.25, 80, 36)
_BINS_PER_LOGIT, _N_BISECTIONS = 4, 12


class Plan(NamedTuple):
    """How to draw the items that are left."""

    stake: float
    hazards: Floats  # infinite for the items to ask for in any case
    cost: float  # the expected number of items drawn


def cheapest_plan(chances: Floats, n_errors: int, need: float, staked: float) -> Plan:
    """Plan to add `need` to the log-wealth, against `n_errors` errors being left.

    `chances` are each item's of being an error, above 0 and below 1. An error that is
    found also brings in all that has been `staked` before.
    """
    _, bins = np.unique(np.floor(_BINS_PER_LOGIT * logit(chances)), return_inverse=True)
    sizes, errors = np.bincount(bins), np.bincount(bins, chances)
    stakes = _STAKES * max(need, 0.1) / n_errors
    with np.errstate(divide="ignore"):
        hazards = stakes[:, None] / _LOSSES
    drawn = -np.expm1(-hazards)
    # What an error is expected to add, beyond being one of those that are left.
    gains = drawn * (staked + _LOSSES + np.log1p(-_LOSSES))
    gains -= stakes[:, None] * (1 - drawn)

    def choose(log_prices: Floats) -> tuple[np.ndarray, Floats]:
        """Return each bin's best loss at a price of wealth, and the growth."""
        worth = np.exp(log_prices)[:, None, None] * (errors / sizes)[:, None]
        best = (worth * gains[:, None] - drawn[:, None]).argmax(axis=2)
        return best, n_errors * stakes + np.take_along_axis(gains, best, 1) @ errors

    low, high = np.full_like(stakes, -3.0), np.full_like(stakes, 20.0)
    for _ in range(_N_BISECTIONS):
        middle = (low + high) / 2
        suffices = choose(middle)[1] >= need
        low, high = np.where(suffices, low, middle), np.where(suffices, middle, high)
    best, growth = choose(high)
    costs = np.where(growth >= need, np.take_along_axis(drawn, best, 1) @ sizes, np.inf)
    k = costs.argmin()
    n_enough = len(chances) - n_errors + 1  # then too few are left to hold the errors
    if costs[k] < n_enough:
        return Plan(float(stakes[k]), hazards[k, best[k, bins]], float(costs[k]))
    is_asked = np.argsort(np.argsort(-chances, kind="stable")) < n_enough
    return Plan(0.0, np.where(is_asked, np.inf, 0), n_enough)
