"""The rate at which a job breaks its promise."""

import copy
from ast import literal_eval
from itertools import product
from unittest import mock

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    MultiLabelGRFClassifier,
    UncertaintyQuery,
)
from skgrf.active.certification import _planner
from tests.active.certification.pools import CODES, X, Y, finish, sure_of


def chance_of_breaking(job, y, is_broken):
    """Add up the probabilities of all the ways to a `job` that is done and broken."""
    if job.done or not is_broken(job._learner):
        return float(job.done and is_broken(job._learner))
    if len(rows := job.pending):
        job._learner.teach(rows, y[rows])
        return chance_of_breaking(job, y, is_broken)
    with mock.patch.object(_planner, "toss", return_value=np.arange(0)) as toss:
        steps = job._planner.steps(1)
    inclusion = toss.call_args.args[0] if toss.called else np.empty(0)
    total = 0.0
    for tosses in product([False, True], repeat=len(inclusion)):
        twin, drawn = copy.deepcopy(job), np.flatnonzero(tosses)
        with mock.patch.object(_planner, "toss", return_value=drawn):
            steps = job._planner.steps(1)
        twin._evidence.session.certify(*steps)
        weight = np.where(tosses, inclusion, 1 - inclusion).prod()
        total += weight * chance_of_breaking(twin, y, is_broken)
    return total


def test_the_rate_of_a_whole_job_by_enumeration():
    # Of four open rows one may be wrong, and two are.
    job, y = sure_of(4).certify(accuracy=0.99, confidence=0.5), np.array([1, 1, 0, 0])
    rate = chance_of_breaking(job, y, lambda e: not {0, 1} & set(e.labeled_))
    assert 0.35 < rate <= 0.5


def test_a_model_that_is_sure_and_wrong_is_corrected():
    learner, y = sure_of(200), np.r_[np.arange(200) % 2, np.arange(100) >= 50]
    results = finish(learner.certify(accuracy=0.9), y, batch_size=25).results()
    assert (results["label"] == y).mean() >= 0.9


def test_skipping_the_errors_proves_nothing():
    learner, y = sure_of(200), np.arange(200) % 4 == 0
    job = learner.certify(accuracy=0.9)
    with pytest.raises(ValueError, match=r"rows are skipped.* allows 30\b"):
        while not job.done:
            rows = job.query(25)
            learner.skip(rows[y[rows]]).teach(rows[~y[rows]], [0] * sum(~y[rows]))
    learner.forget(learner.skipped_)
    assert finish(job, 1 * y, batch_size=25).done


@pytest.mark.parametrize("estimator", [None, GRFClassifier()])
def test_accuracy_is_certified_from_no_label(estimator):
    learner = ActiveLearner(estimator, random_state=0).fit(X)
    results = finish(learner.certify(accuracy=0.95)).results()
    assert (results["label"] == Y).mean() >= 0.95
    assert len(learner.labeled_) < len(X) / 3
    assert list(results) == list(learner.results())
    assert results["source"].equals(learner.results()["source"])


def test_tags_are_right_only_if_all_are():
    y = np.c_[CODES == 0, X[:, 1] > 2.5].astype(int)
    learner = ActiveLearner(
        MultiLabelGRFClassifier(), classes=["a", "b"], random_state=0
    )
    job = finish(learner.fit(X).certify(accuracy=0.9), y, batch_size=25)
    truth = [["a"] * a + ["b"] * b for a, b in y]
    assert (
        np.mean([a == b for a, b in zip(job.results()["label"], truth, strict=True)])
        > 0.9
    )
    assert len(learner.labeled_) < len(X) / 2


def test_recall_is_certified_and_counts_only_what_people_found():
    learner = ActiveLearner(random_state=0).fit(X).teach(range(20), Y[:20])
    job = learner.certify(recall=0.9, target="emu", confidence=0.95)
    n_found = np.sum(
        finish(job, batch_size=25).results().query("source == 'taught'")["label"]
        == "emu"
    )
    assert n_found >= 90
    assert len(learner.labeled_) < 0.6 * len(X)
    assert f"the {n_found} rows labelled “emu” are at least 90%" in job.summary()


@pytest.mark.parametrize("goal", [{"accuracy": 1}, {"recall": 1, "target": "a"}])
@pytest.mark.parametrize("n_rows", [2, 30])
def test_a_pool_of_one_class_can_be_finished(goal, n_rows):
    y = np.full(n_rows, "a")
    job = ActiveLearner(random_state=0).fit(X[:n_rows]).certify(**goal)
    assert (finish(job, y).results()["label"] == "a").all()


@pytest.mark.parametrize("goal", [{"accuracy": 0.9}, {"recall": 0.8, "target": "emu"}])
def test_a_pool_needs_no_graph(goal):
    class OfText(LogisticRegression):
        def fit(self, X, y):
            return super().fit([literal_eval(each) for each in X], y)

        def decision_function(self, X):
            return super().decision_function([literal_eval(each) for each in X])

    learner = ActiveLearner(OfText(), UncertaintyQuery(), random_state=0)
    learner.fit([str(each) for each in X.tolist()]).teach(range(20), Y[:20])
    assert finish(learner.certify(**goal), batch_size=25).done
    assert len(learner.labeled_) < len(X) / 2
