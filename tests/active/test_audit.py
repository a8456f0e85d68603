"""Audits through the learner."""

import copy
import pickle

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skgrf import ActiveLearner, GRFClassifier, KernelCRF

X, CODES = make_blobs(
    [340, 200, 60], centers=[[0, 0], [4, 0], [2, 4]], random_state=0, shuffle=True
)
Y = np.array(["cat", "dog", "emu"])[CODES]
IDS = np.array([f"r{row}" for row in range(len(X))])


def start(journal=None, estimator=None, ids=None):
    learner = ActiveLearner(estimator or GRFClassifier(), journal=journal)
    return learner.fit(X, ids=ids).teach(np.arange(30), Y[:30])


def answered(learner, n_rows=150, seed=0):
    audit = learner.audit(n_rows, random_state=seed)
    learner.teach(audit.rows, Y[audit.rows])
    return audit


def report(audit):
    shares, accepted = audit.class_shares(), audit.accept(0.9)
    return {
        "accuracy": dict(audit.accuracy()),
        "shares": {name: column.tolist() for name, column in shares.items()},
        "accepted": dict(zip(accepted.rows.tolist(), accepted.labels, strict=True)),
    }


@pytest.mark.parametrize(
    "estimator",
    [
        GRFClassifier(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        RidgeClassifier(),
    ],
    ids=["field", "pipeline", "no probabilities"],
)
def test_it_measures_the_predictions_made_before_its_labels(estimator):
    learner = start(estimator=estimator)
    frozen = learner.predict(X)
    audit = answered(learner)
    assert len(set(audit.rows) - set(range(30))) == 150
    assert (learner.predict(X) != frozen).any()
    accuracy, accepted = audit.accuracy(), audit.accept(0.85)
    assert accuracy.estimate == np.mean((frozen == Y)[audit.rows])
    assert accuracy.lower < np.mean((frozen == Y)[30:]) < accuracy.upper
    assert len(accepted.rows) > 200
    assert not set(accepted.rows) & set(learner.labeled_)
    assert (accepted.labels == frozen[accepted.rows]).all()


def test_a_census_gives_the_truth():
    learner = start()
    accuracy = np.mean((learner.predict(X) == Y)[30:])
    audit = answered(learner, 10**6)
    assert list(audit.accuracy().values()) == [accuracy] * 3
    for column in "share", "lower", "upper":
        assert audit.class_shares()[column] == pytest.approx(np.bincount(CODES) / 600)
    assert not len(audit.accept().rows)
    with pytest.raises(ValueError, match="no prediction to audit"):
        learner.audit(1)


def test_every_unlabelled_row_is_as_likely_to_be_drawn():
    learner = ActiveLearner(GRFClassifier()).fit(X[:13]).teach([0, 1], ["a", "b"])
    learner.skip(2)
    rows = [learner.audit(5, random_state=seed).rows for seed in range(200)]
    counts = np.bincount(np.ravel(rows))
    assert not counts[:3].any()
    assert np.abs(counts[3:] - 100).max() < 25
    assert (learner.audit(5, random_state=0).rows == rows[0]).all()


def test_a_closed_audit_is_a_smaller_audit(path):
    learner = start(path)
    is_right = learner.predict(X) == Y
    audit = learner.audit(150, random_state=0)
    with pytest.raises(ValueError, match="None of the audit's 150 rows"):
        audit.accuracy()
    rows = audit.rows
    learner.teach(rows[:60], Y[rows[:60]])
    assert repr(audit) == "<Audit of 150 rows, 90 pending>"
    audit.close()
    half, whole = audit.accuracy(), answered(start()).accuracy()
    assert half.estimate == is_right[rows[:60]].mean()
    assert whole.upper - whole.lower < half.upper - half.lower
    learner.teach(rows[60:], Y[rows[60:]]).undo()
    resumed = ActiveLearner(LogisticRegression(), journal=path).fit(X)
    for each in audit, resumed.audits_[-1]:
        assert (repr(each), each.accuracy()) == ("<Audit of 60 rows, 0 pending>", half)


def test_rows_passed_over_before_closing_count_as_skipped():
    closed, skipped = start(), start()
    rows = closed.audit(40, random_state=0).rows
    closed.teach(rows[5:30], Y[rows[5:30]]).audits_[0].close()
    skipped.audit(40, random_state=0)
    skipped.skip(rows[:5]).teach(rows[5:30], Y[rows[5:30]]).audits_[0].close()
    assert closed.audits_[0].accuracy() == skipped.audits_[0].accuracy()
    assert closed.audits_[0].rows.tolist() == rows[:30].tolist()


def test_closing_an_audit_with_no_answer_cancels_it(path):
    start(path).audit(10).close()
    assert ActiveLearner(journal=path).fit(X).audits_ == []


@pytest.mark.parametrize("method", ["accuracy", "class_shares", "accept"])
def test_answering_only_the_easy_rows_is_refused(method):
    learner = start()
    is_right = learner.predict(X) == Y
    audit = learner.audit(150, random_state=0)
    easy = audit.rows[is_right[audit.rows]]
    learner.teach(easy, Y[easy])
    with pytest.raises(ValueError, match=r"still pending.*audit\.pending"):
        getattr(audit, method)()


def test_skipping_the_hard_rows_flatters_no_bound():
    learner = start()
    is_right = learner.predict(X) == Y
    audit = answered(learner)
    honest, hard = report(audit), audit.rows[~is_right[audit.rows]]
    learner.forget(hard).skip(hard)
    skipping = report(audit)
    assert len(hard)
    assert skipping["accuracy"]["lower"] == honest["accuracy"]["lower"]
    assert skipping["accepted"] == honest["accepted"]
    assert np.less_equal(skipping["shares"]["lower"], honest["shares"]["lower"]).all()
    assert np.less_equal(honest["shares"]["upper"], skipping["shares"]["upper"]).all()


def test_rows_skipped_beforehand_may_be_of_any_class():
    learner = start()
    learner.skip(np.setdiff1d(np.flatnonzero(Y == "emu"), learner.labeled_))
    shares = answered(learner).class_shares()
    assert shares["lower"][2] < 0.1 < shares["upper"][2]


def test_a_class_first_met_in_the_audit_gets_its_share():
    known = np.flatnonzero(Y != "cat")[:30]
    learner = ActiveLearner(GRFClassifier()).fit(X).teach(known, Y[known])
    audit = answered(learner)
    shares = audit.class_shares()
    assert shares["class"].tolist() == ["cat", "dog", "emu"]
    assert shares["share"][0] == pytest.approx(
        np.mean(Y[audit.rows] == "cat") * 570 / 600, abs=0.02
    )
    assert shares["lower"][0] <= 340 / 600 <= shares["upper"][0]
    assert audit.accuracy().upper < 0.55


def test_a_listed_class_that_was_never_met_has_an_upper_bound():
    learner = ActiveLearner(GRFClassifier(), classes=["ant", "cat", "dog", "emu"])
    shares = answered(learner.fit(X).teach(np.arange(30), Y[:30])).class_shares()
    assert shares["share"][0] == shares["lower"][0] == 0 < shares["upper"][0] < 0.03


def test_corrections_count_and_other_labels_do_not():
    learner = start()
    is_right = learner.predict(X) == Y
    audit = answered(learner)
    before = report(audit)
    learner.teach(audit.rows[is_right[audit.rows]][0], "yak")
    assert audit.accuracy().estimate == pytest.approx(
        before["accuracy"]["estimate"] - 1 / 150
    )
    learner.undo()
    learner.teach(0, "yak")
    with pytest.warns(UserWarning, match="classes have changed"):
        assert audit.class_shares()["lower"][3] == 1 / 600
    learner.undo()
    assert report(audit) == before
    later = list(before["accepted"])[:5]
    learner.teach(later, Y[later])
    assert report(audit)["shares"] == before["shares"]
    assert set(report(audit)["accepted"]) <= set(before["accepted"]) - set(later)


def test_it_survives_a_restart_with_another_estimator(path):
    learner = start(path)
    audit = learner.audit(150, random_state=0)
    learner.teach(audit.rows[:70], Y[audit.rows[:70]])
    resumed = ActiveLearner(LogisticRegression(), journal=path).fit(X)
    (back,) = resumed.audits_
    assert back.pending.tolist() == audit.rows[70:].tolist()
    resumed.teach(back.pending, Y[back.pending])
    assert report(back) == report(answered(start()))
    assert [len(resumed.undo()) for _ in range(4)] == [80, 70, 30, 0]
    assert len(resumed.audits_) == 1


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))]
)
@pytest.mark.parametrize("solver", ["direct", "cg"])
def test_a_copy_has_its_own_audits_and_labels(duplicate, solver):
    learner = start(estimator=GRFClassifier(solver=solver))
    audit, picks = learner.audit(50, random_state=0), learner.query(3)
    twin = duplicate(learner)
    assert twin.query(3).tolist() == picks.tolist()
    with pytest.warns(UserWarning, match="audit number 2"):
        twin.teach(audit.rows, Y[audit.rows]).audit(5)
    assert [len(each.pending) for each in twin.audits_] == [0, 5]
    assert [len(each.pending) for each in learner.audits_] == [50]
    assert learner.query(3).tolist() == picks.tolist()


