"""A sheet for each person, and votes that come back by any road, in any order."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from skgrf import ActiveLearner, GRFClassifier, read_journal
from tests.active.pools import POOL, Y, start

TEAM = ["ann", "bo", 7]


def filled(sheet):
    return sheet.assign(label=Y[sheet["row"]])


def test_the_sheets_share_a_part_and_nothing_else():
    learner = start().teach(range(4), Y[:4], by="ann")
    sheets = learner.query_tables(TEAM, 10, overlap=0.3)
    assert list(sheets) == TEAM
    counts = pd.concat(sheets.values())["row"].value_counts()
    assert counts.value_counts().to_dict() == {1: 21, 3: 3}
    assert not set(sheets["ann"]["row"]) & {0, 1, 2, 3}
    for person, sheet in sheets.items():
        assert sheet["voted by"].tolist() == [person] * 10
        assert 0 < (counts[sheet["row"][:5]] == 3).sum() < 3
        assert_frame_equal(learner.query_tables(TEAM, 10, overlap=0.3)[person], sheet)


def test_a_pool_that_runs_out_leaves_second_opinions():
    learner = start().teach(range(38), Y[:38], by="ann")
    sheets = learner.query_tables(["ann", "bo"], 5, overlap=0.4)
    assert sorted(sheets["ann"]["row"]) == [38, 39]
    assert len(sheets["bo"]) == 5
    empty = learner.teach(POOL, Y).query_tables(["bo"], 5)["bo"]
    assert empty.columns.tolist() == ["row", "node", "voted by", "key", "label"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_sheets_come_back_as_votes_in_part_twice_or_together(tmp_path, suffix):
    learner, team = start(classes=set(Y)), [*TEAM, "=1+1", "008"]
    sheets = {k: filled(e) for k, e in learner.query_tables(team, 5).items()}
    file = tmp_path / f"sheet{suffix}"
    for table in sheets["bo"][:2], sheets[7], sheets[7], pd.concat(sheets.values()):
        (table.to_csv if suffix == ".csv" else table.to_excel)(file, index=False)
        learner.teach_table(file)
    assert learner.annotators()["answers"].to_dict() == dict.fromkeys(team, 5)
    assert len(learner.history_) == 25
    assert set(learner.results()["source"]) == {"voted", "predicted"}


def test_an_old_sheet_undoes_neither_a_correction_nor_a_forgetting():
    learner = start(classes=set(Y))
    sheet = learner.query_table(3, by="ann").assign(label="cat")
    first, second, third = sheet["row"]
    learner.teach_table(sheet).teach(first, "dog", by="ann").forget(second, by="ann")
    learner.teach(third, "dog", by="bo")
    with pytest.warns(UserWarning, match=f"stay forgotten: {first}, {second}\\."):
        learner.teach_table(sheet)
    learner.teach_table(sheet, overwrite=True)
    assert set(learner.vote_table()["ann"]) == {"cat"}


def test_whose_sheet_it_is_must_be_clear():
    learner = start(classes=set(Y))
    sheet = filled(learner.query_table(2, by="ann"))
    with pytest.raises(ValueError, match="says 'ann', and by is 'bo'"):
        learner.teach_table(sheet, by="bo")
    with pytest.raises(ValueError, match="'voted by' is empty"):
        learner.teach_table(sheet.assign(**{"voted by": ["ann", None]}))
    with pytest.raises(ValueError, match="'voted by' is empty or gone"):
        learner.teach_table(sheet.drop(columns="voted by"))
    assert not learner.history_
    learner.teach_table(sheet.assign(**{"voted by": [" Ann", None]}), by="ann")
    learner.teach_table(sheet.drop(columns="voted by"), by="bo")
    learner.teach_table(sheet.drop(columns=["voted by", "key"]))
    assert [e["by"] for e in learner.history_[::2]] == ["ann", "bo", None]


def test_an_items_own_column_names_no_one():
    learner = start(classes=set(Y))
    learner.teach_table(filled(learner.query_table(2, pd.DataFrame({"Voted by": Y}))))
    assert "by" not in learner.history_[0]


def test_a_consensus_is_not_taught_back_as_a_decision():
    learner = start().teach(POOL, Y, by="ann")
    with pytest.raises(ValueError, match="'voted'"):
        learner.teach_table(learner.results().rename_axis("row"))


@pytest.mark.parametrize(
    ("people", "overlap", "message"),
    [
        ("ann", 0.2, "a list of names"),
        ([], 0.2, "one or more"),
        (["ann", "ann"], 0.2, "each once"),
        (["ann", "Ann"], 0.2, "only in case"),
        (["ann"], 10, "from 0 to 1"),
    ],
)
def test_a_doubtful_team_is_refused(people, overlap, message):
    with pytest.raises((TypeError, ValueError), match=message):
        start().query_tables(people, 5, overlap=overlap)


X = np.random.default_rng(0).normal(size=(30, 2))
VOTES = st.dictionaries(
    st.tuples(st.integers(0, 11), st.sampled_from(TEAM)),
    st.sampled_from(Y[:3].tolist()),
    min_size=8,
    max_size=18,
)


@settings(max_examples=10)
@given(VOTES, st.data())
def test_the_same_votes_give_the_same_consensus_by_any_road(votes, data):
    check_any_road(GRFClassifier(), votes, data)


@settings(max_examples=2)
@given(VOTES, st.data())
def test_the_stack_too_depends_on_the_votes_alone(votes, data):
    check_any_road(None, votes, data)


def check_any_road(estimator, votes, data):
    def resume():
        options = {"classes": set(Y), "journal": path, "random_state": 0}
        return ActiveLearner(estimator, **options).fit(X)

    rows, people = zip(*votes, strict=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "whole.jsonl")
        whole = resume().teach(rows, list(votes.values()), by=people)
        whole.close()
        path = Path(folder, "parts.jsonl")
        learner = resume()
        sheets = learner.query_tables(TEAM, len(X), overlap=1)
        for row, person in data.draw(st.permutations(list(votes))):
            road = data.draw(st.sampled_from(["code", "sheet", "restart", "query"]))
            label, sheet = votes[row, person], sheets[person]
            if road == "sheet":
                sheet[sheet["row"] == row].assign(label=label).to_csv(f"{path}.csv")
                learner.teach_table(f"{path}.csv").teach_table(f"{path}.csv")
                continue
            if road == "restart":
                learner = resume()
            learner.teach(row, "cat", by=person)
            if road == "query":
                learner.query(2, by=person)
            learner.teach(row, label, by=person)
        learner.close()
        stored = (read_journal(each.journal) for each in (whole, learner))
        first, second = (dict(zip(e.labeled, e.labels, strict=True)) for e in stored)
        assert first == second
    expected, results = whole.results(), learner.results()
    is_voted = expected["source"] == "voted"
    assert_frame_equal(results[is_voted], expected[is_voted], atol=1e-6)
    assert_allclose(learner.predict_proba(X), whole.predict_proba(X), atol=1e-6)
    assert_frame_equal(learner.annotators(), whole.annotators(), atol=1e-6)
