import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError

from skgrf import ActiveLearner, GRFClassifier, RandomQuery, graph_from_edges
from tests.graphs import path_graph, random_graph

GRAPH, POOL = random_graph((40,)), np.arange(40)
Y = POOL % 3
PAPER = {"delta": 0, "label_noise": 0, "balance": None}
both_models = pytest.mark.parametrize(
    "settings", [{}, PAPER], ids=["defaults", "paper"]
)


def start(settings=None, y=None, **options):
    model = GRFClassifier(GRAPH, **settings or {})
    return ActiveLearner(model, **options).fit(POOL, y)


def assert_equals_a_fresh_fit(learner, settings):
    fresh = GRFClassifier(GRAPH, missing_label=None, **settings)
    fresh.fit(learner.labeled_, learner.labels_)
    assert_array_equal(learner.classes_, fresh.classes_)
    assert_allclose(learner.predict_proba(POOL), fresh.predict_proba(POOL), atol=1e-7)
    variances = learner.estimator_.predict_variance(POOL)
    assert_allclose(variances, fresh.predict_variance(POOL), atol=1e-9)


@pytest.mark.parametrize("y", [None, [-1] * 40, [None] * 40, np.full(40, np.nan)])
def test_it_starts_without_a_label(y):
    learner = start(y=y)
    assert len(learner.labeled_) == len(learner.classes_) == 0
    assert len(learner.query(3)) == 3
    with pytest.raises(NotFittedError, match="no label"):
        learner.predict(POOL)


def test_minus_one_does_not_become_a_class():
    for learner in start().teach(5, 1), start(y=np.where(POOL == 5, 1, None)):
        assert learner.classes_.tolist() == [1]
        assert (learner.predict(POOL) == 1).all()


def test_minus_one_beside_other_gaps_warns():
    with pytest.warns(UserWarning, match="-1 as well as None"):
        assert start(y=[-1, 1, *[None] * 38]).classes_.tolist() == [1]


def test_minus_one_is_a_class_when_taught_or_listed():
    assert start().teach([0, 1], [-1, 1]).classes_.tolist() == [-1, 1]
    learner = start(y=[-1, 1, *[None] * 38], classes=[-1, 1])
    assert learner.labels_.tolist() == [-1, 1]
    assert learner.score([0, 1], [-1, -1]) == 0.5


@both_models
def test_one_class_first_and_a_new_one_at_query_thirty(settings):
    learner = start(settings)
    for step in range(33):
        label = "m" if step < 5 or step % 2 else "a" if step == 30 else "z"
        learner.teach(learner.query(), [label])
        assert_equals_a_fresh_fit(learner, settings)
    assert learner.classes_.tolist() == ["a", "m", "z"]


@both_models
def test_teaching_again_replaces_the_label(settings):
    learner = start(settings).teach([7, 2, 9], ["cat", "dgo", "cat"])
    learner.predict(POOL)
    learner.teach([2, 7], ["dog", "dog"])
    assert learner.labeled_.tolist() == [7, 2, 9]
    assert learner.labels_.tolist() == ["dog", "dog", "cat"]
    assert learner.classes_.tolist() == ["cat", "dog"]
    assert_equals_a_fresh_fit(learner, settings)


def test_teaching_does_not_factorise_again():
    learner = start()
    solver = learner.estimator_.field_.covariance.solver
    learner.run(Y.__getitem__, 12, batch_size=3, progress=False).predict(POOL)
    assert learner.estimator_.field_.covariance.solver is solver


def test_listed_classes_all_have_a_column():
    learner = start(classes=["c", "a", "b"]).teach([0, 1], ["c", "a"])
    assert learner.classes_.tolist() == ["a", "b", "c"]
    assert not learner.predict_proba(POOL)[:, 1].any()


def test_a_batch_is_spread_out():
    X, blob = make_blobs(200, centers=5, cluster_std=0.3, random_state=0)
    assert sorted(blob[ActiveLearner().fit(X).query(5)]) == [0, 1, 2, 3, 4]


