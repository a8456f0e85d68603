import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from skgrf import ActiveLearner, GRFClassifier, GRFClassifierCV

ESTIMATORS = [
    GRFClassifier(),
    GRFClassifier("rbf"),
    GRFClassifier("precomputed"),
    GRFClassifier("precomputed_nearest_neighbors"),
    GRFClassifier(delta=0, label_noise=0, balance=None),
    GRFClassifier(solver="cg"),
    GRFClassifierCV(betas=[1, 10], deltas=["auto"]),
    ActiveLearner(),
    ActiveLearner(GRFClassifier("precomputed")),
]


# The checks' own data has labels of ±1, lopsided affinities and stray rows,
# and gives a kernel where distances belong.
@pytest.mark.filterwarnings("ignore:y holds only -1 and 1")
@pytest.mark.filterwarnings("ignore:The graph is directed")
@pytest.mark.filterwarnings("ignore:X should hold distances")
@pytest.mark.filterwarnings("ignore::skgrf.exceptions.UnreachedWarning")
@parametrize_with_checks(ESTIMATORS)
def test_estimator_checks(estimator, check):
    check(estimator)
