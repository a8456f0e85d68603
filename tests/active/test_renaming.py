"""Classes that are renamed or merged midway."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    GRFRegressor,
    KernelCRF,
    MultiLabelGRFClassifier,
    read_journal,
)
from tests.active.pools import GRAPH, POOL, Y, snapshot, start

MERGE = {"cat": "pet", "dog": "pet"}
RENAMES = [MERGE, {"cat": "dog"}, {"cat": "dog", "dog": "cat"}, {"emu": "ape"}]


def renamed(labels, names):
    return np.array([names.get(each, each) for each in labels])


def without_history(learner):
    return snapshot(learner) | {"history": None, "votes": learner.vote_table().to_csv()}


def work(learner, y):
    learner.teach(range(6), y[:6]).skip(6).teach(range(4, 12), y[4:12], by="ann")
    return learner.teach(range(8, 14), y[7:13], by="bo")


@pytest.mark.parametrize("names", RENAMES)
@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_rename_equals_starting_with_the_new_names(path, names, is_fixed):
    old, new = Y, renamed(Y, names)
    classes = {"old": set(old), "new": set(new)} if is_fixed else {}
    learner = work(start(path, classes=classes.get("old")), old)
    before = without_history(learner)
    twin = work(start(classes=classes.get("new")), new)
    assert without_history(learner.rename_classes(names)) == without_history(twin)
    assert_allclose(learner.predict_proba(POOL), twin.predict_proba(POOL))
    # The program that resumes may list either.
    for listed in classes.values() or [None]:
        assert without_history(start(path, classes=listed)) == without_history(twin)
    assert read_journal(path).history == learner.history_
    learner.undo()
    assert without_history(learner) == before
    assert without_history(start(path, classes=classes.get("old"))) == before


@pytest.mark.parametrize("names", RENAMES)
def test_an_audit_follows_a_rename_and_its_undoing(path, names):
    learner = start(path).teach(range(9), Y[:9])
    predicted, audit = learner.predict(POOL), learner.audit(20, random_state=0)
    rows = audit.rows
    learner.teach(rows[:10], Y[rows[:10]]).teach(rows[10:], Y[rows[10:]], by="ann")
    before = audit.accuracy()
    learner.rename_classes(names)
    expected = np.mean(renamed(predicted, names)[rows] == renamed(Y, names)[rows])
    assert audit.accuracy().estimate == expected
    assert start(path).audits_[0].accuracy() == audit.accuracy()
    assert set(audit.class_shares()["class"]) == set(renamed(Y, names))
    accepted = audit.accept(0.01, 0.01)
    assert len(accepted.rows)
    assert (accepted.labels == renamed(predicted, names)[accepted.rows]).all()
    learner.undo()
    assert audit.accuracy() == before


def test_an_audit_equals_one_that_was_made_with_the_new_names():
    names, results = {"cat": "tiger", "emu": "bird"}, []
    for y in Y, renamed(Y, names):
        learner = start().teach(range(9), y[:9])
        audit = learner.audit(20, random_state=0)
        learner.teach(audit.rows, y[audit.rows])
        if y is Y:
            learner.rename_classes(names)
        results.append(audit.accuracy())
    assert results[0] == results[1]


def test_an_audit_that_was_drawn_under_a_rename_follows_its_undoing():
    for names in {"cat": "tiger"}, MERGE:
        learner = start().teach(range(9), Y[:9])
        predicted = learner.predict(POOL)
        audit = learner.rename_classes(names).audit(20, random_state=0)
        learner.undo()
        learner.teach(audit.rows, Y[audit.rows])
        if names is MERGE:
            with pytest.warns(UserWarning, match="merge into 'pet' has been undone"):
                audit.accuracy()
        else:
            assert audit.accuracy().estimate == np.mean((predicted == Y)[audit.rows])


def test_an_old_name_comes_back_only_on_purpose(path):
    y = np.where(POOL < 6, Y, None)
    learner = start(path, y)
    sheet = learner.query_table(3).assign(label=["Cat", "pet", "emu"])
    learner.rename_classes(MERGE).rename_classes({"pet": "tame"})
    with pytest.raises(ValueError, match="'cat' of row 9 has been renamed to 'tame'"):
        learner.teach(9, "cat")
    assert learner.teach_table(sheet).labels_[6:].tolist() == ["tame", "tame", "emu"]
    assert len(learner.teach_table(sheet).labeled_) == 9
    row = np.setdiff1d(POOL[::3], learner.labeled_)[0]
    y[row] = "cat"
    learner = start(path, y)
    assert learner.classes_.tolist() == ["emu", "tame"]
    learner.teach(row, "cat", new_classes=["cat"]).teach(3, "cat")
    assert learner.classes_.tolist() == ["cat", "emu", "tame"]


def test_a_sheet_is_read_in_the_names_of_its_day():
    learner = start().teach(range(3), Y[:3])
    early = learner.query_table(1).assign(label="cat")
    learner.rename_classes({"cat": "dog", "dog": "cat"}).teach_table(early)
    learner.teach_table(learner.query_table(1).assign(label="cat"))
    assert learner.labels_[3:].tolist() == ["dog", "cat"]


def test_numbers_get_names_and_absent_rows_follow(path):
    X, ids = np.arange(12.0)[:, None] ** 2, np.arange(12) + 100
    learner = ActiveLearner(GRFClassifier(), journal=path).fit(X, ids=ids)
    learner.teach([0, 5, 11], [0, 1, 2]).fit(X[:11], ids=ids[:11])
    with pytest.raises(ValueError, match="only numbers or only text"):
        learner.rename_classes({0: "a", 1: "b"})
    learner.rename_classes({0: "a", 1.0: "b", 2: "c"})
    assert learner.fit(X[::-1], ids=ids[::-1]).labels_.tolist() == ["a", "b", "c"]
    assert learner.undo().tolist() == [11, 6, 0]
    assert learner.labels_.tolist() == [0, 1, 2]


def test_a_class_with_no_label_is_renamed_too(path):
    start(path, classes=["cat", "dog"]).teach(0, "cat").rename_classes({"dog": "fox"})
    learner = start(path, classes=["cat", "dog"])
    assert learner.classes_.tolist() == ["cat", "fox"]
    assert not len(learner.undo())
    learner = start(path, classes=["cat", "dog"])
    assert (learner.classes_.tolist(), len(learner.labeled_)) == (["cat", "dog"], 1)


@pytest.mark.parametrize("classes", [None, ["c", "a", "b"]])
def test_tags_merge_and_keep_their_columns(path, classes):
    y = pd.DataFrame(np.nan, POOL, ["c", "a", "b"])
    y[:3] = [[1, 0, 1], [0, 1, 0], [0, 0, 1]]
    model = MultiLabelGRFClassifier(GRAPH)
    learner = ActiveLearner(model, classes=classes, journal=path).fit(POOL, y)
    learner.rename_classes({"c": "z", "b": "z"})
    for _ in range(2):
        assert learner.classes_.tolist() == ["z", "a"]
        assert learner.labels_.tolist() == [[1, 0], [0, 1], [1, 0]]
        learner.fit(POOL, y)
    learner.undo()
    assert learner.classes_.tolist() == ["c", "a", "b"]
    assert learner.labels_.tolist() == y[:3].to_numpy().tolist()


def test_sequences_are_renamed_within_their_scheme(path):
    learner = ActiveLearner(KernelCRF(constraints="bio"), journal=path)
    learner.fit([np.eye(3)] * 2).teach(0, ["B-X", "I-X", None])
    with pytest.raises(ValueError, match="I-X"):
        learner.rename_classes({"B-X": "B-Y"})
    learner.rename_classes({"B-X": "B-Y", "I-X": "I-Y"})
    assert read_journal(path).labels[0].tolist() == ["B-Y", "I-Y", None]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["cat", "dog"], "must be a dict"),
        ({"cow": "cat"}, "'cow' is not a class"),
        ({"cat": None}, "forget its rows"),
        ({"cat": " "}, "forget its rows"),
        ({"cat": ["a", "b"]}, "forget its rows"),
        ({"cat": "Dog"}, "only in case"),
        ({"cat": 1}, "only numbers or only text"),
    ],
)
def test_a_doubtful_rename_is_refused(path, names, message):
    learner = start(path).teach(range(3), Y[:3])
    before = snapshot(learner), path.read_bytes()
    with pytest.raises((TypeError, ValueError), match=message):
        learner.rename_classes(names)
    learner.rename_classes({}).rename_classes({"cat": "cat"})
    assert (snapshot(learner), path.read_bytes()) == before


def test_what_cannot_follow_a_rename_is_told():
    y = np.where(POOL < 3, Y, None)
    with pytest.raises(ValueError, match="strategy__target='pet'"):
        start(y=y, strategy=ActiveSearchQuery("cat")).rename_classes({"cat": "pet"})
    frozen = FrozenEstimator(DummyClassifier().fit(POOL[:, None], Y))
    with pytest.raises(ValueError, match="frozen estimator"):
        ActiveLearner(frozen).fit(POOL[:, None]).rename_classes(MERGE)
    weighted = ActiveLearner(GRFClassifier(GRAPH, class_weight={"cat": 2}))
    with pytest.warns(UserWarning, match="class_weight names 'cat'"):
        weighted.fit(POOL, y).rename_classes(MERGE)
    with pytest.raises(TypeError, match="no class to rename"):
        ActiveLearner(GRFRegressor(GRAPH)).fit(POOL).rename_classes({1: 2})
