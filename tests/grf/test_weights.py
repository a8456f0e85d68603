"""label_weight and class_weight."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from skgrf import (
    ActiveLearner,
    Field,
    GRFClassifier,
    GRFClassifierCV,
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
    (GRFClassifierCV(betas=[1, 10], deltas=["auto"]), lambda X: 1 * (X[:, 0] > 0), -1),
    (StackedGRFClassifier(), lambda X: 1 * (X[:, 0] > 0), -1),
    (GRFRegressor(), lambda X: X[:, 0] + np.sin(X[:, 1]), np.nan),
    (MultiLabelGRFClassifier(), lambda X: 1 * (X[:, :2] > 0), -1),
]
every_task = pytest.mark.parametrize(
    ("model", "truth", "gap"), TASKS, ids=[type(each[0]).__name__ for each in TASKS]
)


def outputs(model):
    return getattr(model, "predict_proba", model.predict)(np.r_[X, NEW])


@every_task
def test_zero_means_unlabelled_and_one_means_no_weight(model, truth, gap):
    y = truth(X)
    weighted = clone(model).fit(X, y, label_weight=KNOWN)
    y[~KNOWN] = gap
    assert_array_equal(outputs(weighted), outputs(clone(model).fit(X, y)))
    assert_array_equal(weighted.leave_one_out().nodes, np.arange(40))


@every_task
def test_light_wrong_labels_do_little_harm(model, truth, gap):
    y = truth(np.where(KNOWN[:, None], X, -X))
    clean, light, full = (
        clone(model).fit(X, y, np.where(KNOWN, 1, weight)) for weight in (0, 1e-6, 1)
    )
    for rows in X, NEW:
        assert light.score(rows, truth(rows)) > clean.score(rows, truth(rows)) - 0.05
        assert full.score(rows, truth(rows)) < 0.5


@every_task
@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_weights_of_any_size_give_numbers(model, truth, gap, scale):
    fitted = clone(model).fit(X, truth(X), KNOWN * scale * WEIGHTS**3)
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
        (np.zeros(120), "zero for every labelled row"),
        (~KNOWN, "zero for every labelled row"),
        (pd.Series(WEIGHTS)[::-1], "label_weight lists the same rows in another"),
    ],
)
def test_bad_weights_are_refused(model, truth, gap, weights, message):
    model, y = clone(model), truth(X)
    y[~KNOWN] = gap
    with pytest.raises(ValueError, match=message):
        model.fit(pd.DataFrame(X), y, weights)
    assert not hasattr(model, "field_")


def test_the_classifier_equals_the_dense_twin():
    model = GRFClassifier(beta=2, delta=0.1, label_noise=0.5, balance=None)
    model.fit(X, Y, WEIGHTS)
    precisions = np.diag(KNOWN * WEIGHTS / 0.5)
    C = np.linalg.inv(dense.precision(model.graph_, 2, 0.1) + precisions)
    mean = C @ precisions @ np.eye(3)[Y]
    assert_allclose(model.predict_proba(X), mean / mean.sum(axis=1, keepdims=True))
    assert_allclose(model.predict_variance(X), np.diag(C))


@pytest.mark.parametrize("solver", ["auto", "cg"])
@pytest.mark.parametrize("settings", [{}, {"balance": None}, {"label_noise": 0}])
def test_leaving_out_equals_a_weight_of_zero(solver, settings):
    model = GRFClassifier(class_weight={2: 3}, solver=solver, **settings)
    left_out = model.fit(X, Y, WEIGHTS).leave_one_out().probabilities
    for node in range(0, 40, 5):
        model.fit(X, Y, WEIGHTS * (np.arange(120) != node))
        assert_allclose(left_out[node], model.predict_proba(X)[node], atol=1e-6)


def test_a_class_with_no_weight_is_no_class():
    assert GRFClassifier().fit(X, Y, Y != 1).classes_.tolist() == [0, 2]


def test_equal_rows_get_the_weighted_mean_of_their_labels():
    y = np.r_[X[:, 0], 10]
    model = GRFRegressor().fit(np.r_[X, X[:1]], y, np.r_[np.ones(120), 3])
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
    assert_allclose(outputs(model), outputs(kind().fit(X, Y, weights)), atol=1e-6)


def test_balanced_classes_have_equal_total_weights():
    field = GRFClassifier(class_weight="balanced").fit(X, Y, WEIGHTS).field_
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
    refit = clone(model).fit(X, y, np.isin(np.arange(120), learner.labeled_))
    assert_allclose(learner.predict_proba(NEW), refit.predict_proba(NEW), atol=1e-5)


def test_the_users_members_get_the_weights_or_a_warning():
    model = StackedGRFClassifier(estimators=[("own", LogisticRegression())])
    member = model.fit(X, Y, WEIGHTS).field_.fitted.members["own"]
    alone = LogisticRegression().fit(X[KNOWN], Y[KNOWN], WEIGHTS[KNOWN])
    assert_allclose(member.predict(NEW), alone.predict_proba(NEW))
    with pytest.warns(UserWarning, match="KNeighborsClassifier.fit takes no sample"):
        model.set_params(estimators=[KNeighborsClassifier()]).fit(X, Y, WEIGHTS)


def test_pipelines_and_searches_pass_the_weights_on():
    expected = GRFClassifier().fit(StandardScaler().fit_transform(X), Y, WEIGHTS)
    pipeline = make_pipeline(StandardScaler(), GRFClassifier())
    pipeline.fit(X, Y, grfclassifier__label_weight=WEIGHTS)
    assert_allclose(pipeline[-1].label_distributions_, expected.label_distributions_)
    for is_routed in False, True:
        with config_context(enable_metadata_routing=is_routed):
            model = GRFClassifier()
            if is_routed:
                model.set_fit_request(label_weight=True)
                model.set_score_request(sample_weight="label_weight")
            grid = {"class_weight": [None, {0: 1e-4}]}
            search = GridSearchCV(model, grid, cv=SemiSupervisedSplit(2))
            search.fit(X, Y, label_weight=WEIGHTS)
        assert_allclose(search.best_estimator_.field_.label_weights, KNOWN * WEIGHTS)
