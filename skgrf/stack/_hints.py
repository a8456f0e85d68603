"""Hints as a member of the stack, and what they change in its prior.

The constants are one setting for all data: benchmarks/hints/tuning.py chooses them.
"""

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.stack.combiners._classes import ClassCombiner
from skgrf.stack.features._features import View
from skgrf.stack.members._member import Labels, Member

# The weights before any label: of the hints, and of a field whose graph they follow.
_HINTS_PRIOR, _FIELD_PRIOR = 0.7, 0.45
# The autocorrelation from which they count as following it, and the power below that.
_FOLLOWING, _POWER = 0.65, 3.0
# With k classes, their sizes move k / (k + _MANY_CLASSES) times _BALANCE more than the
# least.
_LEAST_BALANCE, _BALANCE, _MANY_CLASSES = 0.3, 0.6, 20


class HintMember(Member):
    """The hints' `predictions` for the nodes, which are already fitted to the labels.

    A row's coordinates in its view are its predictions.
    """

    needs_labels = False

    def __init__(self, predictions: Floats, left_out: Floats) -> None:
        super().__init__(View(predictions))
        self.left_out, self.prior = left_out, [_HINTS_PRIOR]

    def fit(self, labels: Labels, seed: int) -> None:
        pass

    def predict(self, rows: Floats) -> Floats:
        return rows


class HintedCombiner(ClassCombiner):
    """For a stack with hints, whose `autocorrelation` and `shares` are `Opinions`'."""

    def __init__(self, labels: Labels, autocorrelation: float, shares: Floats) -> None:
        super().__init__(labels)
        self.relative_sizes = shares * len(shares)
        self._following = min(autocorrelation / _FOLLOWING, 1)

    def prior(self, n_members: int) -> tuple[list[float], list[float]]:
        # The other members know only the classes with labels, so they start at 0.
        return [_FIELD_PRIOR * self._following**_POWER, 0.0], [0.0]

    def terms(
        self, predictions: Floats, member: Member | None, left_out: Ints | None
    ) -> list[Floats]:
        is_seen = self.labels.targets.any(axis=0)
        if member is not None and member.needs_labels and not is_seen.all():
            # It cannot speak against a class that only the hints know.
            predictions = np.where(is_seen, predictions, 1 / is_seen.sum())
        return super().terms(predictions, member, left_out)

    @property
    def balance(self) -> float:
        # Among many classes, those with a label would swallow their neighbours.
        n_classes = len(self.labels.names)
        return _LEAST_BALANCE + _BALANCE * n_classes / (n_classes + _MANY_CLASSES)
