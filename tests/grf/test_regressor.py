import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import GRFRegressor
from skgrf.exceptions import UnreachedWarning
from skgrf.model_selection import SemiSupervisedSplit

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (300, 3))
TRUTH = np.sin(2 * X[:, 0]) + X[:, 1] + RNG.normal(0, 0.2, 300)
Y = np.where(np.arange(300) < 80, TRUTH, np.nan)


@pytest.fixture(scope="module")
def model():
    return GRFRegressor().fit(X, Y)


def random_graph(rng, n=12):
    W = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.3), 1) + np.eye(n, k=1)
    return W + W.T


def dense_field(W, y, beta, delta, noise):
    """Return the means and the variances of a label, about the labels' mean."""
    K = np.linalg.inv(beta * (np.diag(W.sum(axis=1) + delta) - W))
    known = ~np.isnan(y)
    gain = K[:, known] @ np.linalg.inv(K[known][:, known] + noise * np.eye(known.sum()))
    level = y[known].mean()
    return level + gain @ (y[known] - level), np.diag(K - gain @ K[known]) + noise


@settings(max_examples=15)
@given(
    st.integers(0, 999),
    st.sampled_from([0.3, 2]),
    st.sampled_from([0.01, 1]),
    st.sampled_from([0, 0.5]),
    st.sampled_from(["direct", "cg"]),
)
def test_a_network_agrees_with_the_dense_field(seed, beta, delta, noise, solver):
    rng = np.random.default_rng(seed)
    W, y, nodes = random_graph(rng), rng.normal(size=12), np.arange(12)
    y[rng.permutation(12)[:6]] = np.nan
    options = {"beta": beta, "delta": delta, "label_noise": noise, "solver": solver}
    model = GRFRegressor(W, **options).fit(nodes, y)
    mean, std = model.predict(nodes, return_std=True)
    expected, variances = dense_field(W, y, beta, delta, noise)
    assert_allclose(mean, expected, atol=1e-5)
    # The calibration is a line through the variances.
    line = np.polyfit(variances, std**2, 1)
    assert line[0] > 0
    assert_allclose(std**2, np.polyval(line, variances), atol=1e-4 * std.max() ** 2)

    labeled = np.flatnonzero(~np.isnan(y))
    without = [
        dense_field(W, np.where(nodes == k, np.nan, y), beta, delta, noise)[0][k]
        for k in labeled
    ]
    assert_allclose(model.leave_one_out().predictions, without, atol=1e-5)


def test_a_table_is_a_linear_trend_and_a_dense_field_averaged_with_the_members(model):
    field, known = model.field_, ~np.isnan(Y)
    z, fitted = (Y - np.nanmean(Y)) / np.nanstd(Y), field.fitted.members
    A = np.c_[fitted["ranks_process"].view.pool, np.ones(300)]
    line = A @ np.linalg.solve(A[known].T @ A[known] + np.eye(4), A[known].T @ z[known])
    prior = field.prior
    own = dense_field(prior.weights.toarray(), z - line, 1, prior.delta, prior.noise)[0]
    members = [member.predict(member.view.pool)[:, 0] for member in fitted.values()]
    pooled = np.array(list(model.weights_.values())) @ [line + own, *members]
    expected = np.where(known, Y, np.nanmean(Y) + np.nanstd(Y) * pooled)
    assert_allclose(model.predict(X), expected, atol=1e-6)


def test_it_learns_and_its_intervals_cover(model):
    mean, std = model.predict(X[80:], return_std=True)
    assert model.score(X[80:], TRUTH[80:]) > 0.93
    assert 0.8 < np.mean(abs(mean - TRUTH[80:]) < 1.645 * std) < 0.98
    assert model.predict([[9, 9, 9]], return_std=True)[1] > 2 * np.median(std)
    assert sum(model.weights_.values()) == pytest.approx(1)


@pytest.mark.parametrize(("factor", "shift"), [(1e-7, 0), (-300, 1e6)])
def test_predictions_shift_and_scale_with_y(model, factor, shift):
    mean, std = GRFRegressor().fit(X, factor * Y + shift).predict(X + 0.1, True)
    expected, expected_std = model.predict(X + 0.1, True)
    assert_allclose((mean - shift) / factor, expected, atol=1e-4)
    assert_allclose(std / abs(factor), expected_std, atol=1e-4)


