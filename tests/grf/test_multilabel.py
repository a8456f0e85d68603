import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV

from skgrf import MultiLabelGRFClassifier
from skgrf.model_selection import SemiSupervisedSplit
from skgrf.posterior import _posterior

X = np.random.default_rng(0).uniform(-1, 1, (200, 3))
TRUTH = np.c_[X[:, 0] > 0, X[:, 1] > 0.5, abs(X[:, 2]) < 0.3, np.zeros(200)].astype(int)
Y = np.where(np.arange(200)[:, None] < 70, TRUTH, -1)
NAMES = ["right", "top", "middle", "never"]
PATH = np.eye(60, k=1) + np.eye(60, k=-1)


@pytest.fixture(scope="module")
def model():
    return MultiLabelGRFClassifier().fit(X, pd.DataFrame(Y, columns=NAMES))


def dense_means(K, nodes, targets, noise):
    level = targets.mean(axis=0)
    system = K[np.ix_(nodes, nodes)] + noise * np.eye(len(nodes))
    return level + K[:, nodes] @ np.linalg.solve(system, targets - level)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["direct", "cg"]))
def test_a_network_agrees_with_a_dense_twin(seed, solver):
    rng = np.random.default_rng(seed)
    W = np.triu(rng.random((15, 15)) < 0.2, 1) + np.eye(15, k=1)
    W, nodes = W + W.T, np.sort(rng.permutation(15)[:8])
    Y = np.r_[np.eye(3), rng.random((5, 3)) < 0.4]
    options = {"beta": 2, "delta": 0.1, "label_noise": 0.3, "solver": solver}
    model = MultiLabelGRFClassifier(W, **options).fit(nodes, Y)

    K = np.linalg.inv(2 * (np.diag(W.sum(axis=1) + 0.1) - W))
    means, others = dense_means(K, nodes, Y, 0.3), ~np.eye(8, dtype=bool)
    left_out = np.array(
        [dense_means(K, nodes[k], Y[k], 0.3)[nodes[~k][0]] for k in others]
    )
    unseen = np.r_[np.delete(means, nodes, axis=0), left_out] - Y.mean(axis=0)
    gain = np.sqrt(Y.var(axis=0).mean() / np.mean(unseen**2)) / 2
    down, up, of_share, steady, fading = model.field_.fitted.term_weights["field"]

    def link(means, counts, n):
        shares = counts / n
        lift = 8 * (np.clip(shares + gain * (means - shares), -0.5, 1.5) - shares)
        start = up - down + of_share * logit((counts + 0.5) / (n + 1))
        return expit(start + lift * (steady + fading / np.sqrt(1 + counts)))

    assert_allclose(model.predict_proba(range(15)), link(means, Y.sum(0), 8), atol=1e-5)
    expected = link(left_out, Y.sum(axis=0) - Y, 7)
    assert_allclose(model.leave_one_out().probabilities, expected, atol=1e-5)
    cuts = [expected >= cut for cut in expected.ravel()]
    best = max(2 * ((c * Y).sum() + 5) / (c.sum() + Y.sum() + 10) for c in cuts)
    assert model.threshold_ == pytest.approx(best / 2, abs=0.03)  # ties aside


def test_it_learns_keeps_the_names_and_upholds_the_labels(model):
    predicted = model.predict(X)
    assert model.classes_.tolist() == NAMES
    assert_array_equal(predicted[:70], TRUTH[:70])
    assert (TRUTH[:70].sum(axis=1) == 0).any()  # so a row with no tag is an answer
    assert f1_score(TRUTH[70:], predicted[70:], average="micro") > 0.9
    assert not predicted[:, 3].any()
    assert_array_equal(predicted, model.predict_proba(X) > model.threshold_)
    assert model.leave_one_out().f1 > 0.85


