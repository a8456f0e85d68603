"""Starting a fit from an earlier model, whose data and classes may have differed."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf._model import Model, Term, relabel
from skgrf.crf.cliques._problem import Problem
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import centred, find_origin


def resume(problem: Problem, old: Model, old_class: Ints) -> list[Floats]:
    """Select the old cliques again, and return weights that give the old function.

    `old_class` holds each class's number in the old model, or -1 for a new class.
    """
    risk, terms = problem.risk, [old.vertex, old.edge]
    n_old = sum(term.inputs.shape[0] for term in terms if term.inputs is not None)
    # New labels get their share of a full budget: the latest cliques make room.
    room = problem.trainer.plan.budget * min(old.n_labelled / problem.n_labelled, 1.0)
    share = min(room / max(n_old, 1), 1.0)

    weights = []
    for index, (basis, term) in enumerate(zip(risk.bases, terms, strict=False)):
        values = np.zeros((0, len(term.constant)))
        if basis.gram is not None and term.inputs is not None:
            kept = term.inputs[: int(term.inputs.shape[0] * share)]
            problem.trainer.add(index, _nearest(kept, basis.gram.inputs))
            if len(basis.centres):
                values = _kernel_scores(term, basis.gram.inputs[basis.centres])
        own = np.vstack([term.constant, basis.coordinates(values)])
        weights.append(relabel(own, len(old.vertex.constant), old_class, index + 1))
    # After a change of kernel or of data, the old function may be worse than none.
    return min(weights, risk.zeros(), key=lambda each: risk(each).risk)


def _nearest(old: Matrix, inputs: Matrix) -> Ints:
    """Find the training cliques that are, or are most like, the old centres."""
    if not old.shape[0] or old.shape[1] != inputs.shape[1]:
        return np.empty(0, dtype=np.int64)
    if sparse.issparse(old) or sparse.issparse(inputs):
        old, inputs = sparse.csr_array(old), sparse.csr_array(inputs)
    origin = find_origin(inputs)
    old, inputs = (centred(each, origin, inputs.dtype) for each in (old, inputs))
    found = pairwise_distances_argmin(old, inputs)
    return found[np.sort(np.unique(found, return_index=True)[1])]


def _kernel_scores(term: Term, inputs: Matrix) -> Floats:
    with warnings.catch_warnings():
        # A start may be poor: only predictions need warn of inputs far from a graph.
        warnings.simplefilter("ignore", UnreachedWarning)
        return term(inputs) - term.constant
