"""The kernel's side of the widget for numbers, tags and a search."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skgrf import (
    ActiveLearner,
    ActiveSearchQuery,
    GRFClassifier,
    GRFRegressor,
    MultiLabelGRFClassifier,
)
from skgrf.notebook import GraphDisplay, LabelingWidget
from tests.notebook.page import (
    InOrder,
    history,
    keys_of,
    names,
    press,
    shown,
    type_ahead,
)

X = np.arange(30.0)[:, None]


def start(estimator, **options):
    return ActiveLearner(estimator, InOrder(), **options).fit(X)


def labels_of(widget):
    controller = widget._controller
    return {row: controller.label_of(row) for row in controller.learner.labeled_}


def chosen(widget):
    return [names(widget)[k] for k in shown(widget)["chosen"]]


def save(widget, keys):
    for key in keys:
        press(widget, "key", key=key)
    return press(widget, "save")


@pytest.mark.parametrize("estimator", [GRFRegressor(), Ridge()])
def test_numbers_are_taught_corrected_skipped_and_undone(estimator):
    widget = LabelingWidget(start(estimator), budget=3)
    for text in " 3,5", "0", "1234.56789":
        question = press(widget, "number", text=text)
    assert question["undo"] == "row 2 labelled 1234.56789"
    assert (question["classes"], question["modes"]) == ([], ["query", "review"])
    assert widget._panel.estimate == "The budget is used up."
    press(widget, "skip")
    lines = [line["label"] for line in history(widget)]
    assert lines == ["(skipped)", "1234.56789", "0", "3.5"]
    assert press(widget, "open", row=1)["title"] == "Row 1, now labelled 0"
    assert press(widget, "number", text="-2")["undo"] == "row 1 changed from 0 to -2"
    press(widget, "undo")
    assert labels_of(widget) == {0: 3.5, 1: 0, 2: 1234.56789}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-inf", "infinite"),
        ("1e999", "infinite"),
        ("nan", "not a number"),
        ("3 kg", "not a number"),
        ("1,234", "could be"),
        (" ", "Type a number"),
    ],
)
def test_what_is_no_number_is_refused_and_handed_back(text, cause):
    widget = LabelingWidget(start(GRFRegressor()))
    question = press(widget, "number", text=text)
    assert cause in question["error"]
    assert (question["row"], question["typed"], labels_of(widget)) == (0, text, {})


def test_tags_are_saved_together_and_no_tag_is_an_answer():
    widget = LabelingWidget(start(MultiLabelGRFClassifier()), classes=["x1", "y1"])
    type_ahead(widget, "121")
    assert (chosen(widget), labels_of(widget)) == (["y1"], {})
    assert save(widget, "1")["undo"] == "row 0 labelled x1, y1"
    assert save(widget, "")["undo"] == "row 1 labelled (no tag)"
    press(widget, "key", key="1")
    question = press(widget, "skip")
    assert question["progress"] == "2 of 30 labelled, 1 skipped"
    assert [each["count"] for each in question["classes"]] == [1, 1]
    assert (chosen(widget), labels_of(widget)) == ([], {0: ["x1", "y1"], 1: []})
    lines = [line["label"] for line in history(widget)]
    assert lines == ["(skipped)", "(no tag)", "x1, y1"]


def test_tags_come_back_to_be_corrected():
    widget = LabelingWidget(start(MultiLabelGRFClassifier()), classes=["x1", "y1"])
    save(widget, "12")
    assert press(widget, "open", row=0)["title"] == "Row 0, now labelled x1, y1"
    assert save(widget, "1")["undo"] == "row 0 changed from x1, y1 to y1"
    press(widget, "undo")
    assert chosen(widget) == ["x1", "y1"]
    press(widget, "key", key="2")
    press(widget, "skip")  # which keeps the label
    assert labels_of(widget) == {0: ["x1", "y1"]}
    press(widget, "undo")
    assert (chosen(widget), labels_of(widget)) == (["x1", "y1"], {})


def test_a_new_tag_is_switched_on_and_kept_only_if_saved(tmp_path):
    widget = LabelingWidget(start(MultiLabelGRFClassifier(), journal=tmp_path / "a"))
    for text in "late", "typo", " LATE":
        press(widget, "new", text=text)
    assert chosen(widget) == ["late", "typo"]
    save(widget, "2")
    assert keys_of(widget) == {"late": "1"}
    again = LabelingWidget(start(MultiLabelGRFClassifier(), journal=tmp_path / "a"))
    assert (keys_of(again), labels_of(again)) == ({"late": "1"}, {0: ["late"]})


def test_fixed_tags_that_are_numbers():
    widget = LabelingWidget(start(MultiLabelGRFClassifier(), classes=[0, 1]))
    assert "not a known tag" in press(widget, "new", text="2")["error"]
    for keys in "01", "0":
        save(widget, keys)
    assert labels_of(widget) == {0: [0, 1], 1: [0]}


def test_a_key_that_no_tag_has_stops_the_save_typed_after_it():
    widget = LabelingWidget(start(MultiLabelGRFClassifier()), classes=["x1"])
    turn = shown(widget)["turn"]
    type_ahead(widget, "1z")
    assert press(widget, "save", turn=turn)["error"] == "No tag has the key Z."
    assert (chosen(widget), labels_of(widget)) == (["x1"], {})


def test_56_tags_have_a_key_each():
    tags = [f"tag {k}" for k in range(56)]
    widget = LabelingWidget(start(MultiLabelGRFClassifier()), classes=tags)
    save(widget, keys_of(widget).values())
    assert labels_of(widget) == {0: sorted(tags)}


def test_numbers_and_tags_are_reviewed():
    learner = start(GRFRegressor()).teach(range(12), [*range(5), 500, *range(6, 12)])
    widget = LabelingWidget(learner, mode="review")
    assert shown(widget)["title"] == "Row 5, now labelled 500"
    press(widget, "number", text="5")
    assert press(widget, "skip")["progress"] == "2 of 12 reviewed, 1 changed"

    learner = start(MultiLabelGRFClassifier())
    learner.teach(range(12), [{"x1"}] * 5 + [set()] + [{"x1"}] * 6)
    widget = LabelingWidget(learner, mode="review")
    assert shown(widget)["title"] == "Row 5, now labelled (no tag)"
    save(widget, "1")
    assert chosen(widget) == ["x1"]
    assert press(widget, "skip")["progress"] == "2 of 12 reviewed, 1 changed"


def test_what_cannot_apply_says_so():
    with pytest.raises(ValueError, match="classes does not apply to a regression"):
        LabelingWidget(start(GRFRegressor()), classes=[1, 2])
    for estimator in GRFRegressor(), MultiLabelGRFClassifier():
        with pytest.raises(ValueError, match="mode, for this task"):
            LabelingWidget(start(estimator), mode="audit")
        with pytest.raises(TypeError, match="one class"):
            GraphDisplay.from_estimator(start(estimator))


@pytest.mark.parametrize(
    ("target", "classes", "buttons"),
    [("spam", ["ham"], ["ham", "spam"]), (1, [False, True], ["False", "True"])],
)
def test_a_search_counts_its_finds(target, classes, buttons):
    learner = ActiveLearner(GRFClassifier(), ActiveSearchQuery(target)).fit(X)
    widget = LabelingWidget(learner, classes=classes)
    assert names(widget) == buttons
    for index in 0, 1, 1:
        press(widget, "label", index=index)
    assert press(widget, "skip")["found"] == f"{target}: 2 found in 3 labels"
    assert widget._panel.estimate == ""
    press(widget, "undo")
    assert press(widget, "undo")["found"] == f"{target}: 1 found in 2 labels"
    learner.set_params(strategy=InOrder())
    widget.refresh()
    assert shown(widget)["found"] == ""
