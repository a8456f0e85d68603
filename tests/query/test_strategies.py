"""Each strategy that reads the labels, against its definition."""

from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import (
    ActiveLearner,
    AdaptiveSigmaQuery,
    ExpectedErrorQuery,
    GRFClassifier,
    MutualInformationQuery,
    UncertaintyQuery,
)
from tests import dense
from tests.graphs import path_graph, random_graph

GRAPH, POOL = random_graph((24,), density=0.15), np.arange(24)
KNOWN, LABELS = [0, 1, 2, 3, 4, 5], [0, 1, 2, 0, 1, 1]
REST = POOL[6:]
PAPER = {"delta": 0, "label_noise": 0, "balance": None}
every_field = pytest.mark.parametrize(
    ("delta", "noise"), [(0, 0), (0.1, 0), (0, 0.3), (0.1, 0.3)]
)


def taught(strategy, graph=GRAPH, **settings):
    learner = ActiveLearner(GRFClassifier(graph, **settings), strategy, random_state=0)
    return learner.fit(np.arange(graph.shape[0])).teach(KNOWN, LABELS)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        ("margin", [1, 0.4, 0]),
        ("entropy", [0.6931, 0.5004, 0]),
        ("least_confident", [0.5, 0.2, 0]),
    ],
)
def test_the_uncertainty_measures(measure, expected):
    state = SimpleNamespace(
        n_labeled_copies=0, probabilities=np.array([[0.5, 0.5], [0.8, 0.2], [1, 0]])
    )
    assert_allclose(UncertaintyQuery(measure).scores(state), expected, atol=1e-4)


def test_an_uncertain_batch_does_not_pick_neighbours():
    learner = ActiveLearner(GRFClassifier(path_graph(61), **PAPER), UncertaintyQuery())
    learner.fit(np.arange(61)).teach([0, 41, 60], ["a", "b", "a"])
    assert learner.query(2).tolist() == [20, 30]  # 21 was as uncertain as 20


@pytest.mark.parametrize("strategy", [UncertaintyQuery(), ExpectedErrorQuery()])
@pytest.mark.parametrize("classes", [None, [0, 1]])
def test_picks_are_random_until_there_are_two_classes(strategy, classes):
    def pick(seed):
        model = GRFClassifier(GRAPH, **PAPER)
        learner = ActiveLearner(model, strategy, classes=classes, random_state=seed)
        return learner.fit(POOL).teach(0, 0).query()[0]

    assert len({pick(seed) for seed in range(8)}) > 3


@every_field
def test_mutual_information_equals_its_definition(delta, noise):
    Q = dense.precision(GRAPH, 2, delta)
    given_labels = np.diag(dense.covariance(Q, KNOWN, noise))[REST]
    given_rest = [dense.covariance(Q, REST[v != REST])[v, v] for v in REST]
    learner = taught(MutualInformationQuery(), beta=2, delta=delta, label_noise=noise)
    assert_allclose(
        learner.scores()[REST], (given_labels + noise) / np.add(given_rest, noise)
    )


def test_its_logarithm_is_the_gain_in_information():
    K = np.linalg.inv(dense.precision(GRAPH, delta=0.1))

    def information(nodes):
        parts = nodes, np.setdiff1d(POOL, nodes), POOL
        a, b, whole = (np.linalg.slogdet(K[np.ix_(p, p)])[1] for p in parts)
        return (a + b - whole) / 2

    gains = [information([*KNOWN, v]) - information(KNOWN) for v in REST]
    scores = taught(MutualInformationQuery(), delta=0.1, label_noise=0).scores()
    assert_allclose(np.log(scores[REST]) / 2, gains)


def test_mutual_information_at_delta_zero_is_the_limit():
    def picks(delta):
        model = GRFClassifier(random_graph((14, 6, 3, 1)), delta=delta, label_noise=0)
        return ActiveLearner(model, MutualInformationQuery()).fit(POOL).query(8)

    assert_array_equal(picks(0), picks(1e-7))


@every_field
@pytest.mark.usefixtures("numpy_or_kernels")
def test_expected_error_equals_refitting_with_every_answer(delta, noise):
    Q = dense.precision(GRAPH, 2, delta)
    learner = taught(ExpectedErrorQuery(), beta=2, delta=delta, label_noise=noise)

    def confidence(nodes, labels):
        return dense.mean(Q, nodes, labels, 3, noise).max(axis=1).sum()

    after = [[confidence([*KNOWN, v], [*LABELS, k]) for k in range(3)] for v in REST]
    expected = (learner.predict_proba(REST) * after).sum(axis=1)
    assert_allclose(learner.scores()[REST], expected - confidence(KNOWN, LABELS))


def test_expected_error_values_a_component_with_no_label_at_its_size():
    graph = path_graph(12).tolil()
    graph[7, 8] = graph[8, 7] = 0
    assert_allclose(taught(ExpectedErrorQuery(), graph, **PAPER).scores()[8:], 4)


def test_a_shortlist_keeps_exact_scores():
    exact = taught(ExpectedErrorQuery()).scores()
    limited = taught(ExpectedErrorQuery(max_candidates=4)).scores()
    assert np.isfinite(limited).sum() == 4
    assert_allclose(limited[np.isfinite(limited)], exact[np.isfinite(limited)])


@every_field
@pytest.mark.parametrize("solver", ["auto", "direct", "cg"])
@pytest.mark.parametrize("n_explore", [6, 7])
def test_adaptive_picks_equal_their_definition(delta, noise, solver, n_explore):
    settings = {"beta": 2, "delta": delta, "label_noise": noise, "solver": solver}
    learner = taught(AdaptiveSigmaQuery(n_explore), **settings)
    impurity = 1 - (learner.predict_proba(POOL) ** 2).sum(axis=1)
    u, scatter = impurity + 0.02, 0.5 / (2 * GRAPH.sum() / 24)
    if len(KNOWN) < n_explore:
        u, scatter = np.ones(24), 0

    def gains(known):
        C = dense.covariance(dense.precision(GRAPH, 2, delta), known, noise)
        with np.errstate(invalid="ignore"):  # at clamped nodes
            gain = (C @ u) ** 2 / (np.diag(C) + noise + scatter)
        return np.where(np.isin(POOL, known), -np.inf, gain)

    known = list(KNOWN)
    for row in learner.query(4):
        assert row == gains(known).argmax()
        known.append(row)
    assert_allclose(learner.scores(), gains(KNOWN), rtol=1e-6)


@pytest.mark.parametrize(
    "strategy",
    [UncertaintyQuery("gini"), ExpectedErrorQuery(0), AdaptiveSigmaQuery(-1)],
)
def test_a_bad_parameter_is_named(strategy):
    (name,) = strategy.get_params()
    with pytest.raises(ValueError, match=f"{name} must be"):
        taught(strategy).query()
