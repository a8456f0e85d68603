"""Several people's answers, through `teach` and the journal."""

import tempfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFRegressor,
    KernelCRF,
    MultiLabelGRFClassifier,
    RandomQuery,
    read_journal,
)

X, CODES = make_blobs(240, centers=[[0, 0], [5, 0], [0, 5]], random_state=0)
Y = np.array(["cat", "dog", "emu"])[CODES]
ERRORS = {"ann": 0.02, "bo": 0.15, "cy": 0.5}


def answers(person, rows):
    rng = np.random.default_rng(list(ERRORS).index(person))
    shifts = (rng.random(len(Y)) < ERRORS[person]) * rng.integers(1, 3, len(Y))
    return np.unique(Y)[(CODES + shifts) % 3][rows]


def start(estimator=None, **settings):
    return ActiveLearner(estimator or GRFClassifier(), **settings).fit(X)


def voted(rows_of, **settings):
    learner = start(**settings)
    for person, rows in rows_of.items():
        learner.teach(rows, answers(person, rows), by=person)
    return learner


def test_a_later_vote_replaces_only_that_persons():
    learner = start().teach([0, 0, 0], ["cat", "dog", "dog"], by=["ann", "bo", "cy"])
    assert learner.labels_.tolist() == ["dog"]
    learner.teach(0, "cat", by="bo")
    assert learner.labels_.tolist() == ["cat"]
    assert learner.vote_table().loc[0].tolist() == ["cat", "cat", "dog"]
    last = learner.history_[-1]
    assert (last["by"], last["previous"], last["label"]) == ("bo", "dog", "cat")
    assert learner.undo().tolist() == [0]
    assert learner.labels_.tolist() == ["dog"]
    table = learner.history_table()
    assert table["by"].tolist() == ["ann", "bo", "cy", "bo", "bo"]
    assert table["label"].tolist()[-2:] == ["cat", "dog"]


def test_the_owner_overrules_votes_that_came_before_or_come_after():
    learner = start().teach([0, 0, 1], ["cat", "dog", "dog"], by=["ann", "bo", "bo"])
    assert learner.disagreements().tolist() == [0]
    learner.teach(0, "emu").teach(0, "cat", by="cy")
    results = learner.results()
    assert results.loc[0].tolist() == ["emu", "taught", 1]
    assert results.loc[1].tolist()[:2] == ["dog", "voted"]
    assert 0.3 < results.loc[1, "probability"] < 1
    assert results.loc[2, "source"] == "predicted"
    assert not len(learner.disagreements())
    assert [record["by"] for record in learner.history_[-2:]] == [None, "cy"]


def test_a_single_user_sees_no_person_and_one_voter_gets_the_same_model():
    alone, voter = start(), start()
    for _ in range(3):
        rows = alone.query(5)
        assert_array_equal(voter.query(5, by="ann"), rows)
        alone.teach(rows, Y[rows])
        voter.teach(rows, Y[rows], by="ann")
    assert_array_equal(voter.predict_proba(X), alone.predict_proba(X))
    assert "by" not in alone.history_[0]
    assert "by" not in alone.history_table()
    assert alone.annotators().empty
    assert alone.vote_table().empty
    assert not len(alone.disagreements())
    assert voter.annotators().loc["ann"].isna().tolist() == [False, True, True]


def test_people_are_ranked_and_the_reliable_one_wins_a_tie():
    rows = np.arange(80)
    learner = voted(dict.fromkeys(ERRORS, rows), estimator=DummyClassifier())
    table = learner.annotators()
    assert table.index.tolist() == ["ann", "bo", "cy"]
    assert table["answers"].tolist() == [80] * 3
    given = {person: answers(person, rows) for person in ERRORS}
    assert_allclose(
        table["accuracy"], [np.mean(e == Y[rows]) for e in given.values()], atol=0.1
    )
    agreement = np.mean([given["ann"] == given["bo"], given["ann"] == given["cy"]])
    assert table.loc["ann", "agreement"] == pytest.approx(agreement)
    learner.teach([100, 100], ["cat", "dog"], by=["cy", "ann"])
    assert learner.labels_[-1] == "dog"
    contested = learner.results().loc[learner.disagreements(), "probability"]
    assert contested.is_monotonic_increasing
    differ = learner.vote_table().nunique(axis=1) > 1
    assert set(contested.index) == set(differ.index[differ])


