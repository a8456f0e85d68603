"""What every strategy must do."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import skgrf
from skgrf import ActiveLearner, GRFClassifier, QueryStrategy
from tests.graphs import random_graph


class LeastSure(QueryStrategy):
    """A strategy as a user would write it."""

    def __init__(self, weight=1.0):
        self.weight = weight

    def scores(self, state):
        return self.weight * state.variances - state.probabilities.max(axis=1)


STRATEGIES = [getattr(skgrf, n) for n in skgrf.__all__ if n.endswith("Query")]
MODELS = {
    "defaults": {},
    "paper": {"delta": 0, "label_noise": 0, "balance": None},
    "cg": {"solver": "cg"},
}
GRAPH = random_graph((16, 5, 2, 1))
Y = np.arange(24) % 3

pytestmark = pytest.mark.filterwarnings(
    "ignore::skgrf.exceptions.UnreachedWarning",
    "ignore:The target 1 is not among",  # a search may meet the other classes first
)


@pytest.fixture(params=[*STRATEGIES, LeastSure], ids=lambda cls: cls.__name__)
def strategy(request):
    return request.param()


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def learner(request, strategy):
    model = GRFClassifier(GRAPH, **request.param)
    return ActiveLearner(model, strategy, random_state=0).fit(np.arange(24))


def test_it_clones(strategy):
    assert clone(strategy).get_params() == strategy.get_params()


def test_it_labels_the_whole_pool_from_nothing(learner):
    learner.run(Y.__getitem__, 100, progress=False)
    assert sorted(learner.labeled_) == list(range(24))
    assert learner.query(3).tolist() == []
    assert (learner.scores() == -np.inf).all()


@pytest.mark.parametrize("labeled", [[], [0, 3], [0, 1, 2, 7]], ids=len)
def test_a_batch_is_new_distinct_and_repeatable(learner, labeled):
    batch = learner.teach(labeled, Y[labeled]).query(6)
    assert len(set(batch) - set(labeled)) == 6
    assert_array_equal(learner.query(6), batch)
    assert_array_equal(learner.query(2), batch[:2])
    assert sorted([*learner.query(99), *labeled]) == list(range(24))


@pytest.mark.parametrize("labeled", [[], [0, 1, 2, 7]], ids=len)
def test_the_pick_has_the_highest_score(learner, labeled):
    scores = learner.teach(labeled, Y[labeled]).scores()
    assert_array_equal(np.flatnonzero(scores == -np.inf), labeled)
    assert scores[learner.query()[0]] == pytest.approx(scores.max())


def test_asking_changes_nothing(learner):
    before = learner.teach([0, 1, 2], Y[:3]).predict_proba(np.arange(24))
    learner.query(5), learner.scores()
    assert_array_equal(learner.predict_proba(np.arange(24)), before)
    assert learner.labeled_.tolist() == [0, 1, 2]


def test_a_pickled_or_refitted_learner_goes_on_alike(learner):
    learner.run(Y.__getitem__, 6, progress=False)
    pickled = pickle.loads(pickle.dumps(learner))
    known = learner.labeled_
    refitted = clone(learner).fit(np.arange(24)).teach(known, Y[known])
    for each in learner, pickled, refitted:
        each.run(Y.__getitem__, 6, batch_size=2, progress=False)
        assert_array_equal(each.labeled_, learner.labeled_)
        assert_allclose(each.predict_proba(Y), learner.predict_proba(Y), atol=1e-7)


@pytest.mark.parametrize(
    "wrong", [lambda n: np.zeros(n + 1), lambda n: np.full(n, np.nan)]
)
def test_a_faulty_strategy_is_named(wrong):
    class Faulty(QueryStrategy):
        def scores(self, state):
            return wrong(len(state.candidates))

    with pytest.raises(ValueError, match=r"Faulty\.scores must return one number"):
        ActiveLearner(GRFClassifier(GRAPH), Faulty()).fit(np.arange(24)).query()


class MyField(skgrf.Field):
    pass


class MyClassifier(GRFClassifier):
    def fit_pool(self, X):
        self.field_ = MyField(super().fit_pool(X).graph_, X)
        return self


def test_empty_subclasses_behave_as_their_parents_do(strategy):
    mine = type("Mine", (type(strategy),), {})()
    parents, children = (
        ActiveLearner(*parts, random_state=0).fit(np.arange(24))
        for parts in [(GRFClassifier(GRAPH), strategy), (MyClassifier(GRAPH), mine)]
    )
    for learner in parents, children:
        learner.run(Y.__getitem__, 15, batch_size=3, progress=False)
    assert_array_equal(children.labeled_, parents.labeled_)
    assert_array_equal(children.scores(), parents.scores())
