import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from skgrf import ActiveLearner, GRFClassifier, RandomQuery, estimate_class_shares
from skgrf.active._survey import _krige
from tests import dense
from tests.graphs import graphs, random_graph

GRAPH, KNOWN = random_graph(), np.arange(9)
PAPER = {"delta": 0, "label_noise": 0, "balance": None}


def test_the_papers_estimate_is_the_mean_of_the_harmonic_function():
    model = GRFClassifier(GRAPH, **PAPER).fit(KNOWN, KNOWN % 3)
    shares = estimate_class_shares(model)["share"]
    assert_allclose(shares, model.label_distributions_.mean(axis=0))


@pytest.mark.parametrize("noise", [0, 0.2])
def test_kriging_equals_its_dense_form(noise):
    model = GRFClassifier(GRAPH, beta=2, delta=0.3, label_noise=noise)
    shares, n_effective = _krige(model.fit(KNOWN, KNOWN % 3).field_)

    prior = np.linalg.inv(dense.precision(GRAPH, 2, 0.3))
    K, Y = prior[:9, :9] + noise * np.eye(9), np.eye(3)[KNOWN % 3]
    cross, ones = prior[:9, 9:].mean(axis=1), np.ones((1, 9))
    system = np.block([[K, ones.T], [ones, np.zeros((1, 1))]])
    weights = np.linalg.solve(system, np.r_[cross, 1])[:9]
    assert_allclose(shares, weights @ Y)

    variance = prior[9:, 9:].mean() - 2 * weights @ cross + weights @ K @ weights
    level = np.linalg.solve(K, Y).sum(axis=0) / np.linalg.inv(K).sum()
    scale = np.trace((Y - level).T @ np.linalg.solve(K, Y - level)) / 8
    assert n_effective == pytest.approx((1 - shares @ shares) / (scale * variance))


@pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
@given(graphs(), st.sampled_from([{}, PAPER]), st.integers(1, 12), st.integers(1, 3))
def test_shares_sum_to_one_within_their_intervals(graph, settings, n_labels, n_classes):
    known = np.arange(graph.shape[0])[:n_labels]
    model = GRFClassifier(graph, **settings).fit(known, known % n_classes)
    wide, narrow = (estimate_class_shares(model, confidence=c) for c in (0.95, 0.5))
    assert wide["share"].sum() == pytest.approx(1)
    ladder = (
        wide["lower"],
        narrow["lower"],
        wide["share"],
        narrow["upper"],
        wide["upper"],
    )
    assert np.diff(ladder, axis=0, prepend=0, append=1).min() >= -1e-12


def test_a_fully_labelled_graph_leaves_no_doubt():
    table = estimate_class_shares(
        GRFClassifier(GRAPH).fit(range(30), np.arange(30) < 6)
    )
    assert_allclose([table[k] for k in ("lower", "share", "upper")], [[0.8, 0.2]] * 3)


def test_the_intervals_cover_the_shares_of_a_network():
    X, y = load_digits(return_X_y=True)
    model, X = GRFClassifier(GRFClassifier().fit(X, y).graph_), np.arange(len(y))
    truth, covered = np.bincount(y) / len(y), []
    for seed in range(8):
        learner = ActiveLearner(
            model, RandomQuery(), classes=range(10), random_state=seed
        )
        learner.fit(X).run(y.__getitem__, 50, batch_size=50, progress=False)
        table = estimate_class_shares(learner)
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
        assert (table["upper"] - table["lower"]).mean() < 0.15
    assert np.mean(covered) > 0.9


def test_pipelines_and_learners_are_looked_into():
    X, y = load_digits(return_X_y=True)
    X, y = X[:200], np.where(np.arange(200) < 30, y[:200], -1)
    pipeline = make_pipeline(Normalizer(), GRFClassifier())
    models = (
        pipeline,
        ActiveLearner(pipeline),
        make_pipeline(Normalizer(), ActiveLearner()),
    )
    first, *others = (
        estimate_class_shares(clone(m).fit(X, y))["share"] for m in models
    )
    assert_allclose(others, [first, first])


def test_what_cannot_be_surveyed():
    learner = ActiveLearner(GRFClassifier(GRAPH)).fit(KNOWN)
    with pytest.raises(ValueError, match="no label"):
        estimate_class_shares(learner)
    with pytest.raises(ValueError, match="between 0 and 1"):
        estimate_class_shares(learner.teach(0, 0), confidence=95)
