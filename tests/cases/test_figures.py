"""Figures that would mislead are withheld, or the user is told."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skgrf import ActiveLearner, GRFClassifier, StackedGRFClassifier
from tests.active.pools import POOL, Y, start


def audited(size=10):
    learner = start().teach(POOL[:9], Y[:9])
    return learner, learner.audit(size, random_state=0)


@pytest.mark.parametrize("method", ["accuracy", "class_shares", "accept"])
def test_an_audit_cannot_be_watched(method):
    learner, audit = audited()
    learner.teach(audit.rows[:5], Y[audit.rows[:5]])
    with pytest.raises(ValueError, match=r"no result yet.*audit.close\(\)"):
        getattr(audit, method)()
    audit.close()
    assert len(getattr(audit, method)())


def test_a_repeated_audit_is_told():
    learner, audit = audited()
    learner.teach(audit.rows, Y[audit.rows])
    with pytest.warns(UserWarning, match="audit number 2.*share the risk"):
        learner.audit(10)


def test_classes_merged_after_an_audit_are_told():
    learner, audit = audited()
    learner.teach(audit.rows, Y[audit.rows])
    dogs = learner.labeled_[learner.labels_ == "dog"]
    learner.teach(dogs[0], "cat")
    audit.accuracy()  # one correction changes no class
    learner.teach(dogs, ["cat"] * len(dogs))
    with pytest.warns(UserWarning, match="classes have changed.*'dog' are now 'cat'"):
        audit.accuracy()


@pytest.mark.parametrize("estimator", [None, GRFClassifier(), LogisticRegression()])
@pytest.mark.parametrize("classes", [None, ["a", "b"]])
def test_one_known_class_gives_no_probability(estimator, classes):
    X = np.random.default_rng(0).normal(size=(20, 2))
    results = (
        ActiveLearner(estimator, classes=classes)
        .fit(X)
        .teach([0, 1], ["a", "a"])
        .results()
    )
    np.testing.assert_array_equal(results["probability"], [1, 1] + [np.nan] * 18)


@pytest.mark.parametrize("first", ["svd", "skrub"])
def test_a_resumed_pipeline_picks_and_predicts_the_same(path, first):
    random = np.random.default_rng(0)
    if first == "svd":
        X, model = (
            random.normal(size=(80, 60)),
            make_pipeline(TruncatedSVD(5, n_iter=0), GRFClassifier()),
        )
    else:
        X = pd.DataFrame(
            {"text": ["".join(random.choice(list("abcdefg "), 30)) for _ in range(80)]}
        )
        model = pytest.importorskip("skrub").tabular_pipeline(StackedGRFClassifier())
    learner = ActiveLearner(model, journal=path).fit(X).teach(range(6), list("ababab"))
    resumed = ActiveLearner(model, journal=path).fit(X)
    assert resumed.query(5).tolist() == learner.query(5).tolist()
    pd.testing.assert_frame_equal(resumed.results(), learner.results())
