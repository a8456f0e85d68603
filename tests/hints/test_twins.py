"""The field and the trust with hints, against dense solves and refits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skgrf import Field, GRFClassifier
from skgrf.hints import Opinions, Trust, _trust, read_hints
from skgrf.posterior import Posterior, make_prior, removals
from tests import dense
from tests.graphs import random_graph

GRAPH, NODES = random_graph((25, 10, 5)), np.arange(40)


def dense_mean(Q, pull, labeled, codes, noise):
    own = dense.mean(Q, labeled, codes, pull.shape[1], noise)
    return own + dense.covariance(Q, labeled, noise) @ pull


@pytest.mark.parametrize("solver", ["direct", "cg"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_the_field_equals_a_dense_one_as_labels_come(solver, noise, numpy_or_kernels):
    rng = np.random.default_rng(0)
    hints, y, codes = rng.integers(-1, 3, (40, 2)), NODES % 3, np.full(40, -1)
    field = Field(GRAPH, beta=2, delta=0.4, label_noise=noise, solver=solver)
    field.set_hints(read_hints(hints, None, 40))
    for node in [None, 3, 4, 30, 8]:
        if node:
            codes[node] = y[node]
        field.set_labels([0, 1, 2], codes)
        labeled, Q = np.flatnonzero(codes >= 0), dense.precision(GRAPH, 2, 0.4)
        expected = dense_mean(Q, 2 * 0.4 * field.prior_mean, labeled, y[labeled], noise)
        assert_allclose(field.means, expected, atol=1e-7)
        assert_allclose(field.means.sum(axis=1), 1, atol=1e-7)


def test_the_covariance_does_not_change():
    y = np.where(NODES % 7 == 0, NODES % 2, -1)
    plain = GRFClassifier(GRAPH).fit(NODES, y)
    hinted = GRFClassifier(GRAPH).fit(NODES, y, hints=NODES % 2)
    assert plain.field_.prior_mean is None
    assert_allclose(hinted.predict_variance(NODES), plain.predict_variance(NODES))


@pytest.mark.parametrize("noise", [0, 0.3])
def test_leaving_a_label_out_equals_a_dense_refit(noise):
    prior_mean = np.random.default_rng(0).dirichlet([1] * 3, 40)
    labeled = np.array([0, 4, 8, 11, 27, 36])  # the last two alone in their components
    posterior = Posterior(make_prior(GRAPH, 2, 0.1, noise))
    posterior.set_targets(labeled, np.eye(3)[labeled % 3], 1.0, prior_mean)
    for k, removal in enumerate(removals(posterior, labeled)):
        rest, Q = np.delete(labeled, k), dense.precision(GRAPH, 2, 0.1)
        expected = dense_mean(Q, 2 * 0.1 * prior_mean, rest, rest % 3, noise)
        assert_allclose(removal.apply(posterior.mean.T).T, expected, atol=1e-9)


def random_problem(seed, n_sources, n_classes):
    rng = np.random.default_rng(seed)
    hints = read_hints(rng.integers(-1, n_classes, (40, n_sources)), None, 40)
    labels = np.sort(rng.permutation(40)[:9]), rng.integers(0, n_classes, 9)
    return Opinions(hints, list(range(n_classes)), GRAPH), *labels, rng.random(9) + 0.2


problems = given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 7))


@problems
@settings(max_examples=15, derandomize=True, deadline=None)
def test_the_trust_leaves_a_label_out_as_a_refit_does(seed, n_sources, n_classes):
    opinions, *labels = random_problem(seed, n_sources, n_classes)
    left_out = Trust(opinions, *labels).left_out
    for k, node in enumerate(labels[0]):
        refit = Trust(opinions, *(np.delete(each, k) for each in labels))
        expected = refit.predict(opinions.votes, opinions.nearby)[node]
        assert_allclose(left_out[k], expected, atol=1e-9)


@problems
@settings(max_examples=15, derandomize=True, deadline=None)
def test_the_trust_is_one_gaussian_process(seed, n_sources, n_classes):
    opinions, nodes, codes, weights = random_problem(seed, n_sources, n_classes)
    rows, none = (opinions.votes, opinions.nearby), np.arange(0)
    votes = opinions.votes.toarray() - opinions.means
    each = votes.reshape(40, n_sources, n_classes).transpose(1, 0, 2)
    each = each - each.sum(axis=2, keepdims=True) / max(n_classes, 2)
    shared = [(_trust._OWN_VARIANCE, opinions.own)]
    shared += [(_trust._NEARBY_VARIANCE, opinions.nearby)]
    shared += [(_trust._SOURCE_VARIANCE, term) for term in each if n_sources > 1]
    by_class = _trust._CONFUSION_VARIANCE * votes @ votes.T + _trust._INTERCEPT_VARIANCE
    K = np.kron(by_class, np.eye(n_classes))
    K += sum(variance * np.outer(term, term) for variance, term in shared)
    mean = Trust(opinions, none, none, none).predict(*rows).ravel()
    seen = (nodes[:, None] * n_classes + np.arange(n_classes)).ravel()
    gram = K[np.ix_(seen, seen)] + np.diag(1 / weights.repeat(n_classes))
    residuals = np.eye(n_classes)[codes].ravel() - mean[seen]
    expected = mean + K[:, seen] @ np.linalg.solve(gram, residuals)
    predicted = Trust(opinions, nodes, codes, weights).predict(*rows)
    assert_allclose(predicted.ravel(), expected, atol=1e-9)


def test_labels_beyond_the_sample_are_predicted_without_themselves(monkeypatch):
    monkeypatch.setattr(_trust, "_MAX_FITTED", 5)
    opinions, nodes, codes, weights = random_problem(0, 2, 3)
    left_out = Trust(opinions, nodes, codes, weights).left_out
    for k in range(len(nodes)):
        other = np.where(np.arange(len(nodes)) == k, (codes + 1) % 3, codes)
        assert_allclose(Trust(opinions, nodes, other, weights).left_out[k], left_out[k])
