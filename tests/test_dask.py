"""Searches and trials on a Dask cluster, whose one worker is another process."""

import pickle

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV

from skgrf import GRFClassifier, RandomQuery, compare_strategies, share_graph
from tests.graphs import expander

distributed = pytest.importorskip("distributed")

GRAPH = expander(300, degree=200)
GRAPH_BYTES = len(pickle.dumps(GRAPH))
NODES, Y = np.arange(300), np.arange(300) // 150


@pytest.fixture(scope="module")
def client():
    # With no dashboard the scheduler still answers health checks, on a fixed port.
    health = {"dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=health,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def bytes_sent(client, monkeypatch):
    """Return a list that gains the pickled size of each task's arguments."""
    sizes, submit = [], client.submit

    def measure(function, *args, **kwargs):
        sizes.append(len(distributed.protocol.pickle.dumps((args, kwargs))))
        return submit(function, *args, **kwargs)

    monkeypatch.setattr(client, "submit", measure)
    return sizes


def search(graph):
    grid = {"beta": [0.1, 10], "delta": [0.1, 10]}
    search = GridSearchCV(GRFClassifier(graph), grid, scoring="neg_log_loss", cv=2)
    return search.fit(NODES[::3], Y[::3])


def test_a_search_sends_no_graph_with_its_tasks(client, monkeypatch):
    sizes = bytes_sent(client, monkeypatch)
    with parallel_config(backend="dask", n_jobs=2):
        with share_graph(GRAPH) as graph:
            shared = search(graph)
        assert 0 < sum(sizes) < GRAPH_BYTES / 2
        search(GRAPH)
        assert sum(sizes) > 8 * GRAPH_BYTES
    scores = [each.cv_results_["mean_test_score"] for each in (shared, search(GRAPH))]
    assert_allclose(*scores)
    saved = pickle.loads(pickle.dumps(shared))
    assert_allclose(saved.predict_proba(NODES), shared.predict_proba(NODES))


def test_trials_send_no_graph_either(client, monkeypatch):
    def trials(graph, jobs):
        settings = {"n_labels": [5], "n_trials": 4, "random_state": 0}
        model, strategies = GRFClassifier(graph), [RandomQuery()]
        return compare_strategies(
            model, strategies, NODES, Y, n_jobs=jobs, progress=False, **settings
        )["accuracy"]

    sizes = bytes_sent(client, monkeypatch)
    with share_graph(GRAPH, client) as graph, parallel_config(backend="dask"):
        remote = trials(graph, 2)
    assert 0 < sum(sizes) < GRAPH_BYTES / 2
    assert_allclose(remote, trials(GRAPH, 1))


def test_the_workers_let_go_and_an_early_pickle_says_why_it_fails(client):
    def count_held():
        from skgrf.graph._shared import _held

        return len(_held)

    with share_graph(GRAPH) as graph:
        assert list(client.run(count_held).values()) == [1]
        early = pickle.dumps(GRFClassifier(graph))
    assert list(client.run(count_held).values()) == [0]
    with pytest.raises(RuntimeError, match="pickled within share_graph"):
        pickle.loads(early).fit(NODES, Y)
