import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

from skgrf.datasets import make_grf_sigmoid
from tests import dense
from tests.graphs import random_graph

GRAPH = random_graph((4, 1), density=0.5)


def test_the_field_has_the_priors_covariance_and_the_labels_follow_it():
    # Many copies side by side are as many independent draws.
    copies = sparse.kron(sparse.eye_array(20_000), GRAPH, format="csr")
    data = make_grf_sigmoid(copies, beta=2, delta=0.5, random_state=0)
    expected = np.linalg.inv(dense.precision(GRAPH, 2, 0.5))
    assert_allclose(np.cov(data.field.reshape(-1, 5).T), expected, atol=0.025)
    for side in data.field > 0, data.field < 0:
        chance = expit(data.field[side]).mean()
        assert data.target[side].mean() == pytest.approx(chance, abs=0.01)


def test_the_seed_fixes_the_draw():
    a, b = (make_grf_sigmoid(GRAPH, random_state=1) for _ in range(2))
    assert_array_equal(a.field, b.field)


def test_an_improper_field_is_refused():
    with pytest.raises(ValueError, match="delta must be a finite number above 0"):
        make_grf_sigmoid(GRAPH, delta=0)
