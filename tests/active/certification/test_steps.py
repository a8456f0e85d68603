"""What people do in the middle of a job."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from skgrf import ActiveLearner, ActiveSearchQuery, read_journal
from tests.active.certification.pools import IDS, X, Y, finish, sampling, start

GOALS = [{"accuracy": 0.97}, {"recall": 0.9, "target": "emu"}]


def resumed(path, rows=slice(None), ids=None):
    ids = None if ids is None else ids[rows]
    return ActiveLearner(LogisticRegression(), journal=path).fit(X[rows], ids=ids)


@pytest.mark.parametrize("goal", GOALS)
def test_a_job_that_is_killed_at_any_line_asks_for_the_same_rows(path, goal):
    learner = start(path)
    finish(learner.certify(**goal), batch_size=40)
    learner.close()
    lines = path.read_bytes().splitlines(keepends=True)
    for n_lines in range(2, len(lines), 1 if "accuracy" in goal else 5):
        cut = path.with_name(f"{n_lines}.jsonl")
        cut.write_bytes(b"".join(lines[:n_lines]))
        again = resumed(cut)
        n_labeled, rows = len(again.labeled_), again.certify(**goal).query(40)
        assert bool(len(rows)) == (n_labeled < len(learner.labeled_))
        assert rows.tolist() == learner.labeled_[n_labeled:][: len(rows)].tolist()
    assert resumed(path).certifications_[-1].done


def test_a_stored_job_opens_whole(path):
    shutil.copy(
        Path(__file__).parents[1] / "journals" / "version_3_certify.jsonl", path
    )
    (job,) = resumed(path, slice(200)).certifications_
    assert job.done
    assert (job.accuracy, job.confidence) == (0.9, 0.9)
    assert (job.results()["label"] == Y[:200]).mean() >= 0.9
    assert len(read_journal(path).labeled) == job.progress()["n_labeled"][-1]


def test_asking_again_gives_the_same_rows_and_the_same_job():
    learner = start()
    job = sampling(learner)
    for n_rows in 1, 30, 500:
        assert job.query(n_rows).tolist() == job.query(n_rows).tolist()
    assert job.query(30).tolist() == job.pending[:30].tolist()
    assert learner.certify(accuracy=0.97).pending.tolist() == job.pending.tolist()
    assert len(learner.certifications_) == 1
    assert pickle.loads(pickle.dumps(job)).pending.tolist() == job.pending.tolist()
    with pytest.warns(UserWarning, match="unfinished job"):
        learner.certify(accuracy=0.96)


def test_looking_changes_nothing():
    plain, watched = start(), start()
    finish(plain.certify(accuracy=0.97))
    job = watched.certify(accuracy=0.97)
    while not job.done:
        assert job.expected_remaining > 0
        assert job.bound < 0.97
        assert job.summary().startswith("NOT CERTIFIED")
        with pytest.raises(ValueError, match="not done"):
            job.results()
        finish(job, budget=10)
    assert watched.labeled_.tolist() == plain.labeled_.tolist()
    assert (job.expected_remaining, len(job.query(5)), len(job.pending)) == (0, 0, 0)
    assert job.summary().startswith("With 90% confidence, at least 97% of the pool's")
    assert job.progress()["bound"][-1] == job.bound >= 0.97


def test_undo_and_corrections_reopen_a_job():
    learner = start()
    job = finish(learner.certify(accuracy=0.97))
    results, rows = job.results(), learner.undo()
    assert not job.done
    assert set(rows) <= set(job.pending)
    learner.teach(rows, Y[rows])
    pd.testing.assert_frame_equal(job.results(), results)
    learner.teach(rows, ["yak"] * len(rows))
    assert not job.done
    y = Y.copy()
    y[rows] = "yak"
    assert (finish(job, y, batch_size=50).results()["label"] == y).mean() >= 0.97


def test_other_rows_may_be_taught_but_are_no_sample():
    learner = start()
    job = sampling(learner)
    bound, predictions = job.bound, np.array(job._evidence.predictions())
    easy = np.setdiff1d(np.flatnonzero(predictions == Y), learner.labeled_)[:100]
    learner.teach(easy, Y[easy])
    assert job.bound == bound
    assert finish(job).done


def test_a_skipped_row_counts_as_an_error_until_it_is_taught():
    learner = start()
    job = sampling(learner)
    job.query(10)
    rows = job.pending
    learner.teach(rows, Y[rows])
    answered = job.bound
    learner.forget(rows[:3]).skip(rows[:3])
    assert job.bound < answered
    assert not set(rows) & set(job.query(10))
    assert (finish(job).results()["source"][rows[:3]] == "predicted").all()


@pytest.mark.parametrize("goal", GOALS)
def test_a_job_follows_renamed_classes(goal):
    learner = start()
    job = sampling(learner, **goal)
    bound = job.bound
    learner.rename_classes({"emu": "ant"})
    assert job.bound == bound
    results = finish(job, np.where(Y == "emu", "ant", Y), batch_size=50).results()
    assert set(results["label"]) == {"ant", "cat", "dog"}
    assert job.target == ("ant" if "target" in goal else None)


def test_sheets_and_votes_finish_a_job():
    learner = start()
    job = learner.certify(accuracy=0.95)
    while not job.done:
        sheet = job.table(100, IDS)
        assert list(sheet) == ["row", "item", "key", "label"]
        learner.teach_table(sheet.assign(label=Y[sheet["row"]])[::-1], by="first")
    assert set(job.results()["source"]) == {"taught", "voted", "predicted"}
    assert "consensus" in job.summary()


def test_a_job_describes_the_pool_that_it_started_on(path):
    learner = resumed(path, slice(500), IDS).teach(range(20), Y[:20])
    sampling(learner)
    learner.close()
    order = np.random.default_rng(0).permutation(600)
    larger = resumed(path, order, IDS)
    results = finish(larger.certifications_[-1], Y[order]).results()
    assert sorted(results.index) == sorted(IDS[:500])
    assert (results["label"][IDS[:500]] == Y[:500]).mean() >= 0.97
    larger.close()
    smaller = resumed(path, slice(400), IDS)
    kept = smaller.certifications_[-1].results()
    pd.testing.assert_frame_equal(kept.sort_index(), results.sort_index())
    job = smaller.certifications_[-1]
    smaller.forget(smaller.labeled_[20:]).skip(job.pending)
    with pytest.raises(ValueError, match="have left"):
        job.query()
    assert len(smaller.forget(smaller.skipped_).certify(accuracy=0.97).query(1))


def test_a_new_fit_without_a_journal_loses_the_job():
    learner = start()
    job = learner.certify(accuracy=0.9)
    learner.fit(X)
    assert "no longer" in repr(job)
    with pytest.raises(ValueError, match="fitted again"):
        job.query()


def test_each_goal_finds_its_job_again_also_under_an_old_name():
    learner = start()
    jobs = [sampling(learner, **goal) for goal in GOALS]
    bounds = [job.bound for job in jobs]
    learner.rename_classes({"emu": "ant"})
    assert [learner.certify(**goal).bound for goal in GOALS] == bounds
    assert len(learner.certifications_) == 2


@pytest.mark.parametrize("goal", GOALS)
def test_an_early_skip_by_one_person_does_not_hold_up_a_job(goal):
    learner = start()
    job = learner.certify(**goal)
    rows = job.query(3)
    learner.skip(rows, by="first")
    assert finish(job, batch_size=50).done
    assert not set(rows) & set(learner.labeled_)
    assert "3 of them after being skipped" in job.summary()


def test_a_job_that_cannot_go_on_can_be_watched():
    learner = start()
    job = learner.certify(accuracy=0.99)
    learner.skip(range(100, 130))
    assert job.progress()["expected_remaining"][-1] == 600 - 20 - 6


def test_a_forgotten_label_is_not_handed_on_as_a_prediction():
    learner = start().teach(0, "yak")
    job = finish(learner.certify(accuracy=0.9))
    learner.forget(0).skip(0)
    finish(job)
    assert job.results().loc[0, ["label", "source"]].tolist() == [Y[0], "predicted"]


def test_a_target_that_never_turns_up_is_said_to_be_absent():
    job = ActiveLearner(random_state=0).fit(X[:60]).certify(recall=0.9, target="yak")
    finish(job, np.full(60, "other"), batch_size=30)
    assert "the pool has no rows of “yak”. None has been found." in job.summary()
    job = ActiveLearner(random_state=0).fit(X).certify(recall=0.9, target="yak")
    with pytest.raises(ValueError, match="not one of the classes"):
        finish(job)


def test_a_risk_that_is_given_as_the_confidence_is_warned_of():
    with pytest.warns(UserWarning, match=r"confidence=0\.95"):
        start().certify(accuracy=0.9, confidence=0.05)


def test_a_search_gives_its_target():
    learner = ActiveLearner(strategy=ActiveSearchQuery("emu")).fit(X)
    assert learner.certify(recall=0.9).target == "emu"


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({}, "either accuracy or recall"),
        ({"accuracy": 0.9, "recall": 0.9}, "either accuracy or recall"),
        ({"accuracy": 95}, "at most 1"),
        ({"accuracy": "0.9"}, "at most 1"),
        ({"accuracy": 0.9, "confidence": 1}, "confidence"),
        ({"accuracy": 0.9, "target": "cat"}, "takes none"),
        ({"recall": 0.9}, "needs a target"),
        ({"recall": 0.9, "target": "Cat"}, "not one of the classes"),
        ({"recall": 0.9, "target": "catt"}, "not one of the classes"),
        ({"recall": 0.9, "target": ["cat"]}, "one class"),
        ({"recall": 0.9, "target": 1}, "not one of the classes"),
    ],
)
def test_a_bad_goal_starts_nothing(goal, cause):
    learner = start()
    with pytest.raises(ValueError, match=cause):
        learner.certify(**goal)
    assert not learner.certifications_


def test_measurements_are_refused():
    with pytest.raises(TypeError, match="needs a class or tags"):
        ActiveLearner(LinearRegression()).fit(X).certify(accuracy=0.9)
