from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from skgrf import GraphKernel, KernelCRF
from tests.crf.data import chains, flat_proba, graphs, table

X, Y = chains(8)
GRAPHS, _ = graphs(8)
GAP = np.where(np.arange(8)[:, None] == 2, np.nan, X[3])


def fourth(items, item):
    return [*items[:3], item, *items[4:]]


def graph(**changes):
    return fourth(GRAPHS, replace(GRAPHS[3], **changes))


@pytest.mark.parametrize(
    ("bad_X", "bad_y", "message"),
    [
        (X, Y[:5], "8 examples but y has 5, so example 5"),
        (X, np.concatenate(Y), "one array of labels for each example"),
        (X, fourth(Y, Y[3][1:]), r"Example 3 has 8 positions .* shape \(7,\)"),
        (X, [0] * 8, "Example 0 has 5 positions"),
        ([[], *X[1:]], Y, "Example 0 has shape"),
        ([[{"word": None}]], [[0]], "Sentence 0 cannot be read at position 0"),
        (np.vstack(X), Y, "y is a list of arrays, but X is one table"),
        (*table(X, Y), "not hold numbers: 'id'.*sequence_column"),
        (X, 3, "one array of labels"),
        (X, [None] * 8, "no label at all"),
        (X, fourth(Y, ["a"] * 8), "only numbers or only text"),
        (X, fourth(Y, Y[3] + 0.5), "continuous"),
        (fourth(X, GAP), Y, "Example 3 has a NaN .* position 2"),
        (fourth(X, csr_array(GAP)), Y, "Example 3 has a NaN .* position 2"),
        (fourth(X, X[3] * 1e200), Y, "Scale the features"),
        (fourth(X, X[3][:, :1]), Y, "Example 3 has 1 features"),
        (fourth(X, X[3][:0]), Y, "Example 3 has shape"),
        (fourth(X, X[3][:, 0]), Y, "Example 3 has shape"),
        (fourth(X, [[1, 2], [3]]), Y, "rows of example 3 differ"),
        (fourth(X, np.full((8, 2), "x")), Y, "example 3 must be numbers"),
        (fourth(X, GRAPHS[3]), Y, r"undirected graphs \(example 3\)"),
        (graph(directed=True), Y, r"with directed graphs \(example 3\)"),
        (GRAPHS[0], Y[0], "Pass a list"),
        (graph(edges=[(0, 8)]), Y, r"Example 3 has the edge \(0, 8\)"),
        (graph(edges=[(-1, 2)]), Y, r"Example 3 has the edge \(-1, 2\)"),
        (graph(edges=[(0.5, 2)]), Y, "Example 3 has the edge"),
        (graph(edges=[(2, 2)]), Y, "Example 3 has an edge from vertex 2 to itself"),
        (graph(edges=np.eye(8)), Y, "Example 3: edges must be pairs"),
        (graph(edges=[(0, 1), (2,)]), Y, "Example 3: edges must be pairs"),
        (graph(edge_features=None), Y, "Example 3 has 0 edge features"),
        (graph(edge_features=[1, 2]), Y, "Example 3 has 8 edges"),
        (graph(edge_features=GAP[:, 0]), Y, "Example 3 has NaN"),
        (graph(edges=[(0, 1), (1, 0)], edge_features=[1, 2]), Y, "Example 3 .* twice"),
    ],
)
def test_the_error_names_the_example_and_the_old_fit_stays(bad_X, bad_y, message):
    crf = KernelCRF(max_cliques=3).fit(np.eye(3), [0, 1, 2])
    before = crf.predict_proba(np.eye(3))
    with pytest.raises(ValueError, match=message):
        crf.fit(bad_X, bad_y)
    assert_array_equal(crf.predict_proba(np.eye(3)), before)


def test_an_interrupted_warm_fit_leaves_the_old_one():
    crf = KernelCRF(max_cliques=5, warm_start=True).fit(X, Y)
    before = flat_proba(crf, X)

    def interrupt(a, b):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        crf.set_params(kernel=interrupt).fit(X, [labels + 5 for labels in Y])
    assert_array_equal(flat_proba(crf, X), before)
    assert crf.classes_.tolist() == [0, 1, 2]


