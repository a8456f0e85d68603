from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skgrf import GraphExample, KernelCRF
from tests.crf.data import chains, flat_proba, graphs, hide


@pytest.fixture(scope="module")
def crf():
    return KernelCRF(max_cliques=15).fit(*chains(20))


def every_labelling(crf, x, known=None):
    (paths,), (scores,) = crf.predict_n_best([x], 10**9, known)
    return paths, np.exp(scores)


def test_n_best_marginals_and_log_probability_agree(crf):
    x = chains(1, seed=1)[0][0]
    paths, p = every_labelling(crf, x)
    assert len(paths) == 3**5 and (np.diff(p) <= 0).all()
    assert p.sum() == pytest.approx(1)
    assert_allclose(np.exp(crf.log_probability([x] * len(p), paths)), p)
    assert_allclose(flat_proba(crf, [x]), np.einsum("l,lvk->vk", p, np.eye(3)[paths]))


def test_known_labels_condition_every_output(crf):
    x, known = chains(1, seed=1)[0][0], [[None, 2, None, None, 0]]
    paths, p = every_labelling(crf, x)
    agrees = (paths[:, 1] == 2) & (paths[:, 4] == 0)
    paths, mass, p = paths[agrees], p[agrees].sum(), p[agrees] / p[agrees].sum()
    assert crf.log_probability([x], known) == pytest.approx([np.log(mass)])
    assert_array_equal(every_labelling(crf, x, known)[0], paths)
    assert_allclose(every_labelling(crf, x, known)[1], p)
    expected = np.einsum("l,lvk->vk", p, np.eye(3)[paths])
    assert_allclose(flat_proba(crf, [x], known=known), expected)
    assert_array_equal(crf.predict([x], known)[0], expected.argmax(axis=1))


def test_decode_chooses_between_viterbi_and_the_marginals():
    # 00 is the likeliest labelling, but most labellings start with 1.
    y = [[0, 0]] * 8 + [[1, 1]] * 6 + [[1, 2]] * 6
    X = [np.eye(2)] * 20
    crf = KernelCRF(alpha=0.01).fit(X, y)
    assert crf.predict(X)[0].tolist() == [1, 0]
    assert crf.set_params(decode="viterbi").predict(X)[0].tolist() == [0, 0]


def test_negated_features_give_the_same_predictions(crf):
    X, y = chains(20)
    negated = [-x for x in X]
    twin = KernelCRF(max_cliques=15).fit(negated, y)
    assert_allclose(flat_proba(twin, negated), flat_proba(crf, X), atol=1e-6)


@pytest.mark.parametrize("gap", [None, np.nan, -1])
def test_text_labels_with_gaps_equal_numbers_with_gaps(gap):
    X, y = chains()
    y, names = hide(y), ["c", "a", "b", gap]
    text = KernelCRF(max_cliques=15).fit(X, [[names[i] for i in part] for part in y])
    numbers = KernelCRF(max_cliques=15).fit(X, y)
    assert text.classes_.tolist() == ["a", "b", "c"]
    assert numbers.classes_.tolist() == [0, 1, 2]
    expected = flat_proba(numbers, X)[:, [1, 2, 0]]
    assert_allclose(flat_proba(text, X), expected, atol=1e-6)
    assert text.predict(X)[0].dtype.kind == "U"


def test_an_unknown_label_is_summed_out_not_skipped():
    # Were the gap dropped, "a" would be seen to lead to "b".
    X = [np.zeros((3, 1))] * 20
    y = [["a", None, "b"]] * 10 + [["a", "c", "b"]] * 10
    assert KernelCRF().fit(X, y).predict(X)[0].tolist() == ["a", "c", "b"]


def test_examples_without_labels_change_nothing():
    X, y = chains()
    crf = KernelCRF(gamma=1.0, max_cliques=15, missing_label=-1)
    expected, cliques = flat_proba(crf.fit(X[2:], y[2:]), X), crf.cliques_
    crf.fit(X, [None, np.full(len(y[1]), -1), *y[2:]])
    assert_allclose(flat_proba(crf, X), expected)
    assert_array_equal(crf.cliques_, cliques + np.array([2, 0]))


