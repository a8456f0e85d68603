"""The risk against enumeration, and its derivatives against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.metrics.pairwise import rbf_kernel

from skgrf import KernelCRF
from skgrf.crf._settings import read_settings
from skgrf.crf.cliques._curvature import InverseHessian
from skgrf.crf.cliques._selection import Ranking
from skgrf.crf.cliques._training import make_trainer
from skgrf.crf.inputs._batch import read_batch
from skgrf.crf.inputs._targets import read_targets
from skgrf.inference import Propagation
from tests.crf.data import chains, graphs, hide
from tests.inference.enumeration import all_scores

FORMS = {
    "chains": lambda: chains(3),
    "trees": lambda: graphs(3, loops=False),
    "loops": lambda: graphs(3),
    "directed loops": lambda: graphs(3, directed=True),
}


def random_point(form, edge_kernel, partial, seed=0):
    """Return a trainer with a few centres, and random weights for them."""
    X, y = FORMS[form]()
    batch, _ = read_batch(X, None)
    settings = read_settings(
        KernelCRF(
            "rbf", gamma=0.7, alpha=0.3, edge_kernel=edge_kernel, random_state=seed
        )
    )
    settings = settings._replace(propagation=Propagation(tol=1e-12))
    labels = np.concatenate(hide(y) if partial else y)
    targets = replace(read_targets(batch, labels, -1, None, None), classes=np.arange(3))
    trainer = make_trainer(batch, targets, settings, 1.0)
    trainer.add(0, np.array([0, 7, 11]))
    if edge_kernel:
        trainer.add(1, np.array([1, 9]))
    rng = np.random.default_rng(seed)
    return trainer, rng.normal(size=len(trainer.risk.zeros())) / 2


def slope(risk, weights, direction, step=1e-5):
    after, before = (risk(weights + by * direction).risk for by in (step, -step))
    return (after - before) / (2 * step)


def every_case(test):
    test = pytest.mark.parametrize("form", FORMS)(test)
    test = pytest.mark.parametrize("edge_kernel", [None, "rbf"])(test)
    return pytest.mark.parametrize("partial", [False, True])(test)


@every_case
def test_the_gradient_equals_finite_differences(form, edge_kernel, partial):
    trainer, weights = random_point(form, edge_kernel, partial)
    expected = [slope(trainer.risk, weights, unit) for unit in np.eye(len(weights))]
    assert_allclose(trainer.risk(weights).gradient, expected, atol=1e-6)


@every_case
def test_the_functional_derivative_equals_finite_differences(
    form, edge_kernel, partial
):
    trainer, weights = random_point(form, edge_kernel, partial)
    risk, clique = trainer.risk, np.array([4])
    for term, basis in enumerate(trainer.bases):
        found = Ranking(risk, risk(weights), term, basis).derivative(clique)[0]
        # Once the clique is a centre, its kernel is a direction in the weights.
        parts = risk.split(weights)
        basis.extend(clique)
        parts[term] = np.pad(parts[term], [(0, 1), (0, 0)])
        weights = np.concatenate(parts, axis=None)
        kernel = basis.coordinates(basis.gram.columns(clique)(basis.centres).T)
        for labelling, derivative in enumerate(found):
            direction = risk.zeros()
            risk.split(direction)[term][1:, labelling] = kernel[:, 0]
            expected = slope(risk, weights, direction)
            assert derivative == pytest.approx(expected, abs=1e-6)


def test_the_risk_is_that_of_the_dual_model_by_enumeration():
    X, _ = chains(3)
    y = hide([np.arange(len(x)) // 2 % 3 for x in X])
    crf = KernelCRF("rbf", gamma=0.7, edge_kernel="rbf", edge_gamma=0.4, max_cliques=8)
    crf.fit(X, y)
    assert len(crf.cliques_) and len(crf.edge_cliques_)
    vertices = np.array([X[i][p] for i, p in crf.cliques_])
    edges = np.array([np.r_[X[i][p], X[i][q]] for i, p, q in crf.edge_cliques_])
    a, b = crf.dual_coef_, crf.edge_dual_coef_.reshape(len(edges), -1)

    log_probabilities = []
    for x, labels in zip(X, y, strict=True):
        unary = rbf_kernel(x, vertices, gamma=0.7) @ a + crf.intercept_
        tables = rbf_kernel(np.hstack([x[:-1], x[1:]]), edges, gamma=0.4) @ b
        links = [(t, t + 1) for t in range(len(x) - 1)]
        paths, scores = all_scores(
            unary, links, tables.reshape(-1, 3, 3) + crf.transitions_
        )
        agrees = ((paths == labels) | (labels < 0)).all(axis=1)
        log_probabilities.append(logsumexp(scores[agrees]) - logsumexp(scores))
    norm = np.vdot(a, rbf_kernel(vertices, gamma=0.7) @ a)
    norm += np.vdot(b, rbf_kernel(edges, gamma=0.4) @ b) + (crf.transitions_**2).sum()
    assert_allclose(crf.log_probability(X, y), log_probabilities, atol=1e-9)
    risk = crf.alpha_ / 2 * norm - sum(log_probabilities)
    assert crf.history_["risk"][-1] == pytest.approx(risk)


def test_steepest_takes_the_largest_derivative():
    trainer, _ = random_point("chains", None, False)
    risk, pool = trainer.risk, np.setdiff1d(np.arange(18), [0, 7, 11])
    trainer.settings = trainer.settings._replace(budget=3, tol=1e-13)
    (result,) = trainer.rounds(risk.zeros())
    ranking = Ranking(risk, result.state, 0, trainer.bases[0])
    sizes, picks = np.abs(ranking.derivative(pool)).max(axis=1), ranking.steepest(pool)
    assert picks.cliques.tolist() == [pool[sizes.argmax()]]
    assert picks.gains[0] == pytest.approx(sizes.max(), rel=1e-4)


@pytest.mark.parametrize("form", FORMS)
def test_the_preconditioner_is_symmetric_and_positive_definite(form):
    trainer, weights = random_point(form, "rbf", False)
    inverse = InverseHessian(trainer.risk, trainer.settings.rng, trainer.risk(weights))
    matrix = np.array([inverse(unit) for unit in np.eye(len(weights))])
    assert_allclose(matrix, matrix.T, atol=1e-12)
    assert np.linalg.eigvalsh(matrix).min() > 0
