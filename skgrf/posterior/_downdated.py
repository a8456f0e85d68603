"""Vectors that follow each label by subtraction."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from skgrf._runtime import compiled_if_large, jit
from skgrf._typing import Floats

# Estimates are drawn again once more than this share of them have halved.
_STALE_SHARE = 0.01


class DowndatedVector:
    """A vector that is kept up by subtraction, and recomputed before that drifts.

    An entry that has shrunk by the factor `shrinkage` has lost that many digits.
    """

    def __init__(self, shrinkage: float) -> None:
        self.values: Floats | None = None
        self._least: Floats | None = None
        self.floor = np.empty(0)
        self._shrinkage = shrinkage

    @property
    def is_estimate(self) -> bool:
        """Whether the values were last set to estimates."""
        return self._least is not None

    def get(self, compute: Callable[[], Floats]) -> Floats:
        """Return the values, computing them if there are none."""
        return self.set(compute()) if self.values is None else self.values

    def set(self, values: Floats, least: Floats | None = None) -> Floats:
        """Start afresh from `values`, and return them. Estimates stay above `least`."""
        # An estimate's error stays as it is while the value shrinks.
        self.floor = (self._shrinkage if least is None else 0.5) * values
        self.values, self._least = values, least
        return values

    def subtract(self, left: Floats, right: Floats, node: int, clamped: bool) -> None:
        """Take off ``left * right``, for a label at `node`."""
        if self.values is None:
            return
        # No strategy reads a labelled node, so it may shrink to nothing.
        self.floor[node] = -np.inf
        n_low = _subtract(self.values, left, right, self.floor)
        if self._least is not None:
            self._least[node] = 0
            np.maximum(self.values, self._least, out=self.values)
        self.values[node] = 0 if clamped else max(self.values[node], 0)
        if n_low > self.is_estimate * _STALE_SHARE * len(left):
            self.values = None

    def check(self) -> None:
        """Drop exact values that have been lowered in place, if any is too low."""
        if self.values is not None and (self.values < self.floor).any():
            self.values = None

    def copy(self) -> Self:
        """Return an independent copy."""
        twin = copy.copy(self)
        twin.floor = self.floor.copy()
        twin.values = None if self.values is None else self.values.copy()
        twin._least = None if self._least is None else self._least.copy()
        return twin


@jit(nogil=True)
def _subtract_kernel(values: Floats, left: Floats, right: Floats, floor: Floats) -> int:
    n_low = 0
    if len(right) == 1:
        factor = right[0]
        for i in range(len(values)):
            values[i] -= left[i] * factor
    else:
        for i in range(len(values)):
            values[i] -= left[i] * right[i]
    for i in range(len(values)):
        n_low += values[i] < floor[i]
    return n_low


@compiled_if_large(_subtract_kernel)
def _subtract(values: Floats, left: Floats, right: Floats, floor: Floats) -> int:
    """Subtract in place, and count the entries below `floor`. `right` broadcasts."""
    values -= left * right
    return int(np.count_nonzero(values < floor))
