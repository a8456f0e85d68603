import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_moons

from skgrf import ActiveLearner, GRFClassifier, GRFClassifierCV
from tests.graphs import graphs, path_graph, random_graph

pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
SETTINGS = {
    "defaults": {},
    "paper": {"delta": 0, "label_noise": 0, "balance": None},
    "clamped": {"label_noise": 0},
    "noisy": {"beta": 30, "delta": 0},
    "unbalanced": {"delta": 0.1, "balance": None},
}
every_setting = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)


def refit_without_each(model, nodes, labels):
    classes = np.unique(labels)
    result = np.zeros((len(nodes), len(classes)))
    for k, node in enumerate(nodes):
        fitted = clone(model).fit(np.delete(nodes, k), np.delete(labels, k))
        result[k, np.isin(classes, fitted.classes_)] = fitted.predict_proba([node])[0]
    return result


def assert_equals_refitting(model, nodes, labels):
    result = clone(model).fit(nodes, labels).leave_one_out()
    expected = refit_without_each(model, nodes, labels)
    assert_allclose(result.probabilities, expected, atol=1e-6)


@pytest.mark.usefixtures("numpy_or_kernels")
@every_setting
@given(graph=graphs(min_size=3), data=st.data())
def test_it_equals_refitting(settings, graph, data):
    node = st.integers(0, graph.shape[0] - 1)
    known = data.draw(st.dictionaries(node, st.integers(0, 2), min_size=2, max_size=6))
    nodes = sorted(known)
    model = GRFClassifier(graph, **settings)
    assert_equals_refitting(model, nodes, [known[node] for node in nodes])


@every_setting
def test_it_equals_refitting_with_conjugate_gradients(settings):
    model = GRFClassifier(random_graph((30, 8)), solver="cg", **settings)
    assert_equals_refitting(model, np.arange(0, 38, 4), np.arange(10) % 3)


@pytest.mark.parametrize("balance", ["auto", None])
@pytest.mark.usefixtures("numpy_or_kernels")
def test_labels_that_barely_reach_each_other(balance):
    model = GRFClassifier(path_graph(400), delta=0.5, balance=balance)
    assert_equals_refitting(model, [0, 100, 201, 300, 399], [0, 0, 1, 1, 0])


def test_the_fields_of_the_result():
    model = GRFClassifier(path_graph(9), delta=0, label_noise=0, balance=None)
    result = model.fit([8, 0, 1, 4], ["b", "a", "a", "b"]).leave_one_out()
    assert result.nodes.tolist() == [0, 1, 4, 8]
    assert result.labels.tolist() == ["a", "a", "b", "b"]
    assert result.predictions.tolist() == ["a", "a", "a", "b"]
    assert_allclose(result.label_probabilities, [1, 3 / 4, 3 / 7, 1])
    assert result.accuracy == 0.75


def test_it_follows_a_learner():
    learner = ActiveLearner(GRFClassifier(random_graph())).fit(np.arange(30))
    for rows in [0, 1, 2], [3], [4]:
        result = learner.teach(rows, np.mod(rows, 2)).estimator_.leave_one_out()
    expected = refit_without_each(learner.estimator, np.arange(5), np.arange(5) % 2)
    assert_allclose(result.probabilities, expected, atol=1e-6)


def test_the_search_equals_refitting_and_keeps_the_best():
    graph, nodes, labels = random_graph(), np.arange(0, 30, 2), np.arange(15) % 3
    search = GRFClassifierCV(graph, betas=[1, 50], deltas=["auto", 0, 2])
    table = search.fit(nodes, labels).cv_results_
    assert len(table["beta"]) == 6
    for beta, delta, brier_score, accuracy in zip(*table.values(), strict=True):
        model = GRFClassifier(graph, beta=beta, delta=delta)
        expected = refit_without_each(model, nodes, labels)
        errors = expected - np.eye(3)[labels]
        assert brier_score == pytest.approx((errors**2).sum() / 15)
        assert accuracy == np.mean(expected.argmax(axis=1) == labels)

    best = np.argmin(table["brier_score"])
    assert (search.beta_, search.delta_) == (table["beta"][best], table["delta"][best])
    chosen = GRFClassifier(graph, beta=search.beta_, delta=search.delta_)
    expected = chosen.fit(nodes, labels).label_distributions_
    assert_allclose(search.label_distributions_, expected)


def test_the_search_smooths_more_when_labels_are_often_wrong():
    X, truth = make_moons(400, noise=0.1, random_state=0)
    y = np.where(np.arange(400) < 120, truth, -1)
    y[:30] = 1 - y[:30]
    search = GRFClassifierCV().fit(X, y)
    assert search.beta_ > 1
    assert search.score(X, truth) > GRFClassifier().fit(X, y).score(X, truth) + 0.05
    suspects = search.leave_one_out().label_probabilities.argsort()[:30]
    assert (suspects < 30).mean() > 0.8


def test_the_default_search_ignores_the_scale_of_the_weights():
    graph, nodes = random_graph(), np.arange(12)
    small, large = (GRFClassifierCV(s * graph).fit(nodes, nodes % 2) for s in (1, 1e6))
    assert_allclose(small.cv_results_["brier_score"], large.cv_results_["brier_score"])
    assert_array_equal(small.transduction_, large.transduction_)


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({"betas": []}, [0, 1], "betas must list"),
        ({"betas": 3}, [0, 1], "betas must list"),
        ({"deltas": [0, -1]}, [0, 1], "Each of deltas"),
        ({}, [0, None], "two labels or more"),
    ],
)
def test_a_search_that_cannot_run(options, labels, message):
    with pytest.raises(ValueError, match=message):
        GRFClassifierCV(random_graph(), **options).fit([0, 1], labels)
