import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize
from scipy.sparse import csr_array
from sklearn.gaussian_process.kernels import Matern

from skgrf import GRFRegressor
from skgrf.posterior import LowRankCovariance, make_prior
from skgrf.stack import GaussianProcess, Labels, NumberCombiner, View, fit_variances
from skgrf.stack._weights import fit_weights
from skgrf.stack.members import _gaussian_process, _ridge
from tests.stack.test_members import fitted

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = np.sin(2 * X[:40, :1]) + RNG.normal(0, 0.1, (40, 1))
LABELS = Labels(np.arange(40), Y, Y[:, 0], np.arange(1))


def test_a_left_out_prediction_knows_nothing_of_its_label():
    other = Y + 3 * (np.arange(40) == 7)[:, None]
    one, two = (
        fitted(GaussianProcess(View(X)), LABELS._replace(targets=each))
        for each in (Y, other)
    )
    assert_allclose(one.left_out[7], two.left_out[7])
    assert_allclose(one.left_out_variances[7], two.left_out_variances[7])


def test_intervals_cover_with_as_many_columns_as_labels():
    covered = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        rows = random.normal(size=(300, 40))
        y = rows[:, 0] + np.abs(rows[:, 1]) + random.normal(0, 0.5, 300)
        model = GRFRegressor().fit(rows, np.where(np.arange(300) < 40, y, np.nan))
        mean, std = model.predict(rows, return_std=True)
        covered.append((abs(mean - y) < 1.645 * std)[40:])
    assert 0.85 < np.mean(covered) < 0.95


def test_the_process_agrees_with_a_dense_twin_and_finds_the_column_that_matters(
    monkeypatch,
):
    monkeypatch.setattr(
        _gaussian_process, "_MAX_CROSS_FITTED", 0
    )  # as the twin, one kernel
    weights = np.r_[np.linspace(0.2, 3, 40), np.ones(20)]
    labels = LABELS._replace(sample_weight=weights[:40])
    model = fitted(GaussianProcess(View(X)), labels)
    linear, matern, noise, *sharpness = np.exp(model._settings)
    assert sharpness[0] > 2 * max(sharpness[1:])
    K = 1 + linear * X @ X.T / 3 + matern * Matern(3**0.5 / np.array(sharpness))(X)
    K += np.diag(noise / weights)

    def posterior(train, test):
        gain = np.linalg.solve(K[np.ix_(train, train)], K[np.ix_(train, test)]).T
        left = K[test, test] - np.diag(gain @ K[np.ix_(train, test)])
        return np.c_[gain @ Y[train], left]

    train, test = np.arange(40), np.arange(40, 60)
    found = np.c_[model.predict(X[test]), model.variances(X[test])]
    assert_allclose(found, posterior(train, test), atol=1e-6)
    refits = np.vstack([posterior(np.delete(train, k), [k]) for k in train])
    assert_allclose(np.c_[model.left_out, model.left_out_variances], refits, atol=1e-6)


def test_the_gradient_is_that_of_the_loss():
    model, point = GaussianProcess(View(X)), RNG.normal(size=6)
    data = X[:40], Y[:, 0], np.linspace(0.1, 3, 40)
    numeric = approx_fprime(point, lambda p: model._loss(p, *data)[0], 1e-6)
    assert_allclose(model._loss(point, *data)[1], numeric, atol=1e-3)


def test_with_more_labels_than_centres_the_left_out_errors_stay_honest(monkeypatch):
    monkeypatch.setattr(_ridge, "_MAX_CENTRES", 20)
    model = fitted(GaussianProcess(View(X)), LABELS)
    assert 0.3 < np.mean((model.left_out - Y) ** 2 / model.left_out_variances) < 3


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_average_is_the_best_on_the_simplex(seed):
    errors = np.random.default_rng(seed).normal(size=(300, 3)) * [1, 5, 0.5]
    errors[:, 1] += 3 * errors[:, 2]
    labels = Labels(np.arange(300), np.zeros((300, 1)), np.zeros(300), np.arange(1))
    combiner, prior = NumberCombiner(labels, False), np.array([0.2, 0.4, 0.4])

    def loss(w):
        fit = np.sum((errors @ w) ** 2) / np.mean((errors @ prior) ** 2)
        return (fit + combiner.prior_strength * np.sum((w - prior) ** 2)) / 100

    total = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(loss, prior, bounds=[(0, 1)] * 3, constraints=total, tol=1e-12).x
    found = fit_weights(combiner, errors.T[:, :, None], labels.nodes, prior)
    assert_allclose(found, best, atol=1e-4)


def test_the_calibration_finds_a_scale_and_missed_noise():
    variances = RNG.uniform(0, 2, 20_000)
    errors = RNG.normal(0, np.sqrt(3 * (variances + 1)))
    assert fit_variances(errors, variances) == pytest.approx((3, 3), rel=0.05)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_a_low_rank_covariance_follows_labels_as_a_dense_one_does(seed):
    rng = np.random.default_rng(seed)
    basis, nodes = rng.normal(size=(12, 4)), rng.permutation(12)[:6]
    prior = make_prior(csr_array((12, 12)), 1, 1, 1)
    first = LowRankCovariance(prior, basis, 0.3, np.bincount(nodes[:2], [4, 0.5], 12))
    before, later = first.squares().copy(), first.copy()
    for node in nodes[2:]:
        later.observe(node, weight=2)
    K = basis @ basis.T
    C = K - K[:, nodes] @ np.linalg.solve(
        K[nodes][:, nodes] + np.diag(0.3 / np.array([4, 0.5, 2, 2, 2, 2])), K[nodes]
    )
    found = later.diagonal(), later.sums(), later.squares(), later.column(3)
    assert_allclose(found, [np.diag(C), C.sum(1), (C**2).sum(1), C[3]], atol=1e-9)
    gains = np.where(later.observed, 0, C.sum(1) ** 2 / (np.diag(C) + 0.3))
    assert later.best_sum(np.arange(12)) == gains.argmax()
    assert_allclose(first.squares(), before)
    assert first.observed.sum() == 2
    centring = np.eye(12) - 1 / 12
    assert_allclose(later.centred_variances(), np.diag(centring @ C @ centring))
    assert_allclose(later.influence(3, C[3]), C[3] / (C[3, 3] + 0.3))
    assert later.most_central(np.arange(12)) == later.centred_variances().argmin()