def test_the_model_compares_people_who_share_no_row_and_overrules_none():
    hands = dict(zip(ERRORS, np.arange(150).reshape(3, -1), strict=True))
    learner = voted(hands)
    assert learner.annotators().index[-1] == "cy"
    given = np.concatenate([answers(*hand) for hand in hands.items()])
    assert_array_equal(learner.labels_, given)
    weights = learner.estimator_.field_.label_weights[:150]
    assert np.median(weights[given != Y[:150]]) < 0.1
    assert np.median(weights[given == Y[:150]]) > 0.9


def test_the_model_does_not_echo_a_rows_own_vote():
    learner = voted({"ann": np.arange(30), "bo": np.arange(30, 60)})
    guesses = []
    for label in "cat", "dog":
        poll = learner.teach(59, label, by="bo")._session.model.consensus.poll
        guesses.append(poll.guesses[59])
    assert_allclose(*guesses, atol=0.01)


def test_three_votes_outweigh_one():
    learner = start().teach([0, 1, 1, 1], ["a", "b", "b", "b"], by=[0, 0, 1, 2])
    weights = learner.teach(2, "a").estimator_.field_.label_weights
    assert 0 < weights[0] < weights[1] <= weights[2] == 1


def test_the_model_has_no_voice_in_an_audit_or_in_a_journals_labels(tmp_path):
    path = tmp_path / "labels.jsonl"
    learner = voted({"ann": np.arange(30), "bo": np.arange(30, 60)}, journal=path)
    audit = learner.audit(40, random_state=0)
    predicted = learner.predict(X)[audit.rows]
    # On each row one of them sides with the model, so only it could break the tie.
    other = np.where(predicted == "cat", "dog", "cat")
    is_even = np.arange(40) % 2 == 0
    learner.teach(audit.rows, np.where(is_even, predicted, other), by="ann")
    learner.teach(audit.rows, np.where(is_even, other, predicted), by="bo")
    heard = np.mean(learner.labels_[60:] == predicted)
    stored = read_journal(path).labels[60:]
    assert audit.accuracy().estimate == np.mean(stored == predicted) < heard - 0.1
    # Nor does it choose which of them get a second opinion.
    assert not set(learner.query(200, by="cy")) & set(audit.rows)
    learner.teach(audit.rows, predicted)
    assert audit.accuracy().estimate == 1


def test_no_one_is_asked_twice_and_a_doubtful_row_comes_before_new_ones():
    learner = voted({"ann": np.arange(40), "bo": np.arange(40, 80)})
    wrong = np.flatnonzero(answers("bo", np.arange(80)) != Y[:80])
    rows = learner.query(20, by="ann")
    assert rows[0] in wrong[wrong >= 40]
    assert (rows >= 80).any()
    assert (learner.query(20) >= 80).all()
    learner.teach(41, "cat").skip(42, by="ann")
    every = learner.query(1000, by="ann").tolist()
    assert sorted(every) == [40, *range(43, 240)]


def test_a_model_that_is_sure_of_everything_still_gets_new_rows():
    hands = {"ann": np.arange(20), "bo": np.arange(20, 40)}
    learner = voted(hands, estimator=KNeighborsClassifier(1), strategy=RandomQuery())
    assert (learner.query(10, by="ann") >= 40).all()


def test_a_persons_skip_leaves_the_row_to_the_others():
    learner = start(strategy=RandomQuery()).skip([0, 1], by="ann").skip(1).skip(2)
    learner.skip(2, by="ann")
    assert sorted(learner.skipped_) == [0, 1, 2]
    assert sorted(learner.query(240, by="bo"))[:2] == [0, 3]
    assert min(learner.query(240, by="ann")) == min(learner.query(240)) == 3
    learner.teach(0, "cat", by="bo")
    assert learner.labeled_.tolist() == [0]
    for by in None, "bo":
        with pytest.raises(ValueError, match="has a label"):
            learner.skip(0, by=by)


