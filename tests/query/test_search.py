"""ActiveSearchQuery, its count and its plot."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    Field,
    GRFClassifier,
    GRFRegressor,
    KernelCRF,
    SigmaOptimalQuery,
    StackedGRFClassifier,
)
from skgrf.query import _search, _search_chances
from tests.graphs import random_graph

X, BLOB = make_blobs(
    [70, 70, 12], centers=[[0, 0], [4, 0], [2, 7]], cluster_std=0.8, random_state=0
)
Y = np.array(["cat", "dog", "emu"])[BLOB]
KNOWN = np.concatenate([np.flatnonzero(code == BLOB)[:3] for code in range(3)])
GRAPH = random_graph((20, 4, 1))
NODES = np.arange(25)
DELTA, NOISE = 0.05, 0.2

pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")


def on_graph(graph=GRAPH, target=1, classes=(0, 1, 2), **options):
    model = GRFClassifier(graph, **options)
    return ActiveLearner(model, ActiveSearchQuery(target), classes=classes).fit(NODES)


def dense_scores(weights, rows, is_target, picks=()):
    """The score from the inverse, with the gain alone conditioned on `picks`."""

    def covariance(observed):
        shift = DELTA + np.isin(np.arange(len(weights)), observed) / NOISE
        return np.linalg.inv(np.diag(weights.sum(axis=1) + shift) - weights)

    prior = _search_chances._PRIOR_MEAN
    means = prior + covariance(rows)[:, rows] @ (is_target - prior) / NOISE
    links = weights[:, rows] / weights[weights > 0].mean()
    means = (_search_chances._VOTES * means + links @ is_target) / (
        _search_chances._VOTES + links.sum(axis=1)
    )
    after = covariance([*rows, *picks])
    gains = after.sum(axis=1) ** 2 / (after.diagonal() + NOISE)
    scores = means * gains**_search._EXPLORATION
    scores[[*rows, *picks]] = -np.inf
    return scores


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.integers(0, 99),
    st.dictionaries(st.integers(0, 24), st.integers(0, 2), max_size=10),
    st.sampled_from(["direct", "cg"]),
)
def test_scores_and_batches_equal_the_dense_twin(seed, labels, solver):
    graph = random_graph((21, 4), seed=seed)
    rows, y = np.array(list(labels), int), np.array(list(labels.values()), int)
    learner = on_graph(graph, delta=DELTA, label_noise=NOISE, solver=solver)
    twin = graph.toarray(), rows, 1.0 * (y == 1)
    assert_allclose(learner.teach(rows, y).scores(), dense_scores(*twin), rtol=1e-5)
    batch = learner.query(4).tolist()
    for k, row in enumerate(batch):
        scores = dense_scores(*twin, batch[:k])
        assert scores[row] == pytest.approx(scores.max(), rel=1e-6)


def test_another_classifiers_odds_multiply_the_score():
    learner, stack = (
        ActiveLearner(model, ActiveSearchQuery(True)).fit(X)
        for model in (LogisticRegression(), StackedGRFClassifier())
    )
    for each in learner, stack:
        each.teach(KNOWN, Y[KNOWN] == "emu")
    rest = np.delete(np.arange(len(X)), KNOWN)
    other, target = learner.predict_proba(X[rest]).T
    expected = stack.scores()[rest] * np.sqrt(target / other)
    assert_allclose(learner.scores()[rest], expected, rtol=1e-6)
    assert_array_equal(learner.query(5), np.argsort(-learner.scores())[:5])


@pytest.mark.parametrize("model", [None, GRFClassifier()])
def test_the_other_classes_count_as_one(model):
    learners = [
        ActiveLearner(model, ActiveSearchQuery(target)).fit(X).teach(KNOWN, y[KNOWN])
        for target, y in [("cat", Y), (True, Y == "cat")]
    ]
    before = learners[0].predict_proba(X)
    assert_allclose(*(each.scores() for each in learners), rtol=1e-5)
    assert_array_equal(learners[0].predict_proba(X), before)


@pytest.mark.parametrize("model", [None, GRFClassifier(), LogisticRegression()])
def test_it_finds_a_rare_class_from_no_label(model):
    learner = ActiveLearner(model, ActiveSearchQuery("emu"), classes=set(Y)).fit(X)
    learner.run(Y.__getitem__, 24, batch_size=4, progress=False)
    assert learner.strategy_.count_found(learner.labels_) == 12


def test_without_a_label_it_picks_as_sigma_does():
    sigma = ActiveLearner(GRFClassifier(GRAPH), SigmaOptimalQuery()).fit(NODES)
    assert_array_equal(on_graph().query(8), sigma.query(8))


def test_the_scale_of_the_weights_does_not_matter():
    picks = [on_graph(GRAPH * k).teach([0, 1, 2], [0, 1, 2]).query(9) for k in (1, 1e6)]
    assert_array_equal(*picks)


def test_a_subclass_is_asked_for_its_own_scores():
    class Reversed(ActiveSearchQuery):
        def scores(self, state):
            return -super().scores(state)

    learner = on_graph().teach([0, 1], [0, 1]).set_params(strategy=Reversed())
    assert learner.query(3)[0] == learner.scores().argmax()


@pytest.mark.parametrize(
    ("target", "classes", "labels"),
    [
        ("emu", ["cat", "dog"], []),
        ("emu", ["cat", "dog"], ["cat"]),
        ("1", None, [0, 1]),
        (1, None, ["0"]),
        ("Cat ", None, ["cat"]),
    ],
)
def test_a_mistyped_target_is_refused(target, classes, labels):
    learner = on_graph(classes=classes).set_params(strategy=SigmaOptimalQuery())
    learner.teach(range(len(labels)), labels)
    learner.set_params(strategy=ActiveSearchQuery(target))
    with pytest.raises(ValueError, match="is not one of the classes"):
        learner.query()


@pytest.mark.parametrize("classes", [None, ["cat", "dog"]])
def test_a_target_that_is_none_of_several_classes_is_told(classes):
    learner = on_graph(target="dgo", classes=classes).teach([0, 1], ["cat", "dog"])
    with pytest.warns(UserWarning, match="'dgo' is not among"):
        assert len(learner.query(3)) == 3


@pytest.mark.parametrize("target", [None, np.nan, [1, 2], {1}])
def test_the_target_is_one_label(target):
    with pytest.raises(ValueError, match="target must be one label"):
        on_graph(target=target).query()


def test_measurements_are_refused():
    learner = ActiveLearner(GRFRegressor(), ActiveSearchQuery()).fit(X)
    with pytest.raises(TypeError, match="one class for each row"):
        learner.query()


def test_sequences_with_the_target_come_first_and_count_once():
    pool = [X[k : k + 4] for k in range(0, 152, 4)]
    tags = [Y[k : k + 4] for k in range(0, 152, 4)]
    has_target = np.array(["emu" in each for each in tags])
    known = [*np.flatnonzero(has_target)[:2], *np.flatnonzero(~has_target)[:2]]
    model = KernelCRF(max_cliques=12, random_state=0)
    learner = ActiveLearner(model, ActiveSearchQuery("emu")).fit(pool)
    learner.teach(known, [tags[row] for row in known])
    assert learner.strategy_.count_found(learner.labels_) == 2
    assert has_target[learner.query(4)].all()


def test_a_target_of_minus_one_is_not_lost_among_the_gaps():
    y = np.where(BLOB == 0, -1, 1)
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery(-1))
    with pytest.raises(ValueError, match=r"classes=\[-1, 1\]"):
        learner.fit(X, y)
    assert len(learner.set_params(classes=[-1, 1]).fit(X, y).labeled_) == len(y)


def test_a_sheet_takes_the_first_hit():
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery("emu")).fit(X)
    table = learner.teach(0, "cat").query_table(2).assign(label=["Emu", "cat"])
    assert learner.teach_table(table).labels_.tolist() == ["cat", "emu", "cat"]


def test_a_subclass_of_the_field_also_heeds_another_classifiers_probabilities():
    class Subclass(Field):
        pass

    learner = ActiveLearner(LogisticRegression(), ActiveSearchQuery(1))
    learner.fit(np.arange(20.0)[:, None]).teach([0, 9, 19], [0, 0, 1])
    expected, state = learner.scores(), learner._state()
    state.field.__class__ = Subclass
    assert_allclose(learner.strategy_.scores(state), expected[state.candidates])