def test_rows_are_positions_in_the_pool():
    graph = graph_from_edges([("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(pd.Series(["e", "c", "a"]))
    assert learner.query().tolist() == [1]
    learner.teach([0, 2], ["late", "early"])
    assert learner.predict(["b", "d"]).tolist() == ["early", "late"]


def test_more_rows_than_remain():
    learner = ActiveLearner(GRFClassifier(path_graph(4))).fit(range(4)).teach(1, "a")
    rows = learner.query(10)
    assert sorted(rows) == [0, 2, 3]
    empty = learner.teach(rows, list("abb")).query(10)
    assert empty.shape == (0,)
    assert empty.dtype.kind == "i"


@pytest.mark.parametrize(
    ("rows", "labels", "classes", "message"),
    [
        ([3, 4], ["a"], None, "2 rows"),
        ([3, 40], ["a", "b"], None, "Row 40 is not in the pool"),
        ([3, -1], ["a", "b"], None, "Row -1 is not in the pool"),
        ([3.5], ["a"], None, "row numbers"),
        (POOL < 2, ["a", "b"], None, "row numbers"),
        ([3, 4], ["a", None], None, "row 4 means unlabelled"),
        ([3, 4], ["a", ""], None, "row 4 means unlabelled"),
        ([3, 4], ["a", 1], None, "only numbers or only text"),
        ([3, 4], ["a", "c"], ["a", "b"], "'c' of row 4 is not in classes"),
    ],
)
def test_a_refused_teach_changes_nothing(rows, labels, classes, message):
    learner = start(classes=classes).teach([0, 1], ["a", "b"])
    picks, probabilities = learner.query(3), learner.predict_proba(POOL)
    with pytest.raises(ValueError, match=message):
        learner.teach(rows, labels)
    assert learner.labeled_.tolist() == [0, 1]
    assert len(learner.history_) == 2
    assert_array_equal(learner.query(3), picks)
    assert_array_equal(learner.predict_proba(POOL), probabilities)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1, 1], None, "Node 1 is in the pool more"),
        ([], None, "empty"),
        ([1], Y, "y has 40"),
    ],
)
def test_a_refused_fit_keeps_the_labels(X, y, message):
    learner = start().teach([0, 1], ["a", "b"])
    with pytest.raises(ValueError, match=message):
        learner.fit(X, y)
    assert learner.predict([0, 1]).tolist() == ["a", "b"]


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_broken_run_keeps_its_labels_and_goes_on(error):
    learner = start()

    def tired(rows):
        if len(learner.labeled_) == 4:
            raise error
        return Y[rows]

    with pytest.raises(error):
        learner.run(tired, 10, progress=False)
    assert len(learner.labeled_) == 4
    learner.run(Y.__getitem__, 6, progress=False)
    unbroken = start().run(Y.__getitem__, 10, progress=False)
    assert_array_equal(learner.labeled_, unbroken.labeled_)


def test_run_keeps_to_its_budget_and_shows_progress(capsys):
    learner = start(y=np.where(POOL < 2, Y, -1)).run(Y.__getitem__, 7, batch_size=3)
    history = pd.DataFrame(learner.history_)
    assert history.groupby("step").size().tolist() == [2, 3, 3, 1]
    assert_array_equal(history["row"], learner.labeled_)
    assert_array_equal(history["label"], Y[learner.labeled_])
    assert "7/7" in capsys.readouterr().err


def test_random_picks_follow_the_seed():
    a, b, c = (
        start(strategy=RandomQuery(), random_state=s).query(9) for s in (0, 0, 1)
    )
    assert a.tolist() == b.tolist() != c.tolist()


def test_a_strategy_must_be_an_instance():
    with pytest.raises(TypeError, match="instance of QueryStrategy"):
        start(strategy=RandomQuery)
