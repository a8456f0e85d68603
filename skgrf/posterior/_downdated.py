"""Vectors that follow each label by subtraction."""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from skgrf._typing import Floats

# Estimates are drawn again once more than this share of them have halved.
_STALE_SHARE = 0.01


class DowndatedVector:
    """A vector that is updated by subtraction, until that has lost too many digits.

    Once an entry has shrunk by the factor `shrinkage`, it must be computed afresh.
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

    def subtract(
        self, left: Floats, right: Floats | float, node: int, clamped: bool
    ) -> None:
        """Subtract ``left * right``, for a label at `node`."""
        if self.values is None:
            return
        # No strategy reads a labelled node, so it may shrink to nothing.
        self.floor[node] = -np.inf
        self.values -= left * right
        n_low = np.count_nonzero(self.values < self.floor)
        if self._least is not None:
            self._least[node] = 0
            np.maximum(self.values, self._least, out=self.values)
        self.values[node] = 0 if clamped else max(self.values[node], 0)
        if n_low > self.is_estimate * _STALE_SHARE * len(left):
            self.values = None

    def raise_floor(self, node: int) -> None:
        """Follow values that have grown, since `node` has lost its label."""
        if self.values is None:
            return
        if self.is_estimate or self.values[node] <= 0:
            self.values = None
        else:
            np.maximum(self.floor, self._shrinkage * self.values, out=self.floor)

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
