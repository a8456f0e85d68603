import numpy as np
import pytest
from sklearn.datasets import load_digits, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    cross_validate,
)
from sklearn.pipeline import Pipeline

from skgrf import GRFClassifier
from skgrf.datasets import fetch_cora
from skgrf.model_selection import SemiSupervisedSplit
from tests.real_data import fetch_or_skip

Y = ["a", None, "b", -1, "a", "b", "a", "b"]
GRID = {"beta": [0.1, 10, 1000], "delta": [0, 0.05, 5]}


@pytest.mark.parametrize(
    ("cv", "groups", "n_splits"),
    [(3, None, 3), (LeaveOneOut(), None, 6), (GroupKFold(2), np.arange(8) // 4, 2)],
)
def test_each_labelled_row_is_tested_once_and_all_others_train(cv, groups, n_splits):
    splitter = SemiSupervisedSplit(cv)
    splits = list(splitter.split(Y, Y, groups))
    assert len(splits) == splitter.get_n_splits(Y, Y, groups) == n_splits
    assert sorted(np.concatenate([test for _, test in splits])) == [0, 2, 4, 5, 6, 7]
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(8))


def test_there_must_be_labels():
    with pytest.raises(ValueError, match="no labelled row"):
        list(SemiSupervisedSplit().split(Y, [-1] * 8))


@pytest.mark.parametrize("graph", ["knn", "precomputed"])
@pytest.mark.parametrize("gap", [-1, np.nan])
def test_stock_scorers_work(graph, gap):
    X, y = make_moons(600, noise=0.08, random_state=0)
    X = rbf_kernel(X, gamma=60) if graph == "precomputed" else X
    y = np.where(np.arange(600) < 12, y, gap)
    scoring = ["f1", "roc_auc", "neg_log_loss"]
    scores = cross_validate(
        GRFClassifier(graph), X, y, cv=SemiSupervisedSplit(), scoring=scoring
    )
    assert scores["test_f1"].mean() > 0.9
    assert scores["test_roc_auc"].mean() > 0.9
    assert scores["test_neg_log_loss"].mean() > -0.3


def assert_both_parameters_matter(search):
    table = search.cv_results_["mean_test_score"].reshape(3, 3)
    assert np.ptp(table, axis=0).max() > 0.005
    assert np.ptp(table, axis=1).max() > 0.005


def test_a_search_in_a_pipeline_with_two_labels_in_a_hundred():
    X, y = load_digits(return_X_y=True)
    rng, partial = np.random.default_rng(0), np.full(len(y), -1)
    for digit in range(10):
        partial[rng.choice(np.flatnonzero(y == digit), 3, replace=False)] = digit
    assert (partial == -1).mean() > 0.98
    pipeline = Pipeline([("pca", PCA(30, random_state=0)), ("grf", GRFClassifier())])
    grid = {f"grf__{name}": values for name, values in GRID.items()}
    # Accuracy on 30 labels moves in steps of 3 points, so a smooth loss ranks them.
    scoring = {"score": "neg_log_loss", "accuracy": "accuracy"}
    search = GridSearchCV(
        pipeline, grid, cv=SemiSupervisedSplit(), scoring=scoring, refit="score"
    ).fit(X, partial)
    assert_both_parameters_matter(search)
    assert search.cv_results_["mean_test_accuracy"].min() > 0.75
    assert (search.predict(X) == y).mean() > 0.85

    low, high = (
        pipeline.set_params(grf__beta=beta).fit(X, partial).predict(X)
        for beta in (0.1, 1000)
    )
    assert (low != high).mean() > 0.005


def test_a_search_on_cora_with_node_ids():
    cora = fetch_or_skip(fetch_cora, subset="paper")
    known = np.random.default_rng(0).permutation(2485)[:200]
    search = GridSearchCV(GRFClassifier(cora.graph), GRID).fit(
        known, cora.target[known]
    )
    assert_both_parameters_matter(search)
    assert search.score(np.arange(2485), cora.target) > 0.7
