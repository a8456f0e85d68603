"""Choosing `alpha` for chains, by cross-validating a small model on a sample."""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from skgrf._typing import Floats, Ints
from skgrf.crf._settings import DEFAULT_ALPHA
from skgrf.crf.cliques._basis import Basis
from skgrf.crf.cliques._curvature import InverseHessian
from skgrf.crf.inputs._targets import Targets
from skgrf.crf.objective._lbfgs import minimise
from skgrf.crf.objective._risk import Risk
from skgrf.inference import Propagation, Structure

_ALPHAS = DEFAULT_ALPHA, 0.3, 1.0, 3.0, 10.0, 30.0
_N_FOLDS = 3
# These bound the cost: the sample's positions, the longest piece of a chain in it, and
# the model's cliques. The cliques are random, so that no held-out label shapes them.
_POSITIONS, _PIECE, _CLIQUES = 2000, 100, 200
_TOL, _MAX_ITER = 1e-3, 30
# With fewer labels than this in a fold, the default is kept.
_FEWEST = 10


def choose_alpha(targets: Targets, full: Basis) -> float:
    """Raise alpha while that lowers the Brier score of held-out marginals."""
    links = Structure.chains(np.diff(targets.structure.offsets)).edges
    are_chains = len(links) and np.array_equal(links, targets.structure.edges)
    if not are_chains or targets.symmetric or not full.gram.allows_subsets:
        return DEFAULT_ALPHA
    # Not the fit's own generator, so that passing `alpha_` as alpha repeats the fit.
    rng = np.random.RandomState(0)
    rows, lengths, folds = _sample(targets.structure, targets.labels, rng)
    structure, labels = Structure.chains(lengths), targets.labels[rows]
    known = np.flatnonzero(labels >= 0)
    known_folds = folds[structure.vertex_example[known]]
    if np.bincount(known_folds, minlength=_N_FOLDS).min() < _FEWEST:
        return DEFAULT_ALPHA
    sample = replace(targets, structure=structure, labels=labels, constraints=None)
    weights = targets.weights[targets.structure.vertex_example[rows]]
    gram = copy(full.gram)
    gram.inputs = gram.inputs[rows]
    basis = Basis(gram, _CLIQUES, np.float64, full.features[0, 0])
    basis.extend(rng.permutation(len(rows))[:_CLIQUES])
    truth = np.eye(len(targets.classes))[labels[known]]

    best, least_error = DEFAULT_ALPHA, np.inf
    starts: dict[int, Floats] = {}
    for alpha in _ALPHAS:
        held_out = np.empty_like(truth)
        for fold in range(_N_FOLDS):
            in_training = weights[structure.offsets[:-1]] * (folds != fold)
            training = replace(sample, weights=in_training)
            risk = Risk(training, [basis], alpha, Propagation())
            start = starts.get(fold, risk.zeros())
            precondition = partial(InverseHessian, risk, rng)
            state = minimise(risk, start, precondition, _TOL, _MAX_ITER).state
            starts[fold], is_held = state.weights, known_folds == fold
            held_out[is_held] = state.expected.vertex[known[is_held]]
        error = weights[known] @ ((held_out - truth) ** 2).sum(axis=1)
        if error >= least_error:
            break
        best, least_error = alpha, error
    return best


def _sample(
    structure: Structure, labels: Ints, rng: np.random.RandomState
) -> tuple[Ints, Ints, Ints]:
    """Return the positions of some pieces of the chains, their lengths and folds."""
    n, example = structure.n_vertices, structure.vertex_example
    size = min(_PIECE, max(n // _N_FOLDS, 2))
    starts = np.flatnonzero((np.arange(n) - structure.offsets[example]) % size == 0)
    lengths = np.diff(starts, append=n)
    order = rng.permutation(np.flatnonzero(np.maximum.reduceat(labels, starts) >= 0))
    kept = np.sort(order[lengths[order].cumsum() <= _POSITIONS])
    # A chain's pieces are correlated, so they share a fold if there are enough chains.
    owners = np.unique(example[starts[kept]], return_inverse=True)[1]
    folds = owners % _N_FOLDS
    if owners.max() + 1 < _N_FOLDS:
        folds = np.arange(len(kept)) * _N_FOLDS // len(kept)
    rows = np.concatenate([np.arange(lengths[i]) + starts[i] for i in kept.tolist()])
    return rows, lengths[kept], folds
