"""Skip, forget, undo and the history."""

import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skgrf import ActiveLearner, GRFClassifier, graph_from_edges
from tests.active.pools import GRAPH, POOL, Y, snapshot, start


def test_a_skipped_row_is_not_asked_for_until_it_is_forgotten():
    learner = start()
    row = learner.query()[0]
    learner.skip(row).skip(row)
    assert row not in learner.query(40)
    assert learner.scores()[row] == -np.inf
    assert (learner.skipped_.tolist(), len(learner.history_)) == ([row], 1)
    assert learner.forget(learner.skipped_).query()[0] == row


def test_a_skipped_row_can_be_taught_but_a_labelled_one_not_skipped():
    learner = start().skip([3, 4]).teach(3, "cat")
    assert (learner.skipped_.tolist(), learner.labeled_.tolist()) == ([4], [3])
    with pytest.raises(ValueError, match="Row 3 has a label"):
        learner.skip([5, 3])
    assert learner.skipped_.tolist() == [4]


def test_run_leaves_skipped_rows_alone():
    learner = start().skip(range(35)).run(Y.__getitem__, 10, progress=False)
    assert sorted(learner.labeled_) == [35, 36, 37, 38, 39]
    assert learner.stopped_by_ == "pool"


def test_undo_takes_back_a_whole_call_and_its_class():
    learner = start().teach([0, 1], ["cat", "dog"]).teach([1, 2], ["dgo", "cat"])
    assert learner.undo().tolist() == [1, 2]
    assert learner.classes_.tolist() == learner.labels_.tolist() == ["cat", "dog"]
    assert learner.undo().tolist() == [0, 1]
    assert learner.undo().tolist() == []
    assert learner.query(3).tolist() == start().query(3).tolist()


def test_a_float_beside_its_integer_is_the_same_class():
    classes = start().teach([0, 1], [1, 2]).teach(2, 1.0).classes_
    assert (classes.tolist(), classes.dtype.kind) == ([1, 2], "i")


def test_lists_are_not_labels():
    with pytest.raises(ValueError, match="one class"):
        start().teach([0, 1], [["a", "b"], ["a"]])


ROWS = st.lists(st.integers(0, 7), min_size=1, max_size=3)
STEPS = st.tuples(
    st.sampled_from(["teach", "teach", "skip", "forget", "undo"]),
    ROWS,
    st.sampled_from("abc"),
)


@given(st.lists(STEPS, max_size=12))
def test_any_steps_equal_a_stack_of_dicts_and_resume_alike(steps):
    with tempfile.TemporaryDirectory() as folder:
        learner, stack = start(f"{folder}/j"), [{}]
        for action, rows, label in steps:
            state = dict(stack[-1])
            if action == "undo":
                learner.undo()
                stack = stack[:-1] or stack
                continue
            if action == "teach":
                learner.teach(rows, [label] * len(rows))
                for row in rows:
                    if state.get(row, label) is None:
                        del state[row]
                    state[row] = label
            elif action == "skip":
                rows = [row for row in rows if state.get(row) is None]
                learner.skip(rows)
                state |= dict.fromkeys(rows)
            else:
                learner.forget(rows)
                state = {row: state[row] for row in state if row not in rows}
            if action == "teach" or state != stack[-1]:
                stack.append(state)
            learner.query()
        labels = {row: label for row, label in stack[-1].items() if label}
        assert learner.labeled_.tolist() == list(labels)
        assert learner.labels_.tolist() == list(labels.values())
        assert set(learner.skipped_) == set(stack[-1]) - set(labels)
        assert snapshot(start(learner.journal)) == snapshot(learner)
        learner.close()
    if labels:
        fresh = GRFClassifier(GRAPH).fit(list(labels), list(labels.values()))
        assert_allclose(
            learner.predict_proba(POOL), fresh.predict_proba(POOL), atol=1e-7
        )


def test_the_history_table():
    graph = graph_from_edges([("a", "b"), ("b", "c")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(["c", "b", "a"])
    assert learner.history_table().empty
    learner.teach([0, 1], [7, 8]).skip(2).teach(0, 9).undo()
    table = learner.history_table()
    assert table.drop(columns="time").to_numpy().tolist() == [
        [0, "teach", 0, "c", 7, None],
        [0, "teach", 1, "b", 8, None],
        [1, "skip", 2, "a", None, None],
        [2, "teach", 0, "c", 9, 7],
        [3, "undo", 0, "c", 7, 9],
    ]
    assert type(table["label"][0]) is int
    assert table["time"].dt.tz is not None
