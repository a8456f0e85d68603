import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgrf.inference import (
    Propagation,
    Structure,
    _structure,
    best_labels,
    clamp,
    marginals,
    n_best,
)
from tests.inference.enumeration import all_scores, exact_marginals, examples

SETTINGS = Propagation()


def random_forest(rng, n):
    names = rng.permutation(n)
    edges = [
        rng.permutation([names[v], names[rng.integers(v)]])
        for v in range(1, n)
        if rng.random() < 0.85
    ]
    return rng.permutation(np.array(edges, dtype=int).reshape(-1, 2))


@st.composite
def fields(draw, chains=None):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    lengths = np.array(draw(st.lists(st.integers(1, 5), min_size=1, max_size=4)))
    if chains or draw(st.booleans()):
        structure = Structure.chains(lengths)
    else:
        structure = Structure.graphs(lengths, [random_forest(rng, n) for n in lengths])
    k = draw(st.integers(1, 4))
    scales = st.sampled_from([1.0, 40.0, 1e4])
    unary = rng.normal(size=(lengths.sum(), k)) * draw(scales)
    if draw(st.booleans()):
        unary = clamp(unary, rng.integers(-2 * k, k, len(unary)))
    n_tables = len(structure.edges) if draw(st.booleans()) else 1
    return structure, unary, rng.normal(size=(n_tables, k, k)) * draw(scales)


@given(fields())
def test_marginals_equal_enumeration(field):
    result = marginals(*field, SETTINGS)
    exact = [exact_marginals(*example) for _, example in examples(*field)]
    log_partition, vertex, edge = zip(*exact, strict=True)
    edge = np.concatenate(edge)
    if len(field[2]) == 1:
        edge = edge.sum(axis=0, keepdims=True)
    assert_allclose(result.log_partition, log_partition, atol=1e-9)
    assert_allclose(result.vertex, np.concatenate(vertex), atol=1e-9)
    assert_allclose(result.edge, edge, atol=1e-9)
    assert result.converged.all()


@given(fields())
def test_best_labels_equal_enumeration(field):
    labels, converged = best_labels(*field, SETTINGS)
    for rows, example in examples(*field):
        labellings, scores = all_scores(*example)
        assert_array_equal(labels[rows], labellings[scores.argmax()])
    assert converged.all()


@given(fields(chains=True), st.integers(1, 12))
def test_n_best_equals_enumeration(field, n):
    labels, found = n_best(*field, n)
    for i, (rows, example) in enumerate(examples(*field)):
        labellings, scores = all_scores(*example)
        best = np.sort(scores[np.isfinite(scores)])[::-1][:n]
        assert_allclose(found[i, : len(best)], best, atol=1e-9)
        assert np.isneginf(found[i, len(best) :]).all()
        listed = [tuple(labelling) for labelling in labels[: len(best), rows]]
        score_of = dict(zip(map(tuple, labellings), scores, strict=True))
        assert len(set(listed)) == len(best)
        assert_allclose([score_of[labelling] for labelling in listed], best, atol=1e-9)


@pytest.mark.parametrize("scale", [1.0, 45.0, 1e6, 1e200])
def test_a_long_chain_with_large_potentials_does_not_overflow(scale):
    rng = np.random.default_rng(0)
    structure = Structure.chains(np.array([1, 100_000]))
    unary = rng.normal(size=(100_001, 3)) * scale
    pairwise = rng.normal(size=(1, 3, 3)) * scale
    result = marginals(structure, unary, pairwise, SETTINGS)
    assert np.isfinite(result.log_partition).all()
    assert_allclose(result.vertex.sum(axis=1), 1.0, atol=1e-9)
    assert result.edge.sum() == pytest.approx(99_999)


def test_tied_labellings_are_not_mixed():
    # Both 0101 and 1010 are best, and every vertex is indifferent on its own.
    structure = Structure.chains(np.array([4]))
    labels, _ = best_labels(structure, np.zeros((4, 2)), -np.eye(2)[None], SETTINGS)
    assert (np.diff(labels) != 0).all()


def test_the_number_of_threads_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    structure = Structure.chains(rng.integers(1, 30, 1000))
    field = rng.normal(size=(structure.n_vertices, 20)), rng.normal(size=(1, 20, 20))
    results = []
    for n_threads in 1, 3:
        monkeypatch.setattr(_structure, "n_threads", lambda n=n_threads: n)
        results.append(marginals(structure, *field, SETTINGS))
    for serial, threaded in zip(*results, strict=True):
        assert_array_equal(serial, threaded)
    assert results[0].edge.sum() == pytest.approx(len(structure.edges))


def test_too_many_labellings_are_refused():
    structure = Structure.chains(np.array([1000]))
    with pytest.raises(MemoryError, match="fewer labellings"):
        n_best(structure, np.zeros((1000, 2)), np.zeros((1, 2, 2)), 10**12)
