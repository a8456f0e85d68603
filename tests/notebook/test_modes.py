"""Audits, reviews and changing pools in the widget."""

import numpy as np
import pandas as pd
import pytest

from skgrf import ActiveLearner, GRFClassifier
from skgrf.notebook import LabelingWidget
from tests.notebook.page import keys_of, labels_of, press, shown, start_tagging

X = np.r_[np.linspace(0, 1, 30), np.linspace(5, 6, 30)][:, None]
Y = np.repeat(["low", "high"], 30)


def start(journal=None, rows=slice(None), ids=None):
    learner = ActiveLearner(GRFClassifier(), journal=journal)
    return learner.fit(X[rows], ids=None if ids is None else ids[rows])


def give(widget, label):
    return press(widget, "key", key=keys_of(widget)[label])


def test_an_audit_is_answered_in_order_across_a_restart(tmp_path):
    learner = start(tmp_path / "j").teach([0, 59], ["low", "high"])
    widget = LabelingWidget(learner, mode="audit")
    turn = shown(widget)["turn"]
    assert "at least 1" in press(widget, "audit", n_rows=0)["error"]
    for _ in range(2):
        press(widget, "audit", n_rows=6, turn=turn + 1)
    (audit,) = learner.audits_
    for k, row in enumerate(audit.rows):
        if k == 3:
            widget = LabelingWidget(learner := start(tmp_path / "j"))
        assert (shown(widget)["row"], shown(widget)["done"]) == (row, k)
        question = give(widget, Y[row])
    lower = learner.audits_[0].accuracy().lower
    result = f"100.0% (95% interval {lower:.1%} to 100.0%)"
    assert result in question["content"][0]["text"]
    assert [name for name, _ in question["content"][1]["fields"]][1:] == ["high", "low"]
    assert press(widget, "undo")["progress"] == "5 of 6 audited"
    give(widget, Y[row])
    widget = LabelingWidget(learner.teach(range(9), Y[:9]))
    assert shown(widget)["mode"] == "query"
    assert result in widget._panel.estimate


def test_an_audit_shows_the_same_whatever_the_model_predicts():
    pages = []
    for labelled in [0, 59], [59, 0]:
        learner = start().teach(labelled, ["low", "high"])
        learner.audit(5, random_state=0)
        widget = LabelingWidget(learner)
        pages.append((shown(widget), widget._panel.estimate))
    assert pages[0] == pages[1]


def test_an_audit_from_another_cell_is_taken_up_and_can_be_left():
    widget = LabelingWidget(learner := start().teach([0, 59], ["low", "high"]))
    audit = learner.audit(2, random_state=0)
    assert give(widget, "low")["row"] == audit.rows[0]
    assert press(widget, "switch", mode="query")["row"] == learner.query()[0]
    press(widget, "switch", mode="audit")
    press(widget, "skip")
    assert "None of the audit" in press(widget, "skip")["content"][0]["text"]


def test_a_review_finds_a_wrong_label_and_goes_on_after_a_restart(tmp_path):
    rows = np.arange(0, 60, 3)
    labels = np.where(rows == 12, "high", Y[rows])
    learner = start(tmp_path / "j").teach(rows, labels)
    suspects, widget = learner.suspects(), LabelingWidget(learner, mode="review")
    assert shown(widget)["title"] == "Row 12, now labelled high"
    assert give(widget, "low")["row"] == suspects[1]
    assert press(widget, "skip")["progress"] == "2 of 20 reviewed, 1 changed"
    widget, rest = LabelingWidget(learner := start(tmp_path / "j"), mode="review"), []
    while shown(widget)["open"]:
        rest.append(shown(widget)["row"])
        press(widget, "skip")
    assert sorted(rest) == sorted(suspects[2:])
    assert labels_of(learner) == dict(zip(rows, Y[rows], strict=True))


def test_sequences_have_no_other_mode():
    with pytest.raises(ValueError, match="mode, for sequences, must be"):
        LabelingWidget(start_tagging(), mode="review")


IDS = np.array([f"id{k}" for k in range(60)])


@pytest.mark.parametrize("ids", [IDS, None])
def test_items_of_an_earlier_pool_are_not_labelled(ids):
    widget = LabelingWidget(learner := start(ids=ids), Y, classes=["low"])
    learner.fit(X.copy(), ids=ids)
    widget.refresh()
    learner.fit(X[::-1], ids=None if ids is None else ids[::-1])
    for _ in range(2):
        assert "another pool" in give(widget, "low")["error"]
    assert not learner.history_


def test_items_by_id_follow_their_rows_and_classes_keep_their_keys(tmp_path):
    learner = start(tmp_path / "j", ids=IDS).teach(59, "high").teach(0, "low")
    widget = LabelingWidget(learner, dict(zip(IDS, IDS, strict=True)))
    with pytest.warns(UserWarning, match="No labelled id"):
        learner.fit(X[30:0:-1], ids=IDS[30:0:-1])
    widget.refresh()
    question = shown(widget)
    assert question["title"].endswith(f", id {question['content'][0]['text']}")
    assert keys_of(widget) == {"high": "1", "low": "2"}
    assert "absent id" in press(widget, "key", key="u")["note"]

    start(tmp_path / "j", ids=IDS).teach([5, 50], ["low", "high"])
    assert give(widget, "low")["is_locked_out"]
    assert press(widget, "take_over")["progress"] == "1 of 30 labelled"
    assert labels_of(learner) == {25: "low"}


def test_items_whose_ids_are_in_another_order_are_refused():
    frame = pd.DataFrame({"name": IDS, "text": Y})
    learner = start(rows=slice(None, None, -1), ids=IDS)
    for items in frame, frame.set_index("name")["text"]:
        with pytest.raises(ValueError, match=r"\.loc\[ids\]"):
            LabelingWidget(learner, items)
        assert not shown(LabelingWidget(learner, items[::-1]))["error"]
