"""A pool that changes."""

import datetime
import tempfile
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgrf import ActiveLearner, GRFClassifier, graph_from_edges, read_journal
from skgrf.exceptions import JournalError

X = np.random.default_rng(0).normal(size=(8, 2))
NAMES = np.array(list("abcdefgh"))


def start(path, names):
    rows = np.searchsorted(NAMES, list(names))
    return ActiveLearner(GRFClassifier(), journal=path).fit(X[rows], ids=NAMES[rows])


def known(learner, names):
    names = np.array(list(names))
    labels = dict(zip(names[learner.labeled_], learner.labels_, strict=True))
    return labels | dict.fromkeys(names[learner.skipped_])


pools = st.lists(st.sampled_from(NAMES.tolist()), min_size=2, unique=True)
actions = st.sampled_from(["cat", "dog", "emu", "skip", "forget", "undo", "audit"])
steps = st.lists(st.tuples(actions, st.sets(st.integers(0, 7), min_size=1)), max_size=4)


@pytest.mark.filterwarnings("ignore:The step that is undone", "ignore:This is audit")
@pytest.mark.filterwarnings("ignore:No labelled id")
@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(pools, steps), min_size=2, max_size=5), st.booleans())
def test_every_label_stays_with_its_id(sessions, starts_without_ids):
    states = [{}]  # each id's label, or None if skipped, after each step that stands
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels.jsonl")
        for number, (names, steps) in enumerate(sessions):
            if starts_without_ids and not number:
                learner = ActiveLearner(GRFClassifier(), journal=path)
                learner.fit(X[np.searchsorted(NAMES, names)])
            else:
                learner = start(path, names)
            for action, rows in [("look", []), *steps]:
                play(learner, names, action, {k % len(names) for k in rows}, states)
                present = {k: label for k, label in states[-1].items() if k in names}
                assert known(learner, names) == present
            start(path, names).close()
        assert known(start(path, NAMES), NAMES) == states[-1]
        journal = read_journal(path)
    labels = dict(zip(journal.ids, journal.labels, strict=True))
    assert labels | dict.fromkeys(journal.skipped_ids) == states[-1]


def play(learner, names, action, rows, states):
    state = states[-1]
    if action == "undo":
        learner.undo()
        del states[max(len(states) - 1, 1) :]
    elif action == "audit":
        if len(learner.labeled_) and len(learner.query()):
            learner.audit(2)
    elif action == "skip":
        rows = [row for row in rows if names[row] not in state]
        learner.skip(rows)
        states += [state | {names[row]: None for row in rows}] if rows else []
    elif action == "forget":
        learner.forget(list(rows))
        gone = {names[row] for row in rows} & set(state)
        states += [{k: v for k, v in state.items() if k not in gone}] if gone else []
    elif rows:
        learner.teach(list(rows), [action] * len(rows))
        states.append(state | {names[row]: action for row in rows})


def test_a_changed_pool_learns_as_a_fresh_one_would(path):
    start(path, "abcde").teach([0, 1, 4], ["cat", "dog", "emu"])
    changed = start(path, "hbgadf")
    fresh = start(None, "hbgadf").teach([3, 1], ["cat", "dog"])
    assert changed.classes_.tolist() == ["cat", "dog"]
    assert changed.query(9).tolist() == fresh.query(9).tolist()
    assert changed.results().equals(fresh.results())
    assert len(changed.run(lambda rows: "cat", 99, progress=False).labeled_) == 6


def test_the_history_and_undo_reach_absent_ids(path):
    start(path, "abc").teach([0, 2], ["cat", "dog"])
    learner = start(path, "cd")
    assert [(r["id"], r["row"]) for r in learner.history_] == [("a", None), ("c", 0)]
    assert learner.history_table()["id"].tolist() == ["a", "c"]
    with pytest.warns(UserWarning, match="not in the pool now, such as 'a'"):
        assert learner.undo().tolist() == [0]
    assert not len(start(path, "abc").labeled_)


def test_y_is_matched_to_the_journal_by_id(path):
    start(path, "abc").teach(0, "cat")
    learner = ActiveLearner(GRFClassifier(), journal=path)
    learner.fit(X[[3, 1, 0]], ["dog", None, "cat"], ids=list("dba"))
    assert known(learner, "dba") == {"a": "cat", "d": "dog"}


def test_a_network_can_grow(path):
    old = graph_from_edges([("b", "c"), ("c", "d")])
    learner = ActiveLearner(GRFClassifier(old), journal=path)
    learner.fit(old.nodes, ids=old.nodes).teach([0, 2], ["left", "right"])
    new = graph_from_edges([("b", "c"), ("c", "d"), ("d", "a")])
    learner = ActiveLearner(GRFClassifier(new), journal=path)
    table = learner.fit(new.nodes, ids=new.nodes).results()
    assert table["label"][["a", "b", "d"]].tolist() == ["right", "left", "right"]


