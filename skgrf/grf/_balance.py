"""Undoing the harmonic function's collapse to one class, and calibrating the result.

Arrays hold one class a row, since numpy is much faster along long rows. The constants
are one setting for all data: docs/tuning.md says how they were chosen.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._progress import checkpoint
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf._conductance import mean_conductances, winners
from skgrf.grf._passes import logits, match_sizes, moments, walk_twice

_CONTRAST = 10.0  # the logit of a share that is one spread above its class's level
_TRUST = 30.0  # the logit of a share of 1, once the classes are well apart
_CUT_RATIOS = 0.6, 0.95  # of plain to balanced: no balancing below, and all of it above
_PSEUDO_COUNT, _DAMPING, _N_MATCHINGS = 3.0, 0.15, 5
# The log of the power that calibrates a node's probabilities, and the floor under them.
_LOG_POWER, _PER_SUPPORT, _FLOOR = -1.26, 0.22, 0.005


class LogitMap(NamedTuple):
    """A linear map from each class's harmonic share to its logit."""

    slope: Floats
    offset: Floats

    def odds(self, shares: Floats) -> Floats:
        """Return the exponentials of the logits, scaled to a maximum of 1 a column."""
        odds = logits(shares, self.slope, self.offset)
        return np.exp(odds, out=odds)

    def probabilities(self, shares: Floats, reached: Mask) -> Floats:
        """Return a distribution for each column of `shares`, or zeros if unreached."""
        local = self.odds(shares)
        local *= reached / local.sum(axis=0)
        return local


def fit_logit_map(
    weights: csr_array, shares: Floats, reached: Mask, counts: Ints
) -> LogitMap:
    """Balance the classes, as far as the plain `shares` have collapsed."""
    checkpoint()
    balanced, purity = _centre(shares, reached.astype(float), counts)
    plain = LogitMap(np.full(len(counts), _TRUST), np.zeros(len(counts)))
    # Shares that are all but 0 or 1, or that cut the graph more cleanly than the
    # balanced ones, have not collapsed. Balancing would only inflate the rare classes.
    graph = weights.indptr, weights.indices, weights.data
    one, other = (
        winners(shares, *logit_map, reached) for logit_map in (plain, balanced)
    )
    plain_cut, balanced_cut = mean_conductances(one, other, *graph, len(counts)) + 1e-6
    low, high = _CUT_RATIOS
    need = min(max(plain_cut / balanced_cut - low, 0) / (high - low), 1) * (
        1 - purity**2
    )
    return LogitMap(
        need * balanced.slope + (1 - need) * plain.slope, need * balanced.offset
    )


def _centre(shares: Floats, mass: Floats, counts: Ints) -> tuple[LogitMap, float]:
    """Rank each class by how far it stands above its own level across the graph.

    With few labels the shares are nearly constant, and the class with the highest level
    would win almost everywhere. Also return their variance, as a part of its maximum.
    """
    level, variance = moments(shares, mass)
    # The floor keeps rounding error from being magnified into a decision.
    spread = np.sqrt(variance + 1e-16)
    slope = _CONTRAST / np.sqrt(spread * np.sqrt(spread @ spread))
    centred = LogitMap(slope, -slope * level)
    # Then the classes' sizes move part of the way to the labels'.
    target = counts.astype(float) + _PSEUDO_COUNT
    target *= mass.sum() / target.sum()
    moves = match_sizes(centred.odds(shares), mass, target, _DAMPING, _N_MATCHINGS)
    purity = min(variance.sum() / max(1 - level @ level, 1e-16), 1)
    return LogitMap(slope, centred.offset + moves), purity


class Smoother:
    """Summing the probabilities within two steps of a node, to even out stray ones."""

    def __init__(self, weights: csr_array) -> None:
        self._weights = weights

    def smooth(self, local: Floats) -> Floats:
        """Return the smoothed probabilities at every node."""
        near = self._step(local.T)
        return np.ascontiguousarray(self._step(near + local.T).T)

    def sources(self, node: int) -> tuple[Ints, Floats]:
        """Return the nodes that `smooth` sums at one node, and their weights."""
        graph = self._weights.indptr, self._weights.indices, self._weights.data
        visits = walk_twice(self._inverse_degrees, *graph, node)
        sources = (visits > 0).nonzero()[0]
        return sources, visits[sources]

    def calibrate(self, smoothed: Floats, nodes: Ints | slice) -> Floats:
        """Normalise smoothed sums, making them surer where more neighbours agree."""
        totals = smoothed.sum(axis=0)
        floored = smoothed / np.maximum(totals, 1e-300) + _FLOOR / len(smoothed)
        odds = np.exp(np.log(floored / floored.max(axis=0)) * self._powers[nodes])
        return odds / odds.sum(axis=0)

    @cached_property
    def _inverse_degrees(self) -> Floats:
        degrees = self._weights @ np.ones(self._weights.shape[0])
        return 1 / np.where(degrees > 0, degrees, np.inf)

    @cached_property
    def _powers(self) -> Floats:
        weights = self._weights
        steps = weights.data * np.repeat(self._inverse_degrees, np.diff(weights.indptr))
        roots = csr_array(
            (np.sqrt(steps), weights.indices, weights.indptr), weights.shape
        )
        # How many neighbours of equal weight a node's edges are worth.
        own = np.maximum(roots @ np.ones(weights.shape[0]), 1) ** 2
        theirs = np.maximum(self._step(own[:, None])[:, 0], 1)
        return np.exp(_LOG_POWER) * (own * theirs) ** _PER_SUPPORT

    def _step(self, values: Floats) -> Floats:
        checkpoint()
        return self._inverse_degrees[:, None] * (self._weights @ values)
