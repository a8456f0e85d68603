"""Resuming, and refusing to."""

import codecs
import copy
import enum
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    RandomQuery,
    graph_from_edges,
    read_journal,
)
from skgrf.exceptions import JournalError
from tests.active.pools import GRAPH, POOL, Y, snapshot, start

FIXTURES = Path(__file__).parent / "journals"


@pytest.fixture
def learner(path):
    learner = start(path).teach([0, 1], ["cat", "dog"]).skip(5).teach(2, "emu")
    learner.undo()
    return learner.teach(7, "dog")


def assert_refused(path, message, error=JournalError, opener=start):
    before = path.read_bytes()
    with pytest.raises(error, match=message):
        opener(path)
    assert path.read_bytes() == before


def test_it_resumes_and_can_undo_the_earlier_session(learner, path):
    resumed = start(path)
    assert snapshot(resumed) == snapshot(learner)
    assert [resumed.undo().tolist() for _ in range(4)] == [[7], [5], [0, 1], []]


def test_it_is_plain_json_lines(learner, path):
    header, *steps = map(json.loads, path.read_text().splitlines())
    assert (header["format"], header["version"]) == ("skgrf-journal", 3)
    labels = {}
    for step in steps:
        labels.update(zip(step["rows"], step["labels"], strict=True))
    assert labels == {0: "cat", 1: "dog", 5: None, 2: None, 7: "dog"}


@pytest.mark.parametrize(
    "labels",
    [
        [1, -1],
        [2**62 + 1, 0],
        [1.0, 2.0],
        [True, False],
        ["1", "1.0"],
        ['a"\n\\', "猫\u2028\udc80"],
        [',"crc":"00000000"}', "}"],
        [b"\xff", b"a"],
        [("a", 1), ("b", 2)],
        np.array([3, 4], np.uint8),
        np.array(["a", "b"]),
        pd.Categorical(["b", "a"]),
    ],
    ids=ascii,
)
def test_each_label_comes_back_in_its_own_type(path, labels):
    taught = start(path).teach([0, 1], labels).labels_.tolist()
    assert repr(start(path).labels_.tolist()) == repr(taught)
    assert taught == list(labels)


def test_a_label_that_would_not_come_back_is_refused(path):
    Size = enum.IntEnum("Size", "small large")
    learner = start(path)
    assert_refused(
        path, "as a Size", TypeError, lambda _: learner.teach(0, [Size.small])
    )
    assert not learner.history_


def test_the_model_and_the_strategy_may_change(path):
    X = np.random.default_rng(0).normal(size=(40, 3))
    ActiveLearner(journal=path).fit(X).teach([0, 1], ["a", "b"])
    for model in GRFClassifier("rbf", beta=3), LogisticRegression():
        resumed = ActiveLearner(model, RandomQuery(), journal=path).fit(X)
        assert resumed.labels_.tolist() == ["a", "b"]


def test_the_seed_is_kept_unless_one_is_given(path):
    def picks(**options):
        return start(strategy=RandomQuery(), **options).query(9).tolist()

    first = picks(journal=path)
    assert picks(journal=path) == first
    assert picks(journal=path, random_state=np.random.RandomState(3)) == first
    assert picks(journal=path, random_state=3) == picks(random_state=3)


def test_y_is_recorded_once_and_does_not_overrule_the_journal(path):
    y = ["cat", "dog", "emu", *[None] * 37]
    learner = start(path, y).teach(0, "dog").forget(1)
    assert snapshot(start(path, y)) == snapshot(learner)
    y[2:4] = "cat", "cat"
    with pytest.warns(UserWarning, match="row 2, which is 'cat' in y and 'emu'"):
        assert start(path, y).labels_.tolist() == ["dog", "emu", "cat"]


def test_a_refused_fit_makes_no_journal(path):
    with pytest.raises(ValueError, match="not in classes"):
        start(path, Y, classes=["cat"])
    assert not path.exists()


def test_classes_that_leave_out_a_label_are_refused(learner, path):
    assert_refused(path, "'dog'", ValueError, lambda p: start(p, classes=["cat"]))


def test_a_line_torn_anywhere_is_dropped_with_a_warning(learner, path):
    whole, expected = path.read_bytes(), snapshot(learner)
    learner.teach(9, "émeu")
    line = path.read_bytes()[len(whole) :]
    for torn in [line[:k] for k in range(1, len(line) - 1)] + [line[:9] + bytes(40)]:
        path.write_bytes(whole + torn)
        with pytest.warns(UserWarning, match="never finished"):
            resumed = start(path)
        assert resumed.history_ == expected["history"]
        assert path.read_bytes() == whole
    resumed.teach(9, "emu")
    assert start(path).labeled_.tolist() == [0, 1, 7, 9]


