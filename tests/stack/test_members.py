"""The members and their weights, against slow twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import expit, log_softmax, softmax
from sklearn.kernel_ridge import KernelRidge as PeerRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from skgrf.stack import (
    ClassCombiner,
    Features,
    KernelRidge,
    Labels,
    NumberCombiner,
    TagCombiner,
    View,
    allow_for_unseen,
)
from skgrf.stack._weights import fit_weights
from skgrf.stack.members import _ridge
from skgrf.stack.members._estimators import UserClassifier, UserRegressor, UserTagger
from skgrf.stack.members._trees import ClassTrees, CompiledClassTrees, RegressionTrees

RNG = np.random.default_rng(0)
POOL, CODES = RNG.normal(3, 2, (60, 4)), np.arange(20) % 3


def labels_of(codes, nodes=None, n_classes=None):
    classes = np.arange(n_classes or codes.max() + 1)
    nodes = np.arange(len(codes)) if nodes is None else nodes
    return Labels(nodes, np.eye(len(classes))[codes], codes, classes)


def fitted(member, labels):
    member.fit(labels, 0)
    return member


def peer_predictions(train, test):
    Z = POOL - POOL.mean(axis=0)
    Z /= np.sqrt((Z**2).sum(axis=1).mean())
    K = 1 + Z @ Z.T + KernelRidge.rbf * np.exp(-KernelRidge.gamma * cdist(Z, Z) ** 2)
    peer = PeerRidge(alpha=KernelRidge.ridge, kernel="precomputed")
    peer.fit(K[np.ix_(train, train)], np.eye(3)[CODES[train]])
    return peer.predict(K[np.ix_(test, train)])


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_ridge_equals_scikit_learns_and_its_refits(form):
    model, train = fitted(KernelRidge(View(form(POOL))), labels_of(CODES)), range(20)
    expected = peer_predictions(train, range(60))
    assert_allclose(model.predict(form(POOL)), expected, atol=1e-7)
    refits = [peer_predictions(np.delete(train, k), [k])[0] for k in train]
    assert_allclose(model.left_out, refits, atol=1e-7)


def test_ridge_on_fewer_centres_still_leaves_each_label_out(monkeypatch):
    monkeypatch.setattr(_ridge, "_MAX_CENTRES", 6)
    model = fitted(KernelRidge(View(POOL)), labels_of(CODES))
    changed = fitted(KernelRidge(View(POOL)), labels_of(np.r_[2, CODES[1:]]))
    assert_allclose(changed.left_out[0], model.left_out[0], atol=1e-9)
    assert not np.allclose(changed.left_out[1:], model.left_out[1:])


@pytest.mark.parametrize(
    "member",
    [
        ClassTrees(View(POOL)),
        CompiledClassTrees(View(POOL)),
        RegressionTrees(View(POOL)),
        UserClassifier(View(POOL), KNeighborsClassifier(1)),
        UserTagger(View(POOL), KNeighborsClassifier(1)),
    ],
)
def test_models_that_memorise_get_no_credit_for_it(member):
    codes = np.arange(60) % 2 * 2  # the class between has no label
    labels = labels_of(codes)
    if isinstance(member, UserTagger):
        labels = labels._replace(y=labels.targets)
    predictions = fitted(member, labels).node_predictor()(slice(None))
    assert_array_equal(predictions.argmax(axis=1), codes)
    assert not predictions[:, 1].any()
    assert np.mean(member.left_out.argmax(axis=1) == codes) < 0.7


def test_a_users_regressor_equals_refits_in_the_labels_own_unit():
    y = 100 + POOL[:5, 0]  # so each fold is one label
    labels = Labels(np.arange(5), ((y - y.mean()) / y.std())[:, None], y, np.arange(1))
    member = fitted(UserRegressor(View(POOL), Ridge(fit_intercept=False)), labels)
    refits = cross_val_predict(Ridge(fit_intercept=False), POOL[:5], y, cv=5)
    assert_allclose(y.mean() + y.std() * member.left_out[:, 0], refits)


@pytest.mark.parametrize("width", [5, 1100])
def test_views_are_the_principal_components(width):
    X = np.random.default_rng(1).normal(size=(30, width)) * np.linspace(1, 3, width)
    U = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, : min(width, 29)]
    for form in np.asarray, csr_array:
        white = Features(form(X)).whitened.transform(form(X))
        assert_allclose(np.abs(white), np.abs(U) * np.sqrt(29), atol=1e-6)


@pytest.mark.parametrize("kind", ["classes", "tags", "numbers"])
@given(seed=st.integers(0, 10_000), n=st.integers(1, 40))
def test_no_other_weights_have_a_lower_loss(kind, seed, n):
    rng = np.random.default_rng(seed)
    labels, prior = (
        labels_of(rng.integers(3, size=n), n_classes=3),
        rng.dirichlet([1] * 4),
    )
    Y, counts = labels.targets, rng.uniform(0.1, 3, n)
    labels = labels._replace(sample_weight=counts)
    terms = rng.normal(size=(4, n, 3)) + rng.normal(size=(4, 1, 1)) * Y
    unit = counts @ ((np.tensordot(prior, terms, 1) - Y) ** 2).mean(1) / counts.sum()
    combiner, loss = {
        "classes": (ClassCombiner(labels), lambda z: -Y * log_softmax(z, axis=1)),
        "tags": (TagCombiner(labels, 1), lambda z: -np.log(expit((2 * Y - 1) * z))),
        "numbers": (NumberCombiner(labels, False), lambda z: (z - Y) ** 2 / unit),
    }[kind]

    def total(w):
        penalty = combiner.prior_strength * np.sum((w - prior) ** 2)
        return penalty + counts @ loss(np.tensordot(w, terms, 1)).sum(axis=1)

    best = fit_weights(combiner, terms, np.arange(len(Y)), prior)
    others = np.maximum(best + rng.normal(0, 0.01, (20, 4)), 0)
    if kind == "numbers":
        assert best.sum() == pytest.approx(1)
        others /= others.sum(axis=1, keepdims=True)
    assert best.min() >= 0
    assert total(best) <= min(map(total, others)) + 1e-8


def test_offsets_move_the_sizes_part_of_the_way_to_the_labels():
    logits = np.random.default_rng(0).normal([2, 0, 0], 1, (500, 3))
    combiner, before = ClassCombiner(labels_of(np.arange(42) % 3)), softmax(logits, 1)
    combiner.fit_offsets(before)
    assert before[:, 1].mean() < combiner.link(logits)[:, 1].mean() < 1 / 3


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6).filter(any), st.integers(0))
def test_allowing_for_unseen_classes_changes_no_prediction(counts, seed):
    counts = np.array(counts)
    odds = np.random.default_rng(seed).random((5, len(counts))) * (counts > 0)
    result = allow_for_unseen(
        odds / odds.sum(axis=1, keepdims=True), counts, counts == 0
    )
    assert_allclose(result.sum(axis=1), 1)
    assert_array_equal(result.argmax(axis=1), odds.argmax(axis=1))
    assert result.min() > 0
