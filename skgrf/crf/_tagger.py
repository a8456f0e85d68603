"""Viterbi's labels straight from feature dicts, under the linear kernel.

For one sentence, building a `Batch` would take three times as long as all the rest.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from skgrf._runtime import jit
from skgrf._typing import Floats, Ints
from skgrf.crf._model import GRID_SHIFT, Model, on_grid
from skgrf.crf.inputs._constraints import read_constraints
from skgrf.crf.inputs._dicts import Vocabulary, look_up
from skgrf.crf.inputs._lists import PerExample, unstack
from skgrf.crf.kernels._gram import LinearScores
from skgrf.inference import viterbi


def make_tagger(model: Model) -> Callable[[Any], PerExample] | None:
    """Return a function that tags sentences, or None if the model does not allow it."""
    rules = model.constraints or read_constraints((), model.classes.tolist())
    scores = model.vertex.expansion
    if not (model.vocabulary and isinstance(scores, LinearScores)):
        return None
    if model.edge.expansion is not None or not rules.fits_any_length:
        return None
    pairwise = on_grid(model.edge.constant).reshape(1, *rules.pairs.shape) + rules.pairs
    linear = scores.weights, scores.offset + model.vertex.constant
    chain = pairwise, rules.first, rules.last
    return partial(_tag, model.vocabulary, linear, chain, model.classes)


def _tag(
    vocabulary: Vocabulary, linear: tuple, chain: tuple, classes: np.ndarray, X: Any
) -> PerExample:
    *entries, lengths = look_up(X, vocabulary)
    labels = viterbi(lengths, _scores(*entries, *linear), *chain)
    return unstack(classes[labels].tolist(), lengths.tolist())


@jit(nogil=True)
def _scores(
    columns: Ints, values: Floats, indptr: Ints, weights: Floats, intercept: Floats
) -> Floats:
    unary = np.zeros((len(indptr) - 1, len(intercept)))
    for t in range(len(unary)):
        for e in range(indptr[t], indptr[t + 1]):
            if columns[e] >= 0:
                for j in range(len(intercept)):
                    unary[t, j] += values[e] * weights[columns[e], j]
        for j in range(len(intercept)):
            unary[t, j] = unary[t, j] + intercept[j] + GRID_SHIFT - GRID_SHIFT
    return unary
