import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone

from skgrf import GraphKernel, KernelCRF
from tests.crf.data import chains, flat_proba, graphs


@pytest.mark.parametrize("make", [chains, graphs])
@pytest.mark.parametrize("edge_kernel", [None, "rbf"])
def test_it_resumes_where_it_stopped(make, edge_kernel):
    X, y = make(8)
    crf = KernelCRF(edge_kernel=edge_kernel, max_cliques=10, warm_start=True).fit(X, y)
    cliques, edges, risk = crf.cliques_, crf.edge_cliques_, crf.history_["risk"][-1]
    cold_iterations = crf.history_["n_iter"].sum()
    crf.fit(X, y)
    assert crf.history_["risk"] == pytest.approx([risk], rel=1e-4)
    assert crf.history_["n_iter"][0] < cold_iterations / 3
    crf.set_params(max_cliques=20).fit(X, y)
    assert_array_equal(crf.cliques_[: len(cliques)], cliques)
    assert_array_equal(crf.edge_cliques_[: len(edges)], edges)
    assert crf.history_["risk"][0] < risk
    assert crf.history_["n_cliques"][-1] == 20


@pytest.mark.parametrize("kernel", ["rbf", GraphKernel()])
def test_more_labels_and_new_classes_give_the_cold_fit(kernel):
    X, truth = chains()
    truth = [np.array(["b", "a", "c"])[labels] for labels in truth]
    crf = KernelCRF(kernel, warm_start=True, tol=1e-10)
    crf.fit(X, [["c"] * 5] + [None] * 11)
    assert set(np.concatenate(crf.predict(X))) == {"c"}
    for n in 3, 8:
        y = truth[:n] + [None] * (12 - n)
        cold = clone(crf).fit(X, y)
        assert_allclose(flat_proba(crf.fit(X, y), X), flat_proba(cold, X), atol=2e-3)


def test_new_labels_get_a_share_of_a_full_budget():
    X, y = chains()
    crf = KernelCRF(max_cliques=12, warm_start=True).fit(X, y[:4] + [None] * 8)
    assert crf.cliques_[:, 0].max() < 4
    assert crf.fit(X, y).cliques_[:, 0].max() >= 4
    assert len(crf.cliques_) == 12


@pytest.mark.parametrize(
    "change",
    [{"gamma": 3.0}, {"max_cliques": 3}, {"edge_kernel": "rbf"}, {"kernel": "poly"}],
)
def test_other_data_and_parameters_are_accepted(change):
    crf = KernelCRF(warm_start=True, tol=1e-8).fit(*chains(5))
    X, y = chains(5, seed=1)
    X = [csr_array(x) for x in X]
    risk = crf.set_params(**change).fit(X, y).history_["risk"][-1]
    if "max_cliques" in change:
        assert len(crf.cliques_) == 3
    else:
        assert risk == pytest.approx(
            clone(crf).fit(X, y).history_["risk"][-1], rel=1e-4
        )
