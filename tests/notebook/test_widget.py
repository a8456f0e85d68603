"""The kernel's side of the widget, given the messages that the browser would send."""

import base64
import io
import subprocess
import sys
from itertools import count

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from skgrf import (
    ActiveLearner,
    GRFClassifier,
    RiskReductionStop,
    graph_from_edges,
)
from skgrf.notebook import LabelingWidget
from tests.active.pools import Y, start
from tests.notebook.page import (
    history,
    keys_of,
    labels_of,
    names,
    press,
    shown,
    type_ahead,
)


def content_of(items):
    question = shown(LabelingWidget(start(), items))
    assert not question["error"]
    (content,) = question["content"]
    return content


def pixels(content):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(content["png"]))))[..., :3]


def test_label_skip_and_undo():
    learner = start()
    widget = LabelingWidget(learner, classes=["dog", "cat"])
    first = learner.query()[0]
    question = press(widget, "label", index=1)
    assert [each["count"] for each in question["classes"]] == [0, 1]
    assert (learner.labeled_.tolist(), learner.labels_.tolist()) == ([first], ["cat"])
    second = learner.query()[0]
    assert press(widget, "skip")["progress"].endswith("1 skipped")
    assert press(widget, "undo")["title"].startswith(f"Row {second},")
    assert press(widget, "undo")["title"].startswith(f"Row {first},")
    assert not shown(widget)["can_undo"]


def test_a_second_answer_to_one_question_is_dropped():
    learner = start()
    widget = LabelingWidget(learner, classes=["cat"])
    turn = shown(widget)["turn"]
    for _ in range(2):
        press(widget, "label", index=0, turn=turn)
    assert len(learner.history_) == 1


def test_one_key_cannot_undo_a_batch():
    learner = start().teach([0, 1], ["cat", "dog"])
    assert not press(LabelingWidget(learner), "undo")["can_undo"]
    assert len(learner.labeled_) == 2


def test_new_classes_keep_their_keys_and_are_not_doubled(tmp_path):
    widget = LabelingWidget(start(tmp_path / "j"))
    for text in "dog", " cat ", "DOG", "ant":
        press(widget, "new", text=text)
    assert names(widget) == names(LabelingWidget(start(tmp_path / "j")))
    assert names(widget) == ["dog", "cat", "ant"]
    assert "Type the name" in press(widget, "new", text=" ")["error"]


def test_digits_have_their_own_keys_and_new_classes_their_type():
    learner = start()
    widget = LabelingWidget(learner, classes=[2, 0, 11])
    press(widget, "new", text="7")
    assert [each["key"] for each in shown(widget)["classes"]] == ["2", "0", "a", "7"]
    assert learner.labels_.tolist() == [7]
    assert "whole number" in press(widget, "new", text="cat")["error"]


def test_fixed_classes_come_in_their_order():
    widget = LabelingWidget(start(classes=["no", "maybe"]))
    assert (names(widget), shown(widget)["can_add"]) == (["no", "maybe"], False)
    with pytest.raises(ValueError, match="'yes' is not among"):
        LabelingWidget(start(classes=["no"]), classes=["yes"])


def test_a_failed_write_is_shown_and_the_item_stays(tmp_path):
    widget = LabelingWidget(start(tmp_path / "j"), classes=["cat"])
    title = shown(widget)["title"]
    (tmp_path / "j").unlink()
    question = press(widget, "label", index=0)
    assert "could not be written" in question["error"]
    assert (question["title"], question["done"]) == (title, 0)


def test_a_change_from_another_cell_is_not_answered_blindly():
    learner = start()
    widget = LabelingWidget(learner, classes=["cat"])
    learner.teach(learner.query(), ["dog"])
    assert "Another cell" in press(widget, "label", index=0)["error"]
    assert (learner.labels_.tolist(), names(widget)) == (["dog"], ["cat", "dog"])


def test_the_end_of_the_pool():
    widget = LabelingWidget(start().skip(range(39)), classes=["cat"])
    assert not press(widget, "label", index=0)["open"]
    assert press(widget, "label", index=0)["done"] == 1
    assert press(widget, "undo")["open"]


def test_the_estimate_the_budget_and_the_rules():
    learner = start().teach(range(12), Y[:12])
    accuracy = learner.estimator_.leave_one_out().accuracy
    widget = LabelingWidget(learner, budget=14, stop=RiskReductionStop(1, window=1))
    assert f"accuracy {accuracy:.0%} (leave-one-out" in widget._panel.estimate
    press(widget, "label", index=0)
    assert "You can stop, says RiskReductionStop" in widget._panel.estimate
    assert press(widget, "label", index=0)["open"]
    assert "budget is used up" in widget._panel.estimate


