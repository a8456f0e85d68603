import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery, VOptimalQuery
from skgrf.linalg.direct import _solver
from tests import dense
from tests.graphs import grid_graph, random_graph

GRAPHS = {
    "weighted": random_graph((30,)),
    "unweighted": random_graph((30,), density=0.03, weighted=False),
    "components": random_graph((14, 6, 6, 3, 1), seed=1),
}
every_risk = pytest.mark.parametrize(
    ("strategy", "risk"),
    [(SigmaOptimalQuery(), dense.sigma_risk), (VOptimalQuery(), dense.v_risk)],
    ids=["sigma", "v"],
)
every_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
every_noise = pytest.mark.parametrize("noise", [0, 0.4])
every_solver = pytest.mark.parametrize("solver", ["auto", "direct", "cg"])


def start(graph, strategy, pool=None, **settings):
    pool = np.arange(graph.shape[0]) if pool is None else pool
    return ActiveLearner(GRFClassifier(graph, **settings), strategy).fit(pool)


@every_risk
@every_graph
@every_noise
@every_solver
def test_picks_equal_brute_force(strategy, risk, graph, noise, solver):
    settings = {"beta": 2.0, "delta": 0.05, "label_noise": noise, "solver": solver}
    expected = dense.greedy(
        dense.precision(graph, 2, 0.05), [], range(30), 12, risk, noise
    )
    assert start(graph, strategy, **settings).query(12).tolist() == expected


@every_risk
@every_graph
@every_noise
@every_solver
def test_delta_zero_is_the_limit_and_then_exact(strategy, risk, graph, noise, solver):
    learner = start(graph, strategy, delta=0, label_noise=noise, solver=solver)
    picks = learner.query(12).tolist()
    k = connected_components(graph)[0]
    nearly = dense.precision(graph, delta=1e-5)
    assert picks[:k] == dense.greedy(nearly, [], range(30), k, risk, noise)
    exact = dense.precision(graph)
    assert picks[k:] == dense.greedy(exact, picks[:k], range(30), 12 - k, risk, noise)


@every_risk
def test_the_first_pick_has_the_least_pseudo_inverse_entry(strategy, risk):
    graph = GRAPHS["weighted"]
    centre = np.diag(np.linalg.pinv(dense.laplacian(graph), hermitian=True)).argmin()
    assert start(graph, strategy, delta=0, label_noise=0).query()[0] == centre


@every_risk
@every_noise
def test_scores_are_the_drops_in_risk(strategy, risk, noise):
    graph, labeled = GRAPHS["components"], [3, 4]
    learner = start(graph, strategy, beta=3, delta=0.1, label_noise=noise)
    scores = learner.teach(labeled, ["a", "b"]).scores()
    Q, rest = dense.precision(graph, 3, 0.1), np.setdiff1d(np.arange(30), labeled)
    before = risk(dense.covariance(Q, labeled, noise))
    after = dense.risks_after(Q, labeled, rest, risk, noise)
    assert_allclose(scores[rest], before - after, rtol=1e-8)


@every_risk
def test_scores_stay_finite_and_ordered_on_unanchored_components(strategy, risk):
    learner = start(GRAPHS["components"], strategy, delta=0, label_noise=0)
    for _ in range(7):
        scores, row = learner.scores(), learner.query()
        assert np.isfinite(np.delete(scores, learner.labeled_)).all()
        assert scores[row[0]] == pytest.approx(scores.max())
        learner.teach(row, [0])


@every_risk
@pytest.mark.parametrize("delta", [0, 0.05])
def test_a_small_pool_serves_the_whole_graph(strategy, risk, delta):
    graph, pool = GRAPHS["weighted"], np.array([29, 3, 17, 8, 11, 20, 5, 0])
    rows = start(graph, strategy, pool, delta=delta, label_noise=0).query(5)
    assert pool[rows].tolist() == dense.greedy(
        dense.precision(graph, delta=delta), [], pool, 5, risk
    )


@every_risk
@pytest.mark.parametrize("settings", [{}, {"delta": 0, "label_noise": 0}])
@pytest.mark.usefixtures("numpy_or_kernels")
def test_a_batch_equals_single_picks_despite_ties(strategy, risk, settings):
    learner = start(grid_graph(8), strategy, **settings)
    batch = learner.query(10)
    learner.run(lambda rows: rows % 2, 10, progress=False)
    assert learner.labeled_.tolist() == batch.tolist()


@every_risk
def test_the_defaults_do_not_spend_queries_on_crumbs(strategy, risk):
    graph = random_graph((300, *[1] * 20, *[2] * 10), density=0.003)
    components = connected_components(graph)[1]
    picks = start(graph, strategy).query(10)
    assert (np.bincount(components)[components[picks]] == 300).all()


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("delta", [0, 1e-9, 0.05])
def test_a_run_of_picks_in_one_call_equals_single_picks(delta, noise, monkeypatch):
    # Tiny deltas and fresh factors both cut a run short.
    monkeypatch.setattr(_solver, "_MAX_UPDATES", 7)
    graph = sparse.block_diag([grid_graph(6), random_graph((20, 3))])
    model = GRFClassifier(
        graph, beta=2, delta=delta, label_noise=noise, solver="direct"
    )
    learner = ActiveLearner(model, SigmaOptimalQuery()).fit(np.arange(5, 59))
    batch = learner.query(54)
    learner.run(np.zeros_like, 54, progress=False)
    assert batch.tolist() == learner.labeled_.tolist()
