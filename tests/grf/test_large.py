"""What is done for large pools, on small ones and against the plain way."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.datasets import make_blobs

from skgrf import ActiveLearner, Field, GRFClassifier, StackedGRFClassifier
from skgrf._runtime import Buffers, _blocks, _jit
from skgrf.grf.balance import _sampled, _smoothing
from skgrf.posterior import Posterior
from skgrf.stack import KernelRidge, View
from skgrf.stack.members import _kernel_rows, _trees
from tests.graphs import social_graph
from tests.stack.test_members import labels_of

X, Y = make_blobs(900, 6, centers=5, cluster_std=4, random_state=0)
FIRST = np.where(np.arange(len(Y)) < 25, Y, -1)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(_blocks, "_LARGE", 0)


def test_blocks_and_reused_memory_change_nothing(monkeypatch):
    def predict():
        learner = ActiveLearner(classes=range(-1, 6)).fit(X).teach(range(20), Y[:20])
        return learner.run(Y.__getitem__, 2, progress=False).predict_proba(X)

    whole = predict()
    monkeypatch.setattr(_trees, "is_small", lambda n: True)  # the same random splits
    monkeypatch.setattr(_blocks, "_BLOCK_ENTRIES", 1000)
    monkeypatch.setattr(_blocks, "_MIN_BLOCKS", 0)
    monkeypatch.setattr(_blocks, "_REUSED_ENTRIES", range(1, 10**6))
    monkeypatch.setattr(_smoothing, "_MANY_CLASSES", 2)
    monkeypatch.setattr(_jit, "SMALL", 100)
    assert_allclose(predict(), whole, atol=1e-7)


def test_memory_is_reused_only_once_no_view_is_left():
    buffers = Buffers()
    view = buffers.empty(2**11, 2**10).T[5]
    address = view.base.ctypes.data
    other = buffers.empty(2**21)
    assert not np.shares_memory(view, other)
    del view
    assert buffers.empty(2**21 + 9).ctypes.data == address


@pytest.mark.parametrize("solver", ["direct", "cg"])
def test_influences_and_new_classes_follow_without_a_solve(solver, monkeypatch):
    graph, codes = social_graph(300), np.full(300, -1)
    field, fresh = Field(graph, solver=solver), Field(graph, solver=solver)
    codes[:4] = 0, 0, 2, 2
    field.set_labels([1, 2, 3], codes)
    field.posterior.influences(np.arange(3))
    codes[:6] = 0, 0, 3, 3, 1, 0
    for each in field, fresh:
        each.set_labels([1, 1.5, 2, 3], codes)
    expected = fresh.posterior.influences(np.arange(3))
    monkeypatch.delattr(Posterior, "mean_given")
    assert_allclose(field.posterior.influences(np.arange(3)), expected, atol=1e-9)
    assert_allclose(field.means, fresh.means, atol=1e-9)


@pytest.mark.parametrize("balance", ["auto", None])
def test_left_out_predictions_from_a_sample_are_close(balance, monkeypatch):
    monkeypatch.setattr(_sampled, "_N_SAMPLED", 400)
    field, nodes = GRFClassifier(balance=balance).fit(X, FIRST).field_, np.arange(25)
    nodes = nodes[field.counts[field.codes[nodes]] > 1]
    monkeypatch.setattr(_blocks, "_LARGE", 0)
    gaps = np.abs(field._left_out(nodes, is_rough=True) - field.left_out(nodes))
    assert gaps.mean() < (0.01 if balance else 1e-12)


@pytest.mark.parametrize("many_classes", [4, 16])
def test_smoothing_in_single_precision_is_close(many_classes, monkeypatch):
    exact = GRFClassifier().fit(X, FIRST).label_distributions_
    monkeypatch.setattr(_smoothing, "is_large", lambda n: True)
    monkeypatch.setattr(_smoothing, "_MANY_CLASSES", many_classes)
    monkeypatch.setattr(_jit, "SMALL", 100)
    single = GRFClassifier().fit(X, FIRST).label_distributions_
    assert 1e-9 < np.abs(single - exact).max() < 1e-6
    assert_allclose(single.sum(axis=1), 1, rtol=1e-14)


def test_padding_the_classes_keeps_the_nodes_in_their_rows(monkeypatch):
    exact = GRFClassifier().fit(X, FIRST).label_distributions_
    monkeypatch.setattr(_smoothing, "is_large", lambda n: True)
    monkeypatch.setattr(_smoothing, "_MANY_CLASSES", 4)
    # Five classes are too few to reorder the graph for, and eight are enough.
    monkeypatch.setattr(_smoothing, "is_blocked", lambda size: size > 6 * len(X))
    assert_allclose(
        GRFClassifier().fit(X, FIRST).label_distributions_, exact, atol=1e-6
    )


def test_a_high_power_of_many_flat_classes_does_not_underflow():
    smoother = _smoothing.Smoother(csr_array((1, 1)))
    smoother._powers = np.array([20.0])
    flat = np.ones((2000, 1), np.float32)
    assert_allclose(smoother.calibrate(flat, slice(None)), 1 / 2000)


def test_sizes_matched_on_a_sample_are_close(monkeypatch):
    exact = StackedGRFClassifier().fit(X, FIRST).field_
    monkeypatch.setattr(_blocks, "_LARGE", 0)
    monkeypatch.setattr(_blocks, "_SAMPLED_ENTRIES", 0)
    monkeypatch.setattr(_blocks, "_MIN_SAMPLED", 450)
    sampled = StackedGRFClassifier().fit(X, FIRST).field_
    assert 0 < np.abs(sampled.unstacked - exact.unstacked).mean() < 0.01
    assert 0 < np.abs(sampled.probabilities - exact.probabilities).mean() < 0.02


def test_a_resumed_learner_picks_alike_on_a_large_pool(large, monkeypatch):
    monkeypatch.setattr(_sampled, "_N_SAMPLED", 300)
    first = ActiveLearner().fit(X).run(Y.__getitem__, 18, progress=False)
    second = ActiveLearner().fit(X).teach(first.labeled_, Y[first.labeled_])
    for resumed in second, pickle.loads(pickle.dumps(first)):
        assert_array_equal(resumed.query(2), first.query(2))
        assert_allclose(resumed.predict_proba(X), first.predict_proba(X), atol=1e-6)


@given(
    labels=st.lists(st.sets(st.integers(0, 12), min_size=2), max_size=4),
    form=st.sampled_from([np.array, csr_array]),
)
def test_kept_kernel_rows_give_the_ridges_predictions(labels, form, monkeypatch):
    monkeypatch.setattr(_kernel_rows, "_MAX_ROWS", 7)
    pool = form(X[:40])
    model = KernelRidge(View(pool))
    for nodes in map(np.array, map(sorted, labels)):
        model.fit(labels_of(np.arange(len(nodes)) % 2, nodes), 0)
        found = model.node_predictor()(slice(5, 30))
        assert_allclose(found, model.predict(pool[5:30]), atol=1e-9)