def test_a_rows_prediction_is_its_own_and_sparse_rows_are_the_same(model):
    rows = np.r_[X[78:82], X[:2] + 0.05]
    together = np.array(model.predict(rows, True))
    assert_allclose(np.hstack([model.predict([r], True) for r in rows]), together)
    assert_allclose(model.predict(csr_array(rows), True), together)


def test_only_the_users_label_noise_overrules_a_label():
    rows, y = X[[0, 0, 0, 1, 2, 3, 4]], [1, 3, None, -1, 5, pd.NA, 0]
    assert_allclose(GRFRegressor().fit(rows, y).predict(rows[:5]), [2, 2, 2, -1, 5])
    assert GRFRegressor(label_noise=1).fit(rows, y).predict(rows[4:5]) < 5


@pytest.mark.parametrize("n", [1, 4])
def test_one_label_or_equal_ones_claim_no_certainty(n):
    y = np.where(np.arange(30) < n, 0.1, np.nan)
    mean, std = GRFRegressor().fit(X[:30], y).predict(X[30:33], True)
    assert_allclose(mean, 0.1)
    assert_array_equal(std, np.inf)


@pytest.mark.parametrize("delta", [0, "auto"])
def test_an_unreached_node_gets_the_mean_and_a_warning(delta):
    W = np.eye(6, k=1) * [0, 1, 1, 1, 0, 1]
    model = GRFRegressor(W + W.T, delta=delta).fit(range(4), [1, 2, None, 6])
    with pytest.warns(UnreachedWarning, match="1 of the 2"):
        mean, std = model.predict([2, 5], return_std=True)
    assert mean[1] == pytest.approx(3)
    assert np.isfinite(std).all()


def test_wide_rows_and_a_networks_features_are_used():
    wide = X @ RNG.normal(size=(3, 120)) + RNG.normal(0, 0.1, (300, 120))
    assert GRFRegressor().fit(wide, Y).score(wide[80:], TRUTH[80:]) > 0.85
    ring, nodes = np.roll(np.eye(300), 1, axis=1), np.arange(300)
    model = GRFRegressor(ring + ring.T, node_features=X).fit(nodes, Y)
    assert model.score(nodes[80:], TRUTH[80:]) > 0.9
    assert np.median(model.predict(nodes, True)[1]) < 0.4


def test_features_that_say_nothing_leave_a_network_its_links():
    path, nodes = np.eye(200, k=1), np.arange(200)
    y = np.sin(nodes / 15)
    model = GRFRegressor(path + path.T, node_features=X[:200])
    assert model.fit(nodes[::7], y[::7]).score(nodes, y) > 0.85


def test_whole_numbers_that_cannot_be_stratified_get_plain_folds():
    y = np.where(np.arange(20) < 9, 10.0 * np.arange(20), np.nan)
    tests = [test.tolist() for _, test in SemiSupervisedSplit().split(y, y)]
    assert tests == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_a_search_over_beta_and_delta_finds_the_smoothing_that_noise_needs():
    path, nodes = np.eye(200, k=1), np.arange(200)
    y = np.where(nodes % 2, np.sin(nodes / 30) + RNG.normal(0, 0.5, 200), np.nan)
    cv = SemiSupervisedSplit(KFold(3, shuffle=True, random_state=0))
    grid = {"beta": [0.01, 100], "delta": [0, 1]}
    search = GridSearchCV(GRFRegressor(path + path.T), grid, cv=cv).fit(nodes, y)
    assert search.best_params_ == {"beta": 100, "delta": 0}


def test_a_pipeline_passes_return_std_on():
    pipeline = make_pipeline(StandardScaler(), GRFRegressor()).fit(X[:100], Y[:100])
    assert pipeline.predict(X[100:], return_std=True)[1].shape == (200,)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.inf, 2], "row 1: inf is infinite"),
        (["1,234", "2", None], "could be 1.234 or 1234"),
        ([None] * 3, "no labelled row"),
        ([1, 2], "X has 3 rows and y has 2"),
    ],
)
def test_a_bad_y_is_refused_and_changes_nothing(model, y, message):
    before = model.predict(X[90:92])
    with pytest.raises(ValueError, match=message):
        model.fit(X[:3], y)
    assert_array_equal(model.predict(X[90:92]), before)


def test_intervals_cover_a_trend_far_outside_the_pool(model):
    far = np.array([[0, 5, 0], [0, -40, 0], [0, 1000, 0]])  # where the truth is x₁
    mean, std = model.predict(far, return_std=True)
    assert (abs(mean - far[:, 1]) < 1.645 * std).all()