@pytest.mark.parametrize("marker", [0, "?"])
def test_an_explicit_marker_makes_minus_one_a_class(marker):
    X = [np.array([[0.0], [1.0], [2.0]])] * 3
    y = [[-1, marker, 1]] * 3
    crf = KernelCRF(missing_label=marker).fit(X, y)
    assert crf.classes_.tolist() == [-1, 1]
    assert crf.score(X, y) == 1


def test_score_counts_labelled_positions(crf):
    X, y = chains(3, seed=2)
    right = crf.predict(X)
    y = [right[0], np.full(len(y[1]), -1), right[2] + 10]
    assert crf.score(X, y) == pytest.approx(5 / 12)
    assert crf.score(X, y, sample_weight=[7, 1, 5]) == pytest.approx(0.5)


def test_chains_of_one_and_of_100_000_positions():
    x = np.random.default_rng(0).normal(size=(100_000, 1))
    X, y = [x[:1], x], [x[:1, 0] > 0, x[:, 0] > 0]
    crf = KernelCRF("linear", max_cliques=1, n_candidates=5, tol=1e-2).fit(X, y)
    for scale in 1, 1e12:
        probabilities = flat_proba(crf, [part * scale for part in X])
        assert_allclose(probabilities.sum(axis=1), 1.0)
        assert np.mean(probabilities.argmax(axis=1) == np.concatenate(y)) > 0.99


def test_training_without_any_edge_predicts_chains():
    X, y = map(np.concatenate, chains())
    single = KernelCRF(edge_kernel="rbf").fit(list(X[:, None]), list(y[:, None]))
    rows = KernelCRF().fit(X, y)
    assert_allclose(flat_proba(single, [X]), rows.predict_proba(X), atol=1e-9)
    assert_allclose(flat_proba(rows, [X]), rows.predict_proba(X))


@pytest.mark.parametrize("edge_kernel", [None, "rbf"])
@pytest.mark.parametrize("decode", ["marginal", "viterbi"])
def test_renumbering_and_reversing_change_nothing(edge_kernel, decode):
    X, y = graphs()
    rng = np.random.default_rng(0)
    orders = [rng.permutation(len(labels)) for labels in y]
    renamed = [
        GraphExample(
            x.features[order],
            rng.permuted(np.argsort(order)[x.edges], axis=1)[::-1],
            x.edge_features[::-1],
        )
        for x, order in zip(X, orders, strict=True)
    ]

    def reorder(parts):
        return [part[order] for part, order in zip(parts, orders, strict=True)]

    crf = KernelCRF(edge_kernel=edge_kernel, decode=decode, alpha=1.0, tol=1e-8)
    expected = np.vstack(reorder(crf.fit(X, y).predict_proba(X)))
    labels = np.concatenate(reorder(crf.predict(X)))
    assert_allclose(flat_proba(crf, renamed), expected, atol=1e-9)
    assert_array_equal(np.concatenate(crf.predict(renamed)), labels)
    assert_array_equal(crf.transitions_, crf.transitions_.T)
    crf.fit(renamed, reorder(y))
    assert_allclose(flat_proba(crf, renamed), expected, atol=2e-3)


@pytest.mark.parametrize("edge_kernel", [None, "rbf"])
def test_a_directed_path_is_a_chain(edge_kernel):
    paths, y = graphs(loops=False, directed=True)
    paths = [replace(x, edge_features=None) for x in paths]
    X = [x.features for x in paths]
    crf = KernelCRF(edge_kernel=edge_kernel, max_cliques=15)
    expected = flat_proba(crf.fit(X, y), X)
    assert_allclose(flat_proba(crf.fit(paths, y), paths), expected, atol=1e-6)


def test_an_edge_listed_both_ways_counts_once():
    X, y = graphs()
    crf = KernelCRF(edge_kernel="rbf", max_cliques=15).fit(X, y)
    doubled = [
        GraphExample(
            x.features,
            x.edges + [edge[::-1] for edge in x.edges],
            np.tile(x.edge_features, (2, 1)),
        )
        for x in X
    ]
    assert_allclose(flat_proba(crf, doubled), flat_proba(crf, X))
    assert flat_proba(crf, [GraphExample(X[0].features, [])]).shape == (5, 3)
