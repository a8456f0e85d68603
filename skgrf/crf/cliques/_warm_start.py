"""Starting a fit from an earlier model, whose data and classes may have differed."""

import warnings

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin

from skgrf._typing import Floats, Ints, Matrix
from skgrf.crf._model import Model
from skgrf.crf.cliques._rounds import Trainer, unique_in_order
from skgrf.exceptions import UnreachedWarning
from skgrf.graph import centred, find_origin


def resume(trainer: Trainer, old: Model) -> Floats:
    """Select the old cliques again, and return weights that give the old function."""
    risk, terms = trainer.risk, [old.vertex, old.edge]
    n_old = sum(term.inputs.shape[0] for term in terms if term.inputs is not None)
    # New labels get their share of a full budget: the last cliques are dropped.
    room = trainer.settings.budget * min(old.n_labelled / risk.targets.n_labelled, 1.0)
    share = min(room / max(n_old, 1), 1.0)

    weights = [term.constant[None] for term in terms[: len(risk.designs)]]
    for index, (basis, term) in enumerate(zip(trainer.bases, terms, strict=False)):
        if term.inputs is not None:
            kept = term.inputs[: int(term.inputs.shape[0] * share)]
            trainer.add(index, _nearest(kept, basis.gram.inputs))
        if len(basis.centres):
            with warnings.catch_warnings(action="ignore", category=UnreachedWarning):
                values = term(basis.gram.inputs[basis.centres]) - term.constant
            weights[index] = np.vstack([term.constant, basis.coordinates(values)])
    start = old.relabel(weights, risk.targets.classes)
    start[: risk.n_labels] *= trainer.settings.fit_intercept
    # After a change of kernel or of data, the old function may be worse than none.
    return min(start, risk.zeros(), key=lambda each: risk(each).risk)


def _nearest(old: Matrix, inputs: Matrix) -> Ints:
    """Find the training cliques that are, or are most like, the old centres."""
    if not old.shape[0] or old.shape[1] != inputs.shape[1]:
        return np.empty(0, dtype=np.int64)
    if sparse.issparse(old) or sparse.issparse(inputs):
        old, inputs = sparse.csr_array(old), sparse.csr_array(inputs)
    origin = find_origin(inputs)
    old, inputs = (centred(each, origin, inputs.dtype) for each in (old, inputs))
    return unique_in_order(pairwise_distances_argmin(old, inputs))
