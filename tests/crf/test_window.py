import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from skgrf import SlidingWindow
from tests.crf.data import chains, graphs, table


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=4),
    st.sampled_from([1, 3, 9]),
    st.sampled_from(["zero", "edge"]),
    st.booleans(),
)
def test_windows_equal_padding_each_chain(lengths, size, padding, is_sparse):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(n, 2)) for n in lengths]
    given_X = [sparse.csr_array(x) for x in X] if is_sparse else X
    found = SlidingWindow(size, padding=padding).fit_transform(given_X)
    for x, windows in zip(X, found, strict=True):
        mode = "constant" if padding == "zero" else "edge"
        padded = np.pad(x, [(size // 2, size // 2), (0, 0)], mode=mode)
        expected = np.hstack([padded[i : i + len(x)] for i in range(size)])
        assert_array_equal(windows.toarray() if is_sparse else windows, expected)


def test_a_table_keeps_its_ids_index_and_row_order():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "id": list("abab")}, index=[9, 8, 7, 6])
    window = SlidingWindow(sequence_column="id")
    out = window.fit_transform(frame)
    assert out.columns.tolist() == ["id", "x[-1]", "x[+0]", "x[+1]"]
    assert window.get_feature_names_out().tolist() == out.columns.tolist()
    assert out.index.tolist() == [9, 8, 7, 6]
    rows = [["a", 0, 1, 3], ["b", 0, 2, 4], ["a", 1, 3, 0], ["b", 2, 4, 0]]
    assert out.to_numpy().tolist() == rows
    window = SlidingWindow(sequence_column=1)
    out = window.fit_transform(frame.to_numpy().tolist())
    assert out[:, [1, 0, 2, 3]].tolist() == rows
    thin = window.fit_transform(sparse.csr_array([[1, 7], [2, 0], [3, 7]]))
    assert thin.toarray().tolist() == [[0, 7, 1, 3], [0, 0, 2, 0], [1, 7, 3, 0]]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("column", [0, 1, 2, -1, -2, -3])
def test_the_same_position_finds_the_id_in_the_output(column, form):
    ids = [7, 7, 8, 8]
    X = np.insert(np.arange(8.0).reshape(4, 2), column % 3, ids, axis=1)
    out = SlidingWindow(sequence_column=column).fit_transform(form(X))
    out = out.toarray() if sparse.issparse(out) else np.asarray(out)
    assert out[:, column].tolist() == ids
    assert np.delete(out, column, axis=1)[0].tolist() == [0, 0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"size": 4}, chains()[0], "odd"),
        ({"padding": "wrap"}, chains()[0], "padding"),
        ({}, graphs()[0], "needs chains"),
        ({}, chains()[0][0], "needs chains"),
        ({"sequence_column": "name"}, table(*chains())[0], "'name' is not one"),
    ],
)
def test_bad_input_is_refused(options, X, message):
    with pytest.raises(ValueError, match=message):
        SlidingWindow(**options).fit(X)