def test_forget_takes_one_persons_votes_or_all():
    learner = start().teach([0, 0, 1], ["cat", "dog", "emu"], by=["ann", "bo", "bo"])
    learner.forget(learner.labeled_, by="bo")
    assert learner.classes_.tolist() == learner.labels_.tolist() == ["cat"]
    learner.undo()
    assert learner.teach(0, "dog").forget(0).labeled_.tolist() == [1]
    assert [record["by"] for record in learner.history_[-3:]] == [None, "ann", "bo"]
    learner.undo()
    assert learner.vote_table().loc[0].tolist() == ["cat", "dog"]


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("", "must name a person"),
        (1.5, "must name a person"),
        (True, "must name a person"),
        (["bo", None], "must name a person"),
        (["bo"], "by has length 1"),
        ("Ann ", "differ only in case"),
        ([1, "1"], "differ only in case"),
    ],
)
def test_a_doubtful_name_is_refused(by, message):
    learner = start().teach(0, "cat", by="ann")
    with pytest.raises(ValueError, match=message):
        learner.teach([1, 2], ["cat", "dog"], by=by)
    assert len(learner.history_) == 1


def test_a_vote_is_checked_as_any_label_is():
    learner = start(classes=["cat", "dog"]).teach(0, "cat")
    with pytest.raises(ValueError, match="not in classes"):
        learner.teach(0, "emu", by="ann")
    with pytest.raises(ValueError, match="given twice"):
        learner.teach([1, 1], ["cat", "dog"], by="ann")


def test_a_long_table_of_votes_is_one_step_and_survives_other_rows(tmp_path):
    path, ids = tmp_path / "labels.jsonl", np.arange(240) + 1000
    votes = pd.DataFrame(
        {"row": [5, 5, 5, 6], "label": list("abba"), "by": [7, 8, 9, 7]}
    )
    learner = ActiveLearner(GRFClassifier(), journal=path).fit(X, ids=ids)
    learner.teach(votes["row"].to_numpy(), votes["label"], by=votes["by"])
    assert learner.fit(X[6:], ids=ids[6:]).labels_.tolist() == ["a"]
    assert learner.results()["source"].tolist()[:2] == ["voted", "predicted"]
    assert learner.vote_table().index.tolist() == [0]
    learner.fit(X[::-1], ids=ids[::-1])
    assert learner.vote_table().loc[234].to_dict() == {7: "a", 8: "b", 9: "b"}
    learner.undo()
    assert not len(learner.labeled_)


class Spy(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y, sample_weight)


def test_another_estimator_gets_the_weights_if_it_takes_any():
    hands = {"ann": np.arange(30, 0, -1), "cy": np.arange(10, 40)}
    learner = voted(hands, estimator=make_pipeline(StandardScaler(), Spy()))
    certainty = learner.results()["probability"][1:40]
    weights = learner.estimator_[-1].weights_
    assert np.corrcoef(weights, certainty)[0, 1] > 0.95
    neighbors = KNeighborsClassifier(3)
    for estimator in neighbors, VotingClassifier([("k", neighbors)], voting="soft"):
        learner = voted(hands, estimator=estimator)
        assert learner.score(X, Y) > 0.8
        assert len(learner.query(3, by="bo")) == 3
        assert len(learner.suspects()) == 39


def test_tags_are_merged_one_by_one():
    learner = start(MultiLabelGRFClassifier()).teach([0, 0], [set(), set()], by=[1, 2])
    assert learner.results().loc[0].tolist() == [[], "voted"]
    learner.teach([1, 1, 1], [{"a", "b"}, {"a", "c"}, {"b", "c", "d"}], by=[1, 2, 3])
    for person in 1, 2, 3:
        learner.teach(range(2, 30), [{"ab"[k % 2]} for k in CODES[2:30]], by=person)
    row = learner.results().loc[1]
    assert row["label"] == ["a", "b", "c"]
    assert row["probability_d"] < 0.5 < row["probability_c"] < 1
    assert learner.disagreements().tolist() == [1]
    assert len(learner.query(3, by=4)) == 3


