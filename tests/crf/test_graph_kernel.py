import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph

from skgrf import GraphKernel, KernelCRF
from skgrf.crf.kernels._graph_kernel import GraphGram
from skgrf.datasets import make_galaxy
from skgrf.model_selection import SequenceKFold
from tests.crf.data import chains, flat_proba


@pytest.fixture(scope="module")
def galaxy():
    X, truth = make_galaxy(60, random_state=0)
    return X, truth, truth[:4] + [None] * 56


@pytest.mark.parametrize("cache", [0, 10**6])
def test_it_is_the_inverse_of_the_shifted_laplacian(cache, monkeypatch):
    monkeypatch.setattr("skgrf.crf.kernels._graph_kernel._CACHE_ENTRIES", cache)
    X, training = np.vstack(chains()[0]), np.arange(10, 40)
    links = kneighbors_graph(X, 5).toarray()
    precision = 0.3 * (laplacian(np.maximum(links, links.T)) + 0.02 * np.eye(len(X)))
    expected = np.linalg.inv(precision)
    kernel = GraphKernel(5, beta=0.3, delta=0.02, weights="uniform")
    gram = GraphGram(kernel, X, training)
    for centres in np.array([3, 1]), np.array([1, 7, 2]):
        block = expected[training[centres]]
        assert_allclose(gram.columns(centres)(slice(None)), block[:, training])
        assert_allclose(gram.expansion(centres, np.eye(len(centres)))(X), block.T)


def test_unlabelled_sequences_help_on_old_and_new_positions(galaxy):
    X, truth, y = galaxy
    new = make_galaxy(30, random_state=1)
    graph, rbf = (KernelCRF(k).fit(X, y) for k in (GraphKernel(), "rbf"))
    assert graph.score(X, truth) > max(0.95, rbf.score(X, truth))
    assert graph.score(*new) > max(0.95, rbf.score(*new))
    assert graph.score(*new) > KernelCRF(GraphKernel()).fit(X[:4], y[:4]).score(*new)


def test_training_rows_are_predicted_alike_alone_and_together(galaxy):
    X, _, y = galaxy
    crf = KernelCRF(GraphKernel(delta=1e-6, weights="uniform")).fit(X, y)
    assert_allclose(crf.predict_proba(X[7:8])[0], crf.predict_proba(X)[7], atol=1e-9)


def test_beta_and_delta_are_searchable(galaxy):
    X, _, y = galaxy
    grid = {"kernel__beta": [0.1, 100.0], "kernel__delta": [0.01, 10.0]}
    search = GridSearchCV(
        KernelCRF(GraphKernel()),
        grid,
        cv=SequenceKFold(2),
        scoring=lambda crf, X, y: crf.log_probability(X, y).sum(),
    ).fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"].round(3))) == 4
    assert search.best_params_ == {"kernel__beta": 0.1, "kernel__delta": 0.01}


def test_a_far_position_warns_and_stays_finite(galaxy):
    X, _, y = galaxy
    crf = KernelCRF(GraphKernel()).fit(X, y)
    with pytest.warns(UserWarning, match="1 of 2 inputs are far"):
        probabilities = flat_proba(crf, [np.array([[0.0, 0.0], [1e3, 1e3]])])
    assert_allclose(probabilities.sum(axis=1), 1.0)


def test_sparse_features_and_edge_cliques_work():
    X, y = chains()
    crf = KernelCRF(GraphKernel(), edge_kernel=GraphKernel(), max_cliques=20)
    dense = flat_proba(crf.fit(X, y), X)
    X = [csr_array(x) for x in X]
    assert_allclose(flat_proba(crf.fit(X, y), X), dense, atol=1e-5)


@pytest.mark.parametrize(
    "bad", [{"delta": 0}, {"beta": -1}, {"n_neighbors": 2.5}, {"weights": "none"}]
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=f"GraphKernel's {next(iter(bad))}"):
        KernelCRF(GraphKernel(**bad)).fit(*chains())