def test_a_torn_header_starts_afresh(path):
    path.write_bytes(b'{"format":"skgrf-journal","version":1,"n_r')
    with pytest.warns(UserWarning, match="never finished"):
        start(path).teach(0, "cat")
    assert start(path).labeled_.tolist() == [0]


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data[:-1],
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: codecs.BOM_UTF8 + data,
        lambda data: data + b"\n",
        lambda data: data.replace(b"\n", b" \n\n") + b"  ",
        lambda data: codecs.BOM_UTF8 + (data + b"\n").replace(b"\n", b"\r\n"),
    ],
    ids=["no last newline", "CRLF", "BOM", "empty last line", "blanks", "Notepad"],
)
def test_what_an_editor_adds_loses_nothing(learner, path, change):
    path.write_bytes(change(path.read_bytes()))
    assert snapshot(start(path)) == snapshot(learner)
    start(path).teach(9, "emu")
    path.write_bytes(path.read_bytes() + b'{"step":6,"act')
    with pytest.warns(UserWarning, match="never finished"):
        start(path).audit(3)
    assert start(path).labeled_.tolist() == [0, 1, 7, 9]


def test_a_change_to_any_byte_is_refused(learner, path):
    whole = path.read_bytes()
    for k in range(len(whole)):
        path.write_bytes(whole[:k] + bytes([whole[k] ^ 1]) + whole[k + 1 :])
        assert_refused(path, "damaged", opener=read_journal)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[:2] + lines[3:], "Line 3 .* step 2, where step 1 is due"),
        (lambda lines: lines + lines[-1:], "Line 7 .* where step 5 is due"),
        (lambda lines: [*lines[:2], lines[2][:9], *lines[3:]], "Line 3 .* checksum"),
        (lambda lines: [*lines, b"a note"], "Line 7"),
        (lambda lines: lines[1:], "not a journal"),
        (lambda lines: [b"row,label"], "not a journal"),
        (lambda lines: [b'{"format":"skgrf-journal","version":4}\n'], "Upgrade"),
    ],
)
def test_other_damage_is_refused(learner, path, change, message):
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))
    assert_refused(path, message)


def test_a_different_pool_is_refused_and_even_its_torn_line_stays(learner, path):
    path.write_bytes(path.read_bytes() + b'{"step":5,"act')
    before = snapshot(learner)
    assert_refused(path, "different pool", opener=lambda _: learner.fit(POOL[::-1]))
    assert snapshot(learner) == before


def test_a_cell_can_be_run_again_and_the_learner_left_behind_cannot_write(path):
    old = start(path).teach(0, "cat")
    new = start(path).teach(1, "dog")
    assert_refused(path, "another learner", opener=lambda _: old.teach(2, "emu"))
    assert old.labeled_.tolist() == [0]
    assert snapshot(old.fit(POOL)) == snapshot(new)


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda a: pickle.loads(pickle.dumps(a)),
        copy.deepcopy,
        lambda a: clone(a).fit(POOL),
    ],
    ids=["pickle", "deepcopy", "clone"],
)
def test_a_copy_writes_only_while_it_is_up_to_date(learner, path, duplicate):
    early, late = duplicate(learner), duplicate(learner)
    early.teach(9, "emu")
    assert_refused(path, "has changed", opener=lambda _: late.teach(10, "emu"))
    assert read_journal(path).labeled.tolist() == [0, 1, 7, 9]


def test_a_change_of_folder_does_not_move_the_journal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learner = start("labels.jsonl")
    monkeypatch.chdir(tmp_path.parent)
    learner.teach(0, "cat")
    assert read_journal(tmp_path / "labels.jsonl").labels.tolist() == ["cat"]


@pytest.mark.parametrize(("journal", "error"), [(True, TypeError), (".", OSError)])
def test_a_journal_is_a_file(journal, error):
    with pytest.raises(error, match="file"):
        start(journal)


@pytest.mark.parametrize("ids", [[7, 3, 5], ["b", "a", "c"], [(0, 1), (0, 0), (1, 1)]])
def test_a_network_s_labels_are_read_with_their_node_ids(path, ids):
    graph = graph_from_edges([(ids[0], ids[1]), (ids[1], ids[2])])
    learner = ActiveLearner(GRFClassifier(graph), journal=path).fit(ids)
    learner.teach([2, 1, 0], ["x", "y", "z"]).forget(1)
    assert read_journal(path).nodes == [ids[2], ids[0]]


def test_a_table_has_no_node_ids(path):
    ActiveLearner(journal=path).fit(np.eye(3)).teach(0, "x")
    assert read_journal(path).nodes is None


# These files were written by the first release. Never write them again.
def test_a_version_1_journal_of_a_table_opens(path):
    shutil.copy(FIXTURES / "version_1_table.jsonl", path)
    X = np.sin(np.arange(60.0)).reshape(20, 3)
    learner = ActiveLearner(journal=path).fit(X)
    assert learner.labeled_.tolist() == [3, 11, 8]
    assert learner.labels_.tolist() == ["cat", "émeu", "dog"]
    assert learner.skipped_.tolist() == [5]
    assert learner.undo().tolist() == [8]


def test_a_version_1_journal_of_a_network_opens(path):
    shutil.copy(FIXTURES / "version_1_network.jsonl", path)
    ring = np.roll(np.eye(6), 1, axis=0)
    learner = ActiveLearner(GRFClassifier(ring + ring.T), journal=path).fit(range(6))
    assert learner.labels_.tolist() == [(b"a", 1, True), (b"b", 2.0, False)]
    with pytest.raises(JournalError, match="different pool"):
        ActiveLearner(GRFClassifier(GRAPH), journal=path).fit(range(1, 7))
