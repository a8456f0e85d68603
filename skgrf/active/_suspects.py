"""Ranking the given labels by how little the others bear them out."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from skgrf._typing import Floats, Ints
from skgrf.active._models import Model, last_step, make_model
from skgrf.active._results import require_one_class_a_row

_N_FOLDS = 10


def rank_suspects(model: Model) -> Ints:
    """Return the labelled rows, the most doubtful label first."""
    require_one_class_a_row(model, "suspects")
    answers = model.answers
    if model.n_classes_seen < 2:  # no label speaks against another
        return answers.rows.copy()
    probabilities = _unseen_probabilities(model)
    own = probabilities[np.arange(len(answers.rows)), answers.codes]
    rival = np.where(
        answers.codes[:, None] == np.arange(len(answers.classes)), 0, probabilities
    ).max(axis=1)
    return answers.rows[np.lexsort((-rival, own))]


def _unseen_probabilities(model: Model) -> Floats:
    """Predict each labelled row without its label."""
    # A frozen estimator has not seen these labels, and would leave out its own.
    if model.trained_classes or not hasattr(last_step(model.template), "leave_one_out"):
        return _cross_validate(model)
    result, answers = last_step(model.estimator()).leave_one_out(), model.answers
    probabilities = np.zeros((len(answers.rows), len(answers.classes)))
    # It goes by the graph's order. A refitted estimator knows only the classes seen.
    order = np.argsort(model.nodes[answers.rows])
    is_whole = result.probabilities.shape[1] == len(answers.classes)
    columns = np.arange(len(answers.classes)) if is_whole else model.seen
    probabilities[np.ix_(order, columns)] = result.probabilities
    return probabilities


def _cross_validate(model: Model) -> Floats:
    answers, trial = model.answers, make_model(clone(model.template), model.X)
    trial.seed = model.seed
    # Dealt out class by class, which also copes with a class of one row.
    order = np.lexsort((answers.rows, answers.codes))
    folds = np.argsort(order) % _N_FOLDS
    probabilities = np.zeros((len(folds), len(answers.classes)))
    for fold in np.unique(folds):
        held = folds == fold
        rest = replace(answers, rows=answers.rows[~held], codes=answers.codes[~held])
        trial.set_answers(rest)
        try:
            probabilities[held] = trial.predict_proba(trial.items(answers.rows[held]))
        except ValueError as error:
            error.add_note(
                "suspects fits the estimator with some of the labels held out. If it "
                "needs more labels than that leaves, teach more first."
            )
            raise
    return probabilities
