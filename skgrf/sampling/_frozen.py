"""Estimates and bounds for fixed predictions, from the labels of a random sample."""

from dataclasses import dataclass

import numpy as np

from skgrf._typing import Floats, Ints, Mask
from skgrf.sampling._acceptance import count_acceptable
from skgrf.sampling._hypergeometric import Sample, count_interval
from skgrf.sampling._strata import total_interval

UNKNOWN = -1


@dataclass(frozen=True)
class FrozenSample:
    """Predictions, and the labels of some that were drawn without replacement.

    Classes are numbers from 0. An `UNKNOWN` label counts against every bound, so that
    it does not matter why it is missing. `accuracy` needs one that is known.
    """

    predictions: Ints  # the most confident first
    drawn: Ints  # positions in `predictions`
    labels: Ints  # of `drawn`

    def accuracy(self, confidence: float) -> tuple[float, float, float]:
        """Return the share of right predictions, and its lower and upper bound."""
        size, n_unknown = len(self.predictions), int(np.sum(self.labels == UNKNOWN))
        n_right = int(np.sum(self.predictions[self.drawn] == self.labels))
        sample = Sample(size, len(self.drawn), n_right, n_unknown)
        lower, upper = np.divide(count_interval(sample, 1 - confidence), size).tolist()
        estimate = n_right / (len(self.drawn) - n_unknown)
        return estimate, min(lower, estimate), max(upper, estimate)

    def class_shares(self, others: Ints, n_classes: int, confidence: float) -> Floats:
        """Return three rows: each class's share, and its lower and upper bound.

        The shares are of the predicted items together with `others`, which are labels.
        """
        strata = [self._strata(code) for code in range(n_classes)]
        counts = np.array([self._estimate(*pair) for pair in strata])
        lower, upper = np.transpose(
            [total_interval(own, rest, 1 - confidence) for own, rest in strata]
        )
        known = np.bincount(others[others != UNKNOWN], minlength=n_classes)
        size, n_unknown = len(self.predictions), len(others) - known.sum()
        if not counts.any():  # nothing but labelled and skipped items
            counts = known + (not known.any()) * np.ones(n_classes)
        counts *= (size + n_unknown) / counts.sum()
        bounds = np.minimum(lower, counts), np.maximum(upper + n_unknown, counts)
        return (known + np.array([counts, *bounds])) / (size + len(others))

    def within(self, items: Mask) -> "FrozenSample":
        """Return the part on some `items`, which is a random sample of them too."""
        is_kept, positions = items[self.drawn], items.cumsum() - 1
        drawn = positions[self.drawn[is_kept]]
        return FrozenSample(self.predictions[items], drawn, self.labels[is_kept])

    def precision_and_recall(self, code: int, confidence: float) -> Floats:
        """Return two rows, each with an estimate and its lower and upper bound.

        An estimate is NaN if the sample says nothing of it.
        """
        own, rest = self._strata(code)
        alpha, found, missed = 1 - confidence, _scaled_up(own), _scaled_up(rest)
        # Recall rises with the hits and falls with the misses, so it takes one end of
        # each count's interval. The two counts share the risk.
        (least, most), (fewest_missed, most_missed) = (
            count_interval(each, alpha / 2) for each in (own, rest)
        )
        hits = np.array([[found, *count_interval(own, alpha)], [found, least, most]])
        totals = [[own.size] * 3, hits[1] + [missed, most_missed, fewest_missed]]
        with np.errstate(invalid="ignore"):
            estimates, lower, upper = (hits / totals).T
        lower, upper = np.nan_to_num(lower), np.nan_to_num(upper, nan=1)
        return np.c_[estimates, np.fmin(lower, estimates), np.fmax(upper, estimates)]

    def accept(self, wanted: Mask, precision: float, confidence: float) -> Ints:
        """Return the positions of the `wanted`, undrawn predictions that pass."""
        drawn, wrong = np.zeros((2, len(self.predictions)), bool)
        drawn[self.drawn] = True
        wrong[self.drawn] = self.predictions[self.drawn] != self.labels
        wanted = wanted & ~drawn
        head = count_acceptable(drawn, wrong, wanted, precision, 1 - confidence)
        return np.flatnonzero(wanted[:head])

    def _strata(self, code: int) -> list[Sample]:
        """Count a class among the items predicted to be of it, and among the rest."""
        is_predicted, samples = self.predictions == code, []
        for stratum in is_predicted, ~is_predicted:
            labels = self.labels[stratum[self.drawn]]
            hits, unknown = (int(np.sum(labels == each)) for each in (code, UNKNOWN))
            samples.append(Sample(int(stratum.sum()), len(labels), hits, unknown))
        return samples

    def _estimate(self, predicted: Sample, rest: Sample) -> float:
        """Return a class's count. A stratum with no label goes by the accuracy."""
        is_right = (self.predictions[self.drawn] == self.labels)[self.labels != UNKNOWN]
        accuracy = is_right.mean() if len(is_right) else 1.0
        found = np.nan_to_num(_scaled_up(predicted), nan=accuracy * predicted.size)
        return float(found + np.nan_to_num(_scaled_up(rest)))


def _scaled_up(sample: Sample) -> float:
    """Estimate the population's hits. It is NaN if there is no label to go by."""
    n_known = sample.n_drawn - sample.n_unknown
    if not n_known:
        return np.nan if sample.size else 0.0
    return sample.size * sample.n_hits / n_known
