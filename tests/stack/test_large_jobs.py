"""Shortcuts for many labels and many columns, against the long way."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import euclidean_distances

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, StackedGRFClassifier
from skgrf._runtime import _jit
from skgrf.active.adapters import _field
from skgrf.graph.neighbors._columns import UsedColumns
from skgrf.grf.balance import _sampled
from skgrf.grf.fields import _classes
from skgrf.stack.members import _trees

X, y = (each[:400] for each in load_digits(return_X_y=True))


def test_many_labels_keep_the_balance_at_little_cost(monkeypatch):
    labels = np.where(np.arange(400) < 220, y, -1)
    rough = StackedGRFClassifier().fit(X, labels).label_distributions_
    monkeypatch.setattr(_classes, "_MANY_LABELS", 400)
    exact = StackedGRFClassifier().fit(X, labels).label_distributions_
    assert 0 < np.abs(rough - exact).max() < 0.05


def test_more_than_a_few_labels_are_balanced_on_a_sample(monkeypatch):
    monkeypatch.setattr(_jit, "SMALL", 100)
    monkeypatch.setattr(_sampled, "_N_SAMPLED", 300)
    labels = np.where(np.arange(400) < 60, y, -1)
    rough = StackedGRFClassifier().fit(X, labels).label_distributions_
    monkeypatch.setattr(_classes, "_FEW_LABELS", 60)
    exact = StackedGRFClassifier().fit(X, labels).label_distributions_
    assert 0 < np.abs(rough - exact).max() < 0.05


def test_too_many_classes_get_no_trees(monkeypatch):
    monkeypatch.setattr(_trees, "_MAX_CLASSES", 9)
    model = StackedGRFClassifier().fit(X, np.where(np.arange(400) < 40, y, -1))
    assert "trees" not in model.field_.fitted.members
    assert model.score(X, y) > 0.85


def test_folds_of_one_label_are_leave_one_out():
    field = GRFClassifier().fit(X, np.where(np.arange(400) < 25, y, -1)).field_
    before, nodes = field.probabilities.copy(), np.arange(25)
    assert_allclose(field.held_out(nodes, nodes), field.left_out(nodes), atol=1e-7)
    assert_array_equal(field.probabilities, before)


@pytest.mark.parametrize("model", [GRFClassifier(), StackedGRFClassifier()], ids=repr)
def test_suspects_in_folds_finds_wrong_labels(model, monkeypatch):
    monkeypatch.setattr(_field, "_MAX_LEFT_OUT", 100)
    wrong, labels = [20, 130, 250], y.copy()
    labels[wrong] = (y[wrong] + 5) % 10
    learner = ActiveLearner(model).fit(X).teach(np.arange(300)[::-1], labels[299::-1])
    assert set(wrong) < set(learner.suspects()[:5])


def test_suspects_in_folds_finds_a_wrong_value(monkeypatch):
    monkeypatch.setattr(_field, "_MAX_LEFT_OUT", 10)
    path, values = sparse.eye(60, k=1) + sparse.eye(60, k=-1), np.arange(60.0)
    values[33] = 0
    learner = ActiveLearner(GRFRegressor(path)).fit(np.arange(60))
    assert learner.teach(np.arange(60), values).suspects()[0] == 33


def widened(rows):
    rows = sparse.csr_array(rows)
    return sparse.csr_array(
        (rows.data, 1000 * rows.indices, rows.indptr), (rows.shape[0], 2**16)
    )


def test_used_columns_keep_distances_to_the_pool():
    pool, new = widened(X[:50] * (np.arange(64) < 40)), widened(X[50:60])
    select = UsedColumns(pool).select
    assert select(pool).shape[1] <= 41
    expected = euclidean_distances(new, pool)
    for rows in new, new.toarray():
        assert_allclose(euclidean_distances(select(rows), select(pool)), expected)


def test_empty_columns_change_nothing():
    labels = np.where(np.arange(300) < 40, y[:300], -1)
    wide = widened(X)
    one, other = (
        StackedGRFClassifier().fit(rows[:300], labels).predict_proba(rows[300:])
        for rows in (wide, wide[:, ::50])
    )
    assert_allclose(one, other, atol=1e-9)
