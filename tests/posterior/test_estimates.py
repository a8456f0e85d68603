"""What happens when exact variances are out of reach."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import GRFClassifier, VOptimalQuery
from skgrf.exceptions import EstimateWarning
from skgrf.posterior import _graph_covariance
from skgrf.posterior._sketch import ERROR
from tests.graphs import expander, grid_graph, social_graph
from tests.posterior.test_search import start, unlabelled

SOCIAL = social_graph(600)
announced = pytest.mark.filterwarnings("ignore::skgrf.exceptions.EstimateWarning")


@pytest.fixture(autouse=True)
def too_large(monkeypatch):
    monkeypatch.setattr(_graph_covariance, "_MAX_EXACT_WORK", 0)


@pytest.mark.parametrize("graph", [SOCIAL, grid_graph(24)], ids=["social", "grid"])
@pytest.mark.parametrize("what", ["diagonal", "squares"])
@pytest.mark.parametrize(("delta", "noise"), [(0, 0), (0.05, 0.2)])
def test_estimates_are_within_the_stated_error(graph, what, delta, noise):
    direct, cg = (unlabelled(graph, m, 2, delta, noise) for m in ("direct", "cg"))
    direct.observe(0), cg.observe(0)
    with pytest.warns(EstimateWarning, match="standard error of up to 9%"):
        estimates = getattr(cg, what)()
    errors = estimates[1:] / getattr(direct, what)()[1:] - 1
    assert np.sqrt((errors**2).mean()) < ERROR
    assert np.abs(errors).max() < 5 * ERROR


@announced
def test_estimates_follow_many_labels():
    direct, cg = (unlabelled(SOCIAL, m, delta=0.01) for m in ("direct", "cg"))
    for node in range(40):
        cg.diagonal(), cg.squares()
        direct.observe(node), cg.observe(node)
    for what in "diagonal", "squares":
        ratios = getattr(cg, what)()[40:] / getattr(direct, what)()[40:]
        assert ratios.min() > 0
        assert np.sqrt(((ratios - 1) ** 2).mean()) < 2 * ERROR


@announced
def test_scores_are_seeded_and_leave_the_picks_exact():
    learner = start(SOCIAL, "cg")
    assert_array_equal(learner.scores(), start(SOCIAL, "cg").scores())
    assert_array_equal(learner.query(10), start(SOCIAL, "direct").query(10))


def test_v_picks_are_nearly_the_best():
    exact = start(SOCIAL, "direct", VOptimalQuery())
    with pytest.warns(EstimateWarning):
        picks = start(SOCIAL, "cg", VOptimalQuery()).query(5)
    for row in picks:
        scores = exact.scores()
        assert scores[row] > 0.95 * scores.max()
        exact.teach([row], [0])


@announced
def test_a_few_variances_stay_exact():
    direct, cg = (
        GRFClassifier(SOCIAL, solver=s).fit([0, 1], [0, 1]) for s in ("direct", "cg")
    )
    cg.predict_variance(np.arange(600))
    assert_allclose(cg.predict_variance([5, 99]), direct.predict_variance([5, 99]))


def test_auto_factorises_after_all_to_stay_exact():
    graph, nodes = expander(4000), np.arange(4000)
    model = GRFClassifier(graph).fit([0, 1], [0, 1])
    assert model.solver_ == "cg"
    variances = model.predict_variance(nodes)
    assert model.solver_ == "direct"
    cg = GRFClassifier(graph, solver="cg").fit([0, 1], [0, 1])
    assert_allclose(variances[:9], cg.predict_variance(nodes[:9]))
