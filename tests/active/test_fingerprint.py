"""Which pools a journal takes for the same."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier

from skgrf import ActiveLearner, GRFClassifier
from skgrf.exceptions import JournalError
from tests.graphs import expander

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 6)) * [1, 1, 1, 0.01, 1e9, 1] * (RNG.random((2000, 6)) < 0.8)
MIXED = pd.DataFrame(
    {
        "text": ["a", None, "c"],
        "count": [1, None, 3],
        "when": pd.to_datetime(["2020-01-01", "2020-01-02", None]),
        "wait": pd.to_timedelta([1.5, 2, None], unit="s"),
        "flag": [True, False, True],
    }
)


def open_on(pool, path):
    return ActiveLearner(DummyClassifier(), journal=path).fit(pool)


def edited(row, column, value):
    result = X.copy()
    result[row, column] = value
    return result


SAME = {
    "float32": (X, X.astype(np.float32)),
    "rounding": (X, X * (1 + 1e-6 * RNG.normal(size=X.shape))),
    "column-major": (X, np.asfortranarray(X)),
    "big-endian": (X, X.astype(">f8")),
    "lists": (X, X.tolist()),
    "DataFrame": (X, pd.DataFrame(X, columns=list("abcdef"))),
    "csr": (X, sparse.csr_matrix(X)),
    "coo": (X, sparse.coo_array(X)),
    "bool": (X > 0, (X > 0).astype(np.int8)),
    "ids": (np.arange(5), np.arange(5.0)[:, None]),
    "range": (np.arange(5), range(5)),
    "text": (["a", "b"], pd.Series(["a", "b"], dtype="category")),
    "nullable": (MIXED, MIXED.convert_dtypes()),
    "seconds": (MIXED, MIXED.astype({"when": "datetime64[s]"})),
    "dicts": ([{"a": 1, "b": 2}], [{"b": 2.0, "a": np.int8(1)}]),
}
DIFFERENT = {
    "one value": (X, edited(7, 0, X[7, 0] + 0.1)),
    "two rows swapped": (X, X[[1, 0, *range(2, 2000)]]),
    "a row fewer": (X, X[:-1]),
    "a column fewer": (X, X[:, :-1]),
    "huge ids": ([2**60, 2**60 + 1], [2**60 + 1, 2**60]),
    "text": (["a", "b"], ["b", "a"]),
    "a cell of text": (MIXED, MIXED.replace("c", "d")),
}


@pytest.mark.parametrize(("first", "second"), SAME.values(), ids=SAME)
def test_the_same_pool_in_another_form_resumes(path, first, second):
    open_on(first, path).teach(0, "a")
    assert open_on(second, path).labels_.tolist() == ["a"]


@pytest.mark.parametrize(("first", "second"), DIFFERENT.values(), ids=DIFFERENT)
def test_another_pool_is_refused(path, first, second):
    open_on(first, path)
    with pytest.raises(JournalError, match="different pool"):
        open_on(second, path)


def test_a_version_1_journal_of_mixed_columns_opens(path):
    shutil.copy(Path(__file__).parent / "journals/version_1_mixed.jsonl", path)
    assert repr(open_on(MIXED, path).labels_.tolist()) == "[True, False]"


def test_the_pool_is_not_changed(path):
    for pool in X.copy(), sparse.csr_array(X):
        open_on(pool, path)
        assert not (pool != X).sum()


def test_a_numbered_graph_may_be_edited_but_not_replaced(path):
    def open_with(graph):
        model = GRFClassifier(graph + graph.T)
        return ActiveLearner(model, journal=path).fit(range(300))

    open_with(expander(300)).teach(0, "a")
    assert len(open_with(3 * expander(300) + expander(300, seed=1)).labeled_) == 1
    with pytest.raises(JournalError, match="the graph has other edges"):
        open_with(expander(300, degree=6, seed=1)[::-1][:, np.roll(range(300), 9)])


def test_objects_that_cannot_be_recognised_are_refused(path):
    with pytest.raises(TypeError, match="holds object objects"):
        open_on([object(), object()], path)
