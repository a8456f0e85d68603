"""The theorems of Ma, Garnett and Schneider (2013), on the package's own numbers."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgrf import ActiveLearner, GRFClassifier, SigmaOptimalQuery, VOptimalQuery
from skgrf.graph import as_adjacency
from skgrf.posterior import Posterior, make_prior
from tests import dense
from tests.graphs import graphs
from tests.posterior.targets import set_classes

EPS = 1e-8
RISKS = [(SigmaOptimalQuery(), dense.sigma_risk), (VOptimalQuery(), dense.v_risk)]


@st.composite
def fields(draw, max_size=8):
    """Draw a prior, and its nodes in some order."""
    graph = as_adjacency(draw(graphs(max_size, max_components=2, min_size=4)))
    delta = draw(st.sampled_from([0.01, 0.5]))
    prior = make_prior(graph, draw(st.floats(0.1, 10)), delta, 0)
    return prior, draw(st.permutations(range(graph.shape[0])))


def covariance_of(prior, labeled):
    covariance = Posterior(prior).covariance
    for node in labeled:
        covariance.observe(node)
    return covariance.dot(np.eye(len(prior.components)))


@given(fields(), st.integers(0, 3))
def test_the_covariance_is_not_negative(field, k):
    prior, nodes = field
    assert covariance_of(prior, nodes[:k]).min() >= -1e-12


@given(graphs(min_size=3), st.sampled_from([0, 0.1]), st.sampled_from([0, 0.5]))
def test_harmonic_scores_lie_within_the_labels(graph, delta, noise):
    posterior = Posterior(make_prior(as_adjacency(graph), 1, delta, noise))
    set_classes(posterior, np.r_[0, 1, 0, np.full(graph.shape[0] - 3, -1)], 2)
    assert posterior.mean.min() >= 0
    assert posterior.mean.sum(axis=1).max() <= 1 + 1e-12


@pytest.mark.parametrize("risk", [dense.sigma_risk, dense.v_risk])
@given(field=fields(), few=st.integers(0, 1), many=st.integers(2, 3))
def test_risk_reduction_is_monotone_and_submodular(risk, field, few, many):
    prior, (new, *nodes) = field

    def gain(labeled):
        before, after = covariance_of(prior, labeled), [*labeled, new]
        return risk(before) - risk(covariance_of(prior, after))

    assert gain(nodes[:few]) + EPS >= gain(nodes[:many]) > 0


@given(fields(), st.integers(0, 1))
def test_no_label_raises_a_correlation(field, few):
    prior, nodes = field

    def correlations(labeled):
        C = covariance_of(prior, labeled)[np.ix_(nodes[2:], nodes[2:])]
        return np.abs(C) / np.sqrt(np.outer(np.diag(C), np.diag(C)))

    assert (correlations(nodes[:2]) <= correlations(nodes[:few]) + EPS).all()


@pytest.mark.parametrize(("strategy", "risk"), RISKS)
@given(field=fields(max_size=5), budget=st.integers(1, 3))
def test_greedy_is_near_the_optimum(strategy, risk, field, budget):
    prior, nodes = field
    beta, delta = prior.beta, prior.delta[0]
    model = GRFClassifier(prior.weights, beta=beta, delta=delta, label_noise=0)
    picks = ActiveLearner(model, strategy).fit(sorted(nodes)).query(budget)
    Q = dense.precision(prior.weights, beta, delta)

    def reduction(labeled):
        return risk(dense.covariance(Q, [])) - risk(dense.covariance(Q, labeled))

    best = max(map(reduction, combinations(nodes, budget)))
    assert reduction(picks) >= (1 - 1 / np.e) * best
