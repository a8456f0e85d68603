"""Undoing the harmonic function's collapse to one class, and calibrating the result.

Arrays hold one class a row, since numpy is much faster along long rows. The constants
are one setting for all data: benchmarks/tuning chooses them.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skgrf._runtime import (
    Buffers,
    checkpoint,
    in_blocks,
    in_threads,
    is_blocked,
    n_threads,
    sample_of,
)
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.balance._conductance import mean_conductances, winners
from skgrf.grf.balance._passes import logits, moments
from skgrf.grf.balance._walk import Walk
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
# Calibration adds _FLOOR to a node's probabilities, and raises them to the power
# exp(_LOG_POWER) * (the number of nodes within two steps) ** _PER_SUPPORT.
_LOG_POWER, _PER_SUPPORT, _FLOOR = -1.26, 0.22, 0.005
# From this many classes, a reordered copy of the graph is worth its memory.
_MANY_CLASSES = 16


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


class Smoother:
    """Summing the probabilities within two steps of a node, to even out stray ones."""

    def __init__(self, weights: csr_array) -> None:
        self._weights = weights

    def apply(
        self,
        logit_map: LogitMap,
        shares: Floats,
        reached: Mask,
        labeled: Ints,
        buffers: Buffers,
    ) -> None:
        """Turn the shares into smoothed and calibrated probabilities, in place."""
        n_classes, n = shares.shape
        local, places = buffers.empty(n, n_classes), self._walk(n_classes).places

        def scatter(block: slice) -> None:
            part = np.ascontiguousarray(shares[:, block])
            local[places[block]] = logit_map.probabilities(part, reached[block]).T

        def gather(block: slice) -> None:
            part = np.ascontiguousarray(local.take(places[block], axis=0).T)
            shares[:, block] = self.calibrate(part, block)

        in_blocks(scatter, n, n_classes)
        own = local[places[labeled]]
        self.smooth(local, shares.reshape(n, n_classes))
        in_blocks(gather, n, n_classes)
        # A labelled node is not smoothed, as its label is better evidence.
        shares[:, labeled] = own.T

    def smooth(self, local: Floats, spare: Floats) -> None:
        """Smooth in place, with the walk's rows. `spare` is alike, and overwritten."""
        walk = self._walk(local.shape[1])
        walk.step(local, spare, stay=1.0)
        walk.step(spare, local, stay=0.0)

    def sources(self, node: int) -> tuple[Ints, Floats]:
        """Return the nodes that `smooth` sums at one node, and their weights."""
        weights, scales = self._weights, self._inverse_degrees
        indptr, indices, data = weights.indptr, weights.indices, weights.data
        own = slice(indptr[node], indptr[node + 1])
        middles, first = indices[own], data[own] * scales[node]
        # The edges of all the neighbours. Indexing the matrix would take much longer.
        counts = indptr[middles + 1] - indptr[middles]
        starts = indptr[middles + 1] - counts.cumsum()
        edges = np.arange(counts.sum()) + starts.repeat(counts)
        second = (first * scales[middles]).repeat(counts) * data[edges]
        visits = np.bincount(np.r_[middles, indices[edges]], np.r_[first, second])
        sources = (visits > 0).nonzero()[0]
        return sources, visits[sources].astype(float)

    def calibrate(self, smoothed: Floats, nodes: Ints | slice) -> Floats:
        """Normalise smoothed sums, making them surer where more neighbours agree."""
        odds = smoothed * (1 / np.maximum(smoothed.sum(axis=0), 1e-300))
        odds += _FLOOR / len(smoothed)
        np.log(odds, out=odds)
        odds *= self._powers[nodes]  # never so large that all classes underflow
        np.exp(odds, out=odds)
        odds *= 1 / odds.sum(axis=0)
        return odds

    def _walk(self, n_classes: int) -> Walk:
        n_entries = n_classes * self._weights.shape[0]
        if n_classes >= _MANY_CLASSES and is_blocked(n_entries):
            return self._reordered_walk
        return Walk(self._weights, self._inverse_degrees)

    @cached_property
    def _reordered_walk(self) -> Walk:
        return Walk(self._weights, self._inverse_degrees, reorder=True)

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
        theirs = np.maximum(self._inverse_degrees * (weights @ own), 1)
        return np.exp(_LOG_POWER) * (own * theirs) ** _PER_SUPPORT
