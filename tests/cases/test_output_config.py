"""scikit-learn's ``transform_output`` changes no result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skgrf
from skgrf import (
    ActiveLearner,
    GraphKernel,
    GRFClassifier,
    GRFClassifierCV,
    GRFRegressor,
    KernelCRF,
    MultiLabelGRFClassifier,
    PositionTransformer,
    SlidingWindow,
    StackedGRFClassifier,
)

WIDE = np.random.default_rng(0).normal(size=(40, 110))
X, NODES, PATH = WIDE[:, :3], np.arange(40), np.eye(40, k=1) + np.eye(40, k=-1)
CLASSES, NUMBERS, TAGS = (X[:, 0] > 0).astype(int), X[:, 0], (X > 0).astype(int)
SEQUENCES = list(X.reshape(20, 2, 3)), list(CLASSES.reshape(20, 2))
CRF = KernelCRF(max_cliques=5, random_state=0)
CASES = {
    "field": (GRFClassifier(), X, CLASSES),
    "approximate": (GRFClassifier("approximate_knn"), X, CLASSES),
    "rbf": (GRFClassifierCV("rbf", betas=[1], deltas=[1]), X, CLASSES),
    "stack": (make_pipeline(StandardScaler(), StackedGRFClassifier()), WIDE, CLASSES),
    "network": (StackedGRFClassifier(PATH, node_features=WIDE), NODES, CLASSES),
    "numbers": (GRFRegressor(), X, NUMBERS),
    "wide numbers": (GRFRegressor(), WIDE, NUMBERS),
    "network of numbers": (GRFRegressor(PATH, node_features=X), NODES, NUMBERS),
    "tags": (MultiLabelGRFClassifier(), X, TAGS),
    "refitted": (make_pipeline(StandardScaler(), LogisticRegression()), X, CLASSES),
    "imputed": (HistGradientBoostingClassifier(max_iter=1), X, CLASSES),
    "graph kernel": (clone(CRF).set_params(kernel=GraphKernel()), X, CLASSES),
    "sequences": (
        make_pipeline(PositionTransformer(StandardScaler()), SlidingWindow(), CRF),
        *SEQUENCES,
    ),
}


def results(estimator, pool, y):
    learner = ActiveLearner(estimator, random_state=0).fit(pool)
    learner.teach(range(12), y[:12])
    method = "predict_proba" if hasattr(estimator, "predict_proba") else "predict"
    fitted = clone(estimator).fit(pool, y)
    new = pool + 0.1 if np.ndim(pool) == 2 else pool
    return learner.query(2), *(getattr(each, method)(new) for each in (learner, fitted))


@pytest.mark.parametrize("name", CASES)
def test_an_estimator_and_its_learner_give_the_same_results(name):
    expected = results(*CASES[name])
    for library in "pandas", "polars":
        pytest.importorskip(library)
        with config_context(transform_output=library):
            found = results(*CASES[name])
        for one, other in zip(found, expected, strict=True):
            assert type(one) is type(other)
            assert_allclose(list(one), list(other), atol=1e-6)


def test_every_public_estimator_has_a_case():
    public = [name for name in skgrf.__all__ if hasattr(getattr(skgrf, name), "fit")]
    shown = [case[0].__repr__(10_000) for case in CASES.values()]
    missing = {name for name in public if not any(name + "(" in each for each in shown)}
    assert missing == {"ActiveLearner"}
