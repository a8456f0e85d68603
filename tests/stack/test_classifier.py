"""StackedGRFClassifier as a user meets it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, normalize

from skgrf import GRFClassifier, StackedGRFClassifier, graph_from_edges
from skgrf.exceptions import UnreachedWarning
from skgrf.model_selection import SemiSupervisedSplit
from tests.graphs import random_graph
from tests.grf.test_rows import assert_rows_are_their_own

MOONS, MOON = make_moons(200, noise=0.15, random_state=0)
NOISE = np.random.default_rng(0).normal(size=(400, 30))
SIGN = (NOISE[:, 0] > 0).astype(int)
GRAPH = random_graph((400,), density=0.005)


def first(n, y):
    return np.where(np.arange(len(y)) < n, y, -1)


def test_it_takes_every_argument_of_the_field():
    assert (
        GRFClassifier().get_params().items()
        <= StackedGRFClassifier().get_params().items()
    )


def test_the_weights_go_to_what_predicts():
    model = StackedGRFClassifier().fit(NOISE, first(80, SIGN))
    field = GRFClassifier().fit(NOISE, first(80, SIGN))
    assert model.score(NOISE, SIGN) > 0.9 > 0.8 > field.score(NOISE, SIGN)
    assert model.weights_["trees"] > model.weights_["field"]
    new = np.random.default_rng(1).normal(size=(300, 30))
    assert model.score(new, new[:, 0] > 0) > 0.9
    assert model.leave_one_out().accuracy == pytest.approx(0.95, abs=0.08)
    assert_allclose(model.predict_variance(NOISE), field.predict_variance(NOISE))


@pytest.mark.parametrize("n_labels", [4, 30, 200])
def test_it_is_not_sure_of_labels_that_mean_nothing(n_labels):
    model = StackedGRFClassifier().fit(NOISE, first(n_labels, np.arange(400) % 2))
    limit = {4: 0.75, 30: 0.68, 200: 0.6}[n_labels]
    assert model.label_distributions_[n_labels:].max(axis=1).mean() < limit


def test_it_is_not_sure_while_most_classes_have_yet_to_be_seen():
    X, y = make_blobs(600, 10, centers=60, random_state=0)
    model = StackedGRFClassifier(n_neighbors=15).fit(X, first(15, y))
    field = GRFClassifier(n_neighbors=15).fit(X, first(15, y))
    gaps = [
        abs(each.label_distributions_.max(axis=1).mean() - each.score(X, y))
        for each in (model, field)
    ]
    assert gaps[0] < gaps[1] / 2


@pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
@settings(max_examples=6, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([3, 120]), st.booleans())
def test_a_rows_prediction_is_its_own_and_keeps_its_label(seed, width, is_sparse):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(25, width))[np.r_[:25, rng.integers(25, size=15)]]
    distinct = np.unique(X, axis=0, return_index=True)[1][:9]
    y = np.full(40, -1)
    y[distinct] = np.arange(9) % 3
    form = csr_array if is_sparse else np.asarray
    model = StackedGRFClassifier(n_neighbors=4).fit(form(X), y)
    assert_allclose(model.predict_proba(form(X)), model.label_distributions_)
    assert_array_equal(model.transduction_[distinct], y[distinct])
    rows = np.r_[X, rng.integers(4, size=(10, width))]
    assert_rows_are_their_own(model.predict_proba, form(rows), rng)


def test_sparse_and_far_off_features_give_the_same():
    X = np.round(NOISE[:150, :5] * 1024) / 1024  # so that the shift is exact
    y = first(30, SIGN[:150])
    expected = StackedGRFClassifier().fit(X, y).label_distributions_
    for each in csr_array(X), X + 1.7e9, csr_array(X + 1.7e9):
        found = StackedGRFClassifier().fit(each, y).label_distributions_
        assert_allclose(found, expected, atol=0.05)


def test_wide_rows_get_a_cleaner_graph_of_the_same_weight():
    X, y = make_blobs(300, 300, centers=3, cluster_std=30, random_state=0)
    stack, field = (m().fit(X, y).graph_ for m in (StackedGRFClassifier, GRFClassifier))
    same = y[:, None] == y
    assert stack.sum() == pytest.approx(field.sum())
    assert (stack * same).sum() > 1.1 * (field * same).sum()


def test_a_blank_document_is_unreached_but_predicted():
    X = normalize(np.abs(np.random.default_rng(0).normal(size=(60, 120))))
    X[50] = 0
    with pytest.warns(UnreachedWarning, match="1 of the 60 nodes.*features alone"):
        model = StackedGRFClassifier().fit(X, first(10, np.arange(60) % 2))
    assert np.flatnonzero(model.unreached_).tolist() == [50]
    assert_allclose(model.predict_proba(X), model.label_distributions_)


def test_on_affinities_it_predicts_as_the_field_does():
    X, y = GRFClassifier(GRAPH).fit([0], [0]).graph_, np.arange(400) % 3
    y[40:] = -1
    model = StackedGRFClassifier("precomputed").fit(X, y)
    field = GRFClassifier("precomputed").fit(X, y)
    assert_array_equal(model.transduction_, field.transduction_)
    # These labels ignore the links, and only the stack knows it.
    assert list(model.weights_) == ["field"]
    assert model.label_distributions_.max(axis=1).mean() < 0.5
    assert field.label_distributions_.max(axis=1).mean() > 0.5


def test_node_features_help_where_links_do_not():
    known, nodes = np.arange(80), np.arange(400)
    model = StackedGRFClassifier(GRAPH, node_features=NOISE).fit(known, SIGN[known])
    assert model.score(nodes, SIGN) > 0.9
    assert_allclose(model.predict_proba(nodes[::-1]), model.label_distributions_[::-1])


def test_a_frame_of_node_features_is_matched_by_its_index():
    graph = graph_from_edges([("a", "b"), ("b", "c")], nodes="abcd")
    frame = pd.DataFrame({"x": [9.0, 5, 1, 0]}, index=list("dcba"))
    models = [
        StackedGRFClassifier(graph, node_features=each).fit(["a", "d"], [0, 1])
        for each in (frame, frame.to_numpy()[::-1])
    ]
    assert_allclose(*(model.label_distributions_ for model in models))


def test_a_users_classifier_gets_the_weight_that_it_earns():
    y = (NOISE[:, 0] * NOISE[:, 1] > 0).astype(int)
    product = FunctionTransformer(lambda X: np.sign(X[:, :1] * X[:, 1:2]))
    mine = make_pipeline(product, LogisticRegression())
    model = StackedGRFClassifier(estimators=[("mine", mine), RidgeClassifier()])
    weights = model.fit(NOISE, first(60, y)).weights_
    assert max(weights, key=weights.get) == "mine"
    assert "ridgeclassifier" in weights
    assert model.score(NOISE, y) > 0.95
    with pytest.raises(NotFittedError):
        mine.predict(NOISE)


def test_a_member_gets_the_users_own_labels():
    names, known = np.array(["no", "yes"])[SIGN], np.arange(400) < 40
    y = np.where(known, names, None)
    biased = LogisticRegression(class_weight={"no": 1, "yes": 30})
    model = StackedGRFClassifier(estimators=[("it", biased)]).fit(NOISE, y)
    found = model.field_.fitted.members["it"].predict(NOISE).argmax(axis=1)
    expected = biased.fit(NOISE[known], names[known]).predict(NOISE)
    assert_array_equal(model.classes_[found], expected)


def test_a_frozen_member_may_know_more_classes():
    y = np.digitize(NOISE[:, 0] + NOISE[:, 1], [-1, 0])
    frozen = FrozenEstimator(LogisticRegression().fit(NOISE, y))
    model = StackedGRFClassifier(estimators=[("it", frozen)])
    weights = model.fit(NOISE, first(40, np.where(y > 0, y, -1))).weights_
    assert max(weights, key=weights.get) == "it"


def test_a_member_may_insist_on_numbers_from_zero():
    class Picky(LogisticRegression):
        def fit(self, X, y):
            if set(y) != {0, 1}:
                raise ValueError("Expected 0 and 1.")
            return super().fit(X, y)

    model = StackedGRFClassifier(estimators=[Picky()]).fit(NOISE, first(80, SIGN + 5))
    assert (
        model.field_.fitted.members["picky"].predict(NOISE[:9]).argmax(1).tolist()
        == SIGN[:9].tolist()
    )


def test_a_member_that_needs_more_labels_waits_for_them():
    model = StackedGRFClassifier(estimators=[KNeighborsClassifier(9)])
    with pytest.warns(FitFailedWarning, match="kneighborsclassifier.*weight 0"):
        model.fit(MOONS, first(6, MOON))
    assert model.weights_["kneighborsclassifier"] == 0


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"node_features": NOISE}, NOISE, "goes with a network"),
        (
            {"graph": GRAPH, "node_features": NOISE[:9]},
            range(400),
            "node_features has 9",
        ),
        ({"graph": GRAPH, "estimators": [RidgeClassifier()]}, range(400), "need feat"),
        ({"estimators": [RidgeClassifier(-1)]}, NOISE, "member 'ridgeclassifier'"),
        ({"graph": GRAPH, "node_features": "age"}, range(400), "node_features must"),
        ({"estimators": RidgeClassifier()}, NOISE, "must be a list"),
        ({"estimators": [StandardScaler()]}, NOISE, "instance of a classifier"),
        ({"estimators": [("trees", RidgeClassifier())]}, NOISE, "Rename"),
    ],
)
def test_bad_settings_are_refused(settings, X, message):
    model = StackedGRFClassifier(**settings)
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, SIGN)
    assert not hasattr(model, "weights_")


def test_both_beta_and_delta_change_the_scores_of_a_search():
    pipeline = make_pipeline(StandardScaler(), StackedGRFClassifier())
    names = "stackedgrfclassifier__beta", "stackedgrfclassifier__delta"
    search = GridSearchCV(
        pipeline,
        dict(zip(names, ([1, 100], ["auto", 0.5]), strict=True)),
        cv=SemiSupervisedSplit(2),
        scoring="neg_log_loss",
    )
    scores = search.fit(MOONS, first(30, MOON)).cv_results_["mean_test_score"]
    assert np.diff(np.sort(scores)).min() > 1e-4
