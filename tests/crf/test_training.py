import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import kernel_metrics, rbf_kernel
from sklearn.pipeline import make_pipeline

from skgrf import GraphExample, KernelCRF
from skgrf.datasets import make_mixture_hmm
from tests.crf.data import chains, flat_proba, graphs, hide


@pytest.mark.parametrize("selection", ["greedy", "steepest", "random", "all"])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_without_edges_it_is_kernel_logistic_regression(selection, fit_intercept):
    X, y = map(np.concatenate, chains(5))
    new = np.vstack(chains(5, seed=1)[0])
    twin = make_pipeline(
        Nystroem(gamma=2.0, n_components=len(X)),
        LogisticRegression(C=2.0, fit_intercept=fit_intercept, tol=1e-9, max_iter=999),
    )
    crf = KernelCRF(
        gamma=2.0,
        alpha=0.5,
        selection=selection,
        fit_intercept=fit_intercept,
        tol=1e-12,
    )
    expected = twin.fit(X, y).predict_proba(new)
    assert_allclose(crf.fit(X, y).predict_proba(new), expected, atol=1e-4)


@pytest.mark.parametrize("selection", ["greedy", "steepest", "random"])
@pytest.mark.parametrize("edge_kernel", [None, "rbf"])
@pytest.mark.parametrize("make", [chains, graphs])
def test_the_risk_never_rises_and_the_budget_holds(selection, edge_kernel, make):
    X, y = make(8)
    crf = KernelCRF(edge_kernel=edge_kernel, selection=selection, random_state=0)
    crf.set_params(max_cliques=9, batch_size=2).fit(X, hide(y))
    risk, counts = crf.history_["risk"], crf.history_["n_cliques"]
    assert (np.diff(risk) <= 0).all() and risk[-1] < 0.9 * risk[0]
    assert counts.tolist() == (
        list(range(1, 10)) if selection == "steepest" else [2, 4, 6, 8, 9]
    )
    n_edges = len(crf.edge_cliques_) // (2 if make is graphs else 1)
    assert len(crf.cliques_) + n_edges == 9


@pytest.mark.parametrize("make", [chains, graphs])
def test_greedy_selection_reaches_the_optimum_over_all_cliques(make):
    X, y = make(4)
    crf = KernelCRF(edge_kernel="rbf", alpha=1.0, tol=1e-9)
    greedy = crf.fit(X, y).history_["risk"][-1]
    full = crf.set_params(selection="all").fit(X, y).history_["risk"][-1]
    assert greedy == pytest.approx(full, rel=1e-5)


def test_greedy_cliques_beat_random_ones():
    X, y = make_mixture_hmm(30, random_state=0)

    def risk(selection, seed):
        crf = KernelCRF(
            gamma=2.0, max_cliques=6, selection=selection, random_state=seed
        )
        return crf.fit(X, y).history_["risk"][-1]

    assert risk("greedy", 0) < min(risk("random", seed) for seed in range(5))


def test_the_tolerance_ends_selection():
    X, y = chains(30)
    loose, tight = (KernelCRF(tol=tol).fit(X, y) for tol in (1e-2, 1e-6))
    assert len(loose.cliques_) < len(tight.cliques_) < sum(map(len, X))
    assert loose.history_["risk"][-1] < 1.05 * tight.history_["risk"][-1]


@pytest.mark.parametrize("selection", ["greedy", "steepest", "random", "all"])
def test_duplicate_rows_are_selected_once(selection):
    X, y = np.tile(np.eye(3), (10, 1)), np.tile([0, 1, 2], 10)
    crf = KernelCRF(selection=selection, random_state=0).fit(X, y)
    assert sorted(crf.cliques_[:, 0] % 3) == [0, 1, 2]
    assert crf.score(X, y) == 1


@pytest.mark.parametrize("kernel", sorted(kernel_metrics().keys() - {"sigmoid"}))
def test_every_named_kernel_learns(kernel):
    X, y = make_moons(80, noise=0.1, random_state=0)
    X = X + 1.5 if "chi2" in kernel else X
    assert KernelCRF(kernel, alpha=0.01).fit(X, y).score(X, y) > 0.75


