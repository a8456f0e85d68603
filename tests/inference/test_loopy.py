import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

from skgrf.inference import Propagation, Structure, best_labels, clamp, marginals
from tests.inference.enumeration import all_scores, exact_marginals, examples

TIGHT = Propagation(tol=1e-11)
GRID = np.array([[0, 1], [1, 2], [3, 4], [4, 5], [0, 3], [1, 4], [5, 2]])
TRIANGLE = np.array([[0, 1], [1, 2], [2, 0]])
seeds = st.integers(0, 10**6)


def mixed_field(seed, coupling, shared=False):
    """A grid, a tree and a triangle."""
    rng = np.random.default_rng(seed)
    structure = Structure.graphs(np.array([6, 3, 3]), [GRID, TRIANGLE[:2], TRIANGLE])
    pairwise = rng.normal(size=(1 if shared else 12, 3, 3)) * coupling
    return structure, rng.normal(size=(12, 3)), pairwise


def slow_beliefs(unary, edges, pairwise, sweeps=80):
    tables = {(u, v): table for (u, v), table in zip(edges, pairwise, strict=True)}
    tables |= {(v, u): table.T for (u, v), table in tables.items()}
    messages = {link: np.zeros(unary.shape[1]) for link in tables}

    def belief(v, without=None):
        incoming = (m for (s, t), m in messages.items() if t == v and s != without)
        return unary[v] + sum(incoming)

    for _ in range(sweeps):
        for (u, v), table in tables.items():
            message = np.logaddexp.reduce(belief(u, without=v)[:, None] + table)
            messages[u, v] = message - message.max()
    return softmax([belief(v) for v in range(len(unary))], axis=1)


@given(seeds, st.booleans(), st.sampled_from([0.0, 0.5, 0.7]))
def test_beliefs_equal_the_slow_twin(seed, shared, damping):
    structure, unary, pairwise = mixed_field(seed, 0.7, shared)
    field = structure, clamp(unary, np.array([1] + [-1] * 11)), pairwise
    result = marginals(*field, TIGHT._replace(damping=damping))
    assert result.converged.all()
    for rows, example in examples(*field):
        assert_allclose(result.vertex[rows], slow_beliefs(*example, 30), atol=1e-7)


@given(seeds)
def test_weak_loops_are_close_to_enumeration(seed):
    field = mixed_field(seed, 0.2)
    result = marginals(*field, TIGHT)
    for i, (rows, example) in enumerate(examples(*field)):
        log_partition, vertex, _ = exact_marginals(*example)
        assert result.log_partition[i] == pytest.approx(log_partition, abs=5e-3)
        assert_allclose(result.vertex[rows], vertex, atol=5e-3)


@given(seeds, st.sampled_from([1.0, 1e3]))
def test_a_loop_that_a_known_label_cuts_is_exact(seed, scale):
    rng = np.random.default_rng(seed)
    structure = Structure.graphs(np.array([3]), [TRIANGLE])
    unary = clamp(rng.normal(size=(3, 3)) * scale, np.array([-1, 2, -1]))
    pairwise = rng.normal(size=(3, 3, 3)) * scale
    result = marginals(structure, unary, pairwise, TIGHT)
    exact = exact_marginals(unary, TRIANGLE, pairwise)
    for found, expected in zip(result, exact, strict=False):
        assert_allclose(found, expected, atol=1e-8)
    labellings, scores = all_scores(unary, TRIANGLE, pairwise)
    labels, _ = best_labels(structure, unary, pairwise, TIGHT)
    assert_array_equal(labels, labellings[scores.argmax()])


@pytest.mark.parametrize("shared", [False, True])
def test_the_log_domain_agrees_with_rescaled_probabilities(shared, monkeypatch):
    field = mixed_field(0, 1.0, shared)
    scaled = marginals(*field, TIGHT)
    monkeypatch.setattr("skgrf.inference._potentials._MAX_RANGE", -1.0)
    for found, expected in zip(marginals(*field, TIGHT), scaled, strict=True):
        assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("coupling", [0.7, 1e3])
