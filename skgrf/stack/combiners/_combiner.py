"""What a stack needs to know of a kind of label."""

from abc import ABC, abstractmethod
from typing import ClassVar

from skgrf._typing import Floats, Ints
from skgrf.stack.features._features import Features
from skgrf.stack.members._estimators import UserMember
from skgrf.stack.members._member import Labels, Member


class Combiner(ABC):
    """The model ``output = link(Σ weight * term)``, for one set of labels.

    The field and each member give terms, which are functions of their predictions.
    """

    user_member: ClassVar[type[UserMember]]
    sums_to_one = False  # the weights
    prior_strength = 4.0  # the penalty on their squared distance from `prior`

    def __init__(self, labels: Labels) -> None:
        self.labels = labels

    @staticmethod
    @abstractmethod
    def members(features: Features, seed: int) -> dict[str, Member]:
        """Return the built-in members by name."""

    @abstractmethod
    def prior(self, n_members: int) -> tuple[list[float], list[float]]:
        """Return the weights before any label: of the field's terms and a member's."""

    def terms(
        self, predictions: Floats, member: Member | None, left_out: Ints | None
    ) -> list[Floats]:
        """Return the terms of a member's predictions, or with None of the field's.

        Later terms may be rows that broadcast to the first.
        If each was made without its own label, `left_out` has those labels' positions.
        """
        return [predictions]

    @abstractmethod
    def loss(
        self, scores: Floats, targets: Floats, counts: Floats, prior_scores: Floats
    ) -> tuple[float, Floats]:
        """Return the loss of the weighted sums of the terms, and its gradient.

        `counts` is a column that holds each label's weight.
        """

    @abstractmethod
    def link(self, scores: Floats) -> Floats:
        """Turn the weighted sums of the terms into outputs, maybe in place."""

    def total_weight(self, weights: Floats) -> float:
        """Return one number for the weights of a member's terms, for users to read."""
        return float(weights[0])
