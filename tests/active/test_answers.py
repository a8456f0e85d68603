"""The answers, which follow step by step, beside a rebuild from the ledger."""

import contextlib
import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skgrf import ActiveLearner, GRFClassifier, GRFRegressor, MultiLabelGRFClassifier
from skgrf.active import session_of
from skgrf.active.ledger._answers import Answers
from tests.active.pools import GRAPH, POOL, start

KINDS = {
    # Some are equal but for their types, and some cannot go together.
    "classes": (GRFClassifier, st.sampled_from([0, 1, 1.0, True, 2, 2.5, "a", "b"])),
    "values": (GRFRegressor, st.floats()),
    "tags": (MultiLabelGRFClassifier, st.sets(st.sampled_from(["a", "b", "c", 7]))),
}


def rebuilt(entries, kind):
    order = sorted(entries, key=lambda row: entries[row].rank)
    rows = [row for row in order if entries[row].label is not None]
    labels, classes = [entries[row].label for row in rows], []
    if kind == "tags":
        classes = sorted({tag for tags in labels for tag in tags})
        labels = [[int(tag in tags) for tag in classes] for tags in labels]
    elif kind == "classes":
        classes = np.unique(list(dict.fromkeys(labels))).tolist()
        labels = [classes[classes.index(label)] for label in labels]
    return rows, labels, classes, [row for row in order if row not in rows]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(data=st.data())
def test_the_answers_equal_a_rebuild_whenever_they_are_read(kind, data):
    estimator, labels = KINDS[kind]
    learner = ActiveLearner(estimator(GRAPH)).fit(POOL)
    session = session_of(learner)
    actions = st.sampled_from(["teach", "teach", "skip", "forget", "undo", "read"])
    for action in [*data.draw(st.lists(actions, min_size=8, max_size=20)), "read"]:
        rows = data.draw(st.lists(st.integers(0, 5), min_size=1, max_size=3))
        if action == "read":
            answers = session.answers
            arrays = answers.rows, answers.y, answers.classes, answers.skipped
            expected = rebuilt(session.ledger.entries, kind)
            assert repr(tuple(each.tolist() for each in arrays)) == repr(expected)
            observed = session.model.field().covariance.observed
            assert np.flatnonzero(observed).tolist() == sorted(answers.rows)
        elif action == "undo":
            learner.undo()
        else:
            more = [[data.draw(labels) for _ in rows]] if action == "teach" else []
            with contextlib.suppress(ValueError):
                getattr(learner, action)(rows, *more)


def test_a_step_does_not_go_through_the_earlier_labels(monkeypatch, path):
    learner = start(path).teach([0, 1], ["cat", "dog"])
    monkeypatch.setattr(Answers, "changed", lambda *_: pytest.fail("It was rebuilt."))
    learner.teach(2, "emu").skip(3).forget(0).undo()
    monkeypatch.undo()
    assert learner.labels_.tolist() == ["cat", "dog", "emu"]


def test_an_estimator_that_is_kept_follows_later_labels():
    learner = start().teach([0, 1], ["cat", "dog"])
    kept = learner.estimator_
    learner.teach(2, "emu")
    assert kept.predict([2]).tolist() == ["emu"]


@pytest.mark.parametrize(
    "twin", [copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))]
)
def test_a_copy_has_the_steps_that_were_not_yet_read(twin):
    learner = start().teach([0, 1], ["cat", "dog"])
    other = twin(learner).teach(2, "emu")
    assert other.predict([0, 1, 2]).tolist() == ["cat", "dog", "emu"]
    assert learner.classes_.tolist() == ["cat", "dog"]
