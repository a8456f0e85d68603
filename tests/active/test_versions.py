"""The journal's versions, and the way from each to the current one."""

import json
import shutil
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
    read_journal,
)
from skgrf.active.journal._lines import sealed, unsealed
from skgrf.exceptions import JournalError

# These files were written by the release that brought their version. Never write them
# again.
FIXTURES = Path(__file__).parent / "journals"
X = np.sin(np.arange(60.0)).reshape(20, 3)
MIXED = pd.DataFrame(
    {"x": np.arange(20) ** 2 / 7, "n": np.arange(20) % 3, "w": list("abcd" * 5)}
)
IDS = np.array([f"r{row}" for row in range(20)])


def start(path, X=X, ids=None):
    return ActiveLearner(GRFClassifier(), journal=path).fit(X, ids=ids)


def version(path):
    return json.loads(path.read_bytes().splitlines()[0])["version"]


@pytest.fixture
def old(path):
    return Path(shutil.copy(FIXTURES / "version_1_table.jsonl", path))


def test_a_version_2_journal_with_an_audit_opens(path):
    learner = start(shutil.copy(FIXTURES / "version_2_audit.jsonl", path))
    (audit,) = learner.audits_
    assert learner.labeled_.tolist() == [3, 11, 8, 6, 18, 10]
    assert audit.rows.tolist() == [6, 18, 10, 12, 4, 17]
    assert audit.pending.tolist() == [4, 17]
    audit.close()
    assert audit.accuracy().estimate == 1 / 3
    assert audit.class_shares()["class"].tolist() == ["cat", "dog", "yak", "émeu"]


def test_a_version_2_journal_with_ids_opens(path):
    shutil.copy(FIXTURES / "version_2_ids.jsonl", path)
    journal = read_journal(path)
    assert journal.ids == ["a", 7, "f", "é", "g"]
    assert journal.labels.tolist() == ["cat", "dog", "cat", "dog", "emu"]
    assert (journal.skipped_ids, journal.labeled) == ([("b", 1)], None)
    learner = start(path, X[:5], ["é", b"x", ("b", 1), "g", 7])
    assert (learner.labeled_.tolist(), learner.skipped_.tolist()) == ([4, 0, 3], [2])
    assert learner.audits_[0].accuracy().estimate == 0.5
    assert learner.undo().tolist() == [3]


@pytest.mark.parametrize(
    ("name", "estimator", "labels"),
    [
        ("values", GRFRegressor(), [0.1, -2.5e7, 3]),
        ("tags", MultiLabelGRFClassifier(), [[1, 0, 1], [0, 0, 0], [1, 1, 0]]),
    ],
)
def test_a_version_2_journal_with_a_task_opens(path, name, estimator, labels):
    shutil.copy(FIXTURES / f"version_2_{name}.jsonl", path)
    learner = ActiveLearner(estimator, journal=path).fit(X)
    assert (learner.labeled_.tolist(), learner.skipped_.tolist()) == ([3, 11, 8], [4])
    assert learner.labels_.tolist() == labels


@pytest.mark.parametrize(
    ("name", "estimator", "ids"),
    [
        ("1_table", GRFClassifier(), None),
        ("2_audit", GRFClassifier(), None),
        ("2_ids", GRFClassifier(), ["é", b"x", ("b", 1), "g", 7, *IDS[5:]]),
        ("2_values", GRFRegressor(), None),
        ("2_tags", MultiLabelGRFClassifier(), None),
    ],
)
def test_a_migration_keeps_every_step(path, name, estimator, ids):
    before = read_journal(shutil.copy(FIXTURES / f"version_{name}.jsonl", path))
    learner = ActiveLearner(estimator, journal=path).fit(X, ids=ids)
    assert version(path) == 3
    assert repr(read_journal(path)) == repr(before)
    data, audits = path.read_bytes(), repr(learner.audits_)
    assert repr(learner.fit(X, ids=ids).audits_) == audits
    assert path.read_bytes() == data


