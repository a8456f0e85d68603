"""The stack in the loop."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

import skgrf
from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier
from tests.notebook.page import shown
from tests.stack.test_classifier import MOON, MOONS, NOISE, SIGN

STRATEGIES = [getattr(skgrf, n) for n in skgrf.__all__ if n.endswith("Query")]


def run(learner, y, budget, batch_size=10):
    return learner.run(y.__getitem__, budget, batch_size=batch_size, progress=False)


def test_the_default_is_the_stack_and_equals_a_fresh_fit():
    learner = run(ActiveLearner().fit(MOONS), MOON, 30)
    learner.query(5)
    y = np.full(200, -1)
    y[learner.labeled_] = learner.labels_
    fresh = StackedGRFClassifier().fit(MOONS, y)
    assert isinstance(learner.estimator_, GRFClassifier)
    assert learner.estimator_.weights_ == pytest.approx(fresh.weights_, abs=1e-5)
    assert_allclose(learner.predict_proba(MOONS), fresh.predict_proba(MOONS), atol=1e-5)
    shares = skgrf.estimate_class_shares(learner)
    assert_allclose(shares["share"], skgrf.estimate_class_shares(fresh)["share"], 1e-4)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_works_with_it(strategy):
    learner = ActiveLearner(strategy=strategy(), random_state=0).fit(MOONS[:80])
    run(learner, MOON, 24, batch_size=8)
    assert len(set(learner.labeled_)) == 24
    assert learner.query(3)[0] == learner.scores().argmax()
    assert learner.score(MOONS, MOON) > 0.8


def test_sigma_picks_what_it_does_for_the_field():
    picks = [
        ActiveLearner(model, skgrf.SigmaOptimalQuery()).fit(MOONS).query(20)
        for model in (StackedGRFClassifier(), GRFClassifier())
    ]
    assert_array_equal(*picks)


def test_picks_leave_a_useless_graph_for_the_border():
    learner = run(ActiveLearner().fit(NOISE), SIGN, 60)
    assert learner.estimator_.field_.graph_weight < 0.3
    assert np.median(np.abs(NOISE[learner.query(10), 0])) < 0.3  # at random, 0.67


def test_picks_leave_hubs_that_are_all_of_one_class():
    y = np.arange(1000) % 2
    X = np.random.default_rng(0).normal(size=(1000, 20)) * (1 + y[:, None])
    assert len(run(ActiveLearner().fit(X), y, 20).classes_) == 2


def test_a_rare_class_is_found_early():
    X, y = make_blobs([500, 480, 20], 10, cluster_std=2, random_state=0)
    assert 2 in run(ActiveLearner().fit(X), y, 20).labels_


def test_a_rare_class_of_outliers_is_found_early():
    X, y = NOISE[:, :5].copy(), (np.arange(400) % 100 == 50).astype(int)
    X[y == 1] *= 5
    assert 1 in run(ActiveLearner().fit(X), y, 20).labels_


def test_a_listed_class_with_no_label_keeps_some_probability():
    learner = ActiveLearner(classes=[0, 1, 2]).fit(MOONS)
    assert_allclose(learner.predict_proba(MOONS), 1 / 3)
    probabilities = run(learner, MOON, 20).predict_proba(MOONS)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(probabilities[:, 2], 1 / 23)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # skrub's own
def test_a_raw_table_works_through_skrub_in_the_widget():
    skrub = pytest.importorskip("skrub")
    from skgrf.notebook import LabelingWidget

    rng, y = np.random.default_rng(0), np.arange(150) % 2
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(150) < 0.1, np.nan, rng.normal(y, 0.5) * 1e4),
            "colour": rng.choice(["red", "green", None], 150),
            "note": [f"{['late', 'early'][c]} parcel {k}" for k, c in enumerate(y)],
        }
    )
    learner = ActiveLearner(skrub.tabular_pipeline(StackedGRFClassifier())).fit(table)
    assert run(learner, y, 20).score(table, y) > 0.9
    assert_array_equal(learner.predict(table), learner.estimator_[-1].transduction_)
    question = shown(LabelingWidget(learner, table))
    assert table["note"][learner.query()[0]] in str(question["content"])
