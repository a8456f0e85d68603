"""Rows far from the pool."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
)

RANDOM = np.random.default_rng(0)
CLASSES, CENTRES = np.arange(300) % 6, RANDOM.normal(size=(6, 30))
POOL, NEW = map(normalize, CENTRES[CLASSES] + RANDOM.normal(0, 0.5, (2, 300, 30)))
OTHER = normalize(RANDOM.normal(size=(300, 30)))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", [GRFClassifier, GRFRegressor, MultiLabelGRFClassifier])
def test_novelty_is_the_share_of_the_pool_that_is_nearer(kind, form):
    model, rows = kind(n_neighbors=4).fit_pool(form(POOL)), np.r_[NEW[:50], OTHER[:5]]
    own = np.sort(cdist(POOL, POOL))[:, 1:5].mean(axis=1)
    gaps = np.sort(cdist(rows, POOL))[:, :4].mean(axis=1)
    assert_allclose(model.novelty(form(rows)), (own < gaps[:, None]).mean(axis=1))
    for pool in POOL, POOL + 1e-12:
        assert_allclose(model.novelty(form(pool)), (own < own[:, None]).mean(axis=1))


def test_copies_count_as_rows_and_a_blank_row_is_novel():
    pool = np.r_[POOL[:50], POOL[:50], np.zeros((1, 30))]
    novelty = GRFClassifier().fit_pool(pool).novelty(pool)
    once = GRFClassifier().fit_pool(POOL[:50]).novelty(POOL[:50])
    assert_allclose(novelty, np.r_[once, once, 1] * 100 / 101)


def test_a_learner_has_novelty_through_a_pipeline_before_any_label():
    scaler = StandardScaler().fit(POOL)
    learner = ActiveLearner(make_pipeline(StandardScaler(), StackedGRFClassifier()))
    with pytest.raises(NotFittedError):
        learner.novelty(NEW)
    bare = StackedGRFClassifier().fit_pool(scaler.transform(POOL))
    assert_allclose(learner.fit(POOL).novelty(NEW), bare.novelty(scaler.transform(NEW)))


def test_only_estimators_of_features_have_novelty():
    for estimator in GRFClassifier(np.ones((3, 3))), LogisticRegression():
        assert not hasattr(ActiveLearner(estimator), "novelty")


@pytest.mark.parametrize(
    ("kind", "y"),
    [(StackedGRFClassifier, CLASSES), (MultiLabelGRFClassifier, np.eye(6)[CLASSES])],
)
def test_rows_of_another_subject_get_the_shares(kind, y):
    given = y.astype(float)
    given[60:] = np.nan
    model = kind().fit(POOL, given)
    assert_allclose(model.predict_proba(OTHER), 1 / 6, atol=0.02)
    assert np.mean(model.predict_proba(NEW)[np.arange(300), CLASSES] > 0.8) > 0.98


def test_a_rare_class_that_lies_apart_is_not_taken_for_another_subject():
    random = np.random.default_rng(0)
    rare = 12 + random.normal(size=(25, 5))
    X = np.r_[rare[:5], random.normal(size=(800, 5))]
    y = np.r_[[1] * 5, [0] * 40, [-1] * 760]
    assert StackedGRFClassifier().fit(X, y).predict(rare[5:]).all()
