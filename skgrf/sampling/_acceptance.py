"""How many top-ranked items reach a precision, given the errors in a random sample.

Go through the population's errors in the order of the ranking. Wherever they lie,
which of them the sample holds is a draw without replacement. So one envelope bounds
the undrawn errors that come before the first, second, … drawn error, all at once, and
the cut may then be chosen after seeing the sample.
"""

from functools import lru_cache

import numpy as np
from scipy.special import logsumexp

from skgrf._typing import Floats, Ints, Mask
from skgrf.sampling._hypergeometric import log_comb

_N_BISECTIONS = 12


def count_acceptable(
    drawn: Mask, wrong: Mask, wanted: Mask, precision: float, alpha: float
) -> int:
    """Return the longest head of the ranking whose `wanted` items have `precision`.

    It is too long with probability at most `alpha`. Every drawn item that may be an
    error must be marked `wrong`. The `wanted` items are any that are not drawn.
    """
    size, n_drawn = len(drawn), int(drawn.sum())
    most = int(_allowed(size - n_drawn, precision))
    bounds = np.append(envelope(size, n_drawn, most, alpha), size + 1)
    seen = np.minimum(np.cumsum(drawn & wrong), len(bounds) - 1)
    is_certified = wanted & (bounds[seen] <= _allowed(np.cumsum(wanted), precision))
    return int(np.flatnonzero(is_certified).max(initial=-1)) + 1


def _allowed(n_items: Ints | int, precision: float) -> Floats:
    # 1 - 0.9 is a little less than 0.1.
    return np.floor(np.round((1 - precision) * n_items, 9))


@lru_cache(maxsize=16)
def envelope(size: int, n_drawn: int, most: int, alpha: float) -> Ints:
    """Bound the undrawn items before each drawn one, in a random order of them all.

    Each bound has the same level, the highest at which all hold together with
    probability 1 - `alpha`. Bounds above `most` are of no use, and are left out.
    """
    tails = _tails(size, n_drawn, most, alpha)

    def bounds_at(level: float) -> Ints:
        bounds = [start + np.sum(tail > level) for start, tail in tails]
        return np.array([bound for bound in bounds if bound <= most], np.intp)

    low, high = alpha / max(len(tails), 1), alpha  # the union bound holds at `low`
    for _ in range(_N_BISECTIONS):
        level = np.sqrt(low * high)
        holds = _probability_within(bounds_at(level), size, n_drawn) >= 1 - alpha
        low, high = (level, high) if holds else (low, level)
    return bounds_at(low)


def _tails(
    size: int, n_drawn: int, most: int, alpha: float
) -> list[tuple[int, Floats]]:
    """For each drawn item, give the chances that more than 0, 1, … undrawn precede it.

    Only those between ``alpha / n_drawn`` and `alpha` are kept, with their offset.
    """
    gaps, tails = np.arange(most + 1), []
    for k in range(n_drawn):
        ways = log_comb(gaps + k, k) + _log_endings(gaps, k, size, n_drawn)
        tail = 1 - np.exp(ways).cumsum()
        if tail[-1] > alpha:
            break
        kept = tail[(tail <= alpha) & (tail > alpha / n_drawn)]
        tails.append((int(np.sum(tail > alpha)), kept))
    return tails


def _probability_within(bounds: Ints, size: int, n_drawn: int) -> float:
    """Count the orders that keep to all `bounds`, by the undrawn items so far."""
    if not len(bounds):
        return 1.0
    ways, log_scale = np.ones(1), 0.0
    for bound in bounds:
        ways = np.pad(ways, (0, bound + 1 - len(ways))).cumsum()
        ways, log_scale = ways / ways[-1], log_scale + np.log(ways[-1])
    gaps = np.flatnonzero(ways)
    endings = _log_endings(gaps, len(bounds) - 1, size, n_drawn)
    return float(np.exp(logsumexp(np.log(ways[gaps]) + endings) + log_scale))


def _log_endings(gaps: Ints, k: int, size: int, n_drawn: int) -> Floats:
    """Return the log-probability of one start: k drawn, `gaps` undrawn, one drawn."""
    return log_comb(size - gaps - k - 1, n_drawn - k - 1) - log_comb(size, n_drawn)