def test_it_follows_its_rows_into_a_changed_pool(path):
    learner = start(path, ids=IDS)
    audit = answered(learner)
    before, sample = report(audit), IDS[audit.rows]
    order = np.random.default_rng(0).permutation(600)[:550]
    ids = np.r_[["new"], IDS[order]]
    learner.fit(np.r_[X[:1], X[order]], ids=ids)
    after = report(audit)
    assert ids[audit.rows].tolist() == [each for each in sample if each in ids]
    assert (after["accuracy"], after["shares"]) == (
        before["accuracy"],
        before["shares"],
    )
    was = {IDS[row]: label for row, label in before["accepted"].items()}
    now = {ids[row]: label for row, label in after["accepted"].items()}
    assert now
    assert now.items() < was.items()


def test_rows_that_leave_unanswered_count_as_skipped(path):
    learner, twin = start(path, ids=IDS), start()
    audit, other = (each.audit(150, random_state=0) for each in (learner, twin))
    twin.skip(other.rows[:5]).teach(other.pending, Y[other.pending])
    kept = np.delete(np.arange(600), audit.rows[:5])
    learner.fit(X[kept], ids=IDS[kept]).teach(audit.pending, Y[kept][audit.pending])
    assert audit.accuracy() == other.accuracy()
    learner.fit(X, ids=IDS)
    assert audit.pending.tolist() == other.rows[:5].tolist()


def test_a_fit_with_no_journal_ends_the_audit():
    learner = start()
    audit = answered(learner)
    learner.fit(X)
    assert "no longer" in repr(audit)
    with pytest.raises(ValueError, match="fitted again"):
        audit.accuracy()


def test_bad_calls_are_refused():
    with pytest.raises(ValueError, match="no label"):
        ActiveLearner().fit(X).audit(5)
    with pytest.raises(TypeError, match="sequences"):
        ActiveLearner(KernelCRF()).fit([X[:5], X[5:9], X[9:12]]).audit(1)
    learner = start()
    with pytest.raises(ValueError, match="n_rows"):
        learner.audit(0)
    assert not learner.audits_
    audit = answered(learner)
    with pytest.raises(ValueError, match="confidence"):
        audit.accuracy(95)
    with pytest.raises(ValueError, match="precision"):
        audit.accept(95)
