"""Each person's number is the true one plus noise of their own size."""

import numpy as np

from skgrf._typing import Floats
from skgrf.votes._consensus import Consensus, Votes, fixed_point

# Before any evidence, a person's noise has this share of the labels' variance.
_NOISE = 0.1
# The pseudo-votes that pull a person's noise to the crowd's, and the crowd's to that.
_PERSON_VOTES, _PRIOR_VOTES = 2.0, 0.2
_TOLERANCE = 1e-5


class NumberConsensus(Consensus):
    """Each row gets the mean of its votes, weighted by the people's precisions.

    The model helps to tell those precisions. It stays out of the mean, since the field
    draws a noisy label towards its prediction anyway.
    """

    def __init__(
        self, votes: Votes, decided: Floats | None = None, guesses: Floats | None = None
    ) -> None:
        rows, people, values = votes = votes.sorted()
        n_rows, unit = rows.max() + 1, values.std() or 1.0
        decided = np.full(n_rows, np.nan) if decided is None else decided
        guesses = np.full(n_rows, np.nan) if guesses is None else guesses
        noise, mean_noise = _noises(votes, decided, guesses, unit)
        noise, self._mean_noise = unit**2 * noise, unit**2 * mean_noise
        precisions = 1 / noise[people]
        total, is_open = np.bincount(rows, precisions), np.isnan(decided)
        # Measured from a row's first vote, so that equal votes give just that number.
        first = values[rows.searchsorted(np.arange(n_rows))]
        means = first + np.bincount(rows, precisions * (values - first[rows])) / total
        self.values = np.where(is_open, means, decided)
        self.spread = is_open / np.sqrt(total)
        self.certainty = unit**2 / (unit**2 + self.spread**2)
        self.reliability = np.sqrt(noise)

    def gains(self, spread: Floats, person: int | None) -> Floats:
        noise = self._mean_noise if person is None else self.reliability[person] ** 2
        return spread**4 / (spread**2 + noise)


def _noises(
    votes: Votes, decided: Floats, guesses: Floats, unit: float
) -> tuple[Floats, float]:
    """Return each person's variance and the crowd's, in `unit`, by EM."""
    model, heard = votes.people.max() + 1, np.flatnonzero(~np.isnan(guesses))
    rows = np.r_[votes.rows, heard]
    voices = np.r_[votes.people, np.full(len(heard), model)]
    centre, is_open = votes.values.mean(), np.isnan(decided)
    values = (np.r_[votes.values, guesses[heard]] - centre) / unit
    # A vote that nothing can be compared with says nothing of its person.
    is_checked = (np.bincount(rows) + ~is_open)[rows] > 1
    counts = np.bincount(voices, is_checked, model + 1)

    def update(log_noises: Floats) -> Floats:
        precisions = np.exp(-log_noises.clip(-50, 50))[voices]
        total = np.bincount(rows, precisions)
        means = np.bincount(rows, precisions * values) / total
        means = np.where(is_open, means, (decided - centre) / unit)
        errors = (values - means[rows]) ** 2 + (is_open / total)[rows]
        sums = np.bincount(voices, errors * is_checked, model + 1)
        crowd = (sums[:-1].sum() + _PRIOR_VOTES * _NOISE) / (
            counts[:-1].sum() + _PRIOR_VOTES
        )
        priors = np.r_[np.full(model, crowd), 1]
        noises = (sums + _PERSON_VOTES * priors) / (counts + _PERSON_VOTES)
        return np.log(np.r_[noises, crowd])

    start = np.log(np.r_[np.full(model, _NOISE), 1, _NOISE])
    variances = np.exp(fixed_point(update, start, _TOLERANCE))
    return variances[:model], variances[-1]
