"""Pipelines and other classifiers in the loop."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import skgrf
from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFClassifierCV,
    QueryStrategy,
    SigmaOptimalQuery,
    graph_from_edges,
)

X, BLOB = make_blobs(90, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
Y = np.array(["cat", "dog", "emu"])[BLOB]
STRATEGIES = [getattr(skgrf, n) for n in skgrf.__all__ if n.endswith("Query")]
TARGETS = {skgrf.ActiveSearchQuery: ["cat"]}
pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")


class LeastSure(QueryStrategy):
    def scores(self, state):
        return -state.probabilities.max(axis=1)


def run(learner, budget=9, **options):
    return learner.run(Y.__getitem__, budget, progress=False, **options)


@pytest.mark.parametrize("nested", [False, True])
def test_a_pipeline_equals_its_classifier_on_the_transformed_pool(nested):
    last = make_pipeline("passthrough", GRFClassifier()) if nested else GRFClassifier()
    pipeline, frame = make_pipeline(StandardScaler(), last), pd.DataFrame(X * [1, 99])
    frame.columns = ["a", "b"]
    learner = run(ActiveLearner(pipeline).fit(frame))
    scaled = StandardScaler().fit_transform(frame)
    twin = run(ActiveLearner(GRFClassifier()).fit(scaled))
    assert_array_equal(learner.labeled_, twin.labeled_)
    assert_allclose(learner.predict_proba(frame[:9]), twin.predict_proba(scaled[:9]))
    assert_array_equal(learner.estimator_.predict(frame), twin.predict(scaled))
    assert learner.feature_names_in_.tolist() == ["a", "b"]
    assert not hasattr(pipeline[0], "mean_")


@pytest.mark.parametrize("last", [GRFClassifier(n_neighbors=3), LogisticRegression()])
def test_a_pool_of_text(last, path):
    texts = [f"{t * 3} w{k}" for t in ("red apple ", "blue sea ") for k in range(8)]
    model = make_pipeline(TfidfVectorizer(), last)
    learner = ActiveLearner(model, journal=path).fit(texts)
    learner.run(lambda rows: rows // 8, 2, progress=False)
    assert clone(learner).fit(texts).predict(["red apple", "blue sea"]).tolist() == [
        0,
        1,
    ]


def test_a_transformer_that_needs_labels():
    with pytest.raises((TypeError, ValueError), match="SelectKBest was fitted"):
        ActiveLearner(make_pipeline(SelectKBest(k=1), GRFClassifier())).fit(X)
    model = make_pipeline(StandardScaler(), SelectKBest(k=2), LogisticRegression())
    learner = ActiveLearner(model, SigmaOptimalQuery()).fit(X)
    assert run(learner).score(X, Y) > 0.9


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_drives_another_classifier_from_nothing(strategy):
    strategy = strategy(*TARGETS.get(strategy, []))
    learner = ActiveLearner(LogisticRegression(), strategy, random_state=0).fit(X)
    rows = np.sort(run(learner, 12, batch_size=3).labeled_)
    fresh = LogisticRegression().fit(X[rows], Y[rows])
    assert len(set(rows)) == 12
    assert_array_equal(learner.predict_proba(X), fresh.predict_proba(X))
    assert_array_equal(pickle.loads(pickle.dumps(learner)).query(3), learner.query(3))


def test_graph_strategies_pick_as_they_do_for_the_field():
    picks = [
        run(ActiveLearner(model, SigmaOptimalQuery()).fit(X)).labeled_
        for model in (SVC(), GRFClassifier())
    ]
    assert_array_equal(*picks)


def test_other_strategies_read_the_classifier_and_build_no_graph():
    learner = ActiveLearner(LogisticRegression(), LeastSure()).fit(X)
    learner.teach(range(9), Y[:9])
    sureness = learner.predict_proba(X[9:]).max(axis=1)
    assert_array_equal(learner.query(4), 9 + np.argsort(sureness)[:4])
    assert learner._session.model._field is None


@pytest.mark.parametrize(
    ("model", "pool"),
    [
        (SVC(), X),
        (SVC(kernel="precomputed"), rbf_kernel(X, gamma=0.1)),
        (LabelSpreading(gamma=1, max_iter=200), X),
        (OutputCodeClassifier(LogisticRegression(), code_size=9, random_state=0), X),
        (DecisionTreeClassifier(), np.c_[X, np.where(np.arange(90) % 9, 0, np.nan)]),
    ],
    ids=["scores", "precomputed", "semi-supervised", "labels only", "gaps"],
)
def test_classifiers_of_every_kind(model, pool):
    learner = run(ActiveLearner(model, SigmaOptimalQuery(), random_state=0).fit(pool))
    assert learner.score(pool, Y) > 0.8
    assert hasattr(learner, "predict_proba") == hasattr(model, "predict_proba")
    doubter = ActiveLearner(model, LeastSure(), random_state=0).fit(pool)
    assert len(run(doubter.teach(learner.labeled_, learner.labels_), 3).labeled_) == 12


def test_a_searching_field_picks_on_its_own_graph():
    graph = graph_from_edges([(f"n{k:02}", f"n{k + 1:02}") for k in range(29)])
    pool, y = graph.nodes[::-1], np.where(np.arange(30) < 12, -1, 1)
    searching, plain = (
        ActiveLearner(model(graph)).fit(pool).run(y.__getitem__, 6, progress=False)
        for model in (GRFClassifierCV, GRFClassifier)
    )
    assert_array_equal(searching.labeled_, plain.labeled_)
    assert searching.score(pool, y) > 0.85
    assert searching.estimator_.classes_.tolist() == [-1, 1]


def test_no_class_one_class_and_a_class_without_a_label():
    learner = ActiveLearner(LogisticRegression(), LeastSure(), classes=list("abc"))
    assert learner.fit(X).query().tolist() == [0]
    with pytest.raises(NotFittedError, match="no label"):
        learner.predict(X)
    assert learner.teach(0, "c").predict(X[:2]).tolist() == ["c", "c"]
    assert learner.predict_proba(X[:1]).tolist() == [[0, 0, 1]]
    probabilities = learner.teach(1, "a").predict_proba(X[:2])
    assert probabilities.argmax(axis=1).tolist() == [2, 0]
    assert not probabilities[:, 1].any()


def test_too_few_labels_for_the_classifier_do_not_end_the_loop():
    learner = ActiveLearner(KNeighborsClassifier(5), LeastSure()).fit(X)
    with pytest.warns(UserWarning, match="KNeighborsClassifier cannot predict"):
        assert len(run(learner).labeled_) == 9


def test_a_random_classifier_resumes_alike(path):
    learner = ActiveLearner(RandomForestClassifier(5), LeastSure(), journal=path)
    run(learner.fit(X), 6)
    assert_array_equal(clone(learner).fit(X).scores(), learner.scores())


@pytest.mark.parametrize("model", [TfidfVectorizer(), LogisticRegression, "svm"])
def test_the_estimator_must_be_a_classifier_or_a_regressor(model):
    with pytest.raises(TypeError, match="instance of a classifier"):
        ActiveLearner(model).fit(X)


def test_a_frame_of_texts_is_not_taken_for_one_document():
    frame = pd.DataFrame({"text": ["red fox", "red hen", "old hen"]})
    learner = ActiveLearner(make_pipeline(TfidfVectorizer(), GRFClassifier()))
    with pytest.raises(ValueError, match="3 rows into 1"):
        learner.fit(frame)
