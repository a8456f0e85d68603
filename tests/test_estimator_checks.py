import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFClassifierCV,
    GRFRegressor,
    MultiLabelGRFClassifier,
    StackedGRFClassifier,
)

ESTIMATORS = [
    GRFClassifier(),
    GRFClassifier("rbf"),
    GRFClassifier("precomputed"),
    GRFClassifier("precomputed_nearest_neighbors"),
    GRFClassifier(delta=0, label_noise=0, balance=None),
    GRFClassifier(solver="cg"),
    GRFClassifierCV(betas=[1, 10], deltas=["auto"]),
    StackedGRFClassifier(),
    StackedGRFClassifier("precomputed"),
    GRFRegressor(),
    MultiLabelGRFClassifier(),
    ActiveLearner(),
    ActiveLearner(GRFClassifier("precomputed")),
]


# The checks' own data has labels of ±1, random labels, lopsided affinities and
# stray rows, and gives a kernel where distances belong.
@pytest.mark.filterwarnings("ignore:y holds only -1 and 1")
@pytest.mark.filterwarnings("ignore:The graph is directed")
@pytest.mark.filterwarnings("ignore:X should hold distances")
@pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
@pytest.mark.filterwarnings("ignore::skgrf.exceptions.PoorGraphWarning")
# In scikit-learn 1.6, parametrize_with_checks yields what pytest now refuses.
@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        pytest.param(estimator, check, id=f"{estimator!r}-{check.func.__name__}")
        for each in ESTIMATORS
        for estimator, check in estimator_checks_generator(each)
    ],
)
def test_estimator_checks(estimator, check):
    check(estimator)
