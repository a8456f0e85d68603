"""A learner on the pure field says when the graph is the wrong model."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, make_moons
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skgrf import ActiveLearner, Field, GRFClassifier, RandomQuery, SigmaOptimalQuery
from skgrf.active.adapters import _graph_check
from skgrf.exceptions import PoorGraphWarning
from tests.active.pools import snapshot

POINTS, SIDES = make_moons(400, noise=0.15, random_state=0)
GRAPH, NODES = GRFClassifier().fit(POINTS, SIDES).graph_, np.arange(400)
UNRELATED = np.random.default_rng(0).integers(4, size=400)
STRATEGIES = [None, SigmaOptimalQuery(), RandomQuery()]


def run(estimator, X, y, strategy=None):
    learner = ActiveLearner(estimator, strategy, random_state=0).fit(X)
    learner.run(y.__getitem__, 210, batch_size=10, progress=False)


def taught(n_labels, y=UNRELATED):
    learner = ActiveLearner(GRFClassifier(GRAPH)).fit(NODES)
    return learner.teach(NODES[:n_labels], y[:n_labels])


@pytest.fixture
def left_out_sizes(monkeypatch):
    sizes, left_out = [], Field.left_out

    def counted(field, nodes):
        sizes.append(len(nodes))
        return left_out(field, nodes)

    monkeypatch.setattr(Field, "left_out", counted)
    return sizes


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_labels_that_ignore_the_links_get_one_warning(strategy):
    with pytest.warns(PoorGraphWarning, match="chance.*Stacked.*node_features") as got:
        run(GRFClassifier(GRAPH), NODES, UNRELATED, strategy)
    assert len(got) == 1


@pytest.mark.parametrize(
    "form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.coo_array]
)
def test_features_that_predict_better_than_their_graph_get_a_warning(form):
    # The wide columns rule the distances, and the class is mostly in a narrow one.
    X = np.random.default_rng(0).normal(size=(400, 8)) * [1, 1, 1, 1, 1, 1, 1, 0.5]
    y = X[:, 0] + 3 * X[:, -1] > 0
    learner = ActiveLearner(GRFClassifier()).fit(form(X)).teach(NODES[:200], y[:200])
    with pytest.warns(PoorGraphWarning, match="linear model.*StackedGRFClassifier"):
        learner.query()


def test_a_pipeline_is_judged_on_the_features_that_it_makes():
    X = np.column_stack([POINTS, UNRELATED[:, None] == np.arange(4)])
    model = make_pipeline(FunctionTransformer(lambda X: X[:, :2]), GRFClassifier())
    with pytest.warns(PoorGraphWarning, match="chance.*from the features"):
        run(model, X, UNRELATED)
    y = np.where(UNRELATED == 0, 1, SIDES)  # which only the dropped columns explain
    run(model, X, y, RandomQuery())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_good_graph_gets_no_warning(strategy, left_out_sizes):
    run(GRFClassifier(), *load_digits(return_X_y=True), strategy)
    run(GRFClassifier(GRAPH), NODES, SIDES, strategy)
    assert 2 <= len(left_out_sizes) <= 4  # it was tested, and soon left alone


@pytest.mark.parametrize(
    "y", [NODES * 0, NODES // 2, NODES % 50 == 0], ids=["one", "pairs", "rare"]
)
def test_classes_that_cannot_be_judged_get_no_warning(y):
    assert len(taught(200, y).query()) == 1


def test_many_classes_far_above_chance_get_no_warning():
    strips = np.argsort(np.argsort(POINTS[:, 0])) // 16
    rng = np.random.default_rng(0)
    y = np.where(rng.random(400) < 0.5, strips, rng.integers(25, size=400))
    learner = taught(200, y)
    assert 0.15 < learner.estimator_.leave_one_out().accuracy < 0.28
    assert len(learner.query()) == 1


@pytest.mark.parametrize("method", ["query", "predict", "predict_proba"])
def test_the_warning_as_an_error_leaves_the_learner_whole(method):
    learner, twin = taught(100), taught(100)  # teach never warns
    with pytest.raises(PoorGraphWarning):
        getattr(learner, method)(1 if method == "query" else NODES)
    with pytest.warns(PoorGraphWarning) as got:
        twin.query()
    assert got[0].filename == __file__
    assert snapshot(learner) | {"history": 0} == snapshot(twin) | {"history": 0}


def with_field(**attributes):
    class Other(GRFClassifier):
        def _new_field(self, n_solves):
            return type("Subclass", (Field,), attributes)(GRAPH, NODES)

    return Other(GRAPH)


def test_a_subclass_of_the_field_is_tested_as_its_parent_is():
    with pytest.warns(PoorGraphWarning):
        run(with_field(), NODES, UNRELATED)


def test_other_models_are_not_tested(left_out_sizes):
    run(GaussianNB(), POINTS, UNRELATED)
    run(with_field(graph_weight=0.5), NODES, UNRELATED)
    run(GRFClassifier(GRAPH, balance=None), NODES, UNRELATED)
    assert not left_out_sizes


def test_the_work_is_bounded(left_out_sizes, monkeypatch):
    size = GRAPH.nnz + 4 * len(NODES)
    with warnings.catch_warnings(action="ignore", category=PoorGraphWarning):
        for work in 10**9, 30 * size, 10 * size:
            monkeypatch.setattr(_graph_check, "_MAX_WORK", work)
            taught(390).query()
    assert left_out_sizes == [200, 30]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([1e-200, 1, 1e200]), st.booleans())
def test_the_ridge_equals_refitting(seed, unit, is_sparse):
    rng = np.random.default_rng(seed)
    X, y, known = rng.normal(3, size=(30, 5)), rng.integers(3, size=20), np.arange(20)
    Z = np.column_stack([(X - X.mean(0)) / np.sqrt(X.var(0).sum()), np.ones(30)])

    def predict(train, test):
        model = Ridge(fit_intercept=False).fit(Z[train], np.eye(3)[y[train]])
        return model.predict(Z[test]).argmax(axis=1).tolist()

    features = sparse.csr_array(X * unit) if is_sparse else X * unit
    left_out, others = _graph_check._ridge(features, known, y, np.arange(20, 30))
    assert left_out.tolist() == [predict(np.delete(known, k), [k])[0] for k in known]
    assert others.tolist() == predict(known, np.arange(20, 30))
