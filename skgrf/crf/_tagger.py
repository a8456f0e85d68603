"""Viterbi's labels straight from feature dicts, under the linear kernel.

For one sentence, setting up the general route takes longer than its arithmetic.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.crf._constraints import Constraints
from skgrf.crf._dicts import Vocabulary, look_up
from skgrf.crf._lists import PerExample, unstack
from skgrf.crf._model import GRID_SHIFT, Model, on_grid
from skgrf.crf._monomials import LinearScores


@dataclass(frozen=True, eq=False)
class Tagger:
    """A fitted model, with its constraints."""

    model: Model
    vocabulary: Vocabulary
    constraints: Constraints

    def __call__(self, X: Any, classes: np.ndarray) -> PerExample:
        vertex, rules = self.model.vertex, self.constraints
        assert isinstance(vertex.expansion, LinearScores)
        pairwise = on_grid(self.model.edge.constant).reshape(rules.pairs.shape)
        *entries, lengths = look_up(X, self.vocabulary)
        unary = _scores(*entries, vertex.expansion.weights, vertex.constant)
        pairwise += rules.pairs
        labels = _viterbi(lengths, unary, pairwise, rules.first, rules.last)
        return unstack(classes[labels].tolist(), lengths.tolist())


def make_tagger(
    model: Model, vocabulary: Vocabulary | None, constraints: Constraints | None
) -> Tagger | None:
    """Return a tagger, or None if the model needs the general route."""
    if vocabulary is None or not isinstance(model.vertex.expansion, LinearScores):
        return None
    k = len(model.vertex.constant)
    rules = constraints or Constraints([], np.zeros((k, k)), np.zeros(k), np.zeros(k))
    return Tagger(model, vocabulary, rules) if rules.fits_any_length else None


@jit(nogil=True)
def _scores(
    columns: Ints, values: Floats, ends: Ints, weights: Floats, intercept: Floats
) -> Floats:
    unary = np.zeros((len(ends) - 1, len(intercept)))
    for t in range(len(unary)):
        for e in range(ends[t], ends[t + 1]):
            if columns[e] >= 0:
                for j in range(len(intercept)):
                    unary[t, j] += values[e] * weights[columns[e], j]
        for j in range(len(intercept)):
            unary[t, j] = unary[t, j] + intercept[j] + GRID_SHIFT - GRID_SHIFT
    return unary


@jit(nogil=True)
def _viterbi(
    lengths: Ints, below: Floats, pairwise: Floats, first: Floats, last: Floats
) -> Ints:
    """Overwrite the unary potentials in `below`. Ties fall as in `best_labels`."""
    labels, k, stop = np.zeros(len(below), dtype=np.int64), len(first), 0
    for length in lengths:
        start, stop = stop, stop + length
        for t in range(stop - 1, start - 1, -1):
            for i in range(k):
                top = last[i]
                if t + 1 < stop:
                    top = -np.inf
                    for j in range(k):
                        top = max(top, pairwise[i, j] + below[t + 1, j])
                below[t, i] += top
        for t in range(start, stop):
            for j in range(k):
                below[t, j] += pairwise[labels[t - 1], j] if t > start else first[j]
                if below[t, j] > below[t, labels[t]]:
                    labels[t] = j
    return labels
