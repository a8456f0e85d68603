"""A user can write the built-in strategies from the state's public names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import ActiveLearner, GRFClassifier, QueryStrategy, SigmaOptimalQuery
from skgrf.posterior import first_best
from tests import dense
from tests.graphs import random_graph
from tests.test_manual import run_page

GRAPH, POOL = random_graph((30, 8, 2)), np.arange(40)

pytestmark = pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")


class Spy(QueryStrategy):
    def scores(self, state):
        Spy.state = state
        return state.random


@pytest.fixture(scope="module")
def manual():
    return run_page("strategies")[0]


@pytest.mark.parametrize("name", ["MySigma", "MyFastSigma"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"solver": "cg"}, {"beta": 7, "delta": 0.1}, {"label_noise": 0}],
    ids=str,
)
def test_the_manuals_sigma_picks_what_the_built_in_one_does(manual, name, settings):
    picks = []
    for strategy in manual[name](), SigmaOptimalQuery():
        learner = ActiveLearner(GRFClassifier(GRAPH, **settings), strategy).fit(POOL)
        learner.run(lambda rows: rows % 3, 12, batch_size=4, progress=False)
        picks.append(learner.labeled_)
    assert_array_equal(*picks)


@pytest.mark.parametrize("solver", ["auto", "direct", "cg"])
def test_covariance_dot_equals_dense_on_a_shuffled_part_of_the_graph(solver):
    rng = np.random.default_rng(0)
    pool, weights = rng.permutation(40)[:25], rng.normal(size=25)
    model = GRFClassifier(GRAPH, beta=2, delta=0.1, label_noise=0.3, solver=solver)
    ActiveLearner(model, Spy()).fit(pool).teach([3, 9], ["b", "a"]).scores()
    state = Spy.state
    C = dense.covariance(dense.precision(GRAPH, 2, 0.1), pool[[3, 9]], 0.3)
    expected = C[np.ix_(pool[state.candidates], pool)] @ weights
    assert_allclose(state.covariance_dot(weights), expected, atol=1e-7)
    assert (state.label_noise, state.classes.tolist()) == (0.3, ["a", "b"])
    with pytest.raises(ValueError, match="not only for the candidates"):
        state.covariance_dot(weights[state.candidates])


def test_a_subclass_of_a_built_in_strategy_picks_by_its_own_scores():
    class Worst(SigmaOptimalQuery):
        def scores(self, state):
            return -super().scores(state)

    learner = ActiveLearner(GRFClassifier(GRAPH), Worst()).fit(POOL)
    assert learner.query(2)[0] == first_best(learner.scores())


def test_a_new_strategy_takes_effect_on_a_fitted_learner():
    learner = ActiveLearner(GRFClassifier(GRAPH), Spy()).fit(POOL).teach([0], ["a"])
    expected = ActiveLearner(GRFClassifier(GRAPH), SigmaOptimalQuery()).fit(POOL)
    learner.set_params(strategy=SigmaOptimalQuery())
    assert_array_equal(learner.query(5), expected.teach([0], ["a"]).query(5))
    with pytest.raises(TypeError, match="QueryStrategy"):
        learner.set_params(strategy="sigma")
    assert isinstance(learner.strategy, SigmaOptimalQuery)
