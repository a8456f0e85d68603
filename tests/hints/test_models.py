"""Hints in the classifiers, the learner, the strategies and the widget."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    StackedGRFClassifier,
    estimate_class_shares,
)
from skgrf.model_selection import SemiSupervisedSplit
from tests.hints.data import NAMES, blobs, first, guess

X, Y = blobs(spread=7)  # whose features alone are about two thirds right
H, NODES = guess(Y, 0.9), np.arange(len(Y))
LINKS = kneighbors_graph(X, 5)
LINKS = LINKS + LINKS.T


def start(estimator=None, strategy=None, X=X, **hints):
    return ActiveLearner(estimator, strategy).fit(X, **hints)


def run(learner, n, y=Y):
    return learner.run(y.__getitem__, n, batch_size=10, progress=False)


@pytest.mark.parametrize("estimator", [None, GRFClassifier(delta=10)])
def test_with_no_label_it_predicts_and_no_hint_is_a_label(estimator, tmp_path):
    path = tmp_path / "labels.jsonl"
    learner = ActiveLearner(estimator, journal=path).fit(X, hints=H)
    results = learner.results()
    assert learner.classes_.tolist() == NAMES.tolist()
    assert np.mean(results["label"] == Y) > 0.85
    assert results["probability"].between(1 / 3, 1).all()
    assert set(results["source"]) == {"predicted"}
    assert not len(learner.labeled_)
    assert "dog" not in path.read_text()
    assert learner.teach(0, Y[0]).suspects().tolist() == [0]
    assert learner.fit(X).classes_.tolist() == [Y[0]]  # the hints may change


def test_trust_is_learnt_for_each_source():
    rule = np.where((Y == "cat") & (NODES % 2 == 0), "cat", None)
    hints = pd.DataFrame({"good": H, "bad": guess(Y, 0, 1), "rule": rule})
    before = start(hints=hints).hint_report()
    assert before["weight"].nunique() == 1
    assert before["agreement"].isna().all()
    report = ActiveLearner().fit(X, first(Y, 80), hints=hints).hint_report()
    assert report["coverage"].tolist() == [1, 1, pd.notna(rule).mean()]
    assert report["n_labeled"].tolist() == [80, 80, pd.notna(rule[:80]).sum()]
    assert_allclose(
        report["agreement"],
        [np.mean((hints[k] == Y)[:80]) for k in ("good", "bad")] + [1],
    )
    assert report["weight"]["good"] > 3 * abs(report["weight"]["bad"])


def test_systematic_confusions_are_learnt():
    swapped = np.roll(NAMES, 1)[NAMES.searchsorted(H)]
    model = StackedGRFClassifier().fit(X, first(Y, 60), hints=swapped)
    assert model.score(X[60:], Y[60:]) > 0.85


def test_useless_hints_fade():
    y, model = first(Y, 100), StackedGRFClassifier()
    plain = model.fit(X, y).score(X[100:], Y[100:])
    assert model.fit(X, y, hints=H[::-1]).score(X[100:], Y[100:]) > plain - 0.03


def test_rules_for_one_class_leave_the_rest_to_the_other():
    rule, y = np.where(H == "cat", "cat", None), np.where(Y == "cat", "cat", "other")
    assert ActiveLearner(classes=["cat", "other"]).fit(X, hints=rule).score(X, y) > 0.85
    assert start(hints=rule).results()["probability"].isna().all()


def test_a_class_that_only_hints_know_is_predicted():
    y = np.where((Y == "emu") | (H == "emu"), None, first(Y, 30))
    model = StackedGRFClassifier().fit(X, y, hints=H)
    assert np.mean(model.predict(X)[Y == "emu"] == "emu") > 0.7
    assert_allclose(model.leave_one_out().probabilities.sum(axis=1), 1)


KERNEL = rbf_kernel(X, gamma=0.01)
MODES = {
    "features": ({}, X[:150], X[150:]),
    "affinities": ({"graph": "precomputed"}, KERNEL[:150, :150], KERNEL[150:, :150]),
    "network": ({"graph": LINKS}, NODES[:150], NODES[150:]),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", [GRFClassifier, StackedGRFClassifier])
def test_new_rows_take_hints_and_the_pool_keeps_its_own(kind, mode):
    options, pool, new = MODES[mode]
    model = kind(**options, **{"delta": 100} if kind is GRFClassifier else {})
    model.fit(pool, first(Y, 40)[:150], hints=H[:150])
    without = model.score(new, Y[150:])
    assert 0.45 < without < model.score(new, Y[150:], hints=H[150:]) - 0.1
    assert_allclose(model.predict_proba(new, hints=H[150:]).sum(axis=1), 1)
    assert_allclose(model.predict_proba(pool, hints=H[90:]), model.predict_proba(pool))


def test_a_row_far_from_the_pool_follows_its_hint():
    model = StackedGRFClassifier().fit(X, first(Y, 40), hints=H)
    assert model.predict(X[:3] + 500, hints=NAMES).tolist() == NAMES.tolist()


def test_a_network_in_any_order_with_features_and_members():
    model = StackedGRFClassifier(LINKS, node_features=X, estimators=[GaussianNB()])
    expected = model.fit(NODES, first(Y, 30), hints=H).predict_proba(NODES)
    learner = ActiveLearner(clone(model)).fit(
        NODES[::-1], first(Y, 30)[::-1], hints=H[::-1]
    )
    assert_allclose(learner.predict_proba(NODES), expected, atol=1e-6)
    with pytest.raises(ValueError, match="another order"):
        model.fit(NODES[::-1], first(Y, 30), hints=pd.Series(H, NODES[np.r_[1:240, 0]]))


def test_updates_equal_a_fit_and_survive_a_pickle():
    learner = run(start(make_pipeline(StandardScaler(), GRFClassifier()), hints=H), 20)
    y = np.where(np.isin(NODES, learner.labeled_), Y, None)
    model = make_pipeline(StandardScaler(), GRFClassifier())
    expected = model.fit(X, y, grfclassifier__hints=H).predict_proba(X + 1, hints=H)
    for each in learner, pickle.loads(pickle.dumps(learner)):
        assert_allclose(each.predict_proba(X + 1, hints=H), expected, atol=1e-7)


def test_a_search_slices_hints_and_delta_changes_its_scores():
    y, hints, cv = first(Y, 90), pd.DataFrame({"llm": H}), SemiSupervisedSplit()
    pipeline = Pipeline([("scale", StandardScaler()), ("grf", GRFClassifier())])
    search = GridSearchCV(pipeline, {"grf__delta": [0.01, 1, 100]}, cv=cv)
    assert np.ptp(search.fit(X, y, grf__hints=hints).cv_results_["mean_test_score"]) > 0
    with config_context(enable_metadata_routing=True):  # which scores with hints too
        search.estimator["grf"].set_fit_request(hints=True).set_score_request(
            hints=True
        )
        search.estimator["grf"].set_score_request(sample_weight=True)
        scores = search.fit(X, y, hints=hints).cv_results_["mean_test_score"]
    assert scores[2] > scores[0] + 0.1


def test_hints_follow_a_rename_its_undoing_and_a_resume(tmp_path):
    learner = ActiveLearner(journal=tmp_path / "labels.jsonl").fit(X, hints=H)
    before = learner.teach(NODES[:3], Y[:3]).predict(X)
    renamed = learner.rename_classes({"cat": "bird", "emu": "bird"}).predict(X)
    assert learner.classes_.tolist() == ["bird", "dog"]
    assert np.mean((renamed == "bird") == (Y != "dog")) > 0.85
    assert learner.hint_report()["coverage"].item() == 1
    assert (learner.fit(X, hints=np.char.upper(H)).predict(X) == renamed).all()
    learner.fit(X, hints=H).undo()
    assert (learner.predict(X) == before).all()


def test_kriged_class_shares_rest_on_the_labels_alone():
    plain = GRFClassifier(LINKS, balance=None).fit(NODES, first(Y, 30))
    hinted = clone(plain).fit(NODES, first(Y, 30), hints=["cat"] * 240)
    assert_allclose(*(estimate_class_shares(e)["share"] for e in (plain, hinted)))


@pytest.mark.parametrize(
    ("estimator", "pool"),
    [
        (None, X),
        (GRFClassifier(LINKS), NODES),
        (StackedGRFClassifier(LINKS, node_features=X), NODES),
    ],
)
def test_a_search_starts_from_hints_with_no_example(estimator, pool):
    y = np.where(NODES % 12 == 0, "rare", "other")  # which the features cannot tell
    rule = np.where((NODES % 12 == 0) | (NODES % 40 == 1), "rare", None)
    learner = start(estimator, ActiveSearchQuery("rare"), pool, hints=rule)
    assert np.sum(y[learner.query(10)] == "rare") >= 6
    assert np.sum(run(learner, 30, y).labels_ == "rare") >= 17


def test_the_widget_suggests_from_the_first_question():
    from skgrf.notebook import LabelingWidget
    from tests.notebook.page import Page

    learner = start(hints=H)
    (row,), expected = learner.query(), learner.predict(X)
    Page(LabelingWidget(learner, [f"item {k}" for k in NODES])).read().type("\n")
    assert learner.labeled_.tolist() == [row]
    assert learner.labels_.tolist() == [expected[row]]


def test_a_search_that_hints_mislead_explores_too():
    y = np.where(Y == "cat", "rare", "other")
    rule = np.where(Y == "dog", "rare", None)
    learner = start(None, ActiveSearchQuery("rare"), hints=rule)
    assert "rare" not in run(learner, 10, y).labels_
    assert "rare" in run(learner, 10, y).labels_


def test_picks_go_to_the_classes_that_no_label_confirms():
    X, y = make_blobs(400, 5, centers=20, random_state=0)
    learner = ActiveLearner().fit(X, np.where(y < 10, first(y, 60), None), hints=y)
    assert np.sum(y[learner.query(10)] >= 10) >= 9


def test_picks_go_where_hints_and_the_graph_disagree():
    X, y = blobs(spread=1.0)
    is_wrong = (y == "cat") & (X[:, 0] > np.median(X[y == "cat", 0]))
    known = np.where(is_wrong, None, first(y, 30))
    learner = ActiveLearner().fit(X, known, hints=np.where(is_wrong, "dog", y))
    assert is_wrong[learner.query(3)].all()


def test_shuffled_hints_are_set_aside_and_good_ones_on_noise_are_not():
    rng = np.random.default_rng(0)
    X, y = blobs(600, spread=7)
    hints, known = guess(y, 0.8), first(y, 40)
    model = StackedGRFClassifier().fit(X, known, hints=rng.permutation(hints))
    expected = StackedGRFClassifier().fit(X, known).predict_proba(X + 1)
    assert_allclose(model.predict_proba(X + 1, hints=hints), expected)
    assert model.weights_["hints"] == 0
    noise = rng.normal(size=X.shape)
    for n in 0, 10, 40:
        learner = ActiveLearner().fit(noise, first(y, n), hints=hints)
        assert learner.estimator_.field_.trust.opinions.is_doubted
        assert learner.score(noise, y) > 0.8


def test_one_column_of_probabilities_speaks_for_both_classes():
    scores = pd.DataFrame({True: np.where(H == "cat", 0.8, 0.2)})
    learner = ActiveLearner(classes=[False, True]).fit(X, hint_scores=scores)
    assert learner.score(X, Y == "cat") > 0.8  # the larger class is two thirds