def test_a_slow_estimate_is_not_made_for_every_answer(monkeypatch):
    monkeypatch.setattr("skgrf.notebook.widget._accuracy.monotonic", count().__next__)
    widget = LabelingWidget(start().teach(range(12), Y[:12]))
    stale = []
    for _ in range(20):
        press(widget, "label", index=0)
        stale.append("at 12 labels" in widget._panel.estimate)
    assert stale == [True] * 18 + [False] * 2


def test_another_model_is_judged_by_its_guesses():
    X = np.linspace(-1, 1, 40)[:, None]
    learner = ActiveLearner(LogisticRegression()).fit(X).teach([0, 39], [0, 1])
    widget, hits = LabelingWidget(learner), []
    for k in range(12):
        hits.append(learner.predict(X[learner.query()])[0] == k % 2)
        press(widget, "label", index=k % 2)
    press(widget, "undo")
    assert (
        f"{np.mean(hits[:11]):.0%} (guesses at the last 11 " in widget._panel.estimate
    )


def test_text_and_tables():
    assert content_of(["<b>\udc80"] * 40) == {"kind": "text", "text": "<b>?"}
    frame = pd.DataFrame({"n": [10**9] * 40, "x": 0.1 + 0.2, "gap": np.nan})
    fields = [["n", "1000000000"], ["x", "0.3"], ["gap", "(missing)"]]
    assert content_of(frame)["fields"] == fields
    assert content_of(sparse.csr_array([[0, 2]] * 40))["fields"] == [["1", "2"]]
    assert content_of(np.zeros((40, 600)))["fields"][-1] == ["…", "and 100 more"]


def test_by_default_the_pool_is_shown():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 0.5, 0.5]}, index=[7, 8, 9])
    learner = ActiveLearner().fit(frame).skip([0, 2])
    assert shown(LabelingWidget(learner))["content"][0]["fields"][0] == ["a", "2"]
    graph = graph_from_edges([("a", "b"), ("b", "c")])
    learner = ActiveLearner(GRFClassifier(graph)).fit(graph.nodes).skip([0, 2])
    assert shown(LabelingWidget(learner))["title"] == "Row 1, node b"
    items = {"c": "C", "b": "B", "a": "A"}
    assert shown(LabelingWidget(learner, items))["content"][0]["text"] == "B"


def test_images(tmp_path):
    grey = pixels(content_of([np.array([[-8, 0, 8]])] * 40))
    assert grey[0, :, 0].tolist() == [0, 128, 255]
    colour = np.full((2, 3, 3), [51, 0, 102], np.uint8)
    Image.fromarray(colour).save(file := tmp_path / "item.png")
    for item in colour, colour / 255, Image.fromarray(colour), file, file.read_bytes():
        assert (pixels(content_of([item] * 40)) == colour).all()


@pytest.mark.parametrize("returned", [lambda lines: None, lambda lines: lines])
def test_a_function_may_plot(returned):
    assert content_of(lambda row: returned(plt.plot([0, row])))["kind"] == "image"
    assert not plt.get_fignums()


def test_an_item_that_cannot_be_shown_can_be_skipped():
    widget = LabelingWidget(start(), lambda row: 1 / 0)
    assert "ZeroDivisionError" in shown(widget)["error"]
    assert press(widget, "skip")["progress"].endswith("1 skipped")


