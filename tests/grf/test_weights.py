"""Weights of labels in the fields, and class_weight."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.class_weight import compute_sample_weight

from skgrf import (
    ActiveLearner,
    Field,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
)
from skgrf.model_selection import SemiSupervisedSplit
from tests import dense

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(120, 3)), rng.normal(size=(200, 3))
CLASSES = (X[:, 0] > 0).astype(int) + (X[:, 0] > 1)
KNOWN = np.arange(120) < 40
Y = np.where(KNOWN, CLASSES, -1)
WEIGHTS = np.exp(rng.normal(size=120))
TWO = GRFClassifier, StackedGRFClassifier

# Each estimator, its truth at any rows, and its mark for no label.
TASKS = [
    (GRFClassifier(), lambda X: 1 * (X[:, 0] > 0), -1),
    (StackedGRFClassifier(), lambda X: 1 * (X[:, 0] > 0), -1),
    (GRFRegressor(), lambda X: X[:, 0] + np.sin(X[:, 1]), np.nan),
    (MultiLabelGRFClassifier(), lambda X: 1 * (X[:, :2] > 0), -1),
]
every_task = pytest.mark.parametrize(
    ("model", "truth", "gap"), TASKS, ids=[type(each[0]).__name__ for each in TASKS]
)


def weighted(model, y, weights, X=X):
    """Return a clone whose field has the labels `y`, with these weights."""
    model = clone(model).fit_pool(X)
    if isinstance(model.field_, Field):
        model.field_.set_labels(np.unique(y[y >= 0]), y, weights)
    else:
        names = np.arange(y.shape[1]) if y.ndim == 2 else None
        model.field_.set_targets(np.arange(len(y)), np.c_[y], names, weights)
    return model


def outputs(model):
    return getattr(model, "predict_proba", model.predict)(np.r_[X, NEW])


@every_task
def test_zero_means_unlabelled_and_one_means_no_weight(model, truth, gap):
    y = truth(X)
    ours = weighted(model, y, KNOWN)
    y[~KNOWN] = gap
    assert_array_equal(outputs(ours), outputs(clone(model).fit(X, y)))
    assert_array_equal(ours.leave_one_out().nodes, np.arange(40))


@every_task
def test_light_wrong_labels_do_little_harm(model, truth, gap):
    y = truth(np.where(KNOWN[:, None], X, -X))
    clean, light, full = (
        weighted(model, y, np.where(KNOWN, 1, weight)) for weight in (0, 1e-6, 1)
    )
    for rows in X, NEW:
        assert light.score(rows, truth(rows)) > clean.score(rows, truth(rows)) - 0.05
        assert full.score(rows, truth(rows)) < 0.5


@every_task
@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_weights_of_any_size_give_numbers(model, truth, gap, scale):
    fitted = weighted(model, truth(X), KNOWN * scale * WEIGHTS**3)
    assert np.isfinite(outputs(fitted)).all()


@every_task
@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.r_[1, -1, np.ones(118)], "is -1.0 at position 1"),
        (np.r_[np.nan, np.ones(119)], "is nan at position 0"),
        (np.r_[np.inf, np.ones(119)], "is inf at position 0"),
        (np.ones(40), r"shape \(120,\)"),
        (np.ones((120, 1)), r"shape \(120,\)"),
        (2.0, r"shape \(120,\)"),
    ],
)
def test_bad_weights_are_refused(model, truth, gap, weights, message):
    with pytest.raises(ValueError, match=message):
        weighted(model, truth(X), weights)


def test_the_classifier_equals_the_dense_twin():
    model = GRFClassifier(beta=2, delta=0.1, label_noise=0.5, balance=None)
    model = weighted(model, Y, WEIGHTS)
    precisions = np.diag(KNOWN * WEIGHTS / 0.5)
    C = np.linalg.inv(dense.precision(model.graph_, 2, 0.1) + precisions)
    mean = C @ precisions @ np.eye(3)[Y]
    assert_allclose(model.predict_proba(X), mean / mean.sum(axis=1, keepdims=True))
    assert_allclose(model.predict_variance(X), np.diag(C))


@pytest.mark.parametrize("solver", ["auto", "cg"])
@pytest.mark.parametrize("settings", [{}, {"balance": None}, {"label_noise": 0}])
def test_leaving_out_equals_a_weight_of_zero(solver, settings):
    model = GRFClassifier(class_weight={2: 3}, solver=solver, **settings)
    left_out = weighted(model, Y, WEIGHTS).leave_one_out().probabilities
    for node in range(0, 40, 5):
        model = weighted(model, Y, WEIGHTS * (np.arange(120) != node))
        assert_allclose(left_out[node], model.predict_proba(X)[node], atol=1e-6)


def test_equal_rows_get_the_weighted_mean_of_their_labels():
    y = np.r_[X[:, 0], 10]
    model = weighted(GRFRegressor(), y, np.r_[np.ones(120), 3], np.r_[X, X[:1]])
    assert_allclose(model.predict(X[:1]), (y[0] + 30) / 4)


def test_a_field_keeps_its_weights_when_it_assumes_a_label():
    field = Field(GRFClassifier().fit(X, Y).graph_)
    field.set_labels([0, 1, 2], CLASSES, KNOWN * WEIGHTS)
    field.assume(50)
    assert_array_equal(field.label_weights, KNOWN * WEIGHTS + (np.arange(120) == 50))


@pytest.mark.parametrize("kind", TWO)
@pytest.mark.parametrize("class_weight", ["balanced", {0: 0.5, 2: 8}])
def test_class_weight_is_scikit_learns(kind, class_weight):
    weights = np.ones(120)
    weights[KNOWN] = compute_sample_weight(class_weight, Y[KNOWN])
    model = kind(class_weight=class_weight).fit(X, Y)
    assert_allclose(outputs(model), outputs(weighted(kind(), Y, weights)), atol=1e-6)


def test_balanced_classes_have_equal_total_weights():
    field = weighted(GRFClassifier(class_weight="balanced"), Y, WEIGHTS).field_
    assert_allclose(field.weighted_counts, WEIGHTS[KNOWN].sum() / 3)


@pytest.mark.parametrize("kind", TWO)
@pytest.mark.parametrize("settings", [{}, {"label_noise": 0, "balance": None}])
def test_a_heavier_class_wins_more_rows(kind, settings):
    models = (kind(class_weight={1: weight}, **settings) for weight in (0.1, 1, 10))
    few, some, many = (np.sum(each.fit(X, Y).predict(NEW) == 1) for each in models)
    assert few < some < many


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ("balance", "must be one of"),
        ([1, 2, 3], "must be one of"),
        ({0: -1}, r"class_weight\[0\] must be a finite number above 0"),
        ({0: 0}, "above 0"),
        ({"0": 2}, r"names \['0'\], which no label has"),
    ],
)
def test_bad_class_weights_are_refused(class_weight, message):
    with pytest.raises(ValueError, match=message):
        GRFClassifier(class_weight=class_weight).fit(X, Y)


@pytest.mark.parametrize("kind", TWO)
@pytest.mark.parametrize("class_weight", ["balanced", {"a": 5, "c": 0.5}])
def test_a_learner_equals_a_refit(kind, class_weight):
    y, model = np.array(["c", "b", "a"])[CLASSES], kind(class_weight=class_weight)
    learner = ActiveLearner(model).fit(X)
    learner.run(y.__getitem__, 14, batch_size=2, progress=False)
    refit = clone(model).fit(
        X, np.where(np.isin(np.arange(120), learner.labeled_), y, None)
    )
    assert_allclose(learner.predict_proba(NEW), refit.predict_proba(NEW), atol=1e-5)


def test_the_users_members_get_the_weights_or_a_warning():
    model = StackedGRFClassifier(estimators=[("own", LogisticRegression())])
    member = weighted(model, Y, WEIGHTS).field_.fitted.members["own"]
    alone = LogisticRegression().fit(X[KNOWN], Y[KNOWN], WEIGHTS[KNOWN])
    assert_allclose(member.predict(NEW), alone.predict_proba(NEW))
    with pytest.warns(UserWarning, match="KNeighborsClassifier.fit takes no sample"):
        model.set_params(estimators=[KNeighborsClassifier()], class_weight={0: 2}).fit(
            X, Y
        )


def test_a_search_over_class_weight():
    grid = {"class_weight": [{0: 1e-4}, None]}
    search = GridSearchCV(GRFClassifier(), grid, cv=SemiSupervisedSplit(2)).fit(X, Y)
    assert search.best_params_ == {"class_weight": None}