def test_an_indefinite_kernel_warns():
    X, y = make_moons(80, noise=0.1, random_state=0)
    with pytest.warns(UserWarning, match="not positive definite"):
        assert KernelCRF("sigmoid").fit(X, y).score(X, y) > 0.6


def test_a_callable_kernel_equals_the_named_one():
    X, y = chains()
    named = KernelCRF(gamma=0.8, max_cliques=20).fit(X, y)
    own = KernelCRF(lambda a, b: rbf_kernel(a, b, gamma=0.8), max_cliques=20).fit(X, y)
    assert_allclose(flat_proba(own, X), flat_proba(named, X), atol=1e-6)


@pytest.mark.parametrize(("gamma", "offset"), [(1.0, 0.0), (1.0, 1e5), (20.0, 0.0)])
def test_single_precision_agrees_with_double(gamma, offset, monkeypatch):
    X, y = make_mixture_hmm(20, random_state=0)
    X = [x + offset for x in X]
    crf = KernelCRF(gamma=gamma, max_cliques=15, selection="random", random_state=0)
    double = flat_proba(crf.fit(X, y), X)
    monkeypatch.setattr("skgrf.crf.cliques._training._SINGLE_ENTRIES", 0)
    single = flat_proba(crf.fit(X, y), X)
    assert 0 < np.abs(single - double).max() < 0.01


def test_large_data_needs_no_square_kernel_matrix():
    X, y = make_mixture_hmm(1000, random_state=0)
    tracemalloc.start()
    crf = KernelCRF(max_cliques=20, n_candidates=200, random_state=0).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 * 4 / 20
    assert crf.score(X[:100], y[:100]) > 0.93


def test_a_seed_repeats_the_fit():
    X, y = chains()
    first, second = (
        KernelCRF(max_cliques=12, n_candidates=20, random_state=1).fit(X, y)
        for _ in range(2)
    )
    assert_array_equal(first.cliques_, second.cliques_)
    assert_array_equal(first.dual_coef_, second.dual_coef_)


def copy_or_flip(seed):
    """Rings in which an edge's feature says whether its ends agree."""
    rng = np.random.default_rng(seed)
    edges = np.array([(i, (i + 1) % 6) for i in range(6)])
    y = list(rng.integers(2, size=(25, 6)))
    X = []
    for labels in y:
        hint = np.zeros((6, 1))
        hint[0] = 2 * labels[0] - 1
        X.append(GraphExample(hint, edges, 1000 * np.diff(labels[edges]) ** 2))
    return X, y


def test_an_edge_kernel_learns_what_transitions_cannot():
    train, test = copy_or_flip(0), copy_or_flip(1)
    assert KernelCRF(edge_kernel="rbf", alpha=1.0).fit(*train).score(*test) == 1
    assert KernelCRF(alpha=1.0).fit(*train).score(*test) < 0.75


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        KernelCRF(max_cliques=10, max_iter=2).fit(*chains())


@pytest.mark.parametrize("decode", ["marginal", "viterbi"])
def test_unconverged_propagation_warns(decode):
    X, y = graphs()
    crf = KernelCRF(max_cliques=10, decode=decode).fit(X, y).set_params(bp_max_iter=2)
    with pytest.warns(ConvergenceWarning, match="8 of 8 examples"):
        crf.predict(X)
    with pytest.warns(ConvergenceWarning) as caught:
        crf.fit(X, y)
    assert "Belief propagation" in str(caught[0].message)


def test_progress_is_shown_on_request(capsys):
    KernelCRF(max_cliques=10).fit(*chains())
    assert capsys.readouterr() == ("", "")
    KernelCRF(max_cliques=10, verbose=True).fit(*chains())
    shown = capsys.readouterr().out
    assert shown.startswith("Round 1: 10 cliques, risk ")


def test_a_long_fit_shows_a_bar(capsys, monkeypatch):
    monkeypatch.setattr("skgrf._runtime._progress._DELAY_SECONDS", 0.0)
    KernelCRF(max_cliques=20).fit(*chains())
    assert "/20 " in capsys.readouterr().err
