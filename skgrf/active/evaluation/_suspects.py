"""Ranking the given labels by how little the others bear them out."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from skgrf._typing import Floats, Ints
from skgrf.active._results import require_one_class_a_row
from skgrf.active.adapters import (
    Model,
    TargetFieldModel,
    TargetModel,
    last_step,
    make_model,
)

_N_FOLDS = 10


def rank_suspects(model: Model) -> Ints:
    """Return the labelled rows, the most doubtful label first."""
    if isinstance(model, TargetModel):
        return _rank_targets(model)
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


def _rank_targets(model: TargetModel) -> Ints:
    """Rank by the largest error: of the value, or of any tag's probability."""
    rows = model.answers.rows
    if not model.labels_differ:
        return rows.copy()
    if isinstance(model, TargetFieldModel):
        field = model.target_field()
        unseen = field.left_out()[np.searchsorted(field.labeled, model.nodes[rows])]
    else:
        unseen = _cross_validate(model, np.argsort(rows))
    errors = np.abs(unseen - model.targets).max(axis=1)
    return rows[np.argsort(-errors, kind="stable")]


def _unseen_probabilities(model: Model) -> Floats:
    """Predict each labelled row without its label."""
    answers = model.answers
    # A frozen estimator has not seen these labels, and would leave out its own.
    if model.trained_classes or not hasattr(last_step(model.template), "leave_one_out"):
        # Dealt out class by class, which also copes with a class of one row.
        return _cross_validate(model, np.lexsort((answers.rows, answers.codes)))
    result = last_step(model.estimator()).leave_one_out()
    probabilities = np.zeros((len(answers.rows), len(answers.classes)))
    # It goes by the graph's order. A refitted estimator knows only the classes seen.
    order = np.argsort(model.nodes[answers.rows])
    is_whole = result.probabilities.shape[1] == len(answers.classes)
    columns = np.arange(len(answers.classes)) if is_whole else model.seen
    probabilities[np.ix_(order, columns)] = result.probabilities
    return probabilities


def _cross_validate(model: Model, order: Ints) -> Floats:
    """Return held-out values or probabilities, with folds dealt out in `order`."""
    trial = make_model(clone(model.template), model.X)
    trial.seed = model.seed
    predict = trial.predict if model.task == "regression" else trial.predict_proba
    # Every fold keeps all the columns.
    answers = replace(model.answers, known=tuple(model.answers.classes.tolist()))
    folds = np.argsort(order) % _N_FOLDS
    outputs = np.zeros((len(folds), len(answers.classes) or 1))
    for fold in np.unique(folds):
        held = folds == fold
        rows = answers.rows[held]
        trial.set_answers(answers.changed(dict.fromkeys(rows.tolist())))
        try:
            outputs[held] = np.reshape(predict(trial.items(rows)), (len(rows), -1))
        except ValueError as error:
            error.add_note(
                "suspects fits the estimator with some of the labels held out. If it "
                "needs more labels than that leaves, teach more first."
            )
            raise
    return outputs
