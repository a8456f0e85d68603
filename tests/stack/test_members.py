"""The members and their weights, against slow twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from sklearn.kernel_ridge import KernelRidge as PeerRidge
from sklearn.neighbors import KNeighborsClassifier

from skgrf.stack import _ridge, _weights, allow_for_unseen
from skgrf.stack._cross_validated import CrossValidated, Trees
from skgrf.stack._ridge import RidgeClassifier
from skgrf.stack._views import Views

RNG = np.random.default_rng(0)
POOL, CODES = RNG.normal(3, 2, (60, 4)), np.arange(20) % 3


def peer_logits(train, test):
    Z = POOL - POOL.mean(axis=0)
    Z /= np.sqrt((Z**2).sum(axis=1).mean())
    K = 1 + Z @ Z.T + _ridge._RBF * np.exp(-_ridge._GAMMA * cdist(Z, Z) ** 2)
    peer = PeerRidge(alpha=_ridge._RIDGE, kernel="precomputed")
    peer.fit(K[np.ix_(train, train)], np.eye(3)[CODES[train]])
    return _ridge._as_logits(peer.predict(K[np.ix_(test, train)]))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_ridge_equals_scikit_learns_and_its_refits(form):
    model, train = (
        RidgeClassifier(form(POOL)).fit(form(POOL[:20]), CODES, 0),
        np.arange(20),
    )
    assert_allclose(model.logits(form(POOL)), peer_logits(train, range(60)), atol=1e-6)
    refits = [peer_logits(np.delete(train, k), [k])[0] for k in train]
    assert_allclose(model.left_out, refits, atol=1e-6)


def test_ridge_on_fewer_centres_still_leaves_each_label_out(monkeypatch):
    monkeypatch.setattr(_ridge, "_MAX_CENTRES", 6)
    model = RidgeClassifier(POOL).fit(POOL[:20], CODES, 0)
    changed = RidgeClassifier(POOL).fit(POOL[:20], np.r_[2, CODES[1:]], 0)
    assert_allclose(changed.left_out[0], model.left_out[0], atol=1e-9)
    assert not np.allclose(changed.left_out[1:], model.left_out[1:])


@pytest.mark.parametrize("model", [Trees(), CrossValidated(KNeighborsClassifier(1))])
def test_models_that_memorise_get_no_credit_for_it(model):
    codes, model.classes = np.arange(60) % 2, np.array(["a", "b"])
    model.fit(POOL, codes, 0)
    assert_array_equal(model.logits(POOL).argmax(axis=1), codes)
    assert np.mean(model.left_out.argmax(axis=1) == codes) < 0.7


@pytest.mark.parametrize("width", [5, 1100])
def test_views_are_the_principal_components(width):
    X = np.random.default_rng(1).normal(size=(30, width)) * np.linspace(1, 3, width)
    U = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[0][:, : min(width, 29)]
    for form in np.asarray, csr_array:
        white = Views(form(X)).transform(form(X))["whitened"]
        assert_allclose(np.abs(white), np.abs(U) * np.sqrt(29), atol=1e-6)


@given(st.integers(0, 10_000), st.integers(0, 40))
def test_no_other_weights_have_a_lower_loss(seed, n):
    rng = np.random.default_rng(seed)
    codes, prior = rng.integers(3, size=n), rng.random(4)
    logits = rng.normal(size=(4, n, 3)) + rng.normal(size=(4, 1, 1)) * np.eye(3)[codes]

    def loss(w):
        log_p = log_softmax(np.tensordot(w, logits, 1), axis=1)[np.arange(n), codes]
        return _weights._PRIOR_STRENGTH * np.sum((w - prior) ** 2) - log_p.sum()

    best = _weights.fit_weights(logits, codes, prior)
    others = np.maximum(best + rng.normal(0, 0.01, (20, 4)), 0)
    assert best.min() >= 0
    assert loss(best) <= min(map(loss, others)) + 1e-8


def test_offsets_move_the_sizes_part_of_the_way_to_the_labels():
    logits = np.random.default_rng(0).normal([2, 0], 1, (500, 2))
    offsets = _weights.fit_offsets(logits, np.array([20, 20]))
    before, after = (softmax(logits + b, axis=1)[:, 1].mean() for b in (0, offsets))
    assert before < after < 0.5


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6).filter(any), st.integers(0))
def test_allowing_for_unseen_classes_changes_no_prediction(counts, seed):
    counts = np.array(counts)
    odds = np.random.default_rng(seed).random((5, len(counts))) * (counts > 0)
    result = allow_for_unseen(odds / odds.sum(axis=1, keepdims=True), counts)
    assert_allclose(result.sum(axis=1), 1)
    assert_array_equal(result.argmax(axis=1), odds.argmax(axis=1))
    assert result.min() > 0
