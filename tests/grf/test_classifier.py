import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.metrics.pairwise import rbf_kernel

from skgrf import GRFClassifier, graph_from_edges
from skgrf.exceptions import UnreachedWarning
from tests import dense
from tests.graphs import expander, path_graph, random_graph

PAPER = {"delta": 0, "label_noise": 0, "balance": None}
GRAPH, NODES = random_graph(), np.arange(30)
KNOWN, LABELS = [3, 8, 20, 25], [0, 1, 2, 1]
both_models = pytest.mark.parametrize(
    "settings", [{}, PAPER], ids=["defaults", "paper"]
)
every_solver = pytest.mark.parametrize("solver", ["auto", "direct", "cg"])


def distributions(graph=GRAPH, **settings):
    return GRFClassifier(graph, **settings).fit(KNOWN, LABELS).label_distributions_


@every_solver
def test_a_path_gives_the_straight_line(solver):
    model = GRFClassifier(path_graph(200), solver=solver, **PAPER).fit([0, 199], [0, 1])
    line = model.predict_proba(np.arange(200))[:, 1]
    assert_allclose(line, np.linspace(0, 1, 200), atol=1e-9)


@every_solver
def test_the_papers_model_is_the_harmonic_function(solver):
    expected = dense.mean(dense.precision(GRAPH), KNOWN, LABELS, 3)
    assert_allclose(distributions(solver=solver, **PAPER), expected, atol=1e-9)


@every_solver
@pytest.mark.parametrize("noise", [0, 0.2])
def test_variances_equal_dense(solver, noise):
    model = GRFClassifier(GRAPH, beta=3, delta=0.1, label_noise=noise, solver=solver)
    C = dense.covariance(dense.precision(GRAPH, 3, 0.1), KNOWN, noise)
    variances = model.fit(KNOWN, LABELS).predict_variance(NODES[::-1])
    assert_allclose(variances, np.diag(C)[::-1], atol=1e-10)


def test_beta_matters_unless_labels_are_clamped():
    assert np.abs(distributions(beta=30) - distributions()).max() > 0.01
    clamped = distributions(label_noise=0)
    assert_allclose(distributions(beta=30, label_noise=0), clamped, atol=1e-9)
    assert_array_equal(clamped[KNOWN], np.eye(3)[LABELS])


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_defaults_ignore_the_scale_of_the_weights(scale):
    assert_allclose(distributions(scale * GRAPH), distributions(), atol=1e-9)


@both_models
def test_every_mode_gives_the_same_model(settings):
    X, y = make_moons(80, noise=0.2, random_state=0)
    y[6:] = -1
    from_features = GRFClassifier(**settings).fit(X, y)
    W, expected = from_features.graph_, from_features.label_distributions_
    edges = np.column_stack([*W.nonzero(), W.data])
    for graph in W, nx.from_scipy_sparse_array(W), graph_from_edges(edges):
        model = GRFClassifier(graph, **settings).fit(np.arange(6)[:, None], y[:6])
        assert_allclose(model.predict_proba(np.arange(80)), expected, atol=1e-12)
    model = GRFClassifier("precomputed", **settings).fit(W, y)
    assert_allclose(model.predict_proba(W), expected, atol=1e-12)


def test_fitted_arrays_follow_the_graphs_own_order():
    graph = nx.path_graph(["z", "y", "x", "w"])
    model = GRFClassifier(graph).fit(["w", "z"], ["end", "start"])
    assert model.nodes_.tolist() == ["z", "y", "x", "w"]
    assert model.transduction_.tolist() == ["start", "start", "end", "end"]


@both_models
@pytest.mark.parametrize("graph", ["knn", "rbf", "precomputed"])
def test_training_rows_agree_with_the_transduction(graph, settings):
    X, y = make_blobs(60, cluster_std=4, random_state=0)
    X = rbf_kernel(X, gamma=0.2) if graph == "precomputed" else X
    model = GRFClassifier(graph, **settings).fit(X, np.where(np.arange(60) < 25, y, -1))
    assert_array_equal(model.predict(X), model.transduction_)
    assert_array_equal(model.predict(X[::-2]), model.transduction_[::-2])


@pytest.mark.parametrize("graph", ["knn", "rbf"])
@pytest.mark.parametrize("X", [np.ones((8, 2)), np.arange(8.0)[:, None]])
def test_few_or_identical_rows(graph, X):
    model = GRFClassifier(graph).fit(X, ["a", *[None] * 6, "b"])
    assert model.transduction_[[0, -1]].tolist() == ["a", "b"]
    assert np.isfinite(model.graph_.data).all()
    # Equal rows get one prediction, even if their labels disagree.
    expected = model.transduction_ if np.ptp(X) else ["a"] * 8
    assert_array_equal(model.predict(X), expected)