def test_weights_multiply_the_edges_of_each_example(coupling):
    structure, unary, table = mixed_field(0, coupling, shared=True)
    weights = np.array([2.0, 0.5, 3.0])
    each = marginals(structure, unary, table.repeat(12, axis=0), TIGHT).edge
    summed = marginals(structure, unary, table, TIGHT, weights=weights).edge[0]
    assert_allclose(summed, np.tensordot(weights.repeat([7, 2, 3]), each, 1), atol=1e-8)


def test_a_hub_whose_messages_would_underflow():
    # Half of the leaves insist on each label, so the hub keeps its own opinion.
    n = 2001
    star = np.column_stack([np.zeros(n - 1, dtype=int), np.arange(1, n)])
    structure = Structure.graphs(np.array([n]), [np.vstack([star, [[1, 2]]])])
    unary = np.zeros((n, 2))
    unary[0] = [0.0, 1.0]
    unary = clamp(unary, np.repeat([-1, 0, 1], [1, 1000, 1000]))
    result = marginals(structure, unary, 5 * np.eye(2)[None], TIGHT)
    assert_allclose(result.vertex[0], softmax(unary[0]), atol=1e-6)
    assert result.log_partition[0] == pytest.approx(5005 + logsumexp(unary[0]))


def test_running_out_of_sweeps_is_reported():
    field = mixed_field(0, 1.0)
    hasty = Propagation(max_iter=2)
    assert_array_equal(marginals(*field, hasty).converged, [False, True, False])
    assert_array_equal(best_labels(*field, hasty)[1], [False, True, False])


def test_the_numbering_does_not_matter_even_before_convergence():
    rng = np.random.default_rng(0)
    unary, pairwise = rng.normal(size=(6, 3)), 3 * rng.normal(size=(7, 3, 3))
    names, hasty = rng.permutation(6), Propagation(max_iter=3)
    before = marginals(Structure.graphs([6], [GRID]), unary, pairwise, hasty)
    renamed = Structure.graphs([6], [names[GRID][::-1]])
    after = marginals(renamed, unary[np.argsort(names)], pairwise[::-1], hasty)
    assert_allclose(after.vertex[names], before.vertex, atol=1e-12)


def test_it_does_not_matter_where_a_bias_is_held():
    rng = np.random.default_rng(0)
    structure, hasty = Structure.graphs([6], [GRID]), Propagation(max_iter=3)
    unary, pairwise = rng.normal(size=(6, 3)), 3 * rng.normal(size=(7, 3, 3))
    before = marginals(structure, unary, pairwise, hasty)
    bias = np.array([9.0, 0.0, -4.0])
    pairwise[2] += bias
    unary[GRID[2, 1]] -= bias
    after = marginals(structure, unary, pairwise, hasty)
    assert_allclose(after.vertex, before.vertex, atol=1e-12)


def test_initial_beliefs_are_used_only_if_they_lead_to_a_better_fixed_point():
    # Four weak votes for 0 spread first, but the one for 1 outweighs them.
    clique = np.transpose(np.triu_indices(5, 1))
    unary = np.array([[0.0, -2.0]] * 4 + [[0.0, 9.0]])
    field = Structure.graphs([5], [clique]), unary, 4 * np.eye(2)[None], TIGHT
    cold = marginals(*field)
    worse, better = (marginals(*field, initial=np.eye(2)[[k] * 5]) for k in (0, 1))
    assert (cold.vertex.argmax(axis=1) == 0).all()
    assert (better.vertex.argmax(axis=1) == 1).all()
    assert better.log_partition == pytest.approx(cold.log_partition + 1, abs=0.01)
    assert_allclose(worse.vertex, cold.vertex, atol=1e-8)
    unary[4, 1] = 7.0
    assert (
        marginals(*field, initial=np.eye(2)[[1] * 5]).vertex.argmax(axis=1) == 0
    ).all()