def test_errors_in_a_table_name_the_row():
    crf = KernelCRF(sequence_column="id")
    with pytest.raises(ValueError, match=r"Sequence 's3' has a NaN .* row 20"):
        crf.fit(*table(fourth(X, GAP), Y))
    frame, y = table(X, Y)
    with pytest.raises(ValueError, match="Row 4 has no sequence id"):
        crf.fit(frame.assign(id=frame["id"].mask(frame.index == 4)), y)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        crf.fit(frame, y[1:])


def test_columns_in_another_order_are_refused():
    frames = [pd.DataFrame(x, columns=["u", "v"]) for x in X]
    crf = KernelCRF(max_cliques=3).fit(frames, Y)
    with pytest.raises(ValueError, match="columns of example 3"):
        crf.predict(fourth(frames, frames[3][["v", "u"]]))
    with pytest.raises(ValueError, match="same order"):
        crf.predict([frames[3][["v", "u"]]])


def test_a_model_with_structure_refuses_input_without_it():
    with pytest.raises(ValueError, match="fitted on chains, but X holds independent"):
        KernelCRF(max_cliques=3).fit(X, Y).predict(X[0])
    crf = KernelCRF(max_cliques=20, edge_kernel="rbf").fit(GRAPHS, Y)
    with pytest.raises(ValueError, match="fitted on undirected graphs"):
        crf.predict(X)
    with pytest.raises(ValueError, match="fitted with 1 edge features"):
        crf.predict([replace(GRAPHS[0], edge_features=None)])
    with pytest.raises(ValueError, match="needs chains"):
        crf.predict_n_best(GRAPHS)
    frame, y = table(X, Y)
    crf = KernelCRF(max_cliques=3, sequence_column="id").fit(frame, y)
    for bare in frame[["u", "v"]], X:
        with pytest.raises(ValueError, match="sequence_column='id'"):
            crf.predict(bare)


def test_a_known_label_must_be_a_class():
    crf = KernelCRF(max_cliques=3).fit(X, Y)
    with pytest.raises(ValueError, match="Example 3 has the label 7 in known"):
        crf.predict(X, known=fourth(Y, [7] * 8))
    with pytest.raises(ValueError, match="no label to score"):
        crf.score(X, [None] * 8)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "precomputed"),
        ("kernel", lambda a, b: 1.0),
        ("kernel", lambda a, b: np.full((len(a), len(b)), np.nan)),
        ("kernel", lambda a, b: -a @ b.T),
        ("edge_kernel", True),
        ("gamma", 0),
        ("alpha", 0),
        ("alpha", np.nan),
        ("coef0", "1"),
        ("max_cliques", 0.5),
        ("selection", "best"),
        ("batch_size", None),
        ("tol", -1),
        ("decode", "map"),
        ("bp_damping", 1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        KernelCRF(**{name: value}).fit(X, Y)


def test_work_that_cannot_fit_in_memory_is_refused():
    rows = np.random.default_rng(0).normal(size=(10**6, 1))
    with pytest.raises(MemoryError, match="Lower max_cliques"):
        KernelCRF(selection="all").fit(rows, rows[:, 0] > 0)


@pytest.mark.parametrize(
    ("ids", "doubt"),
    [
        ([0.5, 0.5, 1.5, 1.5], "fractions"),
        ([1, 2, 3, 4], "never repeats"),
        ([0, 1, 0, 0], "between 0 and 1"),
    ],
)
def test_a_feature_taken_for_the_id_gives_a_warning(ids, doubt):
    with pytest.warns(UserWarning, match=doubt):
        KernelCRF(sequence_column=0).fit(np.c_[ids, range(4)], [0, 0, 1, 1])


def test_an_id_column_that_a_transformer_renamed_is_suggested():
    frame, y = table(X, Y)
    with pytest.raises(ValueError, match="renamed it 'rest__id'"):
        KernelCRF(sequence_column="id").fit(frame.add_prefix("rest__"), y)


def test_a_kernel_class_is_refused():
    with pytest.raises(ValueError, match=r"GraphKernel\(\)"):
        KernelCRF(GraphKernel).fit(X, Y)


def test_score_refuses_numbers_for_text_classes():
    crf = KernelCRF(max_cliques=3).fit(X, [y.astype(str) for y in Y])
    with pytest.raises(ValueError, match="the type that fit got"):
        crf.score(X, Y)
