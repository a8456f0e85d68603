"""Viterbi's labels straight from feature dicts, under the linear kernel.

For one sentence, setting up the general route takes longer than its arithmetic.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.crf._model import GRID_SHIFT, Model, on_grid
from skgrf.crf.inputs._constraints import Constraints
from skgrf.crf.inputs._dicts import Vocabulary, look_up
from skgrf.crf.inputs._lists import PerExample, unstack
from skgrf.crf.primal._monomials import LinearScores
from skgrf.inference import tree_labels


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
        labels = _decode(lengths, unary, pairwise[None], rules.first, rules.last)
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
def _decode(
    lengths: Ints, unary: Floats, pairwise: Floats, first: Floats, last: Floats
) -> Ints:
    """Do as `best_labels` does on chains, without building a `Structure`."""
    n = len(unary)
    offsets, edges = np.zeros(len(lengths) + 1, np.int64), np.empty((n, 2), np.int64)
    parent_edge, labels = np.arange(n), np.empty(n, np.int64)
    for t in range(n):
        edges[t, 0], edges[t, 1] = t - 1, t
    for i in range(len(lengths)):
        start = offsets[i]
        stop = offsets[i + 1] = start + lengths[i]
        if stop > start:
            parent_edge[start] = -1
            for j in range(len(first)):
                unary[start, j] += first[j]
                unary[stop - 1, j] += last[j]
    chains, order = np.arange(len(lengths)), np.arange(n)
    tree_labels(chains, offsets, order, parent_edge, edges, pairwise, unary, labels)
    return labels
