"""How many items of a population are hits, given a sample without replacement."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skgrf._typing import Floats, Ints


class Sample(NamedTuple):
    """What a sample of a population showed."""

    size: int  # of the population
    n_drawn: int
    n_hits: int
    n_unknown: int = 0  # drawn, and may or may not be hits

    def flipped(self) -> "Sample":
        """Return the same sample, with the misses as hits."""
        return self._replace(n_hits=self.n_drawn - self.n_hits - self.n_unknown)


def count_interval(sample: Sample, alpha: float) -> tuple[int, int]:
    """Bound the population's hits. Each end is wrong with probability ≤ alpha / 2."""
    misses = _fewest_hits(sample.flipped(), alpha / 2)
    return _fewest_hits(sample, alpha / 2), sample.size - misses


def hypergeometric_pmf(size: int, n_drawn: int, totals: Ints) -> Floats:
    """Return the probabilities of 0 to `n_drawn` hits, a row for each of `totals`.

    scipy's takes many times as long for such a table.
    """
    hits, totals = np.arange(n_drawn + 1), totals[:, None]
    ways = log_comb(totals, hits) + log_comb(size - totals, n_drawn - hits)
    return np.exp(ways - log_comb(size, n_drawn))


def log_comb(n: Ints | int, k: Ints | int) -> Floats:
    """Return the logarithm of n choose k, which is -inf if k > n."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _fewest_hits(sample: Sample, level: float) -> int:
    def is_plausible(total: int) -> bool:
        pmf = hypergeometric_pmf(sample.size, sample.n_drawn, np.array([total]))
        return bool(pmf[0, sample.n_hits :].sum() > level)

    return bisect_left(range(sample.size), True, key=is_plausible)
