"""Ranking the given labels by how little the others bear them out."""

import numpy as np
from sklearn.base import clone

from skgrf._typing import Floats, Ints
from skgrf.active.adapters import Adapter, adapt
from skgrf.active.evaluation._scope import require_whole_rows
from skgrf.active.ledger import AnswerCache

_N_FOLDS = 10


def rank_suspects(model: Adapter) -> Ints:
    """Return the labelled rows, the most doubtful label first."""
    require_whole_rows(model.kind, "suspects")
    answers = model.consensus
    if len(answers.rows) < 2 or not model.labels_differ:  # none speaks against another
        return answers.rows.copy()
    held_out = model.left_out()
    held_out = _cross_validate(model) if held_out is None else held_out
    return answers.rows[model.kind.rank_doubts(answers.y, answers.codes, held_out)]


def _cross_validate(model: Adapter) -> Floats:
    """Return the held-out values or probabilities of the labelled rows."""
    trial, answers = adapt(clone(model.template), model.X, model.seed), model.answers
    predict = trial.predict_proba if model.kind.has_classes else trial.predict
    # Dealt out class by class, which also copes with a class of one row.
    folds = np.argsort(np.lexsort((answers.rows, answers.codes))) % _N_FOLDS
    outputs = []
    for fold in np.unique(folds):
        rows = answers.rows[folds == fold]
        others = answers.changed(dict.fromkeys(rows.tolist()), answers.known)
        trial.follow(AnswerCache(others))
        try:
            outputs.append(np.reshape(predict(trial.items(rows)), (len(rows), -1)))
        except ValueError as error:
            error.add_note(
                "suspects fits the estimator with some of the labels held out. If it "
                "needs more labels than that leaves, teach more first."
            )
            raise
    return np.concatenate(outputs)[np.argsort(np.argsort(folds, kind="stable"))]
