"""Feature dicts, primal weights and the scoring of entities."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from skgrf import (
    ActiveLearner,
    KernelCRF,
    PositionTransformer,
    entity_scorer,
    position_scorer,
)
from tests.crf.data import chains, flat_proba, graphs, hide, table
from tests.crf.sentences import sentences

X, Y = sentences()
NEW = [*sentences(5, seed=1)[0], [{"word": "unseen"}, {}]]
EXACT = {"alpha": 0.1, "tol": 1e-11, "random_state": 0}


def test_dicts_mean_what_they_do_in_sklearn_crfsuite():
    typed = {"a": "x", "n": 2, "b": np.True_, "no": False, "s": {"p", "q"}}
    typed |= {"in": {"c": b"y", "l": ["r", "r"]}, "a:x": 0.5}
    flat = {"a:x": 1.5, "n": 2, "b": 1, "s:p": 1, "s:q": 1, "in:c:y": 1, "in:l:r": 2}
    first, second = (KernelCRF().fit([[t, {}]], [["u", "v"]]) for t in (typed, flat))
    assert list(first.vocabulary_) == sorted(flat)
    assert_allclose(first.coef_, second.coef_)


@pytest.mark.parametrize("value", [None, np.nan, [1], object()])
def test_a_bad_value_is_placed(value):
    with pytest.raises(ValueError, match=r"Sentence 1 .* position 1: the \w+ 'k'"):
        KernelCRF().fit([[{}], [{}, {"k": value}]], [["a"], ["a", "b"]])


def test_a_journal_with_ids_outlasts_a_change_of_features(tmp_path):
    learner = ActiveLearner(KernelCRF(), journal=tmp_path / "tags.jsonl")
    ids = range(len(X))
    clone(learner).fit(X, ids=ids).teach(range(10), Y[:10])
    richer = [[token | {"new": True} for token in sentence] for sentence in X]
    expected = KernelCRF().fit(richer[:10], Y[:10]).predict(richer)
    assert learner.fit(richer, ids=ids).predict(richer) == expected


def test_other_forms_are_refused():
    crf = KernelCRF().fit(X, Y)
    for bad in X[0], [np.ones((2, 3))], [[["word:we", "title"], ["word:met"]]]:
        with pytest.raises(ValueError, match="fitted on feature dicts"):
            crf.predict(bad)
    with pytest.raises(ValueError, match="one sentence"):
        crf.fit(X[0], Y[0])
    with pytest.raises(ValueError, match="l1 needs"):
        KernelCRF("rbf", l1=1).fit(X, Y)
    with pytest.warns(ConvergenceWarning):
        KernelCRF(max_iter=1).fit(X, Y)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_primal_weights_equal_all_cliques(kernel):
    y = [[None, *tags[1:]] if i % 4 == 1 else tags for i, tags in enumerate(Y)]
    primal = KernelCRF(kernel, degree=2, **EXACT).fit(X, y)
    dual = clone(primal).set_params(selection="all")
    piped = make_pipeline(PositionTransformer(DictVectorizer()), clone(dual)).fit(X, y)
    assert not len(primal.cliques_) and len(dual.fit(X, y).cliques_)
    assert_allclose(flat_proba(primal, NEW), flat_proba(dual, NEW), atol=1e-4)
    if kernel == "linear":
        assert_allclose(primal.coef_, dual.coef_, atol=1e-3)
        assert_allclose(flat_proba(piped, NEW), flat_proba(dual, NEW), atol=1e-4)
    else:
        assert not hasattr(primal, "coef_")


def test_l1_reaches_the_weights_of_crfsuite():
    peer = pytest.importorskip("sklearn_crfsuite").CRF(
        c1=0.3, c2=0.05, all_possible_states=True, all_possible_transitions=True
    )
    # CRFsuite drops a feature whose values sum to less than min_freq.
    peer.set_params(min_freq=-100, epsilon=1e-9, delta=1e-12).fit(X, Y)
    crf = KernelCRF(l1=0.3, fit_intercept=False, **EXACT).fit(X, Y)
    assert crf.state_features_ == pytest.approx(peer.state_features_, abs=2e-3)
    assert crf.transition_features_ == pytest.approx(
        peer.transition_features_, abs=2e-3
    )


def test_the_strongest_features():
    crf = KernelCRF(l1=0.1).fit(X, Y)
    name, weight = crf.strongest_features(1)["I-LOC"][0]
    assert name == "word:York" and weight == crf.state_features_[name, "I-LOC"]
    assert np.mean(crf.coef_ == 0) > 0.5


def test_a_time_and_a_large_unit_do_no_harm():
    def fitted(offset):
        x = [[t | {"noise": 1e3 * t["noise"] + offset} for t in each] for each in X]
        return flat_proba(KernelCRF(**EXACT).fit(x, Y), x)

    assert_allclose(fitted(1.7e9), fitted(0), atol=1e-3)


@pytest.mark.parametrize("constraints", [None, "bio"])
@pytest.mark.parametrize(
    "options", [{"l1": 1}, {"max_cliques": 9}, {"edge_kernel": "linear"}]
)
def test_the_short_route_equals_the_general_one(constraints, options):
    crf = KernelCRF("linear", constraints=constraints, **options).fit(X, Y)
    batch = [*NEW, [{}] * 4, *(each[::-1] for each in NEW)]
    general = crf.predict(batch, known=[None] * len(batch))
    assert pickle.loads(pickle.dumps(crf)).predict(batch) == general
    assert [crf.predict_single(each) for each in batch] == general
    assert {type(tag) for tags in general for tag in tags} == {str}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_empty_sentences(kernel):
    crf = KernelCRF(kernel, constraints="bio", **EXACT).fit([[], *X], [[], *Y])
    batch, tags = [[], X[0], []], [[], Y[0], []]
    assert crf.predict(batch) == tags
    assert crf.predict([[]]) == crf.predict_marginals([[]]) == [[]]
    assert crf.predict([]) == [] and 0 not in crf.cliques_[:, 0]
    assert [len(each) for each in crf.predict_n_best(batch, 2)[0]] == [1, 2, 1]
    assert (crf.log_probability(batch, tags) == 0).tolist() == [True, False, True]
    assert crf.score(batch, tags, [0, 1, 0]) == entity_scorer(crf, batch, tags) == 1
    assert position_scorer("accuracy")(crf, batch, tags) == 1


def test_searches_take_lists_of_lists():
    crf = KernelCRF(constraints="bio")
    search = GridSearchCV(crf, {"l1": [100, 0]}, scoring=entity_scorer, cv=2).fit(X, Y)
    assert search.best_params_ == {"l1": 0}
    predicted = cross_val_predict(KernelCRF(), X, Y, cv=KFold(2))
    assert list(map(len, predicted)) == list(map(len, Y))


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_warm_start_takes_new_features_and_classes(kernel):
    warm = KernelCRF(kernel, degree=2, warm_start=True, **EXACT).fit(X[1:3], Y[1:3])
    cold = clone(warm).fit(X, Y)
    assert_allclose(flat_proba(warm.fit(X, Y), NEW), flat_proba(cold, NEW), atol=1e-4)
    assert warm.fit(X, Y).history_["n_iter"][0] < cold.history_["n_iter"][0] / 3


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (sentences(6), {}),
        (chains(6), {}),
        (graphs(6, loops=False), {}),
        (chains(6), {"edge_kernel": "linear"}),
    ],
)
def test_a_weight_is_a_number_of_copies(data, options, partial):
    x, y = data
    y = hide([np.array(each, dtype=object) for each in y]) if partial else y
    weights = [2, 1, 3, 1, 1, 0]
    rows = np.repeat(range(6), weights)
    crf = KernelCRF(**EXACT, **options)
    copied = clone(crf).fit([x[i] for i in rows], [y[i] for i in rows])
    assert_allclose(
        flat_proba(crf.fit(x, y, weights), x), flat_proba(copied, x), atol=1e-3
    )


def test_bad_weights():
    frame, y = table(*chains(3))
    with pytest.raises(ValueError, match="Row 1 has another sample_weight"):
        KernelCRF(sequence_column="id").fit(frame, y, np.arange(len(y)))
    with pytest.raises(ValueError, match="at least 0"):
        KernelCRF().fit(X, Y, -np.ones(len(X)))


def test_noise_raises_alpha():
    rng = np.random.default_rng(0)
    y = list(rng.integers(2, size=(6, 4)).repeat(8, axis=1))
    noisy = [rng.normal(each[:, None], 3, (32, 5)) for each in y]
    crf = KernelCRF(max_cliques=10, random_state=0).fit(noisy, y)
    assert crf.alpha_ >= 1 and crf.kernel_ == "rbf"
    fixed = clone(crf).set_params(alpha=crf.alpha_).fit(noisy, y)
    assert_allclose(flat_proba(crf, noisy), flat_proba(fixed, noisy))
    assert crf.fit([each[:, None] * 1.0 for each in y], y).alpha_ == 0.1


TAGS = st.sampled_from(["O", *(f"{p}-{kind}" for p in "BIES" for kind in "xy")])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.tuples(TAGS, TAGS), max_size=6), min_size=1, max_size=3))
def test_entities_are_scored_as_by_seqeval(pairs):
    metrics = pytest.importorskip("seqeval.metrics")
    true, found = ([[p[i] for p in each] for each in pairs] for i in (0, 1))
    tagger = SimpleNamespace(predict=lambda X: found)
    expected = metrics.f1_score(true, found, zero_division=0)
    assert entity_scorer(tagger, None, true) == pytest.approx(expected)


def test_entities_of_a_table_end_with_their_sequence():
    rows = np.array([[0, 1.0], [1, 1.0], [0, -1.0], [2, -1.0], [2, 1.0]])
    crf = KernelCRF(sequence_column=0).fit(rows, ["I-x", "I-x", "O", "O", "I-x"])
    assert entity_scorer(crf, rows, ["I-x", "O", "O", "O", "I-x"]) == 0.8


def test_empty_columns_do_not_make_a_matrix_text():
    bits = np.random.default_rng(0).integers(2, size=(60, 2))
    X, y = csr_array(np.pad(bits * 1.0, [(0, 0), (0, 1500)])), bits[:, 0] ^ bits[:, 1]
    assert KernelCRF(alpha=0.1).fit(X, y).score(X, y) == 1


def test_an_array_of_sentences_is_read_and_an_iterator_is_refused():
    pairs = [[{"w": "a"}, {"w": "b"}], [{"w": "b"}, {"w": "a"}]]
    tags = [["u", "v"], ["v", "u"]]
    crf = KernelCRF().fit(np.array(pairs), np.array(tags))
    assert crf.predict(np.array(pairs)) == tags
    with pytest.raises(TypeError, match=r"Pass list\(X\)"):
        crf.fit(iter(pairs), tags)
    with pytest.raises(TypeError, match=r"Pass list\(y\)"):
        crf.fit(pairs, iter(tags))
