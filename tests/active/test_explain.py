"""The reasons for a prediction, against the dense field."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import block_diag
from scipy.special import expit
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, MultiLabelGRFClassifier
from skgrf.exceptions import UnreachedWarning
from skgrf.notebook import LabelingWidget
from skgrf.stack._unseen import allow_for_unseen
from tests import dense
from tests.graphs import random_graph
from tests.notebook.page import InOrder, Page

GRAPH, NODES = random_graph((30, 10)), np.arange(40)[::-1]
JOINED = random_graph((40,))
ROWS, NAMES = np.array([25, 3, 17, 38, 11, 30]), np.array(list("abcabc"))
X, y = (each[:200] for each in load_digits(return_X_y=True))


@pytest.mark.parametrize("solver", ["auto", "direct", "cg"])
@pytest.mark.parametrize("hinted", [False, True])
def test_weights_equal_the_dense_fields(solver, hinted):
    model = GRFClassifier(GRAPH, beta=2.0, class_weight={"a": 3}, solver=solver)
    hints = {"hints": np.resize(["a", "c", "d"], 40)} if hinted else {}
    learner = ActiveLearner(model).fit(NODES, **hints).teach(ROWS, NAMES)
    field = learner.estimator_.field_
    prior, shifts = field.prior, np.zeros(40)
    shifts[NODES[ROWS]] = np.where(NAMES == "a", 3, 1) / prior.noise
    Q = dense.precision(prior.weights, prior.beta, prior.delta)
    expected = np.linalg.inv(Q + np.diag(shifts)) * shifts
    for row in 0, 3, 20:
        reasons = learner.explain(row)
        lines = reasons[reasons["source"] == "label"]
        weights = np.zeros(40)
        weights[NODES[lines["row"].to_numpy(int)]] = lines["weight"]
        assert_allclose(weights, expected[NODES[row]], atol=1e-10)
        assert lines["weight"].is_monotonic_decreasing
        sums = reasons.groupby("label")["weight"].sum()
        sums = sums.reindex(field.classes, fill_value=0)
        assert_allclose(sums, field.means[NODES[row]], atol=1e-10)
        assert ("prior" in set(reasons["source"])) == hinted


@pytest.mark.parametrize("solver", ["auto", "direct", "cg"])
def test_clamped_labels_give_the_harmonic_function(solver):
    model = GRFClassifier(
        block_diag([JOINED, [[0]]]), delta=0, label_noise=0, solver=solver
    )
    learner = ActiveLearner(model).fit(np.arange(41)).teach([2, 5, 9], [7, 8, 8])
    mean = dense.mean(dense.precision(JOINED), [2, 5, 9], [0, 1, 2], 3)
    assert_allclose(learner.explain(0).sort_values("row")["weight"], mean[0])
    assert learner.explain(5)[["row", "label", "weight"]].values.tolist() == [[5, 8, 1]]
    with pytest.warns(UnreachedWarning, match="row 40"):
        assert learner.explain(40).empty


@pytest.mark.parametrize("hints", [None, np.where(np.arange(200) % 3, y, 1)])
def test_the_members_parts_add_up_to_the_log_odds(hints):
    learner = ActiveLearner().fit(X, hints=hints).teach(np.arange(40), y[:40])
    parts = learner.explain(150).dropna(subset="log_odds")
    probabilities = learner.predict_proba(X)[150]
    counts = learner.estimator_.field_.counts + 2 * (hints is not None)
    floor = allow_for_unseen(np.zeros((1, 10)), counts, np.zeros(10, bool))[0, 0]
    best, rival = probabilities.argsort()[:-3:-1]
    assert set(zip(parts["label"], parts["rival"], strict=True)) == {(best, rival)}
    odds = (probabilities[best] - floor) / (probabilities[rival] - floor)
    assert_allclose(parts["log_odds"].sum(), np.log(odds))


def test_the_weights_give_a_regression_on_a_network():
    learner = ActiveLearner(GRFRegressor(JOINED)).fit(NODES).teach(ROWS, ROWS / 2)
    reasons, level = learner.explain(20), ROWS.mean() / 2
    value = level + reasons["weight"] @ (reasons["label"] - level)
    assert_allclose(value, learner.predict(NODES)[20])


def test_the_members_parts_give_a_number_and_a_tags_probability():
    rows = np.arange(30)
    learner = ActiveLearner(GRFRegressor()).fit(X).teach(rows, 50 + 3 * X[rows, 20])
    parts = learner.explain(150).query("source != 'label' and weight > 0")
    assert len(parts) > 1
    assert_allclose(parts["weight"] @ parts["label"], learner.predict(X)[150])
    learner = ActiveLearner(MultiLabelGRFClassifier()).fit(X)
    learner.teach(rows, [[f"{k % 2} of 2", f"{k % 3} of 3"] for k in y[rows]])
    parts = learner.explain(150).dropna(subset="log_odds")
    chances = learner.predict_proba(X)[150]
    assert set(parts["label"]) == {learner.classes_[chances.argmax()]}
    assert_allclose(expit(parts["log_odds"].sum()), chances.max())


def test_tags_and_votes_are_listed_as_they_count():
    learner = ActiveLearner(MultiLabelGRFClassifier(JOINED)).fit(NODES)
    learner.teach([20, 21], [["x", "y"], ["y", "z"]])
    labels = learner.explain(22).sort_values("row")["label"]
    assert list(map(list, labels)) == [["x", "y"], ["y", "z"]]
    learner = ActiveLearner(GRFClassifier(JOINED)).fit(NODES)
    learner.teach(ROWS, NAMES, by="one").teach(ROWS[:3], ["a", "a", "c"], by="two")
    sums = learner.explain(20).groupby("label")["weight"].sum()
    assert_allclose(sums, learner.estimator_.field_.means[NODES[20]])


def test_what_cannot_be_explained_is_refused():
    learner = ActiveLearner(GRFClassifier()).fit(X)
    for row, message in (0, "no label"), ([0, 1], "one row"), (200, "not in the pool"):
        with pytest.raises(ValueError, match=message):
            learner.explain(row)
    with pytest.raises(TypeError, match="LogisticRegression"):
        ActiveLearner(LogisticRegression()).fit(X).explain(0)


def test_the_widget_gives_reasons_only_beside_the_owners_suggestions():
    learner = ActiveLearner(GRFClassifier(), InOrder()).fit(X).teach([10, 11], [0, 1])
    texts = [f"item {row}" for row in range(200)]
    page = Page(LabelingWidget(learner, texts))
    assert "graph: “item 10” (row 10) labelled 0, " in page.do("explain")["note"]
    assert page["has_reasons"]
    assert len(learner.labeled_) == 2
    learner.audit(5)
    for settings in {}, {"by": "one"}, {"suggest": False}:
        mode = "query" if settings else "audit"
        page = Page(LabelingWidget(learner, texts, mode=mode, **settings))
        assert not page["has_reasons"]
        assert "weigh" not in page.do("explain")["note"]
