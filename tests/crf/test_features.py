"""Features and labels as people really hold them."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.model_selection import KFold, cross_val_score

from skgrf import GraphKernel, KernelCRF, SlidingWindow
from tests.crf.data import chains, flat_proba, graphs, table

X, Y = chains()
ROWS, LABELS = np.vstack(X), np.concatenate(Y)
KERNELS = ["rbf", "linear", "laplacian", GraphKernel()]


def exact(kernel="rbf", **options):
    return KernelCRF(kernel, alpha=1, selection="all", tol=1e-10, **options)


def in_two_parts(dense):
    whole = sparse.csr_array(dense)
    parts = np.outer(whole.data, [0.25, 0.75]).ravel()
    stored = parts, whole.indices.repeat(2), 2 * whole.indptr
    return sparse.csr_array(stored, shape=whole.shape)


def with_long_indices(dense):
    matrix = sparse.csr_array(dense)
    matrix.indices = matrix.indices.astype(np.int64)
    matrix.indptr = matrix.indptr.astype(np.int64)
    return matrix


@pytest.mark.parametrize("store", [in_two_parts, with_long_indices])
@pytest.mark.parametrize("kernel", [*KERNELS, "cosine"], ids=str)
def test_sparse_storage_changes_nothing_and_is_left_alone(kernel, store):
    dense = exact(kernel).fit(ROWS, LABELS)
    expected, stored = dense.predict_proba(ROWS), store(ROWS)
    before = pickle.dumps((stored.data, stored.indices, stored.indptr))
    crf = exact(kernel).fit(stored, LABELS)
    for model, rows in (crf, stored), (crf, ROWS), (dense, stored):
        assert_allclose(model.predict_proba(rows), expected, atol=1e-4)
    assert pickle.dumps((stored.data, stored.indices, stored.indptr)) == before


@pytest.mark.parametrize("store", [in_two_parts, with_long_indices])
def test_sparse_storage_in_graphs_and_windows(store):
    examples, y = graphs(4, loops=False)
    stored = [
        replace(x, features=store(x.features), edge_features=store(x.edge_features))
        for x in examples
    ]
    crf = exact(edge_kernel="laplacian")
    expected = flat_proba(crf.fit(examples, y), examples)
    assert_allclose(flat_proba(crf.fit(stored, y), stored), expected, atol=1e-4)
    window = SlidingWindow().fit(X)
    found = window.transform([store(X[0])])[0]
    assert_allclose(found.toarray(), window.transform(X[:1])[0])


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_times_give_the_result_of_centred_features(kernel, store):
    centred = [x - ROWS.mean(axis=0) for x in X]
    times = [store(x + np.array([0, 1.7e9])) for x in centred]
    crf = exact(kernel, edge_kernel=kernel if kernel in ("rbf", "laplacian") else None)
    expected = flat_proba(crf.fit(centred, Y), centred)
    assert_allclose(flat_proba(crf.fit(times, Y), times), expected, atol=1e-4)


def test_the_intercept_goes_with_the_features_as_given():
    times = ROWS + np.array([0, 1e6])
    crf = exact("linear").fit(times, LABELS)
    scores = times @ crf.coef_.T + crf.intercept_
    assert_allclose(softmax(scores, axis=1), crf.predict_proba(times), atol=1e-7)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_times_under_a_linear_edge_kernel_and_a_warm_start(store):
    found = []
    for offset in 1e4, 1.7e9:
        times = [store(x + offset) for x in X]
        crf = KernelCRF(edge_kernel="linear", max_cliques=12, warm_start=True)
        first = crf.set_params(random_state=0).fit(times, Y).cliques_
        assert_array_equal(crf.fit(times, Y).cliques_, first)
        found.append(flat_proba(crf, times))
    assert_allclose(*found, atol=1e-3)


@pytest.mark.parametrize(
    "options", [{"kernel": "cosine"}, {"kernel": "linear", "fit_intercept": False}]
)
def test_times_are_told_of_where_centring_would_change_the_model(options):
    with pytest.warns(UserWarning, match=r"near 1\.7e\+09.*StandardScaler"):
        KernelCRF(**options).fit(ROWS + np.array([0, 1.7e9]), LABELS)


def test_chi2_asks_for_dense_features():
    with pytest.raises(ValueError, match="toarray"):
        KernelCRF("additive_chi2").fit(sparse.csr_array(abs(ROWS)), LABELS)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("form", ["rows", "table", "list"])
def test_text_columns_are_named(library, form):
    columns = {"id": [0, 0], "size": [1.0, 2.0], "word": ["a", "b"]}
    frame, y = pytest.importorskip(library).DataFrame(columns), [0, 1]
    crf = KernelCRF(sequence_column="id" if form == "table" else None)
    with pytest.raises(ValueError, match=r"numbers: 'word'\..*pipeline"):
        crf.fit(*(([frame], [y]) if form == "list" else (frame, y)))


def test_a_column_of_dates_is_named():
    frame = pd.DataFrame({"size": [1, 2], "day": pd.date_range("2024", periods=2)})
    with pytest.raises(ValueError, match="numbers: 'day'"):
        KernelCRF().fit(frame, [0, 1])


def indexed(form):
    """Return X, y and y reversed, all with pandas indexes."""
    if form == "table":
        frame, y = table(X, Y)
        return frame, pd.Series(y), pd.Series(y)[::-1]
    if form == "examples":
        y = pd.Series([labels[:5] for labels in Y])
        return pd.Series([x[:5] for x in X]), y, y[::-1]
    y = list(map(pd.Series, Y))
    return list(map(pd.DataFrame, X)), y, [*y[:-1], y[-1][::-1]]


@pytest.mark.parametrize("form", ["table", "examples", "positions"])
def test_labels_indexed_in_another_order_are_refused(form):
    x, y, backwards = indexed(form)
    crf = KernelCRF(max_cliques=3, sequence_column="id" if form == "table" else None)
    for method in crf.fit, crf.score, crf.log_probability, crf.predict:
        method(x, y)
        with pytest.raises(ValueError, match="paired by position"):
            method(x, backwards)


def test_ragged_labels_in_cross_validation():
    """The two remedies that the manual gives for scikit-learn's refusal of lists."""
    crf, lists = KernelCRF(max_cliques=5, random_state=0), [y.tolist() for y in Y]
    as_arrays = cross_val_score(crf, X, list(map(np.array, lists)), cv=3)
    assert_array_equal(cross_val_score(crf, X, lists, cv=KFold(3)), as_arrays)
    assert as_arrays.mean() > 0.7