DAYS = pd.date_range("2026-01-01", periods=3)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (np.array([7, 3, 5], np.uint8), pd.Series([5.0, 3.0, 7.0])),
        ([2**63 + 1, 2**63 + 2, 2**63], np.array([2**63, 1, 2**63 + 1], np.uint64)),
        (pd.Index(["01", "1", "猫"]), pd.Categorical(["猫", "1", "01"])),
        ([1, "1", b"1"], [b"1", "1", 1]),
        (pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]]), [("b", 1), 0, ("a", 1)]),
        (DAYS, DAYS.to_numpy()[::-1]),
        ([datetime.date(2026, 1, k) for k in (1, 2, 3)], DAYS.date[::-1]),
        ([Path("a/b"), Path("c"), Path("d")], ["d", "c", "a/b"]),
        ([uuid.UUID(int=k) for k in (1, 2, 3)], [uuid.UUID(int=k) for k in (3, 2, 1)]),
    ],
)
def test_an_id_is_the_same_in_any_container(path, first, second):
    learner = ActiveLearner(GRFClassifier(), journal=path)
    learner.fit(X[:3], ids=first).teach(0, "cat").teach(2, "dog")
    assert learner.results().index.tolist() == list(first)
    assert learner.fit(X[2::-1], ids=second).labeled_.tolist() == [2, 0]


def test_ids_that_turned_into_text_are_pointed_out(path):
    learner = ActiveLearner(GRFClassifier(), journal=path)
    learner.fit(X[:3], ids=[7, 8, 9]).teach(0, "cat")
    with pytest.warns(UserWarning, match="the id 7 and the pool has '7'"):
        learner.fit(X[:3], ids=["7", "8", "9"])


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["a", "b", "a"], "id 'a' is repeated, in rows 0 and 2"),
        ([1, 2, 1.0], "id 1.0 is repeated"),
        (["a", None, "c"], "row 1 is missing"),
        (["a", "b", ""], "row 2 is missing"),
        (np.array([1, np.nan, 2]), "row 1 is missing"),
        (pd.array([1, 2, None]), "row 2 is missing"),
        (pd.to_datetime([None, "2026", "2027"]), "row 0 is missing"),
        (["a", "b"], "3 rows, and ids has 2"),
        ("abc", "one column"),
        ({1, 2, 3}, "one column"),
        (pd.DataFrame({"id": [1, 2, 3]}), "one column"),
        ([[1], [2], [3]], "is a list"),
    ],
)
def test_bad_ids_are_refused_by_name(path, ids, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ActiveLearner(GRFClassifier(), journal=path).fit(X[:3], ids=ids)
    assert not path.exists()


def test_a_journal_with_ids_needs_them(path):
    start(path, "abc")
    with pytest.raises(JournalError, match=r"fit\(X, ids=ids\)"):
        ActiveLearner(GRFClassifier(), journal=path).fit(X[:3])


def test_ids_in_another_order_than_a_dataframe_s_are_pointed_out():
    with pytest.raises(ValueError, match=r"ids .* order"):
        ActiveLearner(GRFClassifier()).fit(pd.DataFrame(X), ids=pd.Series(NAMES)[::-1])


@pytest.mark.parametrize("form", ["{:03}", "{}.0"])
@pytest.mark.parametrize("step", [1, -1])
def test_ids_that_lose_their_zeros_as_numbers_draw_a_warning(tmp_path, form, step):
    first, second = [[form.format(k) for k in range(8)], range(8)][::step]
    learner = ActiveLearner(GRFClassifier(), journal=tmp_path / "j")
    learner.fit(X, ids=first).teach(0, "x")
    with pytest.warns(UserWarning, match="give ids the type that it had"):
        learner.fit(X, ids=second)


def test_texts_that_differ_in_zeros_are_two_ids(tmp_path):
    learner = ActiveLearner(GRFClassifier(), journal=tmp_path / "j")
    learner.fit(X, ids=[f"0{k}" for k in range(8)]).teach(1, "x")
    with pytest.warns(UserWarning, match="No labelled id"):
        assert not len(learner.fit(X, ids=list("01234567")).labeled_)


@pytest.mark.parametrize("ids", [NAMES, np.arange(100, 108)])
def test_an_id_in_place_of_a_row_is_told_how_to_find_the_row(ids):
    learner = ActiveLearner(GRFClassifier()).fit(X, ids=ids)
    with pytest.raises(ValueError, match=r"Index\(ids\).get_indexer"):
        learner.teach(ids[[3]], ["x"])
    learner.teach(pd.Index(ids).get_indexer(ids[[3]]), ["x"])
    assert learner.labeled_.tolist() == [3]
