"""Turning scores of any scale into strengths from 0 to 1."""

import numpy as np
from scipy.special import softmax

from skgrf._typing import Floats

# A guess counts by this power of its confidence, since most that are stated are high.
_CONFIDENCE_POWER = 3.0
# Logit per standard deviation of a score that is no probability.
_SHARPNESS = 2.0
# The steps of Sinkhorn's iteration, which evens out the classes of such scores.
_N_STEPS = 10
# How far from 1 the sum of rounded probabilities may be, and the share of rows that
# may be further off, as a language model's stated probabilities are.
_ROUNDING, _STRAYS = 0.11, 0.1


class ScoreScale:
    """What the pool's `scores` show of their scale. NaN is a gap.

    Probabilities, also as percentages or logarithms, stay as they are.
    Other scores have no meaningful zero: one class's
    name may be nearer to every text than another's. So they are standardised.
    """

    def __init__(self, scores: Floats) -> None:
        scores = _without_blank_rows(scores)
        several = scores[(~np.isnan(scores)).sum(axis=1) > 1]
        self._low = min(np.nanmin(scores, initial=0), 0)
        self._high = np.nanmax(scores, initial=self._low)
        self._form = next((e for e in _FORMS if _sum_to_one(e(several))), None)
        self._centres = np.zeros(scores.shape[1])
        self._offsets, self._spread = np.zeros(scores.shape[1]), 1.0
        if self._form is None:
            self._standardise(several)

    def strengths(self, scores: Floats) -> Floats:
        """Return the strength of each class in rows of scores, and 0 at the gaps."""
        scores = _without_blank_rows(scores)
        n_given = (~np.isnan(scores)).sum(axis=1)
        result, is_alone, is_shared = np.zeros(scores.shape), n_given == 1, n_given > 1
        confidences = (scores[is_alone] - self._low) / (self._high - self._low or 1.0)
        # A lone column is one class's score against the others, and no guess.
        power = _CONFIDENCE_POWER if scores.shape[1] > 1 else 1
        result[is_alone] = confidences.clip(0, 1) ** power
        if self._form is not None:
            shares = self._form(scores[is_shared]).clip(0, 1)
            result[is_shared] = shares / np.nansum(shares, 1, keepdims=True).clip(min=1)
        else:
            result[is_shared] = self._softmax(scores[is_shared])
        return np.nan_to_num(result)

    def _standardise(self, scores: Floats) -> None:
        counts = (~np.isnan(scores)).sum(axis=0)
        self._centres = np.nansum(scores, axis=0) / np.maximum(counts, 1)
        self._spread = float(np.nanstd(scores - self._centres)) or 1.0
        for _ in range(_N_STEPS):
            means = self._softmax(scores).sum(axis=0) / np.maximum(counts, 1)
            self._offsets -= np.log(means + 1e-12) * (counts > 0)

    def _softmax(self, scores: Floats) -> Floats:
        logits = (scores - self._centres) * (_SHARPNESS / self._spread) + self._offsets
        return softmax(np.where(np.isnan(logits), -np.inf, logits), axis=1)


def _from_percentages(scores: Floats) -> Floats:
    return scores / 100


def _from_logarithms(scores: Floats) -> Floats:
    return np.exp(scores.clip(max=1))


_FORMS = np.asarray, _from_percentages, _from_logarithms


def _sum_to_one(scores: Floats) -> bool:
    """Tell whether nearly all rows are probabilities. One with gaps may sum to less."""
    sums, has_gap = np.nansum(scores, axis=1), np.isnan(scores).any(axis=1)
    fits = (sums < 1 + _ROUNDING) & (has_gap | (sums > 1 - _ROUNDING))
    return not (scores < 0).any() and bool(np.sum(~fits) <= _STRAYS * len(scores))


def _without_blank_rows(scores: Floats) -> Floats:
    """Make gaps of rows that give every class 0, as a failed call and fillna do."""
    is_blank = (scores == 0).all(axis=1) & (scores.shape[1] > 1)
    return np.where(is_blank[:, None], np.nan, scores)
