"""An exact interval for the hits in two strata together.

Given how many draws fell in each stratum, their hits are independent and
hypergeometric. The outcomes are ordered by an approximate bound (Zou and Donner's
MOVER), and the exact bound is the least total that makes an outcome as high as the
observed one plausible (Buehler 1957). How the total splits between the strata is
confined to a confidence set, whose error is taken from alpha (Berger and Boos 1994).
"""

import numpy as np
from scipy.special import ndtri

from skgrf._typing import Floats, Ints
from skgrf.sampling._hypergeometric import Sample, count_interval, hypergeometric_pmf

# These affect the width of the interval, never its coverage.
_CONFINING_SHARE = 0.02  # of alpha
_N_CELLS = 256


def total_interval(first: Sample, second: Sample, alpha: float) -> tuple[int, int]:
    """Bound the hits of both strata, with an error probability of at most `alpha`."""
    samples, spent = (first, second), _CONFINING_SHARE * alpha
    ranges = [count_interval(sample, spent / 2) for sample in samples]
    flipped = [
        (sample.size - most, sample.size - fewest)
        for sample, (fewest, most) in zip(samples, ranges, strict=True)
    ]
    level = (alpha - spent) / 2
    misses = _fewest_hits(first.flipped(), second.flipped(), flipped, level)
    return _fewest_hits(first, second, ranges, level), first.size + second.size - misses


def _fewest_hits(
    first: Sample, second: Sample, ranges: list[tuple[int, int]], level: float
) -> int:
    # The tail grows with either count. So testing a cell at its highest corner, and
    # taking the total of its lowest, can only widen the interval.
    (starts, ends), (other_starts, other_ends) = (_cells(*each) for each in ranges)
    pmf = hypergeometric_pmf(first.size, first.n_drawn, ends)
    other_pmf = hypergeometric_pmf(second.size, second.n_drawn, other_ends)
    at_least = np.pad(other_pmf, ((0, 0), (0, 1)))[:, ::-1].cumsum(axis=1)[:, ::-1]
    tails = pmf @ at_least[:, _frontier(first, second, level)].T
    totals = starts[:, None] + other_starts
    return int(totals.min(where=tails > level, initial=totals.max()))


def _cells(fewest: int, most: int) -> tuple[Ints, Ints]:
    """Split a range of counts, and return each part's first and last."""
    edges = np.unique(np.linspace(fewest, most + 1, _N_CELLS + 1).round().astype(int))
    return edges[:-1], edges[1:] - 1


def _frontier(first: Sample, second: Sample, level: float) -> Ints:
    """For each count in `first`, return the least in `second` that ranks as high."""
    (mean, slack), (other_mean, other_slack) = (
        _wilson(sample, -ndtri(level)) for sample in (first, second)
    )

    def bound(hits: Ints | int, other_hits: Ints | int) -> Floats:
        margin = np.hypot(slack[hits], other_slack[other_hits])
        return mean[hits] + other_mean[other_hits] - margin

    observed, hits = bound(first.n_hits, second.n_hits), np.arange(first.n_drawn + 1)
    # The bound rises with either count, so all the searches can bisect at once.
    low, high = np.zeros_like(hits), np.full_like(hits, second.n_drawn + 1)
    while (is_open := low < high).any():
        middle = np.minimum((low + high) // 2, second.n_drawn)
        is_high = bound(hits, middle) >= observed
        high = np.where(is_open & is_high, middle, high)
        low = np.where(is_open & ~is_high, middle + 1, low)
    return low


def _wilson(sample: Sample, z: float) -> tuple[Floats, Floats]:
    """Return each outcome's estimated hits, and their excess over Wilson's bound."""
    n = max(sample.n_drawn, 1)
    shares = np.arange(sample.n_drawn + 1) / n
    extra = z**2 / n * (sample.size - sample.n_drawn) / max(sample.size - 1, 1)
    half = np.sqrt(extra * shares * (1 - shares) + extra**2 / 4)
    lower = (shares + extra / 2 - half) / (1 + extra)
    return sample.size * shares, sample.size * (shares - lower)