def test_score_matches_columns_by_name_and_passes_over_gaps(model):
    frame = pd.DataFrame(TRUTH, columns=NAMES)
    assert model.score(X, frame[NAMES[::-1]]) == model.score(X, TRUTH) < 1
    assert model.score(X, Y) == 1
    with pytest.raises(ValueError, match="one column for each of the tags"):
        model.score(X, frame.rename(columns={"top": "other"}))


@pytest.mark.parametrize(
    "form",
    [
        lambda y: np.where(y < 0, np.nan, y),
        lambda y: pd.DataFrame(y).mask(y < 0).astype("boolean"),
        lambda y: [[None] * 2 if row[0] < 0 else row for row in y.tolist()],
        csr_array,
    ],
)
def test_forms_of_y_agree(form):
    nodes = np.arange(60)
    y = np.where(nodes[:, None] % 3, -1, nodes[:, None] > [20, 40])
    each = [MultiLabelGRFClassifier(PATH).fit(nodes, y) for y in (y, form(y))]
    assert_array_equal(*(model.predict_proba(nodes) for model in each))


def test_all_tags_share_one_factorisation(monkeypatch):
    made, kind = [], _posterior.GraphCovariance
    monkeypatch.setattr(
        _posterior, "GraphCovariance", lambda *a: made.append(a) or kind(*a)
    )
    MultiLabelGRFClassifier(PATH).fit(range(40), TRUTH[:40]).predict(range(60))
    assert len(made) == 1


@pytest.mark.parametrize("y", [[[1, 0]], [[0, 0], [0, 0]], [[1], [1]]])
def test_labels_that_all_agree_are_predicted_everywhere(y):
    model = MultiLabelGRFClassifier(PATH).fit(range(len(y)), y)
    assert model.predict([30]).tolist() == y[:1]


def test_a_search_scores_the_labelled_rows_by_f1():
    nodes = np.random.default_rng(0).permutation(60)
    y = np.where(nodes[:, None] % 2, -1, nodes[:, None] > [15, 30, 45])
    search = GridSearchCV(
        MultiLabelGRFClassifier(PATH),
        {"delta": [1e6, 0.01]},
        scoring="f1_micro",
        cv=SemiSupervisedSplit(),
    ).fit(nodes, y)
    assert search.best_params_ == {"delta": 0.01}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[1, 0], [2, 0]], "Row 1 has 2 for the tag 0"),
        (pd.DataFrame({"a": [1, 0], "b": [None, 1]}), "Row 0 has a gap .* tag 'b'"),
        (pd.DataFrame([[1, 0], [0, 1]], columns=["a", "a"]), "'a' is in .* twice"),
        ([{"a"}, {"a", 1}], "mix text and numbers"),
        (["a", "a;b"], "would be one tag"),
        ([[-1, -1], [-1, -1]], "no labelled row"),
    ],
)
def test_a_bad_y_is_refused_and_changes_nothing(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X[:2], y)
    assert model.classes_.tolist() == NAMES


def test_sets_of_tags_equal_their_indicators():
    sets = [
        None if row[0] < 0 else {"abcd"[k] for k in np.flatnonzero(row)} for row in Y
    ]
    table = pd.DataFrame(Y[:, :3], columns=list("abc"))
    model, twin = (MultiLabelGRFClassifier().fit(X, y) for y in (sets, table))
    assert_allclose(model.predict_proba(X), twin.predict_proba(X))
    assert model.score(X, sets) == twin.score(X, table)
    assert model.score(X[:2], [{"new"}, {"new", "a"}]) == 0


def test_a_vector_of_classes_means_one_tag_for_each_row():
    truth = np.array(["left", "middle", "right"])[np.digitize(X[:, 0], [-0.3, 0.3])]
    model = MultiLabelGRFClassifier().fit(X, np.where(Y[:, 0] < 0, None, truth))
    assert model.classes_.tolist() == ["left", "middle", "right"]
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert np.mean(model.predict(X) == truth) == model.score(X, truth) > 0.9
