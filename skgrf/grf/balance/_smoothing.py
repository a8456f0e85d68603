"""Smoothing the balanced probabilities over the graph, and calibrating them.

Arrays hold one class a row, but for those of the walk. benchmarks/tuning chooses the
constants.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

from skgrf._runtime import Buffers, in_blocks, is_blocked, is_large
from skgrf._typing import Floats, Ints, Mask
from skgrf.grf.balance._balance import LogitMap
from skgrf.grf.balance._walk import Walk

# Calibration adds _FLOOR to a node's probabilities, and raises them to the power
# exp(_LOG_POWER) * (the number of nodes within two steps) ** _PER_SUPPORT.
_LOG_POWER, _PER_SUPPORT, _FLOOR = -1.26, 0.22, 0.005
# From this many classes, a reordered copy of the graph is worth its memory, and so is
# padding the rows to a multiple of it, which vector instructions then cover.
_MANY_CLASSES = 16
# Two steps from a node may reach the whole graph, so few are followed at once.
_N_VISITED = 32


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
        local, spare = _walk_arrays(shares, buffers)
        places = self._walk(local.shape[1]).places  # the walk that `smooth` takes

        def scatter(block: slice) -> None:
            part = np.ascontiguousarray(shares[:, block])
            part = logit_map.probabilities(part, reached[block], is_large(n))
            local[places[block], :n_classes] = part.T
            local[places[block], n_classes:] = 0

        def gather(block: slice) -> None:
            part = local.take(places[block], axis=0)[:, :n_classes]
            self.calibrate(np.ascontiguousarray(part.T), block, shares[:, block])

        # A labelled node is not smoothed, as its label is better evidence.
        own = logit_map.probabilities(shares.take(labeled, axis=1), reached[labeled])
        in_blocks(scatter, n, n_classes)
        self.smooth(local, spare)
        in_blocks(gather, n, n_classes)
        shares[:, labeled] = own

    def smooth(self, local: Floats, spare: Floats) -> None:
        """Smooth in place, with the walk's rows. `spare` is alike, and overwritten."""
        walk = self._walk(local.shape[1])
        walk.step(local, spare, stay=1.0)
        walk.step(spare, local, stay=0.0)

    def visits(self, nodes: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield the nodes that `smooth` sums at each of `nodes`, and their weights."""
        weights, scales = self._weights, self._inverse_degrees
        for part in gen_batches(len(nodes), _N_VISITED):
            first = csr_array(weights[nodes[part]] * scales[nodes[part], None])
            both = csr_array(first + csr_array(first * scales) @ weights)
            for start, stop in pairwise(both.indptr):
                yield both.indices[start:stop], both.data[start:stop]

    def calibrate(
        self, smoothed: Floats, nodes: Ints | slice, out: Floats | None = None
    ) -> Floats:
        """Normalise smoothed sums, making them surer where more neighbours agree."""
        least = np.finfo(smoothed.dtype).tiny
        odds = smoothed * (1 / np.maximum(smoothed.sum(axis=0), least))
        odds += _FLOOR / len(smoothed)
        odds *= 1 / odds.max(axis=0)  # or a high power could underflow all classes
        np.log(odds, out=odds)
        odds *= self._powers[nodes].astype(odds.dtype)
        np.exp(odds, out=odds)
        return np.multiply(odds, 1 / odds.sum(axis=0, dtype=float), out=out)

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


def _walk_arrays(shares: Floats, buffers: Buffers) -> tuple[Floats, Floats]:
    """Return two arrays with a row for each node, in single precision if many.

    The second may be the memory of `shares`. Calibration's floor hides the rounding.
    """
    width, n = shares.shape
    if not is_large(n):
        return buffers.empty(n, width), shares.reshape(n, width)
    if width >= _MANY_CLASSES:
        width += -width % _MANY_CLASSES
    both: np.ndarray = buffers.empty(n * width).view(np.float32).reshape(2, n, width)
    return both[0], both[1]
