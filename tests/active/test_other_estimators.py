"""Frozen, wrapped and particular estimators in the loop."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.tree import DecisionTreeClassifier

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    KernelCRF,
    SigmaOptimalQuery,
    UncertaintyQuery,
    graph_from_edges,
)
from skgrf.datasets import make_mixture_hmm

X, BLOB = make_blobs(90, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
Y = np.array(["cat", "dog", "emu"])[BLOB]
TEXTS = [f"{t * 3} w{k}" for t in ("red apple ", "blue sea ") for k in range(12)]
# The ids say nothing of a node's place on the path.
ORDER = np.random.default_rng(0).permutation(40)
PATH = graph_from_edges(np.c_[ORDER[:-1], ORDER[1:]])
SIDES = np.where(np.argsort(ORDER) < 20, -1, 1)


def run(learner, y, budget=9, **options):
    return learner.run(y.__getitem__, budget, progress=False, **options)


def least_sure(probabilities, n_rows):
    top = np.sort(probabilities)
    return np.argsort(top[:, -1] - top[:, -2], kind="stable")[:n_rows]


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        GRFClassifier(),
    ],
)
def test_a_frozen_model_guides_the_picks_from_the_first(model, path):
    trained = clone(model).fit(X[:40], Y[:40])
    pool, before = X[40:], trained.predict_proba(X[40:])
    learner = ActiveLearner(FrozenEstimator(trained), UncertaintyQuery(), journal=path)
    assert_array_equal(learner.fit(pool).query(4), least_sure(before, 4))
    assert learner.classes_.tolist() == ["cat", "dog", "emu"]
    assert_array_equal(learner.predict(pool), trained.predict(pool))

    learner.teach(learner.query(2), ["dog", "ant"])
    assert_array_equal(learner.query(2), least_sure(before, 4)[2:])
    assert_array_equal(learner.predict_proba(pool), np.c_[np.zeros(50), before])
    assert_array_equal(trained.predict_proba(pool), before)
    assert_array_equal(learner.suspects(), learner.labeled_[::-1])
    assert clone(learner).fit(pool).labels_.tolist() == ["dog", "ant"]
    assert len(learner.set_params(strategy=SigmaOptimalQuery()).query(3)) == 3


def test_a_frozen_pipeline_makes_the_graph_with_its_own_steps():
    trained = make_pipeline(TfidfVectorizer(), LogisticRegression())
    trained.fit(TEXTS[::2], np.arange(12) // 6)
    vocabulary = trained[0].vocabulary_.copy()
    twin = ActiveLearner(GRFClassifier()).fit(trained[0].transform(TEXTS))
    by_steps = make_pipeline(*map(FrozenEstimator, trained))
    for model in FrozenEstimator(trained), by_steps:
        assert_array_equal(ActiveLearner(model).fit(TEXTS).query(4), twin.query(4))
    assert trained[0].vocabulary_ == vocabulary


def test_a_frozen_tagger():
    sequences, tags = make_mixture_hmm(8, random_state=0)
    trained = KernelCRF(max_cliques=10, random_state=0).fit(sequences[:3], tags[:3])
    learner = ActiveLearner(FrozenEstimator(trained), UncertaintyQuery())
    ranked = [np.sort(p) for p in trained.predict_proba(sequences)]
    margins = [np.mean(p[:, -1] - p[:, -2]) for p in ranked]
    (row,) = learner.fit(sequences).query()
    assert row == np.argmin(margins)
    learner.teach(row, tags[row])
    assert learner.score(sequences, tags) == trained.score(sequences, tags)


def test_classes_must_cover_those_of_a_frozen_model():
    frozen = FrozenEstimator(LogisticRegression().fit(X, Y))
    with pytest.raises(ValueError, match="all of the frozen estimator's"):
        ActiveLearner(frozen, classes=["cat", "dog"]).fit(X)


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (LogisticRegression().fit(X, Y), "LogisticRegression"),
        (make_pipeline(StandardScaler().fit(X), GRFClassifier()), "StandardScaler"),
    ],
)
def test_a_trained_model_that_is_not_frozen_is_told(model, name):
    with pytest.warns(UserWarning, match=f"{name} is already fitted.*afresh.*Frozen"):
        learner = ActiveLearner(model).fit(X)
    assert not len(learner.classes_)


class Numbered(LogisticRegression):
    """Insists on the labels 0 to k - 1, as XGBClassifier does."""

    def fit(self, X, y):
        classes = np.unique(y).tolist()
        if classes != list(range(len(classes))):
            raise ValueError(f"Invalid classes {classes}")
        return super().fit(X, y.astype(int))


@pytest.mark.parametrize("y", [BLOB, BLOB + 1, Y, BLOB > 0])
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_classifier_that_insists_on_numbered_classes(y, is_listed):
    classes = np.unique(y) if is_listed else None
    first = np.flatnonzero(BLOB != 1)[:8]  # the middle class comes later
    learner, twin = (
        ActiveLearner(model, UncertaintyQuery(), classes=classes).fit(X)
        for model in (make_pipeline(Numbered()), LogisticRegression())
    )
    for rows in first, np.arange(20):
        learner.teach(rows, y[rows]), twin.teach(rows, y[rows])
        assert_array_equal(learner.predict(X), twin.predict(X), strict=True)
        assert_allclose(learner.predict_proba(X), twin.predict_proba(X))
        assert_array_equal(learner.query(3), twin.query(3))
    assert_array_equal(twin.estimator_.classes_, np.unique(y))


def test_class_weights_are_never_moved_to_other_classes():
    learner = ActiveLearner(LogisticRegression(class_weight={0: 1, 1: 9}))
    with pytest.raises(ValueError, match="class_weight"):
        learner.fit(X).teach([0, 1], [1, 2]).predict(X)


FOUR = np.tile(np.arange(30), 4)
WORDS = [f"{Y[k]} {Y[k + 1]} w{k}" for k in FOUR]


@pytest.mark.parametrize(
    ("model", "pool"),
    [
        (GRFClassifier(), X[FOUR]),
        (LogisticRegression(), X[FOUR].tolist()),
        (LogisticRegression(), sparse.coo_array(X[FOUR])),
        (
            DecisionTreeClassifier(),
            pd.DataFrame(X[FOUR]).assign(gap=np.nan, on=True).rename(columns=str),
        ),
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), WORDS),
    ],
    ids=["field", "lists", "sparse", "mixed table", "text"],
)
@pytest.mark.parametrize("n_taught", [0, 6])
def test_a_batch_holds_no_two_copies_of_a_row(model, pool, n_taught):
    learner = ActiveLearner(model, UncertaintyQuery(), random_state=0).fit(pool)
    learner.teach(range(n_taught), Y[:n_taught])
    picks = FOUR[learner.query(60 - n_taught)]
    assert sorted(picks[: 30 - n_taught]) == list(range(n_taught, 30))
    assert sorted(picks[30 - n_taught :]) == list(range(30))


def test_a_batch_holds_no_two_copies_of_a_sequence():
    sequences, tags = make_mixture_hmm(5, random_state=0)
    learner = ActiveLearner(KernelCRF(max_cliques=10), UncertaintyQuery())
    learner.fit([each.copy() for each in list(sequences) * 4]).teach(0, tags[0])
    assert sorted(learner.query(4) % 5) == [1, 2, 3, 4]


class OnImages(LogisticRegression):
    def fit(self, X, y):
        return super().fit(np.reshape(X, (len(X), 4)), y)

    def decision_function(self, X):
        assert np.ndim(X) == 3
        return super().decision_function(np.reshape(X, (len(X), 4)))


@pytest.mark.parametrize("form", [np.array, list])
def test_a_pool_of_images(form, path):
    flat = np.c_[X, X]
    images = form(flat.reshape(-1, 2, 2))
    learner = run(ActiveLearner(OnImages(), journal=path).fit(images), Y, 12)
    twin = run(ActiveLearner(LogisticRegression()).fit(flat), Y, 12)
    assert_array_equal(learner.labeled_, twin.labeled_)
    assert_array_equal(learner.predict(images), twin.predict(flat))


def search(model, **grid):
    return GridSearchCV(model, grid, cv=KFold(2, shuffle=True, random_state=0))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: search(model, beta=[1, 10]),
        lambda model: search(make_pipeline(model), grfclassifier__beta=[1, 10]),
        lambda model: make_pipeline(FunctionTransformer(), search(model, beta=[1])),
        lambda model: CalibratedClassifierCV(model, cv=2),
        lambda model: VotingClassifier([("a", model), ("b", model)], voting="soft"),
    ],
)
@pytest.mark.parametrize("shape", [(40,), (40, 1)])
def test_a_wrapped_field_picks_on_its_network(wrap, shape):
    pool, y = PATH.nodes[::-1].reshape(shape), SIDES[::-1]
    learner, twin = (
        run(ActiveLearner(model).fit(pool), y, 12)
        for model in (wrap(GRFClassifier(PATH)), GRFClassifier(PATH))
    )
    assert_array_equal(learner.labeled_, twin.labeled_)
    assert learner.score(pool, y) > 0.85
    assert_array_equal(learner.history_table()["node"], pool.ravel()[twin.labeled_])


def test_a_searched_pipeline_makes_the_graph_with_its_steps():
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    searched = ActiveLearner(search(model, logisticregression__C=[1, 9])).fit(TEXTS)
    assert_array_equal(searched.query(4), ActiveLearner(model).fit(TEXTS).query(4))


@pytest.mark.parametrize("strategy", [None, UncertaintyQuery()])
def test_self_training(strategy):
    model = SelfTrainingClassifier(LogisticRegression())
    learner = ActiveLearner(model, strategy, random_state=0).fit(X)
    run(learner.teach(range(6), Y[:6]), Y, 4)
    y = np.where(np.isin(np.arange(90), learner.labeled_), BLOB, -1)
    assert_array_equal(
        learner.predict(X), np.unique(Y)[clone(model).fit(X, y).predict(X)]
    )


@pytest.mark.parametrize("last", [GRFClassifier(), LogisticRegression()])
def test_a_step_with_no_transform_is_refused_at_once(last):
    with pytest.raises(ValueError, match=r"TSNE has no transform.*beforehand"):
        ActiveLearner(make_pipeline(TSNE(), last)).fit(X)


class Sampler(BaseEstimator):
    def fit_resample(self, X, y):
        return X, y


def test_a_sampler_before_a_field_is_told():
    with pytest.warns(UserWarning, match="Sampler is passed over"):
        ActiveLearner(make_pipeline(Sampler(), GRFClassifier())).fit(X)
