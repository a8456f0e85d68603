"""Classes are combined in a logarithmic opinion pool: ``p ∝ exp(Σ w z + offsets)``."""

import numpy as np
from scipy.special import log_softmax

from skgrf._typing import Floats, Ints
from skgrf.stack._class_sizes import match_sizes
from skgrf.stack.combiners._combiner import Combiner
from skgrf.stack.features._features import Features
from skgrf.stack.members._estimators import UserClassifier
from skgrf.stack.members._member import Member
from skgrf.stack.members._ridge import kernel_ridges
from skgrf.stack.members._trees import class_trees

# The weights before any label. A field with no member beside it starts at 1.
_FIELD_PRIOR, _MEMBER_PRIOR = 0.6, 0.15
# That of the shares, over the number of classes: among many, they are mostly chance.
_SHARES_PRIOR = 0.8
# Shared among the classes, and added to probabilities before their logarithm is taken.
_FIELD_FLOOR, _MEMBER_FLOOR = 0.05, 0.2
# With k classes, a fit to their indicators is scaled by _SCALE + _PER_LOG_CLASS * ln k.
_SCALE, _PER_LOG_CLASS = 3.0, 2.0
# How far, in logarithms, the predicted class sizes move to the labels' smoothed shares.
_BALANCE, _PSEUDO_COUNT = 0.5, 10.0
# The step size of the iteration that moves them.
_STEP = 0.7


class ClassCombiner(Combiner):
    """A member's one term is its logits.

    The field's second term is the logarithm of the labels' shares, which is what
    remains when nothing predicts.
    """

    user_member = UserClassifier
    offsets: Floats | float = 0.0
    relative_sizes: Floats | float = (
        1.0  # of the classes before any label, on average 1
    )

    @staticmethod
    def members(features: Features, seed: int) -> dict[str, Member]:
        return kernel_ridges(features) | {"trees": class_trees(features.centred)}

    def prior(self, n_members: int) -> tuple[list[float], list[float]]:
        if not n_members:
            return [1.0, 0.0], [_MEMBER_PRIOR]
        return [_FIELD_PRIOR, _SHARES_PRIOR / len(self.labels.names)], [_MEMBER_PRIOR]

    def terms(
        self, predictions: Floats, member: Member | None, left_out: Ints | None
    ) -> list[Floats]:
        n_classes = predictions.shape[1]
        if member is None:
            shares = self._log_shares(left_out)
            return [np.log(predictions + _FIELD_FLOOR / n_classes), shares]
        if member.gives_probabilities:
            return [2 * np.log(predictions + _MEMBER_FLOOR / n_classes)]
        # The clip keeps a linear model from being sure of an outlier.
        scale = _SCALE + _PER_LOG_CLASS * np.log(n_classes)
        return [predictions.clip(-0.5, 1.5) * scale]

    def _log_shares(self, left_out: Ints | None) -> Floats:
        """Return those of the labels, by Laplace's rule of succession."""
        weights, targets = self.labels.weights, self.labels.targets
        counts = weights @ targets
        if left_out is not None:
            counts = np.maximum(counts - weights[left_out, None] * targets[left_out], 0)
        return np.log((counts + 1) / (counts + 1).sum(axis=-1, keepdims=True))

    def loss(
        self, scores: Floats, targets: Floats, counts: Floats, prior_scores: Floats
    ) -> tuple[float, Floats]:
        log_p = log_softmax(scores, axis=1)
        return -np.vdot(log_p, counts * targets), counts * (np.exp(log_p) - targets)

    def link(self, scores: Floats) -> Floats:
        scores += self.offsets
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=scores)
        scores *= 1 / scores.sum(axis=1, keepdims=True)
        return scores

    @property
    def balance(self) -> float:
        """How far `fit_offsets` moves the classes' sizes, from 0 to 1."""
        # Of two classes neither can hide, and picks at the border overstate the rarer.
        return _BALANCE * max(1 - 2 / len(self.labels.names), 0)

    def fit_offsets(self, probabilities: Floats) -> None:
        """Move the classes' sizes in these outputs part of the way to the labels'.

        Otherwise a class with few labels wins few rows, and so is seldom asked about.
        """
        n_rows = len(probabilities)
        counts = (
            self.labels.weights @ self.labels.targets
            + _PSEUDO_COUNT * self.relative_sizes
        )
        self.offsets = match_sizes(
            np.ascontiguousarray(probabilities.T),
            np.ones(n_rows),
            n_rows * counts / counts.sum(),
            _STEP * self.balance,
            _STEP * (1 - self.balance),
            5,
        )
