"""The stack of each kind of label, with the user's members and label-free ones."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import FitFailedWarning
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    RidgeClassifier,
)
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skgrf import (
    ActiveLearner,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
)
from skgrf.stack import Member, View, predict_probabilities
from tests.graphs import random_graph

X, NEW = np.random.default_rng(0).normal(size=(2, 200, 12))
GRAPH, NODES = random_graph((200,), density=0.01), np.arange(200)


def products(X):
    """Return two columns of ±1 that are hard to learn from a few labels."""
    return np.sign(X[:, [0, 2]] * X[:, [1, 3]])


def on_products(estimator):
    return make_pipeline(FunctionTransformer(products), estimator)


def first(n, y):
    y = y.astype(float)
    y[n:] = np.nan
    return y


def heaviest(model):
    return max(model.weights_, key=model.weights_.get)


def test_a_users_regressor_gets_the_weight_that_it_earns():
    y, truth = (1000 + 50 * products(rows)[:, 0] for rows in (X, NEW))
    model = GRFRegressor(estimators=[("mine", on_products(LinearRegression()))])
    assert heaviest(model.fit(X, first(40, y))) == "mine"
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert model.score(NEW, truth) > 0.9
    assert GRFRegressor().fit(X, first(40, y)).score(NEW, truth) < 0.7
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(NEW), model.predict(NEW))


def test_a_users_regressor_gets_the_users_own_values():
    counts = np.floor(np.exp(X[:, 0]))  # standardised, some would be negative
    model = GRFRegressor(estimators=[PoissonRegressor(alpha=0.01)])
    assert model.fit(X[:, :2], first(40, counts)).weights_["poissonregressor"] > 0.1


def test_a_regressor_that_needs_more_labels_waits_for_them():
    model = GRFRegressor(estimators=[("near", KNeighborsRegressor(9))])
    with pytest.warns(FitFailedWarning, match="near.*weight 0"):
        assert model.fit(X, first(6, X[:, 0])).weights_["near"] == 0


@pytest.mark.parametrize("classifier", [LogisticRegression(C=100), RidgeClassifier()])
def test_a_users_classifier_is_fitted_to_each_tag(classifier):
    def tags(rows):
        return np.c_[products(rows) > 0, np.zeros(200), NODES == 0].astype(int)

    model = MultiLabelGRFClassifier(estimators=[("mine", on_products(classifier))])
    assert heaviest(model.fit(X, first(50, tags(X)))) == "mine"
    assert model.score(NEW, tags(NEW)) > 0.9


def test_a_learner_of_a_network_uses_them_with_node_features():
    mine, y = on_products(LinearRegression()), products(X)[:, 0]
    learner = ActiveLearner(GRFRegressor(GRAPH, node_features=X, estimators=[mine]))
    learner.fit(NODES).run(y.__getitem__, 60, batch_size=60, progress=False)
    assert heaviest(learner.estimator_) == "pipeline"


@pytest.mark.parametrize(
    ("kind", "member", "message"),
    [
        (GRFRegressor, RidgeClassifier(), "instance of a regressor"),
        (GRFRegressor, ("trees", LinearRegression()), "Rename"),
        (MultiLabelGRFClassifier, LinearRegression(), "instance of a classifier"),
        (
            MultiLabelGRFClassifier,
            MultiOutputClassifier(LogisticRegression()),
            "each tag",
        ),
        (
            MultiLabelGRFClassifier,
            FrozenEstimator(RidgeClassifier().fit(X, NODES % 2)),
            "not frozen",
        ),
    ],
)
def test_unsuitable_members_are_refused(kind, member, message):
    y = X[:, 0] if kind is GRFRegressor else X[:, :2] > 0
    with pytest.raises((TypeError, ValueError), match=message):
        kind(estimators=[member]).fit(X, y)


def test_a_logistic_regressions_scores_give_its_probabilities():
    class Scores:
        decision_function = LogisticRegression().fit(X, X[:, 0] > 0).decision_function

    expected = Scores.decision_function.__self__.predict_proba(X)
    assert_allclose(predict_probabilities(Scores(), X), expected, atol=1e-12)


class Guesses(Member):
    """A guess for each node, which is known before any label."""

    needs_labels, gives_probabilities = False, True

    def fit(self, labels, seed):
        self.left_out = self.view.pool[labels.nodes]

    def predict(self, rows):
        return rows


def with_guesses(model, guesses, **options):
    learner = ActiveLearner(model, **options).fit(NODES)
    learner.estimator_.field_.stack.members["guesses"] = Guesses(View(guesses))
    return learner


@pytest.mark.filterwarnings("ignore:No label reaches")
def test_a_member_that_needs_no_label_predicts_from_the_start():
    y = NODES % 3
    learner = with_guesses(StackedGRFClassifier(GRAPH), np.eye(3)[y], classes=range(3))
    assert_array_equal(learner.estimator_.predict(NODES), y)
    before = learner.estimator_.weights_["guesses"]
    learner.teach(range(30), y[:30])
    assert learner.estimator_.weights_["guesses"] > 2 * before
    assert learner.score(NODES, y) == learner.estimator_.leave_one_out().accuracy == 1


def test_it_predicts_a_class_that_has_no_label_beside_members_that_need_them():
    y, model = NODES % 3, StackedGRFClassifier(GRAPH, node_features=X)
    learner = with_guesses(model, np.eye(3)[y], classes=range(3))
    rows = np.flatnonzero(y != 1)[:40]
    assert np.mean(learner.teach(rows, y[rows]).predict(NODES)[y == 1] == 1) > 0.5


def test_useless_guesses_lose_their_weight():
    guesses = np.eye(3)[np.random.default_rng(0).integers(3, size=200)]
    learner = with_guesses(StackedGRFClassifier(GRAPH), guesses, classes=range(3))
    assert learner.teach(NODES, NODES % 3).estimator_.weights_["guesses"] < 0.05


def test_it_serves_for_numbers_and_tags_too():
    y = X[:, 0]
    numbers = with_guesses(GRFRegressor(GRAPH), y[:, None]).teach(range(60), y[:60])
    assert numbers.score(NODES, y) > 0.9
    tags = (X[:, :2] > 0).astype(int)
    learner = with_guesses(MultiLabelGRFClassifier(GRAPH), 1.0 * tags)
    assert learner.teach(range(40), tags[:40]).score(NODES, tags) > 0.95
