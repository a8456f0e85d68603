"""The search's model of the target, against slow twins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import zscore

from skgrf import ActiveLearner, ActiveSearchQuery, Field, StackedGRFClassifier
from skgrf.query import _search_chances as model
from tests.graphs import random_graph


def slow_means(X, nodes, is_target, are_words):
    """The process from its whole kernel, refitted for each label that is left out."""
    if are_words:
        blank = np.diag(1.0 * ~X.any(axis=1))  # each has a word of its own
        points = np.c_[np.sqrt(X / np.maximum(X.sum(axis=1), 1e-300)[:, None]), blank]
        centre = np.r_[points.mean(axis=0)[: X.shape[1]], np.zeros(len(X))]
    else:
        points, centre = X / np.sqrt(np.median((X**2).sum(axis=1))), 0
    typicality = zscore(np.exp(-np.linalg.norm(points - centre, axis=1)))
    bounded = points / np.sqrt(1 + (points**2).sum(axis=1))[:, None]
    kernel = np.exp(-cdist(points, points)) + model._LINEAR * bounded @ bounded.T
    kernel += 1 + model._SLOPE_VARIANCE * np.outer(typicality, typicality)
    prior = model._SLOPE * typicality

    def mean(node):
        known = nodes[nodes != node]
        gram = kernel[np.ix_(known, known)] + model._NOISE * np.eye(len(known))
        residuals = is_target[nodes != node] - prior[known]
        return prior[node] + kernel[node, known] @ np.linalg.solve(gram, residuals)

    return [mean(node) for node in range(len(X))]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 12), st.booleans(), st.booleans())
def test_the_process_equals_its_twin(seed, n_labels, are_words, is_sparse):
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.05, (31, 40)) * 1.0 if are_words else rng.normal(size=(31, 3))
    nodes, is_target = rng.permutation(31)[:n_labels], rng.random(n_labels) < 0.4
    means = model.feature_means(csr_array(X) if is_sparse else X, nodes, is_target)
    assert_allclose(means, slow_means(X, nodes, is_target, are_words), atol=1e-6)


def test_blocks_change_nothing(monkeypatch):
    X, nodes = np.random.default_rng(0).normal(size=(900, 3)), np.arange(9)
    whole = model.feature_means(X, nodes, nodes < 3)
    monkeypatch.setattr("skgrf._runtime._blocks._BLOCK_ENTRIES", 16)
    assert_allclose(model.feature_means(X, nodes, nodes < 3), whole, atol=1e-12)


@pytest.mark.parametrize("X", [np.zeros((6, 2)), np.ones((6, 2)), np.eye(30)])
def test_rows_that_say_nothing_tie(X):
    means = model.feature_means(X, np.arange(2), np.array([True, False]))
    assert_allclose(means[2:], means[-1], atol=1e-9)


def test_one_wild_cell_leaves_the_order_of_the_other_rows():
    X, nodes = np.random.default_rng(0).normal(size=(300, 3)), np.arange(20)
    before = model.feature_means(X, nodes, X[nodes, 0] > 1)
    X[5, 1] = 1e9
    after = model.feature_means(X, nodes, X[nodes, 0] > 1)
    assert np.corrcoef(before[20:], after[20:])[0, 1] > 0.95


@pytest.mark.parametrize("solver", ["direct", "cg"])
@pytest.mark.parametrize("delta", ["auto", 0])
def test_the_graphs_left_out_chances_equal_refits(solver, delta):
    field = Field(random_graph((21, 4)), delta=delta, solver=solver)
    codes, nodes = np.full(25, -1), np.array([7, 2, 22, 11, 0, 15])
    codes[nodes] = 0, 1, 1, 2, 1, 0
    field.set_labels([0, 1, 2], codes)
    for node, chance in zip(nodes, model._graph_left_out(field, 1, nodes), strict=True):
        field.set_labels([0, 1, 2], np.where(np.arange(25) == node, -1, codes))
        assert chance == pytest.approx(model.graph_chances(field, 1)[node], rel=1e-6)


def test_the_weight_goes_to_the_column_that_predicts():
    rng = np.random.default_rng(0)
    is_target = rng.random(100) < 0.3
    columns = np.c_[0.5 * is_target, rng.random(100)]
    assert model._first_weight(columns, is_target) > 0.95
    assert model._first_weight(columns[:, ::-1], is_target) < 0.05
    assert model._first_weight(columns[:1], is_target[:1]) == pytest.approx(0.5)


def test_rare_targets_are_all_kept_when_labels_are_too_many():
    is_target = np.arange(100) % 20 == 0
    nodes = model._alternate(np.arange(100), is_target)
    assert_array_equal(np.sort(nodes), np.arange(100))
    assert is_target[nodes[:10]].sum() == 5


def test_features_lead_where_the_links_say_nothing():
    rng = np.random.default_rng(0)
    is_target = np.arange(200) % 10 == 0
    features = rng.normal(size=(200, 2)) + 5 * is_target[:, None]
    stack = StackedGRFClassifier(random_graph((200,)), node_features=features)
    learner = ActiveLearner(stack, ActiveSearchQuery(True)).fit(np.arange(200))
    learner.teach(range(5), is_target[:5])
    assert learner.query()[0] == learner.scores().argmax()
    learner.run(is_target.__getitem__, 24, batch_size=4, progress=False)
    assert learner.strategy_.count_found(learner.labels_) >= 18
