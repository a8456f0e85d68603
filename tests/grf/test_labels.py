import numpy as np
import pandas as pd
import pytest

from skgrf import GRFClassifier
from tests.graphs import path_graph

NODES = np.arange(4)


def fit(y, **settings):
    return GRFClassifier(path_graph(4), **settings).fit(NODES, y)


@pytest.mark.parametrize("gap", [-1, None, np.nan, pd.NA])
@pytest.mark.parametrize("classes", [("a", "b"), (3, 7), (False, True), (2.0, 5.0)])
@pytest.mark.parametrize(
    "form", [list, lambda y: np.array(y, object), lambda y: pd.Series(y, dtype=object)]
)
def test_labels_keep_their_type(gap, classes, form):
    a, b = classes
    predicted = fit(form([a, gap, gap, b])).predict(NODES).tolist()
    assert predicted == [a, a, b, b]
    assert type(predicted[0]) is type(a)


@pytest.mark.parametrize(
    ("dtype", "classes"),
    [
        ("Int64", [3, 7]),
        ("string", ["a", "b"]),
        ("category", [3, 7]),
        ("boolean", [False, True]),
    ],
)
def test_pandas_dtypes(dtype, classes):
    y = pd.Series([classes[0], None, None, classes[1]], dtype=object).astype(dtype)
    assert repr(fit(y).classes_.tolist()) == repr(classes)


def test_plus_and_minus_one_are_classes_unless_told():
    y = [-1, -1, 1, 1]
    with pytest.warns(UserWarning, match="missing_label=-1"):
        model = fit(y)
    assert model.classes_.tolist() == [-1, 1]
    assert model.score(NODES, [-1, 1, 1, 1]) == 0.75
    assert fit(y, missing_label=-1).classes_.tolist() == [1]
    assert fit(y, missing_label=None).classes_.tolist() == [-1, 1]


def test_an_explicit_marker_frees_minus_one():
    assert fit([-1, 0, 0, 2], missing_label=0).classes_.tolist() == [-1, 2]
    assert fit(["a", "?", None, "b"], missing_label="?").classes_.tolist() == ["a", "b"]


def test_blank_text_is_unlabelled():
    assert fit(np.array(["a", "", " ", "b"])).classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("gap", [-1, np.nan])
def test_a_gap_that_became_text_warns(gap):
    with pytest.warns(UserWarning, match=f"missing_label='{gap}'"):
        fit(np.array(["a", gap, gap, "b"]))


def test_score_ignores_unlabelled_rows():
    model = fit([0, -1, -1, 1])
    assert model.score(NODES, [-1, -1, 1, 1]) == 1
    assert model.score(NODES, [0, None, 0, -1], sample_weight=[3, 9, 1, 9]) == 0.75
    with pytest.raises(ValueError, match="SemiSupervisedSplit"):
        model.score(NODES, [-1] * 4)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1, 1, 1], "continuous. The label 0.5"),
        (["a", 1, 1, 1], "'a' and 1"),
        (np.ones((4, 2)), "1d array"),
        (None, "requires y"),
    ],
)
def test_what_is_not_labels(y, message):
    with pytest.raises(ValueError, match=message):
        fit(y)


def test_minus_one_beside_other_gaps_warns():
    y = [-1, None, np.nan, 1]
    with pytest.warns(UserWarning, match="missing_label=None"):
        assert fit(y).classes_.tolist() == [1]
    assert fit(y, missing_label=None).classes_.tolist() == [-1, 1]
