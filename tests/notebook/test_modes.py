"""Audits, reviews and changing pools in the widget."""

import numpy as np
import pandas as pd
import pytest

from skgrf import ActiveLearner, GRFClassifier
from skgrf.notebook import LabelingWidget
from tests.notebook.page import Page, labels_of, shown, start_tagging

X = np.r_[np.linspace(0, 1, 30), np.linspace(5, 6, 30)]
X = np.c_[X, np.random.default_rng(0).uniform(0, 0.01, 60)]
Y = np.repeat(["low", "high"], 30)
IDS = np.array([f"id{k}" for k in range(60)])


def start(journal=None, rows=slice(None), ids=None):
    learner = ActiveLearner(GRFClassifier(), journal=journal)
    return learner.fit(X[rows], ids=None if ids is None else ids[rows])


def auditing(n_rows, journal=None):
    learner = start(journal).teach([0, 59], ["low", "high"])
    page = Page(LabelingWidget(learner, mode="audit"))
    return learner, page.do("audit", n_rows=n_rows)


def texts(page):
    return " ".join(each.get("text", "") for each in page["content"])


def test_an_audit_is_answered_in_order_across_a_restart(tmp_path):
    learner, page = auditing(0, tmp_path / "j")
    assert "at least 1" in page["error"]
    for _ in range(2):
        page.send("audit", n_rows=6)
    (audit,) = learner.audits_
    for k, row in enumerate(audit.rows):
        if k == 3:
            page = Page(LabelingWidget(learner := start(tmp_path / "j")))
        assert (page.look()["row"], page["done"]) == (row, k)
        page.give(Y[row]) if k else page.type(["Skip"])
    assert texts(page).startswith("5 of 5 right, 1 skipped.")
    assert f"{learner.audits_[0].accuracy().lower:.1%} to 100.0%" in texts(page)
    assert [name for name, _ in page["content"][-1]["fields"]][1:] == ["high", "low"]
    assert page.type(["Undo"])["progress"] == "5 of 6 audited"
    page.give(Y[row])
    assert shown(LabelingWidget(learner))["mode"] == "query"


def test_an_audit_is_cancelled_ended_and_repeated():
    learner, page = auditing(9)
    assert page["end_audit"] == "Cancel the audit"
    assert page.do("end_audit")["can_audit"] and not learner.audits_
    page.do("audit", n_rows=9)
    assert page.give(Y[page["row"]])["end_audit"] == "End the audit here"
    assert texts(page.do("end_audit")).startswith("1 of 1 right.")
    assert "that audit alone" in page["advice"]
    assert page.do("audit", n_rows=3)["progress"] == "0 of 3 audited"


def test_an_audit_needs_a_label():
    page = Page(LabelingWidget(start(), mode="audit")).do("audit", n_rows=5)
    assert "Label some rows first" in page["error"]


def test_classes_that_were_merged_after_an_audit_are_told_of():
    learner, page = auditing(6)
    while page["row"] is not None:
        page.give(Y[page["row"]])
    learner.teach(learner.labeled_, ["low"] * 8)
    assert "classes have changed" in texts(page.do("switch", mode="audit"))


def test_an_audited_row_shows_the_same_whatever_the_model_predicts():
    pages = []
    for labelled in [0, 59], [59, 0]:
        learner = start().teach(labelled, ["low", "high"])
        learner.audit(58, random_state=0)
        pages.append(shown(LabelingWidget(learner)))
        assert not Page(LabelingWidget(learner, mode="query")).having("is_suggested")
    assert pages[0] == pages[1]


def test_an_audit_from_another_cell_is_taken_up_and_can_be_left():
    page = Page(LabelingWidget(learner := start().teach([0, 59], ["low", "high"])))
    audit = learner.audit(2, random_state=0)
    assert page.give("low")["row"] == audit.rows[0]
    assert page.do("switch", mode="query")["row"] == learner.query()[0]
    page.do("switch", mode="audit").type(["Skip", "Skip"])
    assert "No row was answered" in texts(page)


def test_a_review_finds_a_wrong_label_and_goes_on_after_a_restart(tmp_path):
    rows = np.arange(0, 60, 3)
    labels = np.where(rows == 12, "high", Y[rows])
    learner = start(tmp_path / "j").teach(rows, labels)
    suspects, page = learner.suspects(), Page(LabelingWidget(learner, mode="review"))
    assert page["title"] == "Row 12, now labelled high"
    assert page.give("low")["row"] == suspects[1]
    assert page.type(["Skip"])["progress"] == "2 of 20 reviewed, 1 changed"
    page = Page(LabelingWidget(learner := start(tmp_path / "j"), mode="review"))
    rest = []
    while page["row"] is not None:
        rest.append(page["row"])
        page.type(["Skip"])
    assert sorted(rest) == sorted(suspects[2:])
    assert labels_of(learner) == dict(zip(rows, Y[rows], strict=True))


def test_sequences_have_no_other_mode():
    with pytest.raises(ValueError, match="of a sequence, must be"):
        LabelingWidget(start_tagging(), mode="review")


@pytest.mark.parametrize("ids", [IDS, None])
def test_items_of_an_earlier_pool_are_not_labelled(ids):
    widget = LabelingWidget(learner := start(ids=ids), Y, classes=["low"])
    learner.fit(X.copy(), ids=ids)
    widget.refresh()
    learner.fit(X[::-1], ids=None if ids is None else ids[::-1])
    for _ in range(2):
        assert "another pool" in Page(widget).give("low")["error"]
    assert not learner.history_


def test_items_by_id_follow_their_rows_and_classes_keep_their_keys(tmp_path):
    learner = start(tmp_path / "j", ids=IDS).teach(59, "high").teach(9, "low")
    page = Page(
        LabelingWidget(learner.teach(0, "low"), dict(zip(IDS, IDS, strict=True)))
    )
    learner.fit(X[30:0:-1], ids=IDS[30:0:-1])
    page.widget.refresh()
    assert page.look()["title"].endswith(f", id {texts(page)}")
    assert page.keys == {"high": "1", "low": "2"}
    assert "left the pool" in page.type(["Undo"])["note"]

    start(tmp_path / "j", ids=IDS).teach([5, 50], ["low", "high"])
    assert page.give("low")["remedy"] == "Take over"
    assert page.do("take_over")["progress"] == "2 of 30 labelled"
    assert labels_of(learner) == {21: "low", 25: "low"}


def test_items_whose_ids_are_in_another_order_are_refused():
    frame = pd.DataFrame({"name": IDS, "text": Y})
    learner = start(rows=slice(None, None, -1), ids=IDS)
    for items in frame, frame.set_index("name")["text"]:
        with pytest.raises(ValueError, match=r"\.loc\[ids\]"):
            LabelingWidget(learner, items)
        assert not shown(LabelingWidget(learner, items[::-1]))["error"]
