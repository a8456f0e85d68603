"""The lazy search finds what the whole diagonal would, with few columns."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import ActiveLearner, AdaptiveSigmaQuery, GRFClassifier, SigmaOptimalQuery
from skgrf.graph import as_adjacency
from skgrf.graph.neighbors import _table
from skgrf.linalg import IterativeSolver
from skgrf.posterior import _search, first_best, make_prior
from skgrf.posterior._graph_covariance import GraphCovariance
from tests import dense
from tests.graphs import core_with_chain, graphs, grid_graph, social_graph

PAPER = {"delta": 0, "label_noise": 0}
MODELS = {"defaults": {}, "paper": PAPER, "noisy": {"delta": 0, "beta": 7.0}}
GRAPHS = {
    "social": social_graph(1500),
    "grid": grid_graph(36),
    "chain": core_with_chain(500, 500),
}
every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


@pytest.fixture
def solved(monkeypatch):
    """Return a list that gains each node whose column is solved for."""
    nodes, solve = [], IterativeSolver.solve

    def record(self, rhs):
        units = [c for c in np.atleast_2d(rhs.T) if np.count_nonzero(c) == 1]
        nodes.extend(unit.argmax() for unit in units)
        return solve(self, rhs)

    monkeypatch.setattr(IterativeSolver, "solve", record)
    return nodes


def start(graph, solver, strategy=None, **model):
    estimator = GRFClassifier(graph, solver=solver, **model)
    learner = ActiveLearner(estimator, strategy or SigmaOptimalQuery())
    return learner.fit(np.arange(graph.shape[0]))


def unlabelled(graph, method, beta=2.0, delta=0.0, noise=0.0):
    prior = make_prior(as_adjacency(graph), beta, delta, noise)
    return GraphCovariance(prior, np.zeros(graph.shape[0], bool), method, 1)


@given(
    graph=graphs(max_size=25, min_size=4),
    delta=st.sampled_from([1e-4, 0.1, "auto"]),
    noise=st.sampled_from([0, 0.3]),
    seed=st.integers(0, 99),
)
def test_any_numerators_give_the_dense_best(graph, delta, noise, seed):
    covariance, rng = (
        unlabelled(graph, "cg", 2, delta, noise),
        np.random.default_rng(seed),
    )
    Q, labeled = dense.precision(graph, 2, covariance.prior.delta), []
    for _ in range(3):
        nodes = rng.permutation(np.flatnonzero(~covariance.observed))
        variances = np.diag(dense.covariance(Q, labeled, noise))[nodes]
        # Nearly level scores, which the bounds cannot tell apart, and some zeros.
        numerators = variances * rng.choice([0, 1, 1.001, 1.002], len(nodes))
        numerators *= 1 + 1e-4 * rng.random(len(nodes))
        best = covariance.best(nodes, numerators, noise)
        assert best == first_best(numerators / (variances + noise))
        labeled.append(int(nodes[best]))
        covariance.observe(labeled[-1])


@pytest.mark.parametrize("delta", [0, 0.01])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_no_bound_exceeds_its_variance(delta, noise, monkeypatch):
    monkeypatch.setattr(_search, "_FREE_COLUMNS", 0)  # brings in the landmarks
    graph = grid_graph(22)
    covariance, nodes = unlabelled(graph, "cg", 1, delta, noise), np.arange(484)
    for _ in range(4):
        find = (
            covariance.most_central
            if covariance.unanchored.any()
            else covariance.best_sum
        )
        node = find(nodes)
        search, truth = covariance._search, covariance.solver.inverse_diagonal()
        assert (search._bounds <= truth * (1 + 1e-9) + 1e-12).all()
        assert_allclose(search._bounds[search._exact], truth[search._exact], atol=1e-9)
        covariance.observe(node)
    assert search._landmarks.count
    assert np.median(search._bounds[truth > 0] / truth[truth > 0]) > 0.5


@every_model
@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_both_routes_pick_alike(graph, model):
    picks = [start(graph, solver, **model).query(15) for solver in ("direct", "cg")]
    assert_array_equal(*picks)


@every_model
@pytest.mark.parametrize("batch_size", [1, 5])
def test_the_default_strategy_goes_alike_on_both_routes(model, batch_size):
    graph, nodes = GRAPHS["social"], np.arange(1500)
    direct, cg = (
        start(graph, solver, AdaptiveSigmaQuery(), **model).run(
            lambda rows: rows % 3, 20, batch_size=batch_size, progress=False
        )
        for solver in ("direct", "cg")
    )
    assert_array_equal(cg.labeled_, direct.labeled_)
    assert_allclose(cg.predict_proba(nodes), direct.predict_proba(nodes), atol=1e-6)


def test_a_huge_prior_variance_leaves_no_stale_bound():
    graph, model = GRAPHS["social"], {"delta": 1e-7, "label_noise": 0}
    direct, cg = (start(graph, s, **model).teach([], []) for s in ("direct", "cg"))
    first = cg.query()
    picks = [each.teach(first, [0]).query(8) for each in (direct, cg)]
    assert_array_equal(*picks)


@every_model
def test_a_social_graph_needs_few_columns(model, solved):
    start(GRAPHS["social"], "cg", **model).query(40)
    assert len(solved) < 4 * 40


@every_model
@pytest.mark.parametrize("n_distinct", [1, 5])
def test_copies_of_a_row_need_no_column_each(n_distinct, model, solved, monkeypatch):
    monkeypatch.setattr(_table, "_MAX_STARLESS", 0)
    X = np.arange(600.0)[:, None] % n_distinct
    graph = GRFClassifier().fit_pool(X).field_.prior.weights
    picks = start(graph, "cg", **model).query(8)
    assert len(solved) < 200
    assert_array_equal(picks, start(graph, "direct", **model).query(8))


def test_teaching_a_pick_solves_for_no_column_again(solved):
    learner = start(GRAPHS["social"], "cg").teach([0, 1], [0, 1])
    rows = learner.query()
    solved.clear()
    learner.teach(rows, rows % 2).predict([0])
    assert not solved


@pytest.mark.parametrize("taught", [[0, 1, 2, 3], [3, 1], [0, 2], []])
def test_any_part_of_a_batch_may_be_taught(taught):
    picks = []
    for solver in "direct", "cg":
        learner = start(GRAPHS["social"], solver)
        rows = [*learner.query(6)[taught], 1499]
        learner = pickle.loads(pickle.dumps(learner.teach(rows, rows)))
        picks.append(learner.query(6))
    assert_array_equal(*picks)


def test_an_interrupted_search_is_not_used(monkeypatch):
    learner = start(GRAPHS["social"], "cg")

    def interrupt(self, nodes):
        self._bounds[:] = np.inf
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(_search.Search, "fetch", interrupt)
        learner.query()
    assert_array_equal(learner.query(3), start(GRAPHS["social"], "direct").query(3))


def test_far_nodes_are_predicted_alike_on_both_routes():
    graph, nodes = core_with_chain(200, 800), np.arange(1000)
    direct, cg = (start(graph, s, delta=0.2, balance=None) for s in ("direct", "cg"))
    for rows, labels in ([0, 50], [0, 1]), ([700], [1]), ([9], [0]):
        expected = direct.teach(rows, labels).predict_proba(nodes)
        assert_allclose(
            cg.teach(rows, labels).predict_proba(nodes), expected, atol=1e-4
        )


def test_a_poor_score_to_beat_brings_columns_before_a_flood_of_balls(monkeypatch):
    monkeypatch.setattr(_search, "_FEW_CONTENDERS", 0)
    graph, grown, grow = GRAPHS["social"], [0], _search.Search._grow_balls
    monkeypatch.setattr(
        _search.Search,
        "_grow_balls",
        lambda self, nodes, *rest: grown.append(len(nodes)) or grow(self, nodes, *rest),
    )
    learner, others = start(graph, "cg"), np.arange(graph.shape[0] - 1)
    learner.skip(others).query()  # the only exact score is that of a minor node
    assert learner.undo().size
    assert_array_equal(learner.query(), start(graph, "direct").query())
    assert max(grown) < len(others) / 10
