"""Picking sequences by what they are worth for each position to be labelled."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from skgrf._typing import Floats, Ints
from skgrf.posterior import first_best
from skgrf.query._base import QueryStrategy, checked_scores
from skgrf.query._state import QueryState


class PerTokenQuery(QueryStrategy):
    """Pick the sequences with the most expected errors for each position.

    This is `ActiveLearner`'s default for sequences. A long one costs more to label, so
    its errors are divided by its length. Within a batch, a score is multiplied by 1
    less the largest cosine between the sequence and an earlier pick. That compares
    their doubtful positions, and counts rare features most. Until a second class is
    seen, the picks are random.

    A row that is no sequence counts as one position, and gets no such discount.

    Examples
    --------
    >>> from skgrf import ActiveLearner, KernelCRF, PerTokenQuery
    >>> texts = ["to Rome", "to Rome and Oslo", "Oslo"]
    >>> X = [[{"word": word} for word in text.split()] for text in texts]
    >>> learner = ActiveLearner(KernelCRF(), PerTokenQuery()).fit(X)
    >>> learner.teach(0, ["O", "LOC"]).query().tolist()
    [2]
    """

    allows_lookahead = True

    def scores(self, state: QueryState) -> Floats:
        """Return the expected share of wrong positions in each candidate."""
        if state.positions is None:
            errors = 1 - state.probabilities.max(axis=1)
        else:
            errors = _errors(state).sum(axis=1)
        return errors if np.ptp(errors) > 1e-9 else state.random

    def select_batch(self, state: QueryState, n_rows: int) -> Ints:
        """Pick rows in turn, each discounted by its likeness to those before."""
        if n_rows < 2 or state.positions is None:
            return super().select_batch(state, n_rows)
        scores, directions = checked_scores(self, state), _directions(state)
        likeness, picks = np.zeros(len(scores)), []
        is_free = np.ones(len(scores), dtype=bool)
        for _ in range(n_rows):
            free = np.flatnonzero(is_free)
            best = free[first_best((scores - np.abs(scores) * likeness)[free])]
            picks.append(best)
            is_free[best] = False
            picked = directions[[best]].T
            cosines = safe_sparse_dot(directions, picked, dense_output=True)
            likeness = np.maximum(likeness, cosines.ravel())
        return state.candidates[picks]


def _errors(state: QueryState, floor: float = 0.0) -> sparse.csr_array:
    """Return chances of error divided by the length, with a row for each candidate."""
    assert state.positions is not None
    rows, probabilities = state.positions.rows, state.positions.probabilities
    errors = np.maximum(1 - probabilities.max(axis=1), floor) / np.bincount(rows)[rows]
    entries = errors, (rows, np.arange(len(rows)))
    return sparse.csr_array(entries, shape=(state.n_rows, len(rows)))[state.candidates]


def _directions(state: QueryState) -> Any:
    """Return unit vectors of the candidates' features, weighted by doubt."""
    assert state.positions is not None
    features = state.positions.features
    if sparse.issparse(features):
        counts = np.bincount(features.indices, minlength=features.shape[1])
        rarity = np.log((features.shape[0] + 1) / (counts + 1))
        features = features @ sparse.diags_array(rarity)
    else:
        features = features - features.mean(axis=0)
    return normalize(_errors(state, 1e-9) @ features)