def test_numbers_are_weighed_by_each_persons_spread():
    learner, rows = start(GRFRegressor()), np.arange(60)
    rng, truth = np.random.default_rng(0), X[:60, 0]
    for person, std in {"ann": 0.1, "bo": 0.3, "cy": 2}.items():
        learner.teach(rows, truth + rng.normal(0, std, 60), by=person)
    table = learner.annotators()
    assert table.columns.tolist() == ["answers", "difference", "std"]
    assert table.index[-1] == "cy"
    assert table.loc["cy", "std"] == pytest.approx(2, rel=0.2)
    assert np.std(learner.labels_ - truth) < 0.2  # the plain mean's is 0.67
    results = learner.teach(60, 0.1, by="cy").results()
    assert results.loc[60, "label"] == 0.1
    assert results.loc[60, "std"] > 5 * results.loc[0, "std"] > 0
    assert learner.query(2, by="ann")[0] == 60


def test_sequences_take_the_vote_that_is_nearest_to_the_others():
    sentences = [np.eye(3)] * 4
    learner = ActiveLearner(KernelCRF(), RandomQuery()).fit(sentences)
    votes = [["a", "b", None], ["a", "b", "b"], ["b", "a", "b"]]
    learner.teach([0, 0, 0], votes, by=["ann", "bo", "cy"])
    assert learner.labels_[0].tolist() == ["a", "b", "b"]
    assert learner.annotators().index[-1] == "cy"
    assert learner.disagreements().tolist() == [0]
    assert learner.query(9, by="di").tolist()[3:] == [0]
    assert learner.teach(0, ["b", None, "a"]).labels_[0].tolist() == ["b", None, "a"]


ROWS = st.lists(st.integers(0, 5), min_size=1, max_size=3, unique=True)
NAMES, WHO = st.sampled_from("abcd"), st.sampled_from([None, "ann", "bo"])
STEPS = st.one_of(
    st.tuples(st.just("teach"), ROWS, WHO, NAMES),
    st.tuples(st.sampled_from(["skip", "forget"]), ROWS, WHO),
    st.tuples(st.just("rename"), st.dictionaries(NAMES, NAMES, min_size=1)),
    st.tuples(st.just("undo")),
)


@given(st.lists(STEPS, min_size=4, max_size=12))
def test_any_steps_are_resumed_in_another_order_of_rows_and_undone(steps):
    def state(learner):
        ledger, ids = learner._session.ledger, learner._session.keys
        entries = {ids[row]: entry for row, entry in ledger.entries.items()}
        rows = [ids[row] for row in (*learner.labeled_, *learner.skipped_)]
        return entries, rows, learner.labels_.tolist(), learner.classes_.tolist()

    with tempfile.TemporaryDirectory() as folder:
        learner = ActiveLearner(DummyClassifier(), journal=f"{folder}/labels.jsonl")
        states = [state(learner.fit(X[:6], ids=range(6)))]
        for action, *args in steps:
            n_steps = learner._session.ledger.n_steps
            if action == "undo":
                learner.undo()
                del states[max(len(states) - 1, 1) :]
            elif action == "rename":
                names = args[0].keys() & set(learner.classes_)
                learner.rename_classes({old: args[0][old] for old in names})
            elif action == "teach":
                rows, by, label = args
                learner.teach(rows, [label] * len(rows), by=by, new_classes=[label])
            else:
                with suppress(ValueError):  # a row that has a label is not skipped
                    getattr(learner, action)(args[0], by=args[1])
            if action != "undo" and learner._session.ledger.n_steps > n_steps:
                states.append(state(learner))
            assert state(learner) == states[-1]
        learner.fit(X[5::-1], ids=range(5, -1, -1))
        for expected in reversed(states):
            assert state(learner) == expected
            learner.undo()
        learner.close()
