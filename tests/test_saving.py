"""A pickled estimator is small, and predicts as it did."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_digits

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, StackedGRFClassifier
from skgrf._runtime import _jit
from skgrf.stack import Stack

X, y = load_digits(return_X_y=True)
# The copies give the graph's rows another origin than the stack's.
POOL, NEW = np.r_[X[:300], np.tile(X[0], (100, 1))] / 7, X[300:330] / 7
LABELS = np.where(np.arange(400) < 40, y[:400], np.nan)


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (GRFClassifier(), np.asarray),
        (StackedGRFClassifier(), np.asarray),
        (StackedGRFClassifier(), sparse.csr_array),
        (StackedGRFClassifier("rbf", gamma=0.1), np.asarray),
        (GRFRegressor(), np.asarray),
    ],
    ids=repr,
)
def test_a_loaded_estimator_predicts_the_same(model, form, tmp_path):
    model.fit(form(POOL), LABELS)
    joblib.dump(model, tmp_path / "model")
    loaded = joblib.load(tmp_path / "model", mmap_mode="r")
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    rows = form(np.r_[NEW, POOL[::50]])
    for name in method, "novelty":
        expected = getattr(model, name)(rows)
        assert_allclose(getattr(loaded, name)(rows), expected, atol=1e-9)


def test_a_pickle_holds_the_pool_once_and_no_results():
    wide = np.random.default_rng(0).normal(size=(400, 600))
    model = StackedGRFClassifier().fit(wide, LABELS)
    size = len(pickle.dumps(model))
    assert size < 1.6 * wide.nbytes
    model.predict(wide[:5] + 0.1)
    assert len(pickle.dumps(model)) < 1.001 * size


def test_threads_that_share_a_loaded_estimator_fit_it_once(monkeypatch):
    model, fits, fit = StackedGRFClassifier().fit(POOL, LABELS), [], Stack.fit
    loaded = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr(Stack, "fit", lambda *given: fits.append(1) or fit(*given))
    with ThreadPoolExecutor(4) as threads:
        parts = list(threads.map(loaded.predict_proba, np.array_split(NEW, 4)))
    assert len(fits) == 1
    assert_allclose(np.vstack(parts), model.predict_proba(NEW), atol=1e-9)


def test_an_approximate_index_is_built_again(monkeypatch):
    monkeypatch.setattr(_jit, "SMALL", 100)
    model = StackedGRFClassifier("approximate_knn").fit(POOL, LABELS)
    loaded = pickle.loads(pickle.dumps(model))
    assert_allclose(loaded.predict_proba(NEW), model.predict_proba(NEW), atol=1e-9)


@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_networkx_graph_is_saved_without_its_attributes(kind):
    graph = kind(nx.karate_club_graph(), title="private")
    graph.add_edge(0, 1, weight=4, note="private")
    graph.add_edge(1, 0, weight=4)
    learner = ActiveLearner(StackedGRFClassifier(graph)).fit(list(graph))
    saved = pickle.dumps(learner.teach([0, 33], ["a", "b"]))
    assert b"private" not in saved
    assert b"Officer" not in saved
    assert graph.nodes[33]["club"] == "Officer"
    refitted = clone(pickle.loads(saved).estimator_).fit([0, 33], ["a", "b"])
    assert_allclose(refitted.label_distributions_, learner.predict_proba(list(graph)))