def test_a_new_row_is_the_mean_of_its_neighbours():
    model = GRFClassifier("precomputed", **PAPER).fit(path_graph(5), [0, -1, -1, -1, 1])
    row = [[0, 3, 0, 0, 1]]
    assert_allclose(model.predict_proba(row)[0, 1], (3 * 0.25 + 1) / 4)
    assert_allclose(model.predict_variance(row), 3 * 0.75 / 4)


@pytest.mark.parametrize("graph", ["knn", "rbf"])
def test_raw_digits_with_two_labels_a_class(graph):
    X, y = load_digits(return_X_y=True)
    rng, scores = np.random.default_rng(0), []
    for _ in range(4):
        pool, new = np.split(rng.permutation(len(y)), [1500])
        partial = np.full(1500, -1)
        for digit in range(10):
            partial[np.flatnonzero(y[pool] == digit)[:2]] = digit
        model = GRFClassifier(graph).fit(X[pool], partial)
        scores.append([model.score(X[rows], y[rows]) for rows in (pool, new)])
    assert np.mean(scores, axis=0).min() > 0.85


@both_models
@every_solver
def test_a_component_without_a_label(settings, solver):
    graph = sparse.block_diag([path_graph(6), path_graph(3), [[0]]])
    with pytest.warns(UnreachedWarning, match="4 of the 10 nodes") as warned:
        model = GRFClassifier(graph, solver=solver, **settings)
        probabilities = model.fit([0, 4, 5], [0, 1, 1]).predict_proba(np.arange(10))
    assert len(warned) == 1
    assert model.unreached_.tolist() == [False] * 6 + [True] * 4
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(probabilities[6:], [[1 / 3, 2 / 3]] * 4)
    assert np.isinf(model.predict_variance([7])[0]) == (settings == PAPER)


@pytest.mark.parametrize("graph", ["knn", "rbf"])
def test_a_new_row_far_from_all_others(graph):
    X, y = make_moons(50, noise=0.1, random_state=0)
    model = GRFClassifier(graph).fit(X, y)
    with pytest.warns(UnreachedWarning, match="1 of the 2 rows") as warned:
        probabilities = model.predict_proba([[0, 1], [1e6, 0]])
    assert len(warned) == 1
    assert_allclose(probabilities[1], [0.5, 0.5])


def test_labels_reach_far_along_a_chain():
    model = GRFClassifier(path_graph(3000)).fit([0, 2999], ["a", "b"])
    assert model.transduction_.tolist() == ["a"] * 1500 + ["b"] * 1500


def test_a_graph_whose_factor_would_fill_in():
    halves = sparse.block_diag([expander(10_000), expander(10_000, seed=1)])
    model = GRFClassifier(halves + expander(20_000, degree=1, seed=2))
    model.fit([1, 2, 3, 10_001, 10_002, 10_003], [0, 0, 0, 1, 1, 1])
    assert model.solver_ == "cg"
    assert model.score(np.arange(20_000), np.arange(20_000) >= 10_000) > 0.9


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("graph", "kNN"),
        ("graph", None),
        ("n_neighbors", 0),
        ("n_neighbors", 2.5),
        ("beta", 0),
        ("beta", "auto"),
        ("delta", -1),
        ("delta", np.nan),
        ("label_noise", np.inf),
        ("balance", False),
        ("solver", "lu"),
        ("gamma", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name}.* must be .*, not {value!r}"):
        GRFClassifier(**{name: value}).fit(np.eye(3), [0, 1, 1])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([0, 1], [0], "X has 2 rows and y has 1"),
        ([0, 30], [0, 1], "Row 1 of X is 30"),
        ([0, 1], [-1, None], "no labelled row"),
        ([4, 4], [0, 1], "Node 4 is in X more than once"),
    ],
)
def test_a_refused_fit_keeps_the_last_one(X, y, message):
    model = GRFClassifier(GRAPH).fit(KNOWN, LABELS)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    assert_allclose(model.predict_proba(NODES), distributions())


def test_changing_the_data_later_does_not_change_the_model():
    X, y = make_moons(50, noise=0.1, random_state=0)
    model, new = GRFClassifier().fit(X, y), X + 0.01
    before = model.predict_proba(new)
    X[:] = 0
    assert_array_equal(model.predict_proba(new), before)
