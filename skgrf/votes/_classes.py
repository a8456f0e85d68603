"""Dawid and Skene's model, with each person shrunk towards the crowd.

A row's votes are judged by confusions that are counted on the other rows alone, as in
collapsed variational Bayes. So the evidence is that of held-out rows, and can choose
how far to shrink, and how far to trust the model.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from skgrf._typing import Floats, Ints
from skgrf.votes._consensus import Consensus, Votes, fixed_point

# Before any evidence, a person knows the class this often, and else guesses by the
# classes' shares. That belief is worth so many votes.
_COMPETENCE, _PRIOR_VOTES = 0.8, 10.0
# The pseudo-votes that pull the crowd's confusions of a class towards such guessing.
_CROWD_VOTES = 80.0
# Shared among the classes, and added to the model's probabilities.
_FLOOR = 0.02
# Of the fit on which the strengths are chosen, and of the last.
_ROUGH, _TOLERANCE = 1e-2, 1e-4


class _Strengths(NamedTuple):
    """What the evidence chooses, as logarithms to base 2."""

    confusion: float = 4  # pseudo-votes in each class of a person's confusions
    accuracy: float = 3  # pseudo-votes in a person's accuracy
    model: float = -6  # the power of the model's probabilities


_GRIDS = {"confusion": np.arange(1.0, 9), "accuracy": np.arange(0.0, 7)}
_MODEL_GRID = np.r_[-6, -3, -2, -1.5:1.6:0.5]


class ClassConsensus(Consensus):
    """Each row gets the likeliest of the classes that it has a vote for.

    The votes' values, and `decided`, are positions among `n_classes`.
    """

    def __init__(
        self,
        votes: Votes,
        n_classes: int,
        decided: Floats | None = None,
        guesses: Floats | None = None,
    ) -> None:
        crowd = _Crowd(votes.sorted(), n_classes, decided, guesses)
        strengths, q = _Strengths(), crowd.start()
        # The model starts silent, or one that is sure and wrong would discredit all.
        for _ in range(1 if guesses is None else 2):
            q = fixed_point(partial(crowd.update, strengths=strengths), q, _ROUGH)
            strengths = crowd.choose(q, strengths)
        q = fixed_point(partial(crowd.update, strengths=strengths), q, _TOLERANCE)
        # Rounded, so that a tie goes to the first class on every machine.
        self.values = np.where(crowd.is_possible, q.round(9), -1).argmax(axis=1)
        self.spread, self.certainty = q, q[np.arange(len(q)), self.values]
        self.reliability, self._mean_accuracy = crowd.accuracies(q, strengths)
        self._shares = crowd.shares

    def gains(self, spread: Floats, person: int | None) -> Floats:
        accuracy = self._mean_accuracy if person is None else self.reliability[person]
        confusion = _guessing(_competence(accuracy, self._shares), self._shares)
        after = (spread**2 @ confusion**2 / (spread @ confusion)).sum(axis=1)
        return after - (spread**2).sum(axis=1)


class _Crowd:
    """The model's equations. `q` holds the probabilities of each row's true class."""

    def __init__(
        self,
        votes: Votes,
        n_classes: int,
        decided: Floats | None,
        guesses: Floats | None,
    ) -> None:
        self.rows, self.people, self.said = votes
        self.is_said = self.said[:, None] == np.arange(n_classes)
        self.by_row, self.by_person = _summing(self.rows), _summing(self.people)
        self.by_class = _summing(self.said, n_classes)
        _, self.pairs = np.unique(self.people * n_classes + self.said, False, True)
        self.by_pair = _summing(self.pairs)
        self.counts = self.by_row @ self.is_said.astype(float)
        n_voices = self.counts.sum(axis=1)
        self.is_possible, self.barred = self.counts > 0, np.zeros_like(self.counts)
        if decided is not None:
            known = np.flatnonzero(~np.isnan(decided))
            self.is_possible[known] = decided[known, None] == np.arange(n_classes)
            self.barred[known] = np.where(self.is_possible[known], 0, -np.inf)
            n_voices[known] += 1
        guesses = np.full_like(self.counts, np.nan) if guesses is None else guesses
        n_voices += ~np.isnan(guesses[:, 0])
        # A vote that nothing can be compared with says nothing of its person.
        self.is_checked = 1.0 * (n_voices[self.rows] > 1)
        # Of those votes alone, since some answers get more second opinions than others.
        sizes = self.by_class @ self.is_checked + 1
        self.shares = sizes / sizes.sum()
        self.voice = np.nan_to_num(np.log((guesses + _FLOOR / n_classes) / self.shares))

    def start(self) -> Floats:
        confusion = _guessing(_COMPETENCE, self.shares)
        likelihood = self.counts @ np.log(confusion).T
        return softmax(np.log(self.shares) + likelihood + self.barred, axis=1)

    def update(self, q: Floats, strengths: _Strengths) -> Floats:
        q = q.clip(0)
        q /= q.sum(axis=1, keepdims=True)
        prior = self._log_prior(strengths.model)
        return softmax(prior + self._log_likelihood(q, strengths), axis=1)

    def choose(self, q: Floats, strengths: _Strengths) -> _Strengths:
        """Return the mean of each strength's grid, weighted by the evidence."""
        prior = self._log_prior(strengths.model)
        for name, grid in _GRIDS.items():
            trials = (strengths._replace(**{name: each}) for each in grid)
            joints = (prior + self._log_likelihood(q, each) for each in trials)
            strengths = strengths._replace(**{name: _average(grid, joints)})
        likelihood = self._log_likelihood(q, strengths)
        joints = (self._log_prior(each) + likelihood for each in _MODEL_GRID)
        return strengths._replace(model=_average(_MODEL_GRID, joints))

    def accuracies(self, q: Floats, strengths: _Strengths) -> tuple[Floats, float]:
        """Return the share of each person's votes that is right, and of the crowd's."""
        hits = q[self.rows, self.said] * self.is_checked
        mean, pseudo = self._crowd_accuracy(hits), 2**strengths.accuracy
        totals = self.by_person @ self.is_checked
        return (self.by_person @ hits + pseudo * mean) / (totals + pseudo), mean

    def _log_prior(self, model: float) -> Floats:
        logits = np.log(self.shares) + 2**model * self.voice
        return logits - _log_total(logits)

    def _log_likelihood(self, q: Floats, strengths: _Strengths) -> Floats:
        return self.by_row @ np.log(self._likelihoods(q, strengths)) + self.barred

    def _likelihoods(self, q: Floats, strengths: _Strengths) -> Floats:
        """Return the chance of each vote under each true class, from the other rows."""
        own = q[self.rows] * self.is_checked[:, None]
        hits = own[np.arange(len(own)), self.said]
        mean = self._crowd_accuracy(hits)
        chances, diagonal = self._crowd_confusions(own, mean)
        # The person's odds of being right, over the crowd's on the same classes.
        pseudo = 2**strengths.accuracy
        n_votes = self._others(self.is_checked) + pseudo
        right = self._others(hits) + pseudo * mean
        usual = self._others(np.einsum("vk,vk->v", own, diagonal)) + pseudo * mean
        odds = (right / (n_votes - right) * (n_votes - usual) / usual)[:, None]
        chances *= np.where(self.is_said, odds, 1) / (1 + (odds - 1) * diagonal)
        pseudo = 2**strengths.confusion
        alike = (self.by_pair @ own)[self.pairs] - own
        return (alike + pseudo * chances) / (self._others(own) + pseudo)

    def _crowd_accuracy(self, hits: Floats) -> float:
        prior = _COMPETENCE + (1 - _COMPETENCE) * self.shares @ self.shares
        total = self.is_checked.sum() + _PRIOR_VOTES
        return min((hits.sum() + _PRIOR_VOTES * prior) / total, 1 - 1e-6)

    def _crowd_confusions(self, own: Floats, accuracy: float) -> tuple[Floats, Floats]:
        """Return the crowd's chance of each vote, and of the truth, by true class."""
        prior = _guessing(_competence(accuracy, self.shares), self.shares)
        table = self.by_class @ own + _CROWD_VOTES * prior.T  # by vote and truth
        in_row = self.counts[self.rows]
        totals = table.sum(axis=0) - own * in_row.sum(axis=1, keepdims=True)
        alike = table[self.said] - own * in_row[self.is_said][:, None]
        return alike / totals, (np.diag(table) - own * in_row) / totals

    def _others(self, values: Floats) -> Floats:
        """Return for each vote the sum of `values` over its person's other votes."""
        return (self.by_person @ values)[self.people] - values


def _average(grid: Floats, log_joints: Iterable[Floats]) -> float:
    return softmax([_log_total(each).sum() for each in log_joints]) @ grid


def _log_total(logits: Floats) -> Floats:
    # scipy's logsumexp spends longer on its checks than a whole step takes.
    top = logits.max(axis=1, keepdims=True)
    return top + np.log(np.exp(logits - top).sum(axis=1, keepdims=True))


def _guessing(competence: float, shares: Floats) -> Floats:
    """Return the confusions of one who knows the class, or else guesses by `shares`."""
    return competence * np.eye(len(shares)) + (1 - competence) * shares


def _competence(accuracy: float, shares: Floats) -> float:
    chance = min(float(shares @ shares), 1 - 1e-6)
    return float(np.clip((accuracy - chance) / (1 - chance), 0.01, 1 - 1e-6))


def _summing(groups: Ints, n_groups: int | None = None) -> csr_array:
    """Return the matrix that sums over the votes of each group."""
    n = len(groups)
    shape = n_groups or groups.max() + 1, n
    return csr_array((np.ones(n), (groups, np.arange(n))), shape)
