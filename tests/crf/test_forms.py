"""The four forms of X, alone and inside scikit-learn's tools."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import f1_score, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from skgrf import (
    GraphKernel,
    KernelCRF,
    PositionTransformer,
    SlidingWindow,
    position_scorer,
)
from skgrf.model_selection import SequenceKFold
from tests.crf.data import chains, flat_proba, graphs, hide, table


# One check fits to y in {-1, 1}, which is meant to warn.
@pytest.mark.filterwarnings("ignore:y holds only -1 and 1")
@pytest.mark.parametrize(
    ("estimator", "check"),
    [
        pytest.param(estimator, check, id=check.func.__name__)
        for kernel in ("rbf", GraphKernel())
        for estimator, check in estimator_checks_generator(KernelCRF(kernel))
    ],
)
def test_estimator_checks(estimator, check):
    check(estimator)


def small(**options):
    return KernelCRF(max_cliques=10, random_state=0, **options)


@pytest.mark.parametrize("edge_kernel", [None, "rbf"])
@pytest.mark.parametrize(
    "convert",
    [
        lambda X: [x.tolist() for x in X],
        lambda X: tuple(map(sparse.coo_matrix, X)),
        lambda X: [sparse.csr_array(X[0]), *X[1:]],
        lambda X: [pd.DataFrame(x, columns=["u", "v"]) for x in X],
        lambda X: pd.Series(X, index=range(5, 5 + len(X))),
    ],
)
def test_containers_of_chains_agree(convert, edge_kernel):
    X, y = chains()
    expected = flat_proba(small(edge_kernel=edge_kernel).fit(X, y), X)
    crf = small(edge_kernel=edge_kernel).fit(convert(X), y)
    assert_allclose(flat_proba(crf, convert(X)), expected, atol=1e-6)
    assert isinstance(crf.predict(convert(X)), list)
    assert crf.n_features_in_ == 2


def test_a_three_dimensional_array_is_chains():
    X, y = ([part[:5] for part in each] for each in chains())
    crf = small().fit(np.array(X), np.array(y))
    assert_allclose(flat_proba(crf, X), flat_proba(small().fit(X, y), X))


def test_sparse_graphs_agree_with_dense_ones():
    X, y = graphs()
    thin = [
        replace(
            x,
            features=sparse.csr_matrix(x.features),
            edge_features=sparse.coo_array(x.edge_features),
        )
        for x in X
    ]
    crf = small(edge_kernel="rbf")
    expected = flat_proba(crf.fit(X, y), X)
    assert_allclose(flat_proba(crf, thin), expected, atol=1e-9)
    assert_allclose(flat_proba(crf.fit(thin, y), X), expected, atol=1e-6)


def numeric(frame):
    return frame.assign(id=frame["id"].factorize()[0]).to_numpy()


@pytest.mark.parametrize(
    ("convert", "column"),
    [
        (lambda frame: frame, "id"),
        (lambda frame: frame.astype({"id": "category"}), 1),
        (lambda frame: frame.to_numpy(), 1),
        (lambda frame: frame.to_numpy().tolist(), -2),
        (numeric, 1),
        (lambda frame: sparse.csr_matrix(numeric(frame)), 1),
    ],
)
def test_a_table_with_interleaved_sequences_equals_the_list(convert, column):
    X, y = chains()
    frame, labels = table(X, y)
    order = np.argsort(frame.groupby("id").cumcount().to_numpy(), kind="stable")
    mixed = convert(frame.iloc[order])
    crf, twin = (
        small(sequence_column=column).fit(mixed, labels[order]),
        small().fit(X, y),
    )
    assert_allclose(crf.predict_proba(mixed), flat_proba(twin, X)[order], atol=1e-6)
    assert_allclose(
        crf.log_probability(mixed, labels[order]), twin.log_probability(X, y), atol=1e-5
    )
    assert_array_equal(crf.predict(mixed, known=labels[order]), labels[order])


@pytest.mark.parametrize("make", [chains, graphs])
def test_lists_in_a_pipeline_search_and_cross_val_predict(make):
    X, y = make(15)
    model = make_pipeline(PositionTransformer(StandardScaler()), small())
    grid = {"kernelcrf__gamma": [1e-6, 0.5]}
    for scoring in None, position_scorer("f1_macro"):
        search = GridSearchCV(model, grid, cv=3, scoring=scoring, error_score="raise")
        assert search.fit(X, hide(y, 0.1)).best_params_ == {"kernelcrf__gamma": 0.5}
    folds = KFold(3, shuffle=True, random_state=0)
    predicted = cross_val_predict(model, X, y, cv=folds)
    for train, test in folds.split(X):
        model.fit([X[i] for i in train], [y[i] for i in train])
        for i in test:
            assert_array_equal(predicted[i], model.predict([X[i]])[0])


def test_cross_val_predict_on_chains_of_one_length():
    X, y = ([part[:5] for part in each] for each in chains())
    assert np.stack(cross_val_predict(small(), X, y, cv=3)).shape == (12, 5)


def test_a_table_in_a_pipeline_search_and_cross_val_predict():
    frame, y = table(*chains(18))
    scale = make_column_transformer(
        (StandardScaler(), ["u", "v"]),
        remainder="passthrough",
        verbose_feature_names_out=False,
    )
    window = SlidingWindow(1, sequence_column="id")
    model = make_pipeline(scale, window, small(sequence_column="id"))
    model.set_output(transform="pandas")
    folds = SequenceKFold(3, sequence_column="id")
    search = GridSearchCV(
        model, {"kernelcrf__gamma": [1e-6, 0.5]}, cv=folds, scoring="f1_macro"
    )
    assert search.fit(frame, y).best_params_ == {"kernelcrf__gamma": 0.5}
    probabilities = cross_val_predict(model, frame, y, cv=folds, method="predict_proba")
    labels = cross_val_predict(model, frame, y, cv=folds)
    assert_array_equal(probabilities.argmax(axis=1), labels)
    assert np.mean(labels == y) > 0.8


def test_position_scorer_equals_the_metric_on_labelled_positions():
    X, y = chains()
    y = hide([labels % 2 for labels in y])
    crf, truth = small().fit(X, y), np.concatenate(y)
    p, truth = flat_proba(crf, X)[truth >= 0], truth[truth >= 0]
    frame, flat = table(X, y)
    on_table = small(sequence_column="id").fit(frame, flat)
    for name, expected in {
        "f1": f1_score(truth, p.argmax(axis=1)),
        "roc_auc": roc_auc_score(truth, p[:, 1]),
        "neg_log_loss": -log_loss(truth, p),
    }.items():
        scorer = pickle.loads(pickle.dumps(position_scorer(name)))
        assert scorer(crf, X, y) == pytest.approx(expected)
        assert scorer(on_table, frame, flat) == pytest.approx(expected)


def test_position_transformer_encodes_text_to_sparse_chains():
    X = [pd.DataFrame({"word": words.split()}) for words in ("a dog runs", "dog runs")]
    y = [["det", "noun", "verb"], ["noun", "verb"]]
    model = make_pipeline(PositionTransformer(OneHotEncoder()), KernelCRF()).fit(X, y)
    assert [labels.tolist() for labels in model.predict(X)] == y


def test_a_supervised_transformer_sees_only_labelled_positions():
    X, y = chains()
    y = hide(y)
    rows, labels = np.vstack(X), np.concatenate(y)
    expected = SelectKBest(k=1).fit(rows[labels >= 0], labels[labels >= 0])
    fitted = PositionTransformer(SelectKBest(k=1)).fit(X, y)
    assert_allclose(fitted.transformer_.scores_, expected.scores_)


@pytest.mark.parametrize("kernel", ["rbf", "poly", GraphKernel()])
def test_a_model_pickles_and_leaves_its_input_alone(kernel):
    X, y = graphs()
    before = pickle.dumps((X, y))
    crf = small(kernel=kernel, edge_kernel=kernel, alpha=10).fit(X, y)
    restored = pickle.loads(pickle.dumps(crf))
    assert_array_equal(flat_proba(restored, X), flat_proba(crf, X))
    assert pickle.dumps((X, y)) == before
    assert not hasattr(clone(crf), "classes_")


def test_sparse_dummies_of_pandas():
    frame = pd.DataFrame({"id": list("aabb"), "word": list("xyxy")})
    X, y = pd.get_dummies(frame, columns=["word"], sparse=True), [0, 1, 0, 1]
    assert KernelCRF(sequence_column="id").fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_a_column_s_offset_changes_nothing(kernel):
    X, y = chains()
    plain, moved = (
        flat_proba(KernelCRF(kernel, selection="all", tol=1e-10).fit(data, y), data)
        for data in (X, [x + np.array([0, 2024]) for x in X])
    )
    assert_allclose(moved, plain, atol=1e-4)