def test_the_extras_are_needed_only_when_used():
    script = """
import sys
sys.modules.update(dict.fromkeys("anywidget ipywidgets matplotlib PIL".split()))
import skgrf.notebook
skgrf.notebook.LabelingWidget
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert "needs the notebook extra" in result.stderr


def test_a_misspelt_class_goes_when_it_is_undone():
    widget = LabelingWidget(start(), classes=["fig"])
    press(widget, "new", text="pera")
    press(widget, "undo")
    press(widget, "new", text="pear")
    assert names(widget) == ["fig", "pear"]


@pytest.mark.parametrize(
    ("classes", "keys"),
    [
        (["cat", "dog"], "12"),
        (["unclear", "0", "1", "2"], "a012"),
        ([10, 1, -1], "a1b"),
        ([1.0, 0.0], "10"),
        (["01", "1"], "a1"),
        (["B", "b", "O"], "b1o"),
        ({"pear", "fig", "apple"}, "123"),
    ],
)
def test_the_keys_of_classes(classes, keys):
    found = keys_of(LabelingWidget(start(), classes=classes))
    assert "".join(found.values()) == keys
    assert not isinstance(classes, set) or list(found) == sorted(classes)


def test_a_class_named_like_a_tool_gets_that_key():
    widget = LabelingWidget(learner := start(), classes=["S", "U", "N"])
    for key in "sun<>":
        press(widget, "key", key=key)
    assert (learner.labels_.tolist(), len(learner.skipped_)) == (["S", "U"], 1)


def test_a_new_digit_takes_its_key_and_says_so():
    widget = LabelingWidget(start(), classes=["cat", "dog"])
    assert "class cat now has the key A" in press(widget, "new", text="1")["note"]
    assert keys_of(widget) == {"cat": "a", "dog": "2", "1": "1"}


@pytest.mark.parametrize(
    ("classes", "text", "label"),
    [([], "7", 7), ([], "007", "007"), (["a"], "7", "7"), ([True], "false", False)],
)
def test_the_type_of_a_typed_class(classes, text, label):
    press(LabelingWidget(learner := start(), classes=classes), "new", text=text)
    assert repr(learner.labels_.tolist()) == repr([label])


def test_text_is_not_offered_beside_numbers():
    with pytest.raises(ValueError, match="1 and '1' cannot be used together"):
        LabelingWidget(start().teach(0, 1), classes=["1"])


def test_a_fixed_class_can_be_typed():
    widget = LabelingWidget(learner := start(classes=["cat", "dog"]))
    assert press(widget, "new", text="emu")["typed"] == "emu"
    press(widget, "new", text="Dog")
    assert learner.labels_.tolist() == ["dog"]


def test_a_slip_and_its_undo_need_not_wait_for_the_page():
    widget = LabelingWidget(learner := start(), classes=["cat", "dog"])
    row = shown(widget)["row"]
    assert type_ahead(widget, "1u2")["n_ignored"] == 0
    assert labels_of(learner) == {row: "dog"}
    # The second key is for no row, so the third is no undo of the first.
    assert type_ahead(widget, "11u")["n_ignored"] == 2
    assert learner.labels_.tolist() == ["dog", "cat"]


def test_undo_says_what_it_undoes_before_it_does():
    widget = LabelingWidget(learner := start(), classes=["cat", "dog"])
    learner.teach(4, "cat").teach(4, "dog")
    assert press(widget, "undo")["undo"] == "row 4, node 4 changed from cat to dog"
    question = type_ahead(widget, "uu")
    assert (question["n_ignored"], labels_of(learner)) == (1, {4: "cat"})
    assert question["note"] == "Undone: row 4, node 4 changed from cat to dog."
    assert question["title"] == "Row 4, node 4, now labelled cat"


def test_the_history_reaches_every_answer():
    learner = start().teach(range(35), Y[:35]).skip(35)
    widget = LabelingWidget(learner, [f"Item {chr(200 + k)}!" for k in range(40)])
    rows = [line["row"] for page in (0, 1) for line in history(widget, page=page)]
    assert rows == [35, *range(35)]
    assert [line["row"] for line in history(widget, "skipped")] == [35]
    (line,) = history(widget, " ROW 7,")
    assert (line["label"], line["preview"]["text"]) == ("dog", f"Item {chr(207)}!")
    press(widget, "open", row=7)
    assert not press(widget, "skip")["is_revising"]
    press(widget, "open", row=7)
    press(widget, "label", index=0)
    assert (labels_of(learner)[7], len(learner.history_)) == ("cat", 37)


@pytest.mark.parametrize(
    ("item", "text"),
    [(gap, "(missing)") for gap in (None, np.nan, pd.NA, pd.NaT)]
    + [(void, "(empty)") for void in ("", " \n", b"", [], np.zeros((0, 3)))],
)
def test_a_missing_or_empty_item(item, text):
    assert content_of([item] * 40) == {"kind": "lack", "text": text}


@pytest.mark.parametrize("column", ["a", ["a"]])
def test_items_with_the_index_of_the_pool_reversed(column):
    frame = pd.DataFrame({"a": np.arange(6.0), "b": 1})
    learner = ActiveLearner().fit(frame)
    with pytest.raises(ValueError, match="paired by position"):
        LabelingWidget(learner, frame[column][::-1])


def test_a_widget_that_has_fallen_behind_takes_the_journal_back(tmp_path):
    widget = LabelingWidget(learner := start(tmp_path / "j"), classes=["cat"])
    start(tmp_path / "j").teach(3, "dog")
    assert press(widget, "label", index=0)["is_locked_out"]
    row = press(widget, "take_over")["row"]
    press(widget, "label", index=0)
    assert (
        labels_of(start(tmp_path / "j")) == labels_of(learner) == {3: "dog", row: "cat"}
    )


def test_part_of_a_name_that_becomes_a_class_is_pointed_out():
    widget = LabelingWidget(start(), classes=["card_arrival", "card_delivery"])
    note = press(widget, "new", text="card_d")["note"]
    assert "card_d is now a class of its own. If you meant card_delivery" in note
    for text in ["card_d", "Card_Arrival", "refund"]:
        assert press(widget, "new", text=text)["note"] == ""
