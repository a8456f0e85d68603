"""The slow, obvious twin of the Gaussian field: dense inverses, and brute force."""

import numpy as np


def laplacian(graph):
    weights = graph.toarray()
    return np.diag(weights.sum(axis=1)) - weights


def precision(graph, beta=1.0, delta=0.0):
    return beta * (laplacian(graph) + np.diag(np.broadcast_to(delta, graph.shape[0])))


def covariance(Q, labeled, noise=0.0):
    """Return the posterior covariance. Every component needs a label or delta > 0."""
    observed = np.isin(np.arange(len(Q)), labeled)
    if noise:
        return np.linalg.inv(Q + np.diag(observed / noise))
    C = np.zeros_like(Q)
    free = np.ix_(~observed, ~observed)
    C[free] = np.linalg.inv(Q[free])
    return C


def mean(Q, labeled, codes, n_classes, noise=0.0):
    Y = np.zeros((len(Q), n_classes))
    Y[labeled, codes] = 1
    C = covariance(Q, labeled, noise)
    return C @ Y / noise if noise else Y - C @ Q @ Y


def sigma_risk(C):
    return C.sum()


def v_risk(C):
    return np.trace(C)


def risks_after(Q, labeled, candidates, risk, noise=0.0):
    """Return the risk with each candidate labelled too, by refitting."""
    return np.array([risk(covariance(Q, [*labeled, v], noise)) for v in candidates])


def greedy(Q, labeled, pool, n_picks, risk, noise=0.0):
    picks = []
    for _ in range(n_picks):
        known = [*labeled, *picks]
        candidates = [v for v in pool if v not in known]
        risks = risks_after(Q, known, candidates, risk, noise)
        picks.append(candidates[np.argmax(risks <= risks.min() * (1 + 1e-12))])
    return picks
