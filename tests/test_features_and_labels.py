"""Features and labels as users hold them, for the classifier and the learner."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFClassifierCV,
    RandomQuery,
    compare_strategies,
    graph_from_edges,
)

X, Y = make_blobs(60, centers=[[0, 0], [4, 0]], random_state=0)
FEW = np.where(np.arange(60) < 10, Y, -1)
FRAME = pd.DataFrame(X, columns=["a", "b"])
PATH = graph_from_edges([("a", "b"), ("b", "c"), ("c", "d")])
BY_POSITION = "another order.*paired by position"


def learner_of(*args, **options):
    return ActiveLearner(GRFClassifier(*args, **options))


@pytest.fixture(params=[GRFClassifier, learner_of])
def make(request):
    return request.param


@pytest.mark.parametrize(
    "model",
    [
        GRFClassifier(),
        GRFClassifierCV(),
        ActiveLearner(),
        ActiveLearner(make_pipeline(StandardScaler(), LogisticRegression())),
    ],
)
def test_a_reversed_series_is_refused(model):
    y = pd.Series(Y)[::-1]
    with pytest.raises(ValueError, match=f"index of y .*{BY_POSITION}"):
        model.fit(FRAME, y)
    model.fit(FRAME, y.to_numpy())
    with pytest.raises(ValueError, match=f"index of y .*{BY_POSITION}"):
        model.score(FRAME, y)
    with pytest.raises(ValueError, match=f"index of sample_weight .*{BY_POSITION}"):
        model.score(FRAME, Y, sample_weight=y + 1)
    assert model.fit(FRAME[::-1], y).score(FRAME[::-1], y) > 0.9


def test_labels_indexed_by_node_in_another_order_are_refused(make):
    y = pd.Series({"d": "right", "a": "left"})
    with pytest.raises(ValueError, match=BY_POSITION):
        make(PATH).fit(["a", "d"], y)
    assert make(PATH).fit(y.index, y).predict(["b"]).tolist() == ["left"]
    numbered = make(PATH.adjacency).fit([1, 0], pd.Series(["x", "y"]))
    assert numbered.predict([1]).tolist() == ["x"]


def test_other_series_in_another_order_are_refused():
    y, learner = pd.Series(Y), learner_of().fit(FRAME)
    with pytest.raises(ValueError, match=f"index of labels .*{BY_POSITION}"):
        learner.teach([9, 4], y[[4, 9]])
    learner.teach([9, 4], y[[9, 4]]).teach([1, 0], pd.Series(Y[[1, 0]]))
    assert_array_equal(learner.labels_, Y[learner.labeled_])
    with pytest.raises(ValueError, match=BY_POSITION):
        compare_strategies(
            None, [RandomQuery()], FRAME, y[::-1], n_labels=[9], n_trials=1
        )
    edges = pd.DataFrame({"from": [1, 2], "to": [2, 3]})
    with pytest.raises(ValueError, match=f"index of weights .*{BY_POSITION}"):
        graph_from_edges(edges, weights=pd.Series([1, 2])[::-1])


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("graph", ["knn", "rbf", "precomputed"])
def test_an_entry_stored_in_two_parts(make, graph, form):
    dense = np.exp(-((X[:, None] - X) ** 2).sum(-1)) if graph == "precomputed" else X
    whole = form(dense)
    parts = np.outer(whole.data, [2, -1]).ravel()
    split = form((parts, whole.indices.repeat(2), whole.indptr * 2), whole.shape)
    model, twin = make(graph).fit(split, FEW), make(graph).fit(dense, FEW)
    assert_allclose(model.predict_proba(split), twin.predict_proba(dense), atol=1e-6)
    assert_allclose(
        model.predict_proba(split * 1.01), twin.predict_proba(dense * 1.01), atol=1e-6
    )
    assert split.nnz == 2 * whole.nnz


@pytest.mark.parametrize("form", [sparse.csr_array, np.array])
@pytest.mark.parametrize("graph", ["knn", "rbf"])
def test_features_as_large_as_times(make, graph, form):
    times = np.array([1.7e9, 0])
    model, twin = make(graph).fit(form(X + times), FEW), make(graph).fit(X, FEW)
    for rows in X, X + 0.1:
        expected = twin.predict_proba(rows)
        assert_allclose(model.predict_proba(form(rows + times)), expected, atol=1e-4)


MIXED = {"a": X[:, 0], "town": ["Ayr", "Ely", None] * 20, "b": X[:, 1]}
MIXED["day"] = np.arange(60).astype("datetime64[D]")
NAMED = r"not hold numbers: 'town', 'day'\..*skrub.tabular_pipeline\(estimator\)"


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(MIXED),
        pd.DataFrame(MIXED).astype({"town": "category"}),
        pd.DataFrame(MIXED).convert_dtypes(),
        pl.DataFrame(MIXED),
    ],
)
def test_text_columns_are_named(make, frame):
    with pytest.raises(ValueError, match=NAMED):
        make().fit(frame, FEW)


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        HistGradientBoostingClassifier(),
        make_pipeline(StandardScaler(), GRFClassifier()),
    ],
)
def test_text_columns_are_named_with_other_models(model):
    with pytest.raises((TypeError, ValueError), match=NAMED):
        ActiveLearner(model).fit(pd.DataFrame(MIXED)).query()


def test_text_columns_work_once_encoded():
    frame = pd.DataFrame(MIXED)
    encoder = make_column_transformer(
        (OneHotEncoder(), ["town"]), ("passthrough", ["a", "b"])
    )
    learner = ActiveLearner(make_pipeline(encoder, GRFClassifier())).fit(frame, FEW)
    assert learner.score(frame, Y) > 0.9


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_a_column_of_text_is_told(make, form):
    with pytest.raises(ValueError, match=r"TfidfVectorizer.*node ids"):
        make().fit(form(["red fox", "old hen"]), [0, 1])


def test_the_hub_of_a_star_keeps_its_label(make):
    star = graph_from_edges([(0, leaf) for leaf in range(1, 26)])
    y = ["red"] + ["blue"] * 20 + [None] * 5
    model = make(star).fit(star.nodes, y)
    assert model.predict(star.nodes[:21]).tolist() == y[:21]
    assert model.predict_proba([0])[0, 1] > 0.5
    classifier = getattr(model, "estimator_", model)
    assert classifier.transduction_[0] == "red"
    assert classifier.leave_one_out().label_probabilities.argmin() == 0
    assert model is classifier or model.suspects()[0] == 0
