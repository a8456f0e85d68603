"""Suspect labels, and the table of results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading

from skgrf import ActiveLearner, GRFClassifier, GRFClassifierCV, graph_from_edges

X, CODES = make_blobs(150, centers=[[0, 0], [6, 0], [3, 6]], random_state=0)
Y = np.array(["cat", "dog", "lemur"])[CODES]


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        GRFClassifier(),
        GRFClassifierCV(),
        make_pipeline(StandardScaler(), GRFClassifier()),
        LogisticRegression(),
        RidgeClassifier(),
        LabelSpreading(gamma=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("classes", [None, ["ant", "cat", "dog", "lemur"]])
def test_wrong_labels_are_the_first_suspects(estimator, classes):
    rows = np.random.default_rng(0).permutation(150)[:45]
    learner = ActiveLearner(estimator, classes=classes).fit(X).teach(rows, Y[rows])
    wrong = rows[[3, 17, 30]]
    learner.teach(wrong, np.where(Y[wrong] == "cat", "dog", "cat"))
    before = learner.predict(X)
    suspects = learner.suspects()
    assert set(suspects[:3]) == set(wrong)
    assert sorted(suspects) == sorted(rows)
    assert (learner.predict(X) == before).all()


def test_the_hub_of_a_star_keeps_its_label_and_is_the_first_suspect():
    graph = graph_from_edges([("hub", f"leaf {k}") for k in range(25)])
    pool = graph.nodes[::-1]
    learner = ActiveLearner(GRFClassifier(graph)).fit(pool)
    learner.teach(np.arange(20), ["blue"] * 20).teach(25, "red")
    assert learner.predict(["hub"]).tolist() == ["red"]
    assert pool[learner.suspects()[0]] == "hub"


@pytest.mark.parametrize("estimator", [GRFClassifier(), LogisticRegression()])
def test_suspects_with_hardly_any_labels(estimator):
    learner = ActiveLearner(estimator).fit(X)
    assert learner.suspects().tolist() == []
    assert learner.teach(4, "cat").suspects().tolist() == [4]
    assert sorted(learner.teach(2, "dog").suspects()) == [2, 4]


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_results_hold_the_taught_labels_and_the_predictions(estimator):
    ids = [f"r{row}" for row in range(150)]
    learner = ActiveLearner(estimator).fit(X, ids=ids).teach(range(30), Y[:30])
    table = learner.teach(0, "chinchilla").skip(40).results()
    assert table.index.tolist() == ids
    assert table.columns.tolist() == ["label", "source", "probability"]
    assert table["source"].tolist() == ["taught"] * 30 + ["predicted"] * 120
    assert table["label"].tolist() == ["chinchilla", *Y[1:30], *learner.predict(X)[30:]]
    expected = np.r_[np.ones(30), learner.predict_proba(X)[30:].max(axis=1)]
    assert table["probability"].tolist() == expected.tolist()


def test_results_invent_no_probability():
    table = ActiveLearner(RidgeClassifier()).fit(X).teach(range(9), Y[:9]).results()
    assert table["probability"].isna().tolist() == [False] * 9 + [True] * 141


def test_results_without_ids_are_indexed_as_the_pool_is():
    def index(estimator, pool):
        learner = ActiveLearner(estimator).fit(pool).teach([0, 1], [3, 7])
        return learner.results().index.tolist()

    graph = graph_from_edges([("a", "b"), ("b", "c")])
    assert index(GRFClassifier(graph), ["c", "a", "b"]) == ["c", "a", "b"]
    assert index(GRFClassifier(), pd.DataFrame(X[:3], [9, 4, 6])) == [9, 4, 6]
    assert index(GRFClassifier(), X[:3]) == [0, 1, 2]
