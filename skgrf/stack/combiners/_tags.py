"""Tags are combined by one logistic model, which they all share."""

import numpy as np
from scipy.special import expit, logit

from skgrf._typing import Floats, Ints
from skgrf.stack.combiners._combiner import Combiner
from skgrf.stack.features._features import Features
from skgrf.stack.members._estimators import UserTagger
from skgrf.stack.members._member import Labels, Member
from skgrf.stack.members._ridge import kernel_ridges
from skgrf.stack.members._trees import TagTrees

# The logits that a member's step from 0 to 1 is worth, at a weight of 1.
_SCALE = 8.0
# The threshold is as if this many more tags had been predicted, and rightly.
_PSEUDO_HITS = 5.0


class TagCombiner(Combiner):
    """A tag's logit is that of its share of the labels, plus each member's departure.

    The members shrink a rare tag most, so each has a second weight, which fades as the
    tag's labels grow in number. Sharing the weights lets a tag with one example learn
    from the others how far to trust it.

    `spread` is how far the field's means are from the tags' shares, over all the nodes.
    """

    user_member = UserTagger

    def __init__(self, labels: Labels, spread: float) -> None:
        super().__init__(labels)
        self._counts = labels.weights @ labels.targets
        # Far from the labels, a field's means differ little, and yet tell much.
        shares = np.average(labels.targets, 0, labels.weights)
        self._gain = np.sqrt(np.mean(shares * (1 - shares))) / 2 / max(spread, 1e-9)

    @staticmethod
    def members(features: Features, seed: int) -> dict[str, Member]:
        return kernel_ridges(features) | {"trees": TagTrees(features.centred)}

    def prior(self, n_members: int) -> tuple[list[float], list[float]]:
        each = [1 / (1 + n_members), 0]
        return [0, 0, 1, *each], each

    def terms(
        self, predictions: Floats, member: Member | None, left_out: Ints | None
    ) -> list[Floats]:
        counts, n, terms = self._counts, self.labels.weights.sum(), []
        if left_out is not None:
            own = self.labels.weights[left_out, None]
            n = np.maximum(n - own, 0)
            counts = np.clip(counts - own * self.labels.targets[left_out], 0, n)
        shares = counts / np.maximum(n, 1e-300)
        if member is None:
            # The intercept takes two terms, since weights cannot be negative.
            ones = np.ones_like(predictions)
            terms = [-ones, ones, ones * logit((counts + 0.5) / (n + 1))]
            predictions = shares + self._gain * (predictions - shares)
        # The clip keeps a linear model from being sure of an outlier.
        departure = _SCALE * (predictions.clip(-0.5, 1.5) - shares)
        return [*terms, departure, departure / np.sqrt(1 + counts)]

    def loss(
        self, scores: Floats, targets: Floats, counts: Floats, prior_scores: Floats
    ) -> tuple[float, Floats]:
        value = np.sum(counts * (np.logaddexp(0, scores) - scores * targets))
        return value, counts * (expit(scores) - targets)

    def link(self, scores: Floats) -> Floats:
        return expit(scores.clip(-30, 30))

    def total_weight(self, weights: Floats) -> float:
        """Return the weight for a tag with the median number of labels."""
        return float(weights[-2] + weights[-1] / np.sqrt(1 + np.median(self._counts)))


def fit_threshold(probabilities: Floats, truth: Floats, weights: Floats) -> float:
    """Return half the best micro F1 that any threshold gives.

    Of calibrated probabilities, those above it give the best F1 (Lipton, Elkan and
    Naryanaswamy, 2014).
    """
    order = np.argsort(-probabilities, axis=None, kind="stable")
    counts = weights[order // truth.shape[1]]
    hits = (counts * truth.ravel()[order]).cumsum()
    totals = counts.cumsum() + hits[-1]
    return float(np.max((hits + _PSEUDO_HITS) / (totals + 2 * _PSEUDO_HITS)))
