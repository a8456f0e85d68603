"""Constraints against enumeration."""

import pickle
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from sklearn.base import clone

from skgrf import KernelCRF
from skgrf.inference import Propagation, Structure, marginals
from tests.crf.data import graphs
from tests.crf.sentences import sentences

# The parameter, training tags, and the legal labellings as a regular expression.
SCHEMES = [
    ("bio", "O B-x I-x B-y I-y", "(O|B-x(I-x)*|B-y(I-y)*)*"),
    ("bioes", "O B-x I-x E-x S-y", "(O|B-x(I-x)*E-x|S-y)*"),
    ({("a", "b"), ("c", "c"), ("a", "z")}, "b a a c b", "(?!.*(ab|cc)).*"),
]


@pytest.fixture(scope="module", params=product(SCHEMES, ["linear", "rbf"]))
def fitted(request):
    (constraints, tags, legal), kernel = request.param
    X = [[{f"f{t}": 1.0} for t in range(5)]]
    crf = clone(KernelCRF(kernel, constraints=constraints)).fit(X, [tags.split()])
    return pickle.loads(pickle.dumps(crf)), X, tags.split(), legal


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 4), st.sampled_from([1, 5, 1000]))
def test_every_decoder_equals_enumeration(fitted, seed, n, scale):
    crf, _, _, legal = fitted
    values = np.random.default_rng(seed).normal(0, scale, (n, 5))
    X = [[{f"f{j}": value for j, value in enumerate(row)} for row in values]]
    unary, k = crf._model.potentials(crf._read(X))[0], len(crf.classes_)
    paths = np.array(list(product(range(k), repeat=n)))
    paths = paths[[bool(re.fullmatch(legal, "".join(p))) for p in crf.classes_[paths]]]
    scores = unary[np.arange(n), paths].sum(axis=1)
    scores += crf.transitions_[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    expected = np.tensordot(softmax(scores), np.eye(k)[paths], 1)
    assert_allclose(crf.predict_proba(X)[0], expected, atol=1e-7)

    named = crf.classes_[paths].tolist()
    for decode, merit in [
        ("viterbi", scores),
        ("marginal", expected[np.arange(n), paths].sum(axis=1)),
    ]:
        found = crf.set_params(decode=decode).predict(X)[0]
        assert merit[named.index(found)] == pytest.approx(merit.max())
    (listed,), (logs,) = crf.predict_n_best(X, k**n)
    assert sorted(listed.tolist()) == sorted(named)
    assert_allclose(logs, np.sort(scores - logsumexp(scores))[::-1], atol=1e-6)


def test_training_normalises_over_legal_labellings():
    X, y = sentences()
    y[0] = [None, None, "I-LOC"]
    crf = KernelCRF(constraints="bio").fit(X, y)
    penalty = crf.alpha_ / 2 * (np.sum(crf.coef_**2) + np.sum(crf.transitions_**2))
    risk = penalty - crf.log_probability(X, y).sum()
    assert crf.history_["risk"][-1] == pytest.approx(risk)
    assert crf.log_probability(X[:1], [["O", "I-LOC", None]]) == -np.inf
    assert crf.predict(X[4:5], [[None, "I-PER", None]])[0][0] == "B-PER"
    with pytest.raises(ValueError, match=r"Sentence 1 .* position 1"):
        crf.predict([[], X[0]], [[], ["O", "I-PER", None]])


def test_a_path_that_underflows_and_then_wins():
    unary = np.repeat([[0.0, -10], [-20, 0]], 100, axis=0)
    stay = np.where(np.eye(2), 0.0, -np.inf)[None]
    result = marginals(Structure.chains([200]), unary, stay, Propagation())
    assert_allclose(result.log_partition, -1000)
    assert_allclose(result.vertex[:, 1], 1)


@pytest.mark.parametrize(
    ("constraints", "tags", "message"),
    [
        ("bio", ["O", "I-x", "O"], "Sentence 2 .* position 1: 'I-x' cannot follow 'O'"),
        ("bio", ["I-x", None, "O"], "position 0: 'I-x' cannot come first"),
        ("bioes", ["O", "O", "B-x"], "position 2: 'B-x' cannot come last"),
        ("bioes", ["B-x", None, "E-y"], "position 2"),
        ([("O", "a")], ["a", "O", "a"], "position 2"),
        ("bio", ["O", "NOUN", "O"], "needs tags such as"),
        ("BIO", ["O"] * 3, "constraints must be"),
        (("ab", "cd"), ["O"] * 3, "constraints must be"),
    ],
)
def test_refusals(constraints, tags, message):
    X = [[], [{"a": 1}], [{"a": 1}] * 3]
    with pytest.raises(ValueError, match=message):
        KernelCRF(constraints=constraints).fit(X, [[], ["O"], tags])


def test_a_gap_that_no_class_can_fill_yet():
    with pytest.warns(UserWarning, match="gaps of sentence 0"):
        crf = KernelCRF(constraints="bioes").fit([[{"a": 1}] * 3], [["O", "B-x", None]])
    assert crf.predict([[{}] * 2]) == [["O", "O"]]


def test_graphs_are_refused():
    with pytest.raises(ValueError, match="need chains"):
        KernelCRF(constraints=[(0, 1)]).fit(*graphs(3))
