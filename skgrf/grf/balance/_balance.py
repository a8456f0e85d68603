"""Undoing the harmonic function's collapse to one class.

Arrays hold one class a row, since numpy is much faster along long rows. The constants
are one setting for all data: benchmarks/tuning chooses them.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import (
    checkpoint,
    in_blocks,
    in_threads,
    is_blocked,
    n_threads,
    sample_of,
)
from skgrf._typing import Floats, Mask
from skgrf.grf.balance._conductance import mean_conductances, winners
from skgrf.grf.balance._passes import logits, moments
from skgrf.stack import match_sizes

# Logit per standard deviation of a share above its class's mean.
_CONTRAST = 10.0
# Logit per unit of share, where no balancing is needed.
_TRUST = 30.0
# The conductance of the plain classes over that of the balanced ones. Below the first
# there is no balancing, and above the second all of it.
_CUT_RATIOS = 0.6, 0.95
# For matching the classes' sizes to the labels' shares.
_PSEUDO_COUNT, _DAMPING, _N_MATCHINGS = 3.0, 0.15, 5
# Lower logits would give denormal numbers in single precision, which are very slow.
_LEAST_SINGLE = -40.0


class LogitMap(NamedTuple):
    """A linear map from each class's harmonic share to its logit."""

    slope: Floats
    offset: Floats

    def odds(self, shares: Floats, is_single: bool = False) -> Floats:
        """Return the exponentials of the logits, scaled to a maximum of 1 a column."""
        odds = logits(shares, self.slope, self.offset)
        if is_single:
            odds = np.maximum(odds, _LEAST_SINGLE, dtype=np.float32)
        return np.exp(odds, out=odds)

    def probabilities(
        self, shares: Floats, reached: Mask, is_single: bool = False
    ) -> Floats:
        """Return a distribution for each column of `shares`, or zeros if unreached."""
        local = self.odds(shares, is_single)
        local *= reached / local.sum(axis=0)
        return local


class Balance(NamedTuple):
    """A logit map, and what it was fitted from."""

    logit_map: LogitMap
    strength: float  # of the balancing, from 0 to 1
    level: Floats  # the mean of each class's shares
    variance: Floats

    def refit(self, shares: Floats, mass: Floats, counts: Floats) -> LogitMap:
        """Return the map for similar shares, at nodes with the weights `mass`."""
        checkpoint()
        balanced = _centre(shares, mass, counts, *moments(shares, mass))[0]
        return _blend(balanced, self.strength)


def fit_balance(
    weights: csr_array, shares: Floats, reached: Mask, counts: Floats
) -> Balance:
    """Balance the classes, as far as the plain `shares` have collapsed.

    `counts` holds the total weight of each class's labels.
    """
    checkpoint()
    mass = reached.astype(float)
    matched, each, sample = shares, mass, sample_of(int(mass.sum()), len(counts))
    if not isinstance(sample, slice):
        nodes = np.flatnonzero(reached)[sample]
        matched = np.empty((len(counts), len(nodes)))
        each = np.full(len(nodes), mass.sum() / len(nodes))
    level, variance = measured = np.empty((2, len(counts)))

    def measure(rows: slice) -> None:
        measured[:, rows] = moments(shares[rows], mass)
        if matched is not shares:
            shares[rows].take(nodes, 1, matched[rows], mode="clip")

    in_blocks(measure, len(counts), len(mass), least=1)
    balanced, purity = _centre(matched, each, counts, level, variance)
    # Shares that are all but 0 or 1, or that cut the graph more cleanly than the
    # balanced ones, have not collapsed. Balancing would only inflate the rare classes.
    graph = weights.indptr, weights.indices, weights.data
    one, other = in_threads(
        lambda logit_map: winners(shares, *logit_map, reached),
        [_blend(balanced, 0.0), balanced],
        n_threads() if is_blocked(shares.size) else 1,
    )
    plain_cut, balanced_cut = mean_conductances(one, other, *graph, len(counts)) + 1e-6
    low, high = _CUT_RATIOS
    strength = min(max(plain_cut / balanced_cut - low, 0) / (high - low), 1)
    strength *= 1 - purity**2
    return Balance(_blend(balanced, strength), strength, level, variance)


def _blend(balanced: LogitMap, strength: float) -> LogitMap:
    slope = strength * balanced.slope + (1 - strength) * _TRUST
    return LogitMap(slope, strength * balanced.offset)


def _centre(
    shares: Floats, mass: Floats, counts: Floats, level: Floats, variance: Floats
) -> tuple[LogitMap, float]:
    """Return the map that centres each class's shares on their mean over the graph.

    With few labels the shares are nearly constant, and the class with the highest mean
    would win almost everywhere. Also return their purity: 1 if all shares are 0 or 1.
    """
    # The floor keeps rounding error from being magnified into a decision.
    spread = np.sqrt(variance + 1e-16)
    slope = _CONTRAST / np.sqrt(spread * np.sqrt(spread @ spread))
    centred = LogitMap(slope, -slope * level)
    # Then the classes' sizes move part of the way to the labels'.
    target = counts + _PSEUDO_COUNT
    target *= mass.sum() / target.sum()
    moves = match_sizes(centred.odds(shares), mass, target, 1.0, _DAMPING, _N_MATCHINGS)
    purity = min(variance.sum() / max(1 - level @ level, 1e-16), 1)
    return LogitMap(slope, centred.offset + moves), purity