def test_a_version_3_journal_with_votes_and_renames_opens(path):
    shutil.copy(FIXTURES / "version_3_votes.jsonl", path)
    learner = ActiveLearner(
        DummyClassifier(), classes=["cat", "dog", "émeu"], journal=path
    ).fit(MIXED, ids=IDS)
    assert learner.classes_.tolist() == ["bird", "cat", "fox"]
    assert learner.vote_table().loc[0].to_dict() == {
        7: "fox",
        "ann": "cat",
        "bo": "fox",
    }
    assert learner.labels_.tolist()[:3] == ["fox", "bird", "bird"]
    assert learner.skipped_.tolist() == [3]
    assert learner.audits_[0].accuracy().estimate == 0.5
    learner.undo()
    assert learner.labels_.tolist()[:3] == ["dog", "émeu", "émeu"]


def test_a_version_3_journal_opens_with_the_digests_that_it_has(path):
    data = (FIXTURES / "version_3_ids.jsonl").read_bytes()
    path.write_bytes(data)
    learner = ActiveLearner(DummyClassifier(), journal=path).fit(MIXED, ids=IDS)
    assert path.read_bytes() == data  # other digests would have been written anew
    assert learner.labels_.tolist()[:2] == ["cat", "émeu"]
    assert repr(learner.audits_) == "[<Audit of 2 rows, 0 pending>]"


@pytest.mark.parametrize(
    "change",
    [
        {"by": None},
        {"by": ["ann", "bo"]},
        {"action": "rename"},
        {"action": "rename", "names": [["cat", "dog"]], "classes": []},
    ],
)
def test_votes_and_renames_that_do_not_fit_are_not_passed_over(path, change):
    start(path).teach(0, "cat")
    header, step = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(header + sealed(unsealed(step.strip()) | change))
    with pytest.raises(JournalError, match=r"Line 2 .* damaged"):
        read_journal(path)


def test_a_journal_takes_ids_once_and_keeps_all_else(old):
    old.chmod(0o600)
    before = start(old)
    audit = before.audit(4, random_state=0)
    rows = audit.rows
    start(old, ids=IDS)
    with pytest.raises(JournalError, match="has changed"):
        before.teach(0, "cat")
    after = start(old, X[::-1], IDS[::-1])
    assert after.history_ == [
        record | {"row": 19 - record["row"], "id": IDS[record["row"]]}
        for record in before.history_
    ]
    assert after.audits_[0].rows.tolist() == (19 - rows).tolist()
    assert after.undo().tolist() == [19 - 8]
    assert json.loads(old.read_bytes().splitlines()[0])["seed"] == 209652396
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


@pytest.mark.parametrize("rows", [np.arange(19), np.arange(20)[::-1]])
def test_it_takes_ids_only_with_its_original_pool(old, rows):
    data = old.read_bytes()
    with pytest.raises(JournalError, match="once with its original pool"):
        start(old, X[rows], IDS[rows])
    assert old.read_bytes() == data


def test_a_refused_fit_does_not_migrate(old):
    data = old.read_bytes()
    with pytest.raises(ValueError, match="not in classes"):
        ActiveLearner(journal=old, classes=["cat"]).fit(X, ids=IDS)
    assert old.read_bytes() == data


def test_a_learner_left_behind_cannot_audit(old):
    early = start(old)
    start(old).teach(0, "cat")
    data = old.read_bytes()
    with pytest.raises(JournalError, match="has changed"):
        early.audit(3)
    assert old.read_bytes() == data


@pytest.mark.parametrize(
    "change",
    [
        {"sample": [1, 1]},
        {"sample": [16]},
        {"predictions": [3]},
        {"predictions": [0] * 21},
        {"rows": [20] * 20},
        {"classes": None},
    ],
    ids=str,
)
def test_an_audit_that_makes_no_sense_is_damage(path, change):
    lines = (FIXTURES / "version_2_audit.jsonl").read_bytes().splitlines()
    path.write_bytes(b"\n".join([*lines[:8], sealed(unsealed(lines[8]) | change)]))
    with pytest.raises(JournalError, match=r"Line 9 .* is damaged"):
        read_journal(path)
